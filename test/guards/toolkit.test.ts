import { describe, expect, test } from 'vitest'
import { createToolkit } from '../../src/toolkit/index.js'
import { bodyOf, object, query } from '../policy/support.js'
import { describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { json, redirect, setUp, shop, startApi } from '../toolkit/support.js'

const string = { type: 'string' }
const saying = (code, text) => ({ ok: false, code, notes: expect.arrayContaining([expect.stringContaining(text)]) })

test('a caller without an id discovers nothing', async () => {
  const { toolkit } = await setUp(undefined, { mode: 'generic' })
  expect((await toolkit.call('describe_operation', { name: 'getOrder' })).ok).toBe(true)
  for (const caller of [{ id: '' }, { id: 7 }])
    expect((await toolkit.call('describe_operation', { name: 'getOrder' }, { caller })).code).toBe('no-caller')
})

describe('a generic call', () => {
  const generic = (description = shop, options = {}) =>
    setUp(undefined, { mode: 'generic' }, policyFor(description, options))

  test("cannot reach another operation through a variable's value", async () => {
    const paths = { ...shop.paths, '/orders/open': { get: { operationId: 'listOpen' } } }
    const { api, toolkit } = await generic({ ...shop, paths })
    const get = (id) => toolkit.call('GET', { endpoint: '/orders/{id}', params: { id } })
    expect((await get(7)).ok).toBe(true)
    expect((await get('open')).code).toBe('route-mismatch')
    expect(api.lines()).toEqual(['GET /v1/orders/7'])
  })

  test('is told that its parameters choose a withheld operation', async () => {
    const { api, toolkit } = await generic(
      describeApi({
        '/files': { get: { operationId: 'listFiles', parameters: [query('mode')] } },
        '/files?mode=dump': { get: { operationId: 'dumpFiles', 'x-tool-publish': false } },
      }),
    )
    const get = (params) => toolkit.call('GET', { endpoint: '/files', params })
    expect((await get({ mode: 'short' })).ok).toBe(true)
    expect((await get({ mode: 'dump', other: 1 })).code).toBe('withheld')
    expect(api.lines()).toEqual(['GET /v1/files?mode=short'])
  })

  test('is not sent with a variable unfilled, or without a parameter that it was given', async () => {
    const { api, toolkit } = await generic()
    expect(await toolkit.call('GET', { endpoint: '/orders/{id}' })).toMatchObject(saying('invalid-url', 'Replace'))
    const misspelt = await toolkit.call('GET', { endpoint: '/orders', params: { pages: [1] } })
    expect(misspelt).toMatchObject(saying('undeclared-parameter', 'not a query argument'))
    expect(api.seen).toEqual([])
  })

  test('is not sent without a body that it was given', async () => {
    const requestBody = bodyOf(object({ sku: string }, { additionalProperties: false }))
    const paths = { '/a': { post: { operationId: 'a', requestBody } }, '/b': { post: { operationId: 'b' } } }
    const { api, toolkit } = await generic(describeApi(paths), { flattenBody: true })
    const post = (endpoint, body) => toolkit.call('POST', { endpoint, body })
    expect(await post('/a', [])).toMatchObject(saying('invalid-arguments', 'must be an object'))
    expect(await post('/b', { sku: 'x' })).toMatchObject(saying('invalid-body', 'takes no body'))
    await post('/a', { sku: 'x' })
    expect(api.seen).toMatchObject([{ body: '{"sku":"x"}' }])
  })
})

test('a redirect to another origin is handed back, with the reason', async () => {
  const other = await startApi()
  const { toolkit } = await setUp((_, response) => redirect(response, 302, `${other.url}/v1/orders`))
  expect((await toolkit.call('listOrders')).notes.join()).toContain('leads to another origin')
  expect(other.seen).toEqual([])
})

test('a redirect that only respells the call is not followed round and round', async () => {
  const { api, toolkit } = await setUp((_, response) => redirect(response, 301, '/v1/orders/7/'))
  expect((await toolkit.call('getOrder', { id: 7 })).notes.join()).toContain('spells the same call')
  expect(api.lines()).toEqual(['GET /v1/orders/7'])
})

test('a write that may be done is not repeated on another tool', async () => {
  const paths = { '/a': { put: { operationId: 'a' } }, '/b': { put: { operationId: 'b' } } }
  const handle = ({ url }, response) => (url === '/v1/a' ? redirect(response, 301, '/v1/b') : json(response, {}))
  const { api, toolkit } = await setUp(handle, {}, policyFor(describeApi(paths)))
  expect((await toolkit.call('a')).notes.join()).toContain('send the write again')
  expect(api.lines()).toEqual(['PUT /v1/a'])
})

test("a redirect does not carry a call on to another operation's server", async () => {
  const api = await startApi((_, response) => redirect(response, 302, '/b'))
  const servers = [{ url: api.url.replace('http:', 'https:') }]
  const paths = { '/a': { get: { operationId: 'a' } }, '/b': { get: { operationId: 'b', servers } } }
  const policy = await policyFor(describeApi(paths, { servers: [{ url: api.url }] }))
  const result = await createToolkit(policy, { caller: { id: 'reader' } }).call('a')
  expect(result.notes.join()).toContain('another server')
  expect(api.lines()).toEqual(['GET /a'])
})

test.each([
  ['application/json', { body: ['a'] }, 'must be an object'],
  ['multipart/form-data', {}, 'Give a body'],
  ['multipart/form-data', {}, 'Give a body', { 'content-type': 'multipart/form-data; boundary=b' }],
])(
  'a credential is not forced into a body of %s that cannot hold it (%#)',
  async (mediaType, args, reason, headers = {}) => {
    const schema = { type: ['object', 'array'], properties: { pass: string } }
    const post = { operationId: 'op', requestBody: { content: { [mediaType]: { schema } } } }
    const auth = { type: 'apiKey', in: 'body', name: 'pass', value: 'a-long-secret' }
    const policy = policyFor(describeApi({ '/a': { post } }), { credentials: ['pass'] })
    const { api, toolkit } = await setUp(undefined, { auth, headers }, policy)
    expect(await toolkit.call('op', args)).toMatchObject(saying('auth-failed', reason))
    expect(api.seen).toEqual([])
  },
)

test.each([
  [200, ''],
  [400, 'a-token'],
  [600, 'a-token'],
])('a token endpoint that answers %i with the token %j gives no credential', async (status, access_token) => {
  const issuer = await startApi((_, response) => json(response, { access_token }, status))
  const auth = { type: 'oauth2', tokenUrl: issuer.url, clientId: 'app', clientSecret: 'a-long-secret' }
  const { api, toolkit } = await setUp(undefined, { auth })
  expect(await toolkit.call('listOrders')).toMatchObject(saying('auth-failed', `answered ${status}`))
  expect(api.seen).toEqual([])
})

describe('a middleware', () => {
  test('cannot exchange the tool, whose masks would then not apply', async () => {
    const middleware = [(exchange, next) => next({ ...exchange, tool: { ...exchange.tool } })]
    const { api, toolkit } = await setUp(undefined, { middleware })
    expect((await toolkit.call('listOrders')).code).toBe('request-changed')
    expect(api.seen).toEqual([])
  })

  test('that adds a header which HTTP cannot carry is not taken for a fault of the network', async () => {
    const withHeader = ({ request, ...exchange }, next) =>
      next({ ...exchange, request: { ...request, headers: { ...request.headers, 'x-trace': 'a\r\nb: c' } } })
    const { api, toolkit } = await setUp(undefined, { middleware: [withHeader] })
    expect((await toolkit.call('listOrders')).code).toBe('request-invalid')
    expect(api.seen).toEqual([])
  })
})

test('a call that is cancelled while it waits to try again ends there', async () => {
  const controller = new AbortController()
  const busy = (_, response) => json(response, {}, 503, { 'retry-after': '2' })
  const log = () => void setImmediate(() => controller.abort())
  const { api, toolkit } = await setUp(busy, { retry: {}, log })
  expect((await toolkit.call('listOrders', {}, { signal: controller.signal })).code).toBe('cancelled')
  expect(api.seen).toHaveLength(1)
})
