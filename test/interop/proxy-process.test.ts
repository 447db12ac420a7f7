import { expect, onTestFinished, test } from 'vitest'
import { answerJson } from '../proxy/support.js'
import { describeApi } from '../support/describe.js'
import { freePort, start, whenListening } from './gateway-support.js'
import { configuration, deployment, mockApi, pagedAsGitHub } from './proxy-support.js'

const SOON = { timeout: 20_000 }
const read = (operationId) => ({ get: { operationId, responses: { 200: { description: '' } } } })
const description = describeApi({ '/repos/acme/shop/issues': read('listIssues'), '/events': read('watchEvents') })

async function served(answer) {
  const site = await deployment({ 'api.json': description, 'toolseal.yaml': configuration('api.json') })
  const get = (url) => fetch(url, { headers: { authorization: `Bearer ${site.token}` } })
  return { site, get, api: await mockApi(answer) }
}

test("two replicas on one Redis follow each other's page links", async () => {
  const { site, get, api } = await served(pagedAsGitHub)
  const port = await freePort()
  const redis = start('redis-server', ['--bind', '127.0.0.1', '--port', String(port), '--dir', site.folder])
  onTestFinished(() => redis.stop('SIGKILL'))
  await whenListening(redis, port)
  const shared = ['--redis', `redis://127.0.0.1:${port}`]
  const [a, b] = [await site.serve(api, shared, 'a.jsonl'), await site.serve(api, shared, 'b.jsonl')]
  const apart = await site.serve(api, [], 'apart.jsonl')

  const numbers = []
  let target = '/repos/acme/shop/issues'
  for (const replica of [a, b, a]) {
    if (numbers.length > 0) expect((await get(apart.url + target)).status).toBe(403)
    const response = await get(replica.url + target)
    numbers.push(...(await response.json()).map(({ number }) => number))
    target = /<(.*?)>/.exec(response.headers.get('link'))?.[1].replace(replica.url, '')
  }
  expect(numbers).toEqual([1, 2, 3, 4, 5])
  for (const replica of [a, b]) replica.expectTokensApart()
})

/** An API whose `/events` never ends. `emit` sends a line to its watcher. */
async function watched() {
  let watcher: { write(line: string): void }
  const { site, get, api } = await served((request, response) => {
    if (request.url !== '/events') return answerJson(response, { region: request.headers['x-region'] })
    watcher = response.writeHead(200, { 'content-type': 'application/json' })
    watcher.write('{"n":0}\n')
  })
  const proxy = await site.serve(api)
  const reader = (await get(`${proxy.url}/events`)).body.pipeThrough(new TextDecoderStream()).getReader()
  const next = async () => JSON.parse((await reader.read()).value)
  expect(await next()).toEqual({ n: 0 })
  return { site, get, proxy, next, emit: (event) => watcher.write(`${JSON.stringify(event)}\n`) }
}

test('SIGHUP puts a changed configuration in force, and an open watch goes on', async () => {
  const { site, get, proxy, next, emit } = await watched()
  const echo = async () => (await get(`${proxy.url}/repos/acme/shop/issues`)).json()
  site.write('toolseal.yaml', configuration('api.json', { headers: { 'X-Region': 'north' } }))
  expect(await echo()).toEqual({})
  proxy.child.kill('SIGHUP')
  await expect.poll(echo, SOON).toEqual({ region: 'north' })
  emit({ n: 1 })
  expect(await next()).toEqual({ n: 1 })
  proxy.expectTokensApart()
})

test('SIGTERM ends the proxy although a watch is open, and closes its log', async () => {
  const { site, proxy, next } = await watched()
  const cut = expect(next()).rejects.toThrow('terminated')
  proxy.child.kill('SIGTERM')
  await expect.poll(() => proxy.child.exitCode, SOON).toBe(0)
  await cut
  const log = JSON.parse(await site.run('audit', 'audit.jsonl', '--trust', 'audit.pub', '--json'))
  expect(log).toMatchObject({ verified: true, decisions: 1 })
})
