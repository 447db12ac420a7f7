import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { request } from 'node:http'
import { connect } from 'node:net'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { answerJson, CREDENTIAL, proxied, writer } from './support.js'

function resultsIn({ audit }) {
  const records = readFileSync(audit.file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  return records
    .filter(({ type }) => type === 'result')
    .map(({ status, failure = '' }) => `${status} ${failure}`.trim())
}

test('secrets and the credential are taken out, and the caller is told', async () => {
  const body = `{"pin":"4711","n":1.10,"client_secret":"cs","echo":"${CREDENTIAL}"}`
  const headers = { 'set-cookie': 'session=1', 'x-auth-token': 'abc', 'content-encoding': 'gzip', etag: '"1"' }
  const { ask } = await proxied((_, response) =>
    response.writeHead(200, { 'content-type': 'application/json', ...headers }).end(gzipSync(body)),
  )
  const answer = await ask('GET /v1/shop')
  expect(answer.text).toBe('{"pin":"[redacted]","n":1.10,"client_secret":"[redacted]","echo":"[redacted]"}')
  expect(answer.headers).toMatchObject({ 'toolseal-masked': 'pin, client_secret', etag: '"1"' })
  expect(Object.keys(answer.headers).filter((name) => name in headers)).toEqual(['etag'])
})

test('a tool with fields to mask asks for whole JSON, and passes nothing else on', async () => {
  const { ask, seen } = await proxied((_, response) =>
    response.writeHead(200, { 'content-type': 'text/xml' }).end('<pin>4711</pin>'),
  )
  const answer = await ask('GET /v1/shop', { headers: { accept: 'text/xml', range: 'bytes=0-9' } })
  expect(JSON.parse(answer.text)).toMatchObject({ status: 502, code: 'response-unmaskable' })
  expect([answer.text.includes('4711'), seen[0].headers.accept, seen[0].headers.range]).toEqual([
    false,
    'application/json',
    undefined,
  ])
})

test.each([204, 304, 404, 500])('the status %d is passed on', async (status) => {
  const { ask } = await proxied((_, response) => answerJson(response, { message: 'm' }, {}, status))
  expect(await ask('GET /v1/orders')).toMatchObject({ status, text: status < 400 ? '' : '{"message":"m"}' })
})

test('a 304 may state the length of what it stands for', async () => {
  const { ask } = await proxied(({ socket }) => socket.write('HTTP/1.1 304 Same\r\ncontent-length: 20\r\n\r\n'))
  expect(await ask('GET /v1/orders')).toMatchObject({ status: 304, text: '' })
})

test.each([
  ['with a length', 'content-length: 2', 'hi'],
  ['with none', 'connection: close', 'hi'],
  ['in a stream', 'content-length: 5000000', 'a'.repeat(5_000_000)],
])('headers beyond ASCII keep their bytes, %s', async (_, line, body) => {
  const value = 'attachment; filename="日本é.txt"'
  const head = `HTTP/1.1 200 OK\r\n${line}\r\ncontent-disposition: ${value}\r\nx-name: ${value}\r\n\r\n`
  const { ask } = await proxied(({ socket }) => socket.end(head + body))
  const { headers } = await ask('GET /v1/files/a')
  const bytes = Buffer.from(value).toString('latin1')
  expect(headers).toMatchObject({ 'content-disposition': bytes, 'x-name': bytes })
})

test('a header that repeats a secret beyond ASCII loses it', async () => {
  const head = 'HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close\r\nx-echo: пароль-4711\r\n\r\n'
  const { ask } = await proxied(({ socket }) => socket.end(`${head}{"pin":"пароль-4711"}`))
  expect((await ask('GET /v1/shop')).headers['x-echo']).toBe('[redacted]')
})

test.each([
  ['application/json', { status: 200, text: '{"password":"[redacted]"}' }],
  ['application/zip', { status: 206, text: 'hunter2' }],
])('a range of %s comes only if it gets round no mask', async (type, expected) => {
  const { ask } = await proxied(({ headers }, response) => {
    response.setHeader('content-type', type)
    if (headers.range) response.writeHead(206, { 'content-range': 'bytes 13-19/22' }).end('hunter2')
    else response.end('{"password":"hunter2"}')
  })
  expect(await ask('GET /v1/orders', { headers: { range: 'bytes=13-19' } })).toMatchObject(expected)
})

describe('an API that fails', () => {
  test('to listen gives 502', async () => {
    const { ask, api } = await proxied()
    api.close()
    expect(await ask('GET /v1/orders')).toMatchObject({ status: 502, code: 'network-error' })
  })

  test('to answer gives 504', async () => {
    const { ask } = await proxied(() => {}, { timeoutMs: 50 })
    expect(await ask('GET /v1/orders')).toMatchObject({ status: 504, code: 'timeout' })
  })

  test('in the midst of a write gets it once, and the caller is warned', async () => {
    const { ask, seen } = await proxied(({ socket }) => socket.destroy())
    const answer = await ask('POST /v1/orders', { token: writer, body: {} })
    expect([answer.status, seen.length]).toEqual([502, 1])
    expect(answer.message).toContain('may have taken effect')
  })
})

describe('streams', () => {
  /** Each is written once the caller has the one before, so a proxy that waits for the end never gets there. */
  test.each([
    ['application/json', '/v1/orders', (secret) => `{"object":{"password":"${secret}"}}\n`, 'pw'],
    ['text/event-stream', '/v1/orders', (secret) => `event: a\ndata: {"password":"${secret}"}\n\n`, 'pw'],
    ['text/plain', '/v1/files/log', (secret) => `a "line with ${secret.padEnd(CREDENTIAL.length, '*')}\n`, CREDENTIAL],
  ])('%s is passed on as it comes, without secrets, until the caller leaves', async (type, path, event, secret) => {
    let stream = null
    const { proxy } = await proxied((_, response) => {
      stream = response.writeHead(200, { 'content-type': type })
      stream.flushHeaders()
    })
    const [answer] = await once(request(proxy.url + path, { headers: { 'toolseal-token': writer } }).end(), 'response')
    const pieces = answer[Symbol.asyncIterator]()
    for (const cut of [5, event(secret).indexOf(secret) + 1]) {
      stream.write(event(secret).slice(0, cut))
      await new Promise((resolve) => setTimeout(resolve, 10))
      stream.write(event(secret).slice(cut))
      let text = ''
      while (text.length < event('[redacted]').length) text += (await pieces.next()).value
      expect(text).toBe(event('[redacted]'))
    }
    await Promise.all([once(stream, 'close'), pieces.return()])
  })

  test('a caller that leaves before the answer cancels the request', async () => {
    const leaving = new AbortController()
    let closed = null
    const { get } = await proxied((_, response) => {
      closed = once(response, 'close')
      leaving.abort()
    })
    await expect(get('/v1/orders', { signal: leaving.signal })).rejects.toThrow()
    await closed
  })

  test('a caller that leaves cancels the requests that it had pipelined too', async () => {
    const closed = []
    const { proxy } = await proxied((_, response) => {
      if (closed.push(once(response, 'close')) === 3) socket.destroy()
    })
    const socket = connect(new URL(proxy.url).port, '127.0.0.1')
    socket.write(`GET /v1/orders HTTP/1.1\r\nhost: a\r\ntoolseal-token: ${writer}\r\n\r\n`.repeat(3))
    await once(socket, 'close')
    expect(await Promise.all(closed)).toHaveLength(3)
  })

  test('JSON under another label is masked although white space comes first', async () => {
    let stream = null
    const { get } = await proxied((_, response) => {
      stream = response.writeHead(200, { 'content-type': 'text/plain' })
      stream.write('\n')
    })
    const answer = await get('/v1/orders')
    stream.end('{"password":"hunter2"}')
    expect(await answer.text()).toBe('\n{"password":"[redacted]"}')
  })

  test('a download is read no faster than the caller takes it, and keeps its length', async () => {
    const [chunk, count] = [Buffer.alloc(1 << 20, 1), 128]
    let written = 0
    const { get } = await proxied(async (_, response) => {
      response.writeHead(200, { 'content-type': 'application/zip', 'content-length': count * chunk.length })
      for (; written < count; written++) if (!response.write(chunk)) await once(response, 'drain')
      response.end()
    })
    const answer = await get('/v1/files/big')
    await new Promise((resolve) => setTimeout(resolve, 500))
    expect(written).toBeLessThan(count / 2)
    let size = 0
    for await (const piece of answer.body) size += piece.length
    expect([size, Number(answer.headers.get('content-length'))]).toEqual([count << 20, count << 20])
  })

  test('JSON that is too long to hold is masked all through', async () => {
    const item = (secret) => ({ id: 1, env: [{ name: 'DB_PASSWORD', value: secret }], password: secret })
    const list = (secret) => JSON.stringify({ items: Array(20_000).fill(item(secret)) })
    const { get } = await proxied((_, response) => answerJson(response, list('hunter2')), { maxResponseBytes: 200_000 })
    expect((await (await get('/v1/orders')).text()) === list('[redacted]')).toBe(true)
  })

  test.each([
    ['breaks off', (response) => response.write('{"a":1}\n', () => setTimeout(() => response.destroy(), 300))],
    ['has one value past the limit', (response) => response.end(`["${'a'.repeat(500_000)}"]`)],
  ])('a stream that %s is an error for the caller, and in the log', async (_, write) => {
    const answer = (_, response) => write(response.writeHead(200, { 'content-type': 'application/json' }))
    const { get, site } = await proxied(answer, { maxResponseBytes: 100_000 })
    await expect(get('/v1/orders').then((response) => response.text())).rejects.toThrow()
    await expect.poll(() => resultsIn(site), { timeout: 10_000 }).toEqual(['200', '200 response-unreadable'])
  })

  test('the log tells a download that the caller left from a whole one', async () => {
    const file = Buffer.alloc(24 * 1024 * 1024)
    const { get, site, proxy } = await proxied((_, response) =>
      response.setHeader('content-type', 'application/zip').end(file),
    )
    expect((await (await get('/v1/orders')).arrayBuffer()).byteLength).toBe(file.length)
    const leaving = request(`${proxy.url}/v1/orders`, { headers: { 'toolseal-token': writer } }).end()
    await once(leaving, 'response')
    leaving.destroy()
    await expect.poll(() => resultsIn(site), { timeout: 10_000 }).toEqual(['200', '200', '200 cancelled'])
  })
})

test.each([
  [401, {}, 1],
  [403, {}, 0],
  [401, { auth: undefined }, 0],
])(
  "the operator is told once that the API refuses the proxy's own credential (%i, %j)",
  async (status, more, count) => {
    const events = []
    const onEvent = (event) => events.push(event)
    const { ask } = await proxied((_, response) => answerJson(response, {}, {}, status), { onEvent, ...more })
    for (const path of ['orders', 'orders/7', 'shop']) expect((await ask(`GET /v1/${path}`)).status).toBe(status)
    expect(events.map(({ code }) => code)).toEqual(Array(count).fill('credential-refused'))
    expect(JSON.stringify(events)).not.toContain(CREDENTIAL)
  },
)
