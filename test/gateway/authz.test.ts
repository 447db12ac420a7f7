import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { connect } from 'node:net'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { compile } from '../../src/index.js'
import { scratch } from '../support/cli.js'
import { describeApi } from '../support/describe.js'
import { writeSealed } from '../support/seal.js'
import { ANY_PORT, approve, authz, reader, send, site, tokenFor, writer } from './support.js'

const CONVENTIONS = {
  nginx: ['x-original-method', 'x-original-uri'],
  traefik: ['x-forwarded-method', 'x-forwarded-uri'],
  caddy: ['x-forwarded-method', 'x-forwarded-uri'],
}

async function gateway(proxy, serveOptions = {}, coreOptions = {}) {
  const service = await authz({ ...(await site()).options, ...coreOptions }, { proxy, ...serveOptions })
  if (proxy === 'envoy') return service
  const ask = (line, { headers, ...rest } = {}) => {
    const original = Object.fromEntries(line.split(' ').map((part, index) => [CONVENTIONS[proxy][index], part]))
    return service.ask('GET /', { ...rest, headers: { ...original, ...headers } })
  }
  return { ...service, ask }
}

describe.each(['nginx', 'traefik', 'caddy', 'envoy'])('the convention of %s', (proxy) => {
  test('allows a read, and names the caller and the receipt', async () => {
    const { ask } = await gateway(proxy)
    const { status, headers } = await ask('GET /v1/orders/7?limit=2', { token: reader })
    expect([status, headers['toolseal-caller']]).toEqual([200, 'reader'])
    expect(headers['toolseal-receipt']).toMatch(/^[\da-f-]{36}$/)
  })

  test('denies with a problem that has a code, a detail and the receipt', async () => {
    const { ask } = await gateway(proxy)
    expect(await ask('GET /v1/orders/7')).toMatchObject({ status: 401, code: 'token-missing' })
    for (const line of [
      'POST /v1/orders/7/cancel',
      'GET /v1/orders/dump',
      'GET /v1/orders/7/../dump',
      'GET /healthz',
    ]) {
      const answer = await ask(line, { token: reader })
      expect(answer, line).toMatchObject({ status: 403, outcome: 'deny', receipt: answer.headers['toolseal-receipt'] })
      expect(answer.detail.length).toBeGreaterThan(10)
    }
  })

  test("denies a header that is not the client's to set", async () => {
    const { ask } = await gateway(proxy)
    const names = ['x-original-uri', 'x-forwarded-uri', 'x-original-url', 'x_rewrite_url', 'toolseal_caller']
    names.push('toolseal.caller', 'x.original.url')
    for (const name of names.filter((name) => !CONVENTIONS[proxy]?.includes(name))) {
      const answer = await ask('GET /v1/orders/7', { token: reader, headers: { [name]: '/v1/orders/8' } })
      expect(answer.code, name).toBe('header-forbidden')
    }
  })

  test.each([false, true])(
    'allows nothing where the body is not stated (--unchecked-body: %s)',
    async (uncheckedBody) => {
      const { ask } = await gateway(proxy, { uncheckedBody })
      for (const line of ['GET /v1/orders/7', 'DELETE /v1/orders/7', 'POST /v1/orders', 'POST /v1/orders/7/cancel']) {
        for (const options of [
          {},
          { body: { sku: 'a' } },
          { state: 'maybe' },
          { headers: { 'toolseal-body': 'none' } },
        ]) {
          const answer = await ask(line, { token: writer, state: null, ...options })
          expect(answer, line).toMatchObject({ status: 403, code: 'proxy-misconfigured' })
          const [, setting, file] = /(\/\.toolseal-body\/\S+), as (\S+) does/.exec(answer.detail)
          expect(readFileSync(file, 'utf8')).toContain(setting)
        }
      }
    },
  )

  test('denies an upgrade, its signs, and a Connection that would drop a header', async () => {
    const { ask } = await gateway(proxy, { uncheckedBody: true })
    for (const headers of [
      { connection: 'Upgrade', upgrade: 'websocket' },
      { upgrade: 'h2c' },
      { connection: 'keep-alive,\tUPGRADE' },
      { 'http2-settings': 'AAMAAABk' },
      { 'sec-websocket-key': 'a2V5' },
      { connection: 'close, Content-Type' },
      { connection: ['close', 'toolseal-caller'] },
    ]) {
      const read = await ask('GET /v1/orders/7', { token: reader, headers })
      const write = await ask('POST /v1/orders', { token: writer, headers, body: { sku: 'a' } })
      expect([read.code, write.code], JSON.stringify(headers)).toEqual(['header-forbidden', 'header-forbidden'])
    }
    for (const connection of ['close', 'Keep-Alive', 'TE, close']) {
      const headers = { connection, 'upgrade-insecure-requests': '1' }
      expect((await ask('GET /v1/orders/7', { token: reader, headers })).status, connection).toBe(200)
    }
  })

  test('allows no tunnel', async () => {
    const { ask } = await gateway(proxy)
    const answer = ask('CONNECT /v1/orders/7', { token: writer })
    // Node hangs up on a CONNECT of its own.
    if (proxy === 'envoy') await expect(answer).rejects.toThrow('socket hang up')
    else expect((await answer).code).toBe('header-forbidden')
  })

  test('answers a rate limit in a status that the proxy relays', async () => {
    const { ask } = await gateway(proxy, {}, { rateLimit: { requests: 2, seconds: 60 } })
    const answers = []
    for (const token of [reader, reader, reader, writer]) answers.push(await ask('GET /v1/orders/7', { token }))
    expect(answers.map(({ status }) => status)).toEqual([200, 200, proxy === 'nginx' ? 403 : 429, 200])
    expect(answers[2].code).toBe('rate-limited')
    expect(Number(answers[2].headers['retry-after'])).toBeGreaterThan(30)
  })
})

