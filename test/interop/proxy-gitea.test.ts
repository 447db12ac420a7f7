import { once } from 'node:events'
import { request } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { gunzipSync } from 'node:zlib'
import { beforeAll, expect, test } from 'vitest'
import { listening } from '../gateway/support.js'
import { makeGiteaCalls } from './gitea-calls.js'
import { startGitea } from './gitea-support.js'
import { configuration, deployment } from './proxy-support.js'

/** Each run of the calls has a new Gitea, so that all give the same ids. */
async function withGitea(use) {
  const gitea = await startGitea()
  try {
    await gitea.addUser('alice')
    return await use(gitea)
  } finally {
    await gitea.stop()
  }
}

async function pass({ method, url, headers }, body, origin, changed = {}) {
  const [response] = await once(
    request(origin, { method, path: url, headers: { ...headers, ...changed } }).end(body),
    'response',
  )
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) }
}

function refusalIn({ headers, body }) {
  return headers['content-type'] === 'application/problem+json' ? JSON.parse(body) : undefined
}

/**
 * Makes the calls, directly or through a proxy, and gives each with its answer. A call that waits for approval gets it.
 * One that is denied is then made directly, so that later calls find what they need.
 */
async function record(gitea, site?, proxy?) {
  const exchanges = []
  const recorder = await listening(async (incoming, response) => {
    const body = await buffer(incoming)
    async function directly() {
      const answer = await pass(incoming, body, gitea.origin, { authorization: `token ${gitea.token}` })
      if (answer.headers.link) answer.headers.link = answer.headers.link.replaceAll(gitea.origin, recorder.url)
      return answer
    }
    let answer = await (proxy ? pass(incoming, body, proxy.url) : directly())
    if (refusalIn(answer)?.outcome === 'needs-approval')
      answer = await pass(incoming, body, proxy.url, { 'toolseal-approval': await site.approve(refusalIn(answer)) })
    const refusal = refusalIn(answer)
    if (refusal) answer = await directly()
    const line = steady(`${incoming.method} ${incoming.url}`)
    exchanges.push({
      line,
      sent: String(body),
      denial: refusal && `${line}: [${refusal.code}] ${refusal.detail}`,
      ...answer,
    })
    response.writeHead(answer.status, answer.headers).end(answer.body)
  })
  await makeGiteaCalls(recorder.url, site?.token ?? gitea.token, gitea.settle).finally(recorder.close)
  return exchanges
}

/** Leaves out what differs from one Gitea to the next: its port, times, random ids, commit ids and the order of a set. */
function steady(text) {
  return text
    .replace(/127\.0\.0\.1:\d+/g, 'HOST')
    .replace(/\b20[2-8]\d-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)|^Date: .*/gm, 'TIME')
    .replace(/\b[\da-f]{40}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/g, 'ID')
    .replace(/(?<="units":\[)[^\]]*/g, (units) => units.split(',').sort().join())
    .replace(/(?<="requested_reviewers":\[\{)[^\]]*(?=\}\])/g, (users) => users.split('},{').sort().join('},{'))
}

/** An archive holds times and a commit id too, so it is known by the names in it. */
function contentOf({ line, body }) {
  if (!line.includes('/archive/')) return steady(body.toString('latin1'))
  return (line.endsWith('.gz') ? gunzipSync(body) : body)
    .toString('latin1')
    .match(/(?:shop|tools)\/[\w/.]*?\.[a-z]{2}/g)
}

function comparable(exchange) {
  const { line, status, headers } = exchange
  const [type, total, link] = [headers['content-type'], headers['x-total-count'], steady(headers.link ?? '')]
  return { line, status, type, total, link, content: contentOf(exchange) }
}

let direct = []
beforeAll(async () => {
  direct = await withGitea(record)
})

/** The one secret that these calls read back. */
const masked = ({ body, ...rest }) => ({
  ...rest,
  body: Buffer.from(body.toString('latin1').replaceAll('Bearer for-the-hook', '[redacted]'), 'latin1'),
})

/** Gives the denials of a run through the proxy, whose other answers must be Gitea's own. */
function denialsThrough(site, flags = [], log = undefined) {
  return withGitea(async (gitea) => {
    const proxy = await site.serve(gitea, flags, log)
    const exchanges = await record(gitea, site, proxy)
    await proxy.stop()
    for (const [index, exchange] of exchanges.entries())
      expect.soft(comparable(exchange)).toEqual(comparable(exchange.denial ? direct[index] : masked(direct[index])))
    expect(exchanges).toHaveLength(direct.length)
    proxy.expectTokensApart()
    return exchanges.flatMap(({ denial }) => denial ?? [])
  })
}

const giteaDeployment = () =>
  withGitea(({ description }) =>
    deployment({ 'gitea.json': description, 'toolseal.yaml': configuration('gitea.json') }),
  )

test('the calls are many, and all work directly', () => {
  expect(new Set(direct.map(({ line }) => line)).size).toBeGreaterThanOrEqual(150)
  expect(direct.filter(({ status }) => status >= 400).map(({ line, body }) => `${line}: ${body}`)).toEqual([])
})

test('with no overlay at most 3% are denied, and the others get the same answers', async () => {
  const denials = await denialsThrough(await giteaDeployment())
  expect(denials.length / direct.length, denials.join('\n')).toBeLessThanOrEqual(0.03)
})

test('after one observed run and one learn, none is denied', async () => {
  const site = await giteaDeployment()
  expect(await denialsThrough(site, ['--observe'], 'observed.jsonl')).toEqual([])
  await site.learn('observed.jsonl')
  expect(await denialsThrough(site)).toEqual([])
})

test('a credential that someone pasted into an issue does not reach the caller', async () => {
  const site = await giteaDeployment()
  await withGitea(async (gitea) => {
    await gitea.request('POST', '/user/repos', { name: 'shop' })
    await gitea.request('POST', '/repos/root/shop/issues', { title: `Is ${gitea.token} ours?` })
    const proxy = await site.serve(gitea)
    const headers = { authorization: `token ${site.token}` }
    const issue = await (await fetch(`${proxy.url}/api/v1/repos/root/shop/issues/1`, { headers })).json()
    expect(issue.title).toBe('Is [redacted] ours?')
    proxy.expectTokensApart()
  })
})
