import { once } from 'node:events'
import { request as httpRequest } from 'node:http'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { createGateway } from '../../src/gateway/index.js'
import { approve, listening, reader, send, site, writer } from './support.js'

async function gatewayWith(options = {}) {
  const gateway = await createGateway({ ...(await site()).options, ...options })
  onTestFinished(gateway.close)
  return gateway
}

describe('the Fetch handler', () => {
  async function protectedEcho(options) {
    const seen = []
    const handler = (await gatewayWith(options)).protect(async (request, extra) => {
      seen.push({ headers: Object.fromEntries(request.headers), body: await request.text(), extra })
      return Response.redirect('http://127.0.0.1/next', 303)
    })
    const call = (line, token, { body, headers } = {}) => {
      const [method, path] = line.split(' ')
      const all = { 'toolseal-token': token, ...(body && { 'content-type': 'application/json' }), ...headers }
      return handler(new Request(`http://127.0.0.1${path}`, { method, body, headers: all }), 'context')
    }
    return { seen, call }
  }

  test("passes an allowed request on with its body and the API's credential, and without ours", async () => {
    const { seen, call } = await protectedEcho()
    const headers = { authorization: 'Bearer api', 'toolseal-caller': 'admin', 'toolseal-approval': 'x' }
    const response = await call('POST /v1/orders', writer, { body: '{ "sku": "é" }', headers })
    const receipt = response.headers.get('toolseal-receipt')
    const passed = { authorization: 'Bearer api', 'content-type': 'application/json', 'toolseal-caller': 'writer' }
    expect(response.status).toBe(303)
    expect(seen).toEqual([
      { headers: { ...passed, 'toolseal-receipt': receipt }, body: '{ "sku": "é" }', extra: 'context' },
    ])
  })

  test('gives each request its own receipt, even in a response that the handler shares', async () => {
    const shared = new Response(null, { headers: { 'content-type': 'text/plain' } })
    const seen = []
    const handler = (await gatewayWith()).protect((request) => {
      seen.push(request.headers.get('toolseal-receipt'))
      return shared
    })
    const call = () => handler(new Request('http://127.0.0.1/v1/orders/7', { headers: { 'toolseal-token': reader } }))
    const responses = await Promise.all([call(), call(), call()])
    expect(new Set(seen).size).toBe(3)
    expect(responses.map(({ headers }) => headers.get('toolseal-receipt')).sort()).toEqual(seen.sort())
  })

  test('keeps what is set on one answer out of a shared response, and so out of the next answer', async () => {
    const shared = new Response(null, { status: 204 })
    const handler = (await gatewayWith()).protect(() => shared)
    const call = () => handler(new Request('http://127.0.0.1/v1/orders/7', { headers: { 'toolseal-token': reader } }))
    const first = await call()
    first.headers.append('set-cookie', 'session=first')
    expect((await call()).headers.has('set-cookie')).toBe(false)
    expect([...shared.headers]).toEqual([])
  })

  test('answers a denial itself', async () => {
    const { seen, call } = await protectedEcho({ maxBody: 20 })
    const responses = [
      await call('GET /v1/orders/7', ''),
      await call('GET /v1/orders/dump', reader),
      await call('POST /v1/orders', writer, { body: '{"sku":1}' }),
      await call('POST /v1/orders', writer, { body: `{"sku":"${'a'.repeat(20)}"}` }),
    ]
    expect([responses.map(({ status }) => status), seen]).toEqual([[401, 403, 403, 413], []])
    expect(responses[0].headers.get('content-type')).toBe('application/problem+json')
  })

  test('takes an approval once', async () => {
    const { seen, call } = await protectedEcho()
    const { challenge } = await (await call('DELETE /v1/orders/7', writer)).json()
    const headers = { 'toolseal-approval': await approve(challenge) }
    const twice = [
      await call('DELETE /v1/orders/7', writer, { headers }),
      await call('DELETE /v1/orders/7', writer, { headers }),
    ]
    expect([twice.map(({ status }) => status), seen.length]).toEqual([[303, 403], 1])
  })
})

describe('the middleware', () => {
  async function server(before = async () => {}) {
    const { middleware } = await gatewayWith()
    const { url, close } = await listening(async (request, response) => {
      await before(request)
      middleware(request, response, async () => {
        const { headers, headersDistinct, rawHeaders } = request
        const body = Buffer.concat(await request.toArray()).toString()
        response.end(JSON.stringify({ body, headers, headersDistinct, rawHeaders }))
      })
    })
    onTestFinished(close)
    return url
  }

  test('leaves the body for the handler, whenever and however it arrives', async () => {
    for (const url of [await server(), await server(() => new Promise((resolve) => setTimeout(resolve, 20)))]) {
      for (const [length, chunked] of [1, 500_000].flatMap((length) => [[length], [length, true]])) {
        const body = JSON.stringify({ sku: 'é'.repeat(length) })
        const { text } = await send(url, 'POST /v1/orders', { token: writer, body, chunked })
        expect(JSON.parse(text).body === body).toBe(true)
      }
      expect((await send(url, 'POST /v1/orders/7/cancel', { token: writer, chunked: true })).status).toBe(200)
    }
  })

  test("removes the gateway's headers from every view of them", async () => {
    const headers = { 'Toolseal-Caller': 'admin', authorization: 'Bearer api' }
    const answer = await send(await server(), 'GET /v1/orders/7', { token: reader, approval: 'admin', headers })
    expect(answer.text).not.toMatch(/admin|eyJ/)
    expect(JSON.parse(answer.text).headers).toMatchObject({
      authorization: 'Bearer api',
      'toolseal-caller': 'reader',
      'toolseal-receipt': answer.headers['toolseal-receipt'],
    })
  })

  test.each([
    ['has read it', (request) => request.toArray()],
    ['listens to it', (request) => request.on('data', () => {})],
    ['listens to it, paused', (request) => request.on('data', () => {}).pause()],
    ['reads it by hand', (request) => request.on('readable', () => request.read())],
    ['has read a piece', (request) => once(request, 'readable').then(() => request.read(1))],
    ['discards it', (request) => request.resume()],
    ['has it decoded', (request) => request.setEncoding('utf8')],
  ])('denies a body when earlier code %s', async (_, before) => {
    const url = await server(before)
    for (const chunked of [true, false]) {
      const { code } = await send(url, 'DELETE /v1/notes', { token: writer, body: { count: 'invalid' }, chunked })
      expect(code).toBe('body-unseen')
    }
  })

  test('denies a body that other code has decoded while it is awaited', async () => {
    const { middleware } = await gatewayWith()
    const { url, close } = await listening(async (request, response) => {
      middleware(request, response, () => response.end())
      await vi.waitFor(() => expect(request.listenerCount('readable')).toBe(1))
      request.setEncoding('utf8')
      outgoing.end('{"sku":"a"}')
    })
    onTestFinished(close)
    const headers = { 'toolseal-token': writer, 'content-type': 'application/json' }
    const outgoing = httpRequest(`${url}/v1/orders`, { method: 'POST', headers })
    outgoing.flushHeaders()
    expect((await once(outgoing, 'response'))[0].statusCode).toBe(400)
  })

  test('denies a body that other code takes while the token is checked', async () => {
    const { middleware } = await gatewayWith()
    const { url, close } = await listening((request, response) => {
      middleware(request, response, () => response.end())
      request.on('data', () => {})
    })
    onTestFinished(close)
    const answer = await send(url, 'DELETE /v1/notes', { token: writer, body: { count: 'invalid' }, chunked: true })
    expect(answer.code).toBe('request-malformed')
  })
})