test("never falls back to another proxy's convention, or chooses between two values", async () => {
  const { url } = await gateway('nginx')
  const ask = (headers) => send(url, 'GET /v1/orders/7', { token: reader, headers })
  const twice = { 'x-original-method': 'GET', 'x-original-uri': ['/v1/orders/7', '/v1/orders/dump'] }
  for (const headers of [{}, { 'x-forwarded-method': 'GET', 'x-forwarded-uri': '/v1/orders/7' }, twice]) {
    expect(await ask(headers)).toMatchObject({ status: 403, code: 'proxy-misconfigured' })
  }
})

test('repeats the problem in an ASCII header for nginx', async () => {
  const { ask } = await gateway('nginx')
  const answer = await ask('GET /v1/orders/7?%E2%82%AC%0A=1', { token: reader })
  expect(answer.status).toBe(403)
  expect(answer.headers['toolseal-problem']).toBe(answer.text)
})

test("escapes a caller's id in its header", async () => {
  const { ask } = await gateway('envoy')
  const { headers } = await ask('GET /v1/orders/7', { token: await tokenFor('é 😀%\r\nx: y') })
  expect(decodeURIComponent(headers['toolseal-caller'])).toBe('é 😀%\r\nx: y')
  expect(headers['x-envoy-auth-headers-to-remove']).toBe('toolseal-token,toolseal-approval')
})

