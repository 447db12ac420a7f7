// Paths as Gitea's clients write them get the same answer when they are sent as the policy rebuilds them.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { admin, policyFor } from '../support/policy.js'
import { startGitea } from './gitea-support.js'

const REPO = '/repos/root/shop'
let gitea: Awaited<ReturnType<typeof startGitea>>
let policy: Awaited<ReturnType<typeof policyFor>>

async function rebuilt(method, path, body?) {
  const headers = body && { 'content-type': 'application/json' }
  const asked = { method, url: `/api/v1${path}`, headers, body: JSON.stringify(body) }
  const { request, reasons } = policy.decideRequest(asked, admin, { approvedBy: 'root' })
  if (!request) throw new Error(reasons.join(' '))
  return gitea.request(method, request.url.slice(gitea.url.length), body)
}

beforeAll(async () => {
  gitea = await startGitea()
  policy = await policyFor(gitea.description, {}, { baseUrl: gitea.url, masking: true })
  await rebuilt('POST', '/user/repos/', { name: 'shop', auto_init: true })
  await rebuilt('POST', `${REPO}/contents/docs/user%20guide/caf%C3%A9.md`, { content: 'aGk=' })
  await rebuilt('POST', `${REPO}/branches`, { new_branch_name: 'fix/ui' })
  await rebuilt('POST', `${REPO}/contents/src/a.js`, { content: 'aGk=', branch: 'fix/ui' })
  for (const name of ['shop/v1.1', 'v1.0.0'])
    await rebuilt('POST', `${REPO}/tags`, { tag_name: name, target: 'fix/ui' })
}, 120_000)

afterAll(() => gitea?.stop())

test.each([
  'contents/',
  'contents-ext',
  'contents/docs/',
  'contents/docs/user%20guide/caf%C3%A9.md',
  'raw/fix/ui/src/a.js',
  'media/src/a.js?ref=fix/ui',
  'archive/fix/ui.zip',
  'branches/fix/ui',
  'tags/shop/v1.1',
  'git/refs/heads/fix/ui',
  'compare/main...fix/ui',
  'commits/fix/ui/statuses',
  'git/commits/v1.0.0',
])('GET %s', async (rest) => {
  const answer = await rebuilt('GET', `${REPO}/${rest}`)
  expect(answer.status).toBe(200)
  expect(answer).toEqual(await gitea.request('GET', `${REPO}/${rest}`))
})

test('a tool call lists the root with an empty path', async () => {
  const call = { tool: 'repoGetContents', arguments: { owner: 'root', repo: 'shop', filepath: '' } }
  const { body } = await gitea.request('GET', policy.decideCall(call, admin).request.url.slice(gitea.url.length))
  expect(body.map(({ name }) => name).sort()).toEqual(['README.md', 'docs'])
})

test.each(['tags/shop/v1.1', 'branches/fix/ui'])('DELETE %s', async (rest) => {
  const statuses = [await rebuilt('DELETE', `${REPO}/${rest}`), await gitea.request('GET', `${REPO}/${rest}`)]
  expect(statuses.map(({ status }) => status)).toEqual([204, 404])
})
