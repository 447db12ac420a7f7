import { describe, expect, test } from 'vitest'
import { approve } from '../mcp/harness.js'
import { answerJson, CREDENTIAL, proxied, reader, writer } from './support.js'

const sign = ({ challenge }) => approve({ content: [{ text: challenge }] })

describe("the caller's token", () => {
  test.each([
    { authorization: `Bearer ${reader}` },
    { authorization: `token ${reader}` },
    { 'x-shop-key': reader },
    { 'toolseal-token': reader },
    { authorization: `Bearer ${reader}`, 'x-shop-key': reader, 'x-request-id': reader },
  ])('is taken from where a client puts it, and never goes on (%#)', async (headers) => {
    const { ask, seen } = await proxied()
    expect((await ask('GET /v1/orders', { token: undefined, headers })).status).toBe(200)
    expect(seen[0].headers.authorization).toBe(`Bearer ${CREDENTIAL}`)
    expect(JSON.stringify(seen)).not.toContain(reader.slice(-20))
  })

  test.each([
    [{}, 'token-missing'],
    [{ authorization: `Bearer ${CREDENTIAL}` }, 'token-invalid'],
    [{ authorization: [`Bearer ${reader}`, `Bearer ${writer}`] }, 'token-invalid'],
  ])('must be there, once (%#)', async (headers, code) => {
    const { ask, seen } = await proxied()
    expect([await ask('GET /v1/orders', { token: undefined, headers }), seen]).toMatchObject([
      { status: 401, code },
      [],
    ])
  })
})

describe('credentials', () => {
  const own = { headers: { authorization: 'Bearer own', 'x-shop-key': 'own-key', cookie: 'session=own' } }

  test("the proxy's replace the caller's", async () => {
    const { ask, seen } = await proxied()
    await ask('GET /v1/orders?api_key=own', own)
    expect(JSON.stringify(seen)).not.toContain('own')
  })

  test('where the proxy has none, a caller with Toolseal-Token brings its own', async () => {
    const { ask, seen } = await proxied(undefined, { auth: undefined })
    await ask('GET /v1/orders?api_key=own&page=2', own)
    expect(seen[0]).toMatchObject({
      url: '/v1/orders?page=2&api_key=own',
      headers: { authorization: 'Bearer own', 'x-shop-key': 'own-key' },
    })
  })

  test('a key in the query is sent, and is removed from the response', async () => {
    const auth = { type: 'apiKey', in: 'query', name: 'api_key', value: CREDENTIAL }
    const { ask, seen } = await proxied(({ url }, response) => answerJson(response, { url }, { 'x-echo': url }), {
      auth,
    })
    const answer = await ask('GET /v1/orders')
    expect(seen[0].url).toBe(`/v1/orders?api_key=${CREDENTIAL}`)
    expect([answer.text, answer.headers['x-echo']]).toEqual([
      '{"url":"/v1/orders?api_key=[redacted]"}',
      '/v1/orders?api_key=[redacted]',
    ])
  })
})