describe('Envoy', () => {
  test('its example shows every header as it came, fails closed, and drops an idle connection first', () => {
    const { listeners, clusters } = parse(readFileSync('examples/proxies/envoy.yaml', 'utf8')).static_resources
    const manager = listeners[0].filter_chains[0].filters[0].typed_config
    expect(manager.upgrade_configs).toBeUndefined()
    expect(manager.http_filters[0].typed_config).toMatchObject({
      encode_raw_headers: true,
      allowed_headers: { patterns: [{ safe_regex: { regex: '.*' } }] },
      failure_mode_allow: false,
      with_request_body: { allow_partial_message: false },
      http_service: { path_prefix: '/.toolseal-body/forwarded', server_uri: { cluster: clusters[1].name } },
    })
    const [protocol] = Object.values(clusters[1].typed_extension_protocol_options)
    expect(protocol.common_http_protocol_options).toEqual({ idle_timeout: '60s' })
  })

  test('headers that it may have joined do not get past a rule', async () => {
    const header = (name, schema) => ({ name, in: 'header', required: true, schema })
    const parameters = [header('stage', { type: 'string' }), header('tags', { type: 'array', items: {} })]
    const get = (operationId) => ({ get: { operationId, parameters, responses: { 204: { description: 'Done' } } } })
    const rules = [{ match: { names: ['ruled'] }, require: { properties: { stage: { not: { const: 'live' } } } } }]
    const { manifest } = await compile(describeApi({ '/ruled': get('ruled'), '/free': get('free') }), { rules })
    const { file, trust } = await writeSealed(scratch(), manifest)
    const { ask } = await gateway('envoy', {}, { manifest: file, trust, anonymous: true, baseUrl: 'http://127.0.0.1' })
    const codeOf = async (path, stage) =>
      (await ask(`GET ${path}`, { headers: { stage, tags: 'a,b', accept: 'text/plain,*/*' } })).code
    for (const stage of ['live,test', 'test,live', 'live,'])
      expect(await codeOf('/ruled', stage)).toBe('header-forbidden')
    for (const stage of ['test', 'Mon, 4 Jan']) expect(await codeOf('/ruled', stage)).toBeUndefined()
    expect(await codeOf('/free', 'a,b')).toBeUndefined()
  })
})

describe('bodies', () => {
  const withheld = { token: writer, state: 'withheld', headers: { 'content-type': 'application/json' } }

  test('a forwarded one is checked, sized or chunked', async () => {
    const { ask } = await gateway('traefik', { maxBody: 100 })
    for (const chunked of [false, true]) {
      const post = (body) => ask('POST /v1/orders', { token: writer, body, chunked })
      expect((await post({ sku: 'a' })).status).toBe(200)
      expect((await post({ sku: 1 })).status).toBe(403)
      expect(await post({ sku: 'a'.repeat(100) })).toMatchObject({ status: 413, code: 'body-too-large' })
    }
  })

  test('a withheld one is denied', async () => {
    const { ask } = await gateway('nginx')
    expect(await ask('POST /v1/orders', withheld)).toMatchObject({ status: 403, code: 'body-unseen' })
    expect((await ask('GET /v1/orders/7', withheld)).status).toBe(403)
  })

  test('one that Envoy cut short counts as withheld', async () => {
    const { ask } = await gateway('envoy')
    const post = (partial) =>
      ask('POST /v1/orders', { token: writer, body: { sku: 'a' }, headers: { 'x-envoy-auth-partial-body': partial } })
    expect([(await post('true')).code, (await post('false')).status]).toEqual(['body-unseen', 200])
  })

  test('--unchecked-body allows one, unless an approval depends on it', async () => {
    const { ask } = await gateway('nginx', { uncheckedBody: true })
    expect((await ask('POST /v1/orders', withheld)).status).toBe(200)
    expect((await ask('POST /v1/orders', { ...withheld, token: reader })).status).toBe(403)
    expect((await ask('POST /v1/refunds', withheld)).outcome).toBe('deny')
  })

  test('--unchecked-body does not allow one where the operation takes none', async () => {
    const { ask } = await gateway('nginx', { uncheckedBody: true })
    for (const line of ['GET /v1/orders/7', 'POST /v1/orders/7/cancel']) {
      expect((await ask(line, withheld)).code, line).toBe('invalid-body')
    }
  })

  test('an approval of a call without a body does not cover one with a body', async () => {
    const { ask } = await gateway('nginx', { uncheckedBody: true })
    const approval = await approve((await ask('DELETE /v1/orders/7', { token: writer })).challenge)
    expect((await ask('DELETE /v1/orders/7', { ...withheld, approval })).outcome).toBe('deny')
  })
})

