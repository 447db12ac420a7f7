import { expect, test, vi } from 'vitest'
import { json, loadShipping, reader, redirect, setUp, startApi } from './support.js'

const first = (status, location) => (_, response, count) =>
  count === 1 ? redirect(response, status, location) : json(response, { arrived: true })
const order = { body: { sku: 'a' } }

test('a redirect within the origin is decided, recorded and followed with credentials', async () => {
  const causes = []
  const auth = { type: 'apiKey', in: 'query', name: 'k', value: 'top-secret' }
  const { api, toolkit } = await setUp(first(303, 'orders/7?full=true&k=top-secret#top'), {
    auth,
    onDecision: ({ cause, decision }) => causes.push([cause, decision.tool]),
  })
  expect(await toolkit.call('createOrder', order)).toMatchObject({
    ok: true,
    tool: 'createOrder',
    body: { arrived: true },
  })
  expect(api.lines()).toEqual(['POST /v1/orders?k=top-secret', 'GET /v1/orders/7?full=true&k=top-secret'])
  expect(api.seen[1].body).toBe('')
  expect(causes).toEqual([
    ['call', 'createOrder'],
    ['redirect', 'getOrder'],
  ])
})

test('307 keeps the method and body', async () => {
  const { api, toolkit } = await setUp(first(307, '/v1/orders/8'))
  await toolkit.call('replaceOrder', { id: 7, ...order })
  expect(api.seen[1]).toMatchObject({ method: 'PUT', url: '/v1/orders/8', body: '{"sku":"a"}' })
})

test('a redirect to another origin is returned, not followed', async () => {
  const other = await startApi()
  const location = `${other.url}/v1/orders?signature=abc`
  const { toolkit } = await setUp(first(302, location), { auth: { type: 'bearer', token: 'top-secret' } })
  expect(await toolkit.call('listOrders')).toMatchObject({
    ok: true,
    code: 'redirect',
    status: 302,
    headers: { location },
  })
  expect(other.seen).toEqual([])
})

test.each([
  ['a withheld route', '/v1/orders/dump', {}],
  ['an unknown route', '/admin', {}],
  ['an undeclared parameter', '/v1/orders?_method=DELETE', {}],
  ['a tool with no grant', '/v1/cards', { caller: reader }],
  ['a tool that needs approval', '/v1/cards', { approve: () => true }],
  ['an address that cannot be read', 'http://[', {}],
])('a redirect to %s is not followed', async (_, location, options) => {
  const { api, toolkit } = await setUp(first(302, location), options)
  expect(await toolkit.call('listOrders')).toMatchObject({
    code: 'redirect',
    notes: [expect.stringMatching(/not followed/)],
  })
  expect(api.seen).toHaveLength(1)
})

test('a redirect cannot reach a method outside the set, and the write is still reported as done', async () => {
  const { api, toolkit } = await setUp(first(303, '/v1/orders/7'), { methods: ['POST'] })
  expect(await toolkit.call('createOrder', order)).toMatchObject({ ok: true, status: 303 })
  expect(api.lines()).toEqual(['POST /v1/orders'])
})

test('a write that was done is a success even if its result cannot be fetched', async () => {
  const { toolkit } = await setUp((_, response, count) =>
    count === 1 ? redirect(response, 303, '/v1/orders/7') : json(response, {}, 404),
  )
  expect(await toolkit.call('createOrder', order)).toMatchObject({
    ok: true,
    status: 303,
    headers: { location: '/v1/orders/7' },
  })
})

test('an approval does not cover a redirect, even to the same tool', async () => {
  const approve = vi.fn(() => true)
  const { api, toolkit } = await setUp(first(307, '/v1/orders/8'), { approve })
  expect(await toolkit.call('deleteOrder', { id: 7 })).toMatchObject({ ok: false, code: 'redirect' })
  expect(api.lines()).toEqual(['DELETE /v1/orders/7'])
  expect(approve).toHaveBeenCalledOnce()
})

test('a loop of redirects ends', async () => {
  const { api, toolkit } = await setUp((_, response) => redirect(response, 302, '/v1/orders'))
  expect(await toolkit.call('listOrders')).toMatchObject({ code: 'redirect' })
  expect(api.seen).toHaveLength(6)
})

test.each([
  ['createOrder', order, 301],
  ['replaceOrder', { id: 7, ...order }, 301],
  ['replaceOrder', { id: 7, ...order }, 302],
  ['shipOrder', { id: 7 }, 302],
  ['shipOrder', { id: 7 }, 303],
])('%s %j that gets %i is neither sent again nor turned into a read that passes for it', async (name, args, status) => {
  const { api, toolkit } = await setUp(({ url }, response) => redirect(response, status, url), {}, loadShipping())
  const { ok, notes } = await toolkit.call(name, args)
  expect(api.seen).toHaveLength(1)
  expect([ok, /may have taken effect/.test(notes.join())]).toEqual([status === 303, status !== 303])
})

test.each([
  ['a refused redirect', (response) => redirect(response, 302, '/login')],
  ['a failure', (response) => response.destroy()],
])('a write that was done is a success even if its result leads on to %s', async (_, end) => {
  const { toolkit } = await setUp((_, response, count) =>
    count < 3 ? redirect(response, count === 1 ? 303 : 307, `/v1/orders/${count}`) : end(response),
  )
  expect(await toolkit.call('createOrder', order)).toMatchObject({ ok: true, status: 303 })
})

test('a redirect to a login page is no success', async () => {
  const { toolkit } = await setUp((_, response) => redirect(response, 302, '/login'))
  expect((await toolkit.call('listOrders')).ok).toBe(false)
  expect(await toolkit.call('createOrder', order)).toMatchObject({
    ok: false,
    notes: [expect.any(String), expect.stringMatching(/may have/)],
  })
})