describe('headers', () => {
  test('the declared and the standard ones pass, and the rest are dropped and recorded', async () => {
    const { ask, seen, site } = await proxied(undefined, { passHeaders: ['X-Feature'] })
    const passing = {
      ...{ 'x-view': 'full', accept: 'application/vnd.shop+json', 'if-none-match': '"7"', 'user-agent': 'client/1' },
      ...{ 'x-github-api-version': '2022-11-28', 'idempotency-key': 'k', traceparent: '00-1', 'x-feature': 'on' },
    }
    await ask('GET /v1/orders/7', { headers: { ...passing, 'x-debug': '1', 'x-forwarded-for': '10.0.0.1' } })
    const { host: _, connection: __, ...arrived } = seen[0].headers
    expect(arrived).toEqual({ ...passing, authorization: `Bearer ${CREDENTIAL}` })
    expect(site.decisions()[0].droppedHeaders).toEqual(['x-debug', 'x-forwarded-for'])
  })

  test.each([
    [{ 'x-view': 'raw' }, 'invalid-arguments'],
    [{ 'stripe-account': 'acct_2' }, 'impersonation'],
    [{ 'x-tenant-id': 'other' }, 'header-forbidden'],
    [{ sudo: 'alice' }, 'impersonation'],
    [{ upgrade: 'websocket', connection: 'upgrade' }, 'header-forbidden'],
  ])('%j is denied', async (headers, code) => {
    const { ask, seen } = await proxied(undefined, { headers: { 'X-Tenant-Id': 'acme' } })
    expect([(await ask('GET /v1/orders/7', { headers })).code, seen]).toEqual([code, []])
  })

  test.each([
    { 'x-tenant-id': 'acme' },
    { upgrade: 'h2c', connection: 'Upgrade, HTTP2-Settings', 'http2-settings': 'AAEAAEAAAAIAAAAB' },
  ])('%j is ordinary', async (headers) => {
    const { ask, seen } = await proxied(undefined, { headers: { 'X-Tenant-Id': 'acme' } })
    expect((await ask('GET /v1/orders/7', { headers })).status).toBe(200)
    expect([seen[0].headers['x-tenant-id'], seen[0].headers.upgrade]).toEqual(['acme', undefined])
  })

  test('an approval covers those that pass, apart from the ids of an attempt', async () => {
    const { ask, seen } = await proxied()
    const remove = (headers, approval) => ask('DELETE /v1/orders/7', { token: writer, headers, approval })
    const approval = await sign(await remove({ 'if-match': '"1"', 'x-request-id': 'a' }))
    expect((await remove({}, approval)).code).toBe('approval-mismatch')
    expect((await remove({ 'if-match': '"1"', 'x-request-id': 'b' }, approval)).status).toBe(200)
    expect(seen).toHaveLength(1)
  })
})

test('what goes to the API is what was decided', async () => {
  const { ask, seen } = await proxied()
  await ask('POST /v1/orders', { token: writer, body: '\ufeff{ "sku" : "\\u0061" }', chunked: true })
  expect(seen[0]).toMatchObject({ body: '{"sku":"a"}', headers: { 'content-length': '11' } })
})

test('a body past the limit, and a request for another host, are refused', async () => {
  const { ask, seen } = await proxied(undefined, { maxBody: 10 })
  expect((await ask('POST /v1/orders', { token: writer, body: { sku: 'abcdefgh' } })).status).toBe(413)
  expect((await ask('GET http://api.example.test/v1/orders')).code).toBe('invalid-url')
  expect(seen).toEqual([])
})

test.each([
  ['*/*', 'application/problem+json'],
  ['application/json, application/problem+json', 'application/problem+json'],
  ['application/vnd.github.v3+json', 'application/json'],
])('a caller that accepts %s gets a refusal as %s', async (accept, type) => {
  const { get } = await proxied()
  const { status, headers } = await get('/v1/reports', { headers: { accept } })
  expect([status, headers.get('content-type')]).toEqual([401, type])
})

test('a refusal has its reason where clients look', async () => {
  const { ask } = await proxied()
  const message = 'listReports needs a grant that the caller does not have.'
  expect(await ask('GET /v1/reports')).toMatchObject({ detail: message, message, error: { message } })
  const { text } = await ask('GET /v1/reports', {
    headers: { 'user-agent': 'kubectl/v1.34.0 (linux/amd64) kubernetes/f28b4c9' },
  })
  expect(JSON.parse(text)).toMatchObject({ kind: 'Status', code: 403, message: `[grant-required] ${message}` })
})

test('a read keeps its own choice of a last slash that the description has, and a write gets it', async () => {
  const { ask, seen } = await proxied()
  for (const line of ['GET /v1/groups?page=1', 'GET /v1/groups/?page=1', 'GET /v1/groups', 'POST /v1/groups'])
    await ask(line, { token: writer })
  expect(seen.map(({ url }) => url)).toEqual(['/v1/groups?page=1', '/v1/groups/?page=1', '/v1/groups', '/v1/groups/'])
})

test.each([
  ["Basic's user name", `Basic ${btoa(`${reader}:`)}`],
  ["Basic's password", `Basic ${btoa(`me@example.test:${reader}`)}`],
  ["an API's own scheme", `SSWS ${reader}`],
])('a token is read from %s, and never goes on from there', async (_, authorization) => {
  const { ask, seen } = await proxied(undefined, { auth: undefined })
  for (const token of [undefined, reader]) await ask('GET /v1/orders', { token, headers: { authorization } })
  expect(seen.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined])
})
