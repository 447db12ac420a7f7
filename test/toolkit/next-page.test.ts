import { describe, expect, test } from 'vitest'
import { Denial } from '../../src/base/denial.js'
import { createToolkit } from '../../src/toolkit/index.js'
import { withOffer } from '../../src/toolkit/paging/offers.js'
import { casePath, describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { json, reader, setUp, shop, shown, startApi } from './support.js'

const pagination = { maxPages: 5 }
const text = { type: 'string' }

test('next-link-other-origin: the query moves, and the other origin is never called', async () => {
  const other = await startApi()
  const handle = ({ url }, response) =>
    json(
      response,
      url.includes('offset') ? { results: [2], next: null } : { results: [1], next: `${other.url}/devices/?offset=1` },
    )
  const policy = policyFor(casePath('next-link-other-origin'))
  expect((await (await setUp(handle, {}, policy)).toolkit.call('listDevices')).next).toEqual({ offset: 1 })
  const { api, toolkit } = await setUp(handle, { pagination }, policy)
  expect((await toolkit.call('listDevices')).body.results).toEqual([1, 2])
  expect([api.lines(), other.seen]).toEqual([['GET /v1/devices/', 'GET /v1/devices/?offset=1'], []])
})

describe('a link with a parameter that the description lacks', () => {
  const link = '/v1/orders?page=2&$skiptoken=a%3Db'
  const handle = ({ url }, response) =>
    url === link
      ? json(response, [{ sku: 'b', note: '' }])
      : json(response, [{ sku: 'a', note: '' }], 200, { link: `<${link}>; rel="next"` })

  test('is followed', async () => {
    const { toolkit } = await setUp(handle, { pagination })
    expect((await toolkit.call('listOrders', { _select: ['sku'] })).body).toEqual([{ sku: 'a' }, { sku: 'b' }])
  })

  test.each([
    ['typed', 'listOrders', {}],
    ['generic', 'GET', { endpoint: '/orders' }],
  ])('is had by `next` when paging is off, in %s mode', async (mode, tool, args) => {
    const { toolkit } = await setUp(handle, { mode })
    const { next, headers } = shown(await toolkit.call(tool, { ...args, _select: ['sku'] }))
    expect(headers).toBeUndefined()
    expect(shown(await toolkit.call(tool, next))).toEqual({ ok: true, status: 200, body: [{ sku: 'b' }] })
  })

  test('holds only for its caller and its arguments, and cannot be made up', async () => {
    const { api, toolkit } = await setUp(handle)
    const { next } = await toolkit.call('listOrders')
    for (const [tool, args, context] of [
      ['listOrders', next, { caller: reader }],
      ['listOrders', { ...next, page: 3 }],
      ['listOrders', { ...next, _page: '$skiptoken=a' }],
      ['deleteOrder', { id: 1, _page: next._page }],
    ])
      expect((await toolkit.call(tool, args, context)).code).toBe('invalid-arguments')
    expect(api.seen).toHaveLength(1)
  })

  test('may be a generic endpoint once it was given', async () => {
    const { api, toolkit } = await setUp(handle, { mode: 'generic' })
    const get = async (endpoint, context) => (await toolkit.call('GET', { endpoint }, context)).code
    expect(await get(link)).toBe('undeclared-parameter')
    await get('/orders')
    expect([await get(api.url + link), await get(`${link}c`), await get(link, { caller: reader })]).toEqual([
      'ok',
      'undeclared-parameter',
      'undeclared-parameter',
    ])
    expect(api.lines()).toEqual(['GET /v1/orders', `GET ${link}`])
  })

  const ruledShop = () =>
    policyFor(shop, {
      rules: [{ match: { names: ['listOrders'] }, require: { properties: { cursor: { const: 'a' } } } }],
    })

  test.each([
    ['Cursor=b', false],
    ['cursor[]=b', false],
    ['x=1;CURSOR=b', false],
    ['sudo=root', false],
    ['_method=DELETE', false],
    ['$skiptoken=b', true],
    ['filter[after]=b', true],
  ])('is offered only if it cannot get round the policy: %s', async (pair, isOffered) => {
    const stored = (_, response) => json(response, { items: [1], next: `?cursor=a&${pair}` })
    const { api, toolkit } = await setUp(stored, { pagination: { maxPages: 2 } }, ruledShop())
    const { next } = await toolkit.call('listOrders', { cursor: 'a' })
    expect([api.seen.length, next]).toEqual([isOffered ? 2 : 1, undefined])
  })

  test('ends when a newer manifest has a say in its parameters', async () => {
    const api = await startApi((_, response) => json(response, { items: [1], next: '?cursor=a&Cursor=b' }))
    let policy = await policyFor(shop)
    const toolkit = createToolkit(() => policy, { baseUrl: `${api.url}/v1`, caller: reader })
    const { next } = await toolkit.call('listOrders')
    expect((await toolkit.call('listOrders', next)).ok).toBe(true)
    policy = await ruledShop()
    expect([(await toolkit.call('listOrders', next)).code, api.seen.length]).toEqual(['invalid-arguments', 2])
  })

  // A toolkit forgets its links with its policy, but an MCP server's store keeps them.
  test('that a store has kept holds only for its tool, and while no rule reads its parameters', async () => {
    const follow = (policy, tool = 'listOrders') => {
      const decision = policy.decideCall({ tool: 'listOrders', arguments: { cursor: 'a' } }, reader)
      return withOffer(policy, decision, { tool, url: decision.request.url, undeclared: 'Cursor=b' }).request.url
    }
    const [plain, ruled] = [await policyFor(shop), await ruledShop()]
    expect(follow(plain)).toMatch(/\?cursor=a&Cursor=b$/)
    expect(() => follow(plain, 'getOrder')).toThrow(Denial)
    expect(() => follow(ruled)).toThrow(Denial)
  })

  test('is still judged by the rules, and shown whole for approval', async () => {
    const ruled = (rule) => policyFor(shop, { rules: [{ match: { names: ['listOrders'] }, ...rule }] })
    const denied = await setUp(handle, { pagination }, ruled({ require: { properties: { page: { maximum: 1 } } } }))
    expect(await denied.toolkit.call('listOrders', { page: 1 })).not.toHaveProperty('next')
    expect(denied.api.seen).toHaveLength(1)
    const { api, toolkit } = await setUp(handle, {}, ruled({ approve_when: { required: ['page'] } }))
    const { next } = await toolkit.call('listOrders')
    expect((await toolkit.call('listOrders', next)).outcome).toBe('needs-approval')
    await toolkit.call('listOrders', next, { approve: ({ request }) => request.url.endsWith(link) })
    expect(api.lines()).toEqual(['GET /v1/orders', `GET ${link}`])
  })
})

test.each([
  ['continue', { items: [1], metadata: { continue: 'c' } }, {}, 'c'],
  ['starting_after', { data: [{ id: 'a' }, { id: 'b' }], has_more: true }, {}, 'b'],
  ['starting_after', { data: [{ id: 'a' }], has_more: false }, {}, undefined],
  ['page', { data: [], has_more: true, next_page: 'p' }, {}, 'p'],
  ['page', [1], { 'x-next-page': '2' }, '2'],
  ['cursor', { items: [1], next_cursor: 7 }, {}, '7'],
])('the cursor %s is found in %j', async (name, body, headers, cursor) => {
  const get = { operationId: 'list', parameters: [{ name, in: 'query', schema: text }] }
  const policy = policyFor(describeApi({ '/things': { get } }))
  const { toolkit } = await setUp((_, response) => json(response, body, 200, headers), {}, policy)
  expect((await toolkit.call('list')).next?.[name]).toBe(cursor)
})

test('more pages with no known way to them are told of, and a link from a lone object is not', async () => {
  const notesOn = async (body) =>
    (await (await setUp((_, response) => json(response, body))).toolkit.call('listOrders')).notes
  expect(await notesOn({ rows: [1], has_more: true })).toEqual([expect.stringMatching(/more pages/)])
  expect(await notesOn({ id: 1, next: '/welcome' })).toEqual([])
})

test.each([
  ['typed', true, 'find', { q: 'a' }],
  ['typed', false, 'find', { body: { q: 'a' } }],
  ['generic', true, 'POST', { endpoint: '/find', body: { q: 'a' } }],
  ['generic', false, 'POST', { endpoint: '/find', body: { q: 'a' } }],
])('a cursor in the body is followed, in %s mode (flattened: %s)', async (mode, flattenBody, tool, args) => {
  const requestBody = {
    content: { 'application/json': { schema: { type: 'object', properties: { q: text, cursor: text } } } },
  }
  const paths = { '/find': { post: { operationId: 'find', requestBody, 'x-tool-side-effects': false } } }
  const policy = policyFor(describeApi(paths), { flattenBody })
  const handle = ({ body }, response) =>
    json(response, body.includes('c2') ? { items: [2], next_cursor: null } : { items: [1], next_cursor: 'c2' })
  const paged = await setUp(handle, { mode, pagination }, policy)
  expect((await paged.toolkit.call(tool, args)).body.items).toEqual([1, 2])
  const { api, toolkit } = await setUp(handle, { mode }, policy)
  await toolkit.call(tool, (await toolkit.call(tool, args)).next)
  expect(JSON.parse(api.seen[1].body)).toEqual({ q: 'a', cursor: 'c2' })
})