describe('limits', () => {
  test('headers past the limit get a problem that nginx relays', async () => {
    const { ask } = await gateway('nginx', { maxHeaders: 2000 })
    const answer = await ask('GET /v1/orders/7', { token: reader, headers: { padding: 'x'.repeat(3000) } })
    expect(answer).toMatchObject({ status: 403, code: 'headers-too-large' })
  })

  test('a header behind thousands of others is still seen', async () => {
    const { ask } = await gateway('envoy')
    const headers = { padding: Array(2500).fill('x'), 'x-http-method-override': 'DELETE' }
    expect((await ask('POST /v1/orders/7/cancel', { token: writer, headers })).status).toBe(403)
    expect(
      (await ask('POST /v1/orders/7/cancel', { token: writer, headers: { padding: headers.padding } })).status,
    ).toBe(200)
  })
})

describe('operation', () => {
  test('health, readiness and metrics are only on their own listener', async () => {
    const { ask, adminUrl } = await gateway('envoy', { adminListen: ANY_PORT }, { metrics: true, anonymous: true })
    for (const path of ['/healthz', '/readyz', '/metrics']) {
      expect((await ask(`GET ${path}`)).status).toBe(403)
      expect((await send(adminUrl, `GET ${path}`)).status).toBe(200)
    }
    expect((await send(adminUrl, 'GET /v1/orders/7')).status).toBe(404)
    await ask('GET /v1/orders/7')
    const { text } = await send(adminUrl, 'GET /metrics')
    expect(text).toMatch(/^toolseal_decisions_total\{api="orders",outcome="allow",code="[\w-]+"\} 1$/m)
    expect(text).toMatch(/^toolseal_decisions_total\{api="orders",outcome="deny",code="[\w-]+"\} 3$/m)
    expect(text).toMatch(/^toolseal_manifest_serial\{api="orders",digest="\w{64}"\} 10$/m)
  })

  test('a shutdown finishes the request in hand, waits for no unused connection, and is not ready meanwhile', async () => {
    const { url, adminUrl, close } = await gateway('envoy', { adminListen: ANY_PORT })
    const unusedEnds = once(connect(Number(new URL(url).port), '127.0.0.1'), 'close')
    const socket = connect(Number(new URL(url).port), '127.0.0.1')
    const headers = `Host: a\r\nToolseal-Token: ${writer}\r\nContent-Type: application/json`
    socket.write(
      `POST /.toolseal-body/forwarded/v1/orders HTTP/1.1\r\n${headers}\r\nExpect: 100-continue\r\nContent-Length: 11\r\n\r\n`,
    )
    await once(socket, 'data')
    const closed = close()
    expect(await send(adminUrl, 'GET /readyz')).toMatchObject({ status: 503, text: 'shutting-down\n' })
    await unusedEnds
    socket.write('{"sku":"a"}')
    expect(String((await once(socket, 'data'))[0])).toMatch(/^HTTP\/1.1 200/)
    await closed
    await expect(send(url, 'GET /')).rejects.toThrow('ECONNREFUSED')
  })

  test('a port in use is a clear error', async () => {
    const { url } = await gateway('envoy')
    const listen = { ...ANY_PORT, port: Number(new URL(url).port) }
    await expect(gateway('envoy', { listen })).rejects.toMatchObject({ code: 'listen-failed' })
  })
})

test('a subrequest that turns out malformed after its headers gets one answer, a refusal', async () => {
  const { url, ask } = await authz((await site()).options)
  expect((await ask('GET /v1/orders/7', { token: reader })).status).toBe(200)
  const head = `GET /.toolseal-body/none/v1/orders/7 HTTP/1.1\r\nhost: a\r\ntoolseal-token: ${reader}\r\n`
  const socket = connect(new URL(url).port, '127.0.0.1')
  socket.write(`${head}\r\n\x01\r\n\r\n`)
  const answers = Buffer.concat(await socket.toArray()).toString()
  expect(answers.match(/HTTP\/1.1 \d+/g)).toEqual(['HTTP/1.1 400'])
})

test('nginx can relay the refusal of a gateway that was told of another proxy', async () => {
  const { url } = await authz((await site()).options, { proxy: 'caddy' })
  const headers = { 'x-original-method': 'GET', 'x-original-uri': '/v1/orders/7' }
  const answer = await send(url, 'GET /.toolseal-body/none', { token: reader, headers })
  expect([answer.code, answer.headers['toolseal-problem']]).toEqual(['proxy-misconfigured', answer.text])
})
