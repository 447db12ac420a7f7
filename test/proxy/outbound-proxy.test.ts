import dns from 'node:dns'
import { addAbortListener, once } from 'node:events'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { Agent } from 'undici'
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { listening } from '../gateway/support.js'
import { answerJson, CREDENTIAL, manifest } from './support.js'

beforeEach(() => {
  // The variables are read once.
  vi.resetModules()
  // Every name is this machine.
  const { lookup } = dns
  vi.spyOn(dns, 'lookup').mockImplementation((_, ...rest) => lookup('127.0.0.1', ...rest))
})
afterEach(() => vi.unstubAllEnvs().restoreAllMocks())

/** An API, and a CONNECT proxy whose every tunnel leads to it, unless `refuse` deals with the socket. */
async function network(variables, refuse) {
  const [seen, tunnels] = [[], []]
  const api = await listening(({ url, headers }, response) => {
    seen.push({ url, headers })
    answerJson(response, { access_token: 'issued-token', keys: [] })
  })
  const proxy = createServer().on('connect', ({ url, headers }, socket) => {
    tunnels.push([url, headers['proxy-authorization']].filter(Boolean).join(' '))
    onTestFinished(() => void socket.destroy())
    if (refuse) return refuse(socket)
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    socket.pipe(connect(api.port, '127.0.0.1')).pipe(socket)
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void [api.close(), proxy.close()])
  for (const [name, value] of Object.entries(variables))
    vi.stubEnv(name, value.replace('PROXY', `127.0.0.1:${proxy.address().port}`))
  return { seen, tunnels, port: api.port }
}

/** By the way that the proxy, MCP and the toolkit share. */
async function call(origin, options) {
  const { createUpstream } = await import('../../src/upstream/upstream.js')
  const tool = manifest.tools.find(({ name }) => name === 'createOrder')
  const request = { method: 'POST', url: `${origin}/orders`, headers: {} }
  return createUpstream({ allowInsecure: true, ...options }).send({ tool, caller: { id: 'a' }, request })
}

test('a call and its OAuth token go through the proxy, which alone sees its password', async () => {
  const { seen, tunnels } = await network({ HTTP_PROXY: 'http://me:pw@PROXY' })
  const auth = { type: 'oauth2', tokenUrl: 'http://id.example.test/token', clientId: 'a', clientSecret: CREDENTIAL }
  expect((await call('http://api.example.test', { auth })).status).toBe(200)
  expect(tunnels).toEqual(['id', 'api'].map((host) => `${host}.example.test:80 Basic ${btoa('me:pw')}`))
  expect(seen[1].headers).toMatchObject({ host: 'api.example.test', authorization: 'Bearer issued-token' })
  expect(seen[1].headers).not.toHaveProperty('proxy-authorization')
})

test.each([
  ['api.example.test', { http_proxy: 'PROXY' }, true],
  ['api.example.test', { HTTP_PROXY: 'http://PROXY', NO_PROXY: 'ample.test, example.test:1' }, true],
  ['api.example.test', { HTTP_PROXY: 'http://PROXY', NO_PROXY: 'other.test, example.test' }, false],
  ['example.test', { HTTP_PROXY: 'http://PROXY', no_proxy: '.example.test' }, false],
  ['api.example.test', { HTTP_PROXY: 'http://PROXY', NO_PROXY: '*.example.test' }, false],
  ['api.example.test', { HTTP_PROXY: 'http://PROXY', NO_PROXY: '*' }, false],
  ['api.example.test', { HTTPS_PROXY: 'http://PROXY' }, false],
  ['api.example.test', {}, false],
  ['127.0.0.1', { HTTP_PROXY: 'http://PROXY' }, false],
  ['localhost', { HTTP_PROXY: 'http://PROXY', HTTPS_PROXY: 'socks5://PROXY' }, false],
])('http://%s with %j goes through the proxy: %s', async (host, variables, isProxied) => {
  const { tunnels, port } = await network(variables)
  expect((await call(`http://${host}:${port}`)).status).toBe(200)
  expect(tunnels).toEqual(isProxied ? [`${host}:${port}`] : [])
})

test.each([
  ['answered 407', (socket) => socket.end('HTTP/1.1 407 Who\r\n\r\n')],
  ['gave no answer', (socket) => socket.destroy()],
])('a proxy that %s is asked once, and the call is known to be unsent', async (cause, refuse) => {
  const { tunnels } = await network({ HTTPS_PROXY: 'http://PROXY' }, refuse)
  const message = expect.stringContaining(`the environment's proxy ${cause}`)
  await expect(call('https://api.example.test')).rejects.toMatchObject({ code: 'network-error', sent: false, message })
  expect(tunnels).toEqual(['api.example.test:443'])
})

test('a variable that names no HTTP proxy fails the call, and is not shown', async () => {
  const { seen, port } = await network({ HTTP_PROXY: `socks5://me:${CREDENTIAL}@PROXY` })
  const { message } = await call(`http://api.example.test:${port}`).catch((error) => error)
  expect([message.includes('Correct HTTP_PROXY'), message.includes(CREDENTIAL), seen]).toEqual([true, false, []])
})

test("a host's own dispatcher gets a real signal, as undici 8 needs, and is told when time is up", async () => {
  const api = await listening(() => {})
  const [agent, onAbort] = [new Agent(), vi.fn()]
  onTestFinished(() => void [api.close(), agent.destroy()])
  const dispatcher = { request: (options) => addAbortListener(options.signal, onAbort) && agent.request(options) }
  await expect(call(api.url, { dispatcher, timeoutMs: 200 })).rejects.toMatchObject({ code: 'timeout' })
  expect(onAbort).toHaveBeenCalledOnce()
})

test("a host's own dispatcher is not handed a call whose credential came after time was up", async () => {
  const dispatcher = { request: vi.fn() }
  const auth = ({ signal }) => once(signal, 'abort').then(() => ({}))
  await expect(call('http://127.0.0.1', { auth, dispatcher, timeoutMs: 50 })).rejects.toMatchObject({
    code: 'timeout',
    sent: false,
  })
  await new Promise(setImmediate)
  expect(dispatcher.request).not.toHaveBeenCalled()
})

test("an identity provider's keys are fetched through the proxy", async () => {
  const { tunnels } = await network({ HTTPS_PROXY: 'http://PROXY' }, (socket) => socket.destroy())
  const { providerKeys, JwksUnavailable } = await import('../../src/gateway/jwks.js')
  await expect(providerKeys('issuer', 'https://id.example.test/keys', new Set())({ alg: 'ES256' })).rejects.toThrow(
    JwksUnavailable,
  )
  expect(tunnels).toEqual(['id.example.test:443'])
})
