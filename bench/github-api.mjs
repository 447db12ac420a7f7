// A loopback API that answers as GitHub does, from the examples in its description.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { fileURLToPath } from 'node:url'
import { descriptions } from './corpus.mjs'
import { startServer } from './servers.mjs'

const { examples } = JSON.parse(readFileSync(descriptions.GitHub, 'utf8')).components
const SENTENCE = 'The build fails on a clean checkout, with "no such file" in the log.\r\n'

/** No two have the same people or links, though in a real list many do. */
const copies = (example, count) =>
  Array.from({ length: count }, (_, n) => ({
    ...JSON.parse(JSON.stringify(example).replace(/octocat|1347/g, (word) => word.slice(0, -1) + n)),
    id: 1000 + n,
    body: SENTENCE.repeat(n % 9),
  }))
const issues = (repo, count) => ({
  operationId: 'issues/list-for-repo',
  tool: 'issues_list-for-repo',
  args: { owner: 'octo', repo },
  endpoint: `/repos/octo/${repo}/issues`,
  body: copies(examples['issue-items'].value[0], count),
})

/** By about how large the response is. */
const CALLS = {
  '1 kB': {
    operationId: 'users/get-by-username',
    tool: 'users_get-by-username',
    args: { username: 'octocat' },
    endpoint: '/users/octocat',
    body: examples['public-user-default-response'].value,
  },
  '100 kB': issues('hello', 16),
  '3 MB': issues('large', 480),
}

export const BODIES = new Map(
  Object.values(CALLS).map(({ endpoint, body }) => [endpoint, Buffer.from(JSON.stringify(body))]),
)

/** Those that the command line names, or else all. */
export const chosenCalls = Object.entries(CALLS).filter(([size]) => !process.argv[2] || process.argv.includes(size))

export const token = 'ghp_0123456789abcdefghijklmnopqrstuvwxyz'

export async function startGitHub() {
  return `http://127.0.0.1:${(await startServer([fileURLToPath(import.meta.url)])).port}`
}

/** Throws unless this is the call's body. What a model is shown may be only its start, with less detail. */
export function checkBody({ body }, got, isWhole = true) {
  const [wanted, items] = [[body].flat(), [got].flat()]
  assert.ok(isWhole ? items.length === wanted.length : items.length >= Math.min(wanted.length, 10))
  assert.ok(items.every(({ id }, index) => id === wanted[index].id))
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const server = createServer(({ url }, response) =>
    response.setHeader('content-type', 'application/json; charset=utf-8').end(BODIES.get(url)),
  )
  server.keepAliveTimeout = 0
  server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`))
}
