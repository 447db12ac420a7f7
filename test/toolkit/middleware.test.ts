import { describe, expect, test } from 'vitest'
import { json, loadShipping, reader, setUp } from './support.js'

const order = { body: { sku: 'a' } }
const counting = (_, response, count) => json(response, count)

describe('retry', () => {
  const retry = { delayMs: 1 }

  test('repeats an idempotent tool after a passing failure', async () => {
    const flaky = (_, response, count) =>
      count === 1 ? response.destroy() : json(response, count, count === 2 ? 503 : 200)
    const { toolkit } = await setUp(flaky, { retry })
    expect(await toolkit.call('replaceOrder', { id: 1, ...order })).toMatchObject({ ok: true, body: 3 })
  })

  test.each([
    ['createOrder', order, 503, 1],
    ['createOrder', order, 'reset', 1],
    ['listOrders', {}, 404, 1],
    ['listOrders', {}, 503, 3],
  ])('%s %j that gets %s is sent %i times', async (name, args, status, times) => {
    const { api, toolkit } = await setUp(
      (_, response) => (status === 'reset' ? response.destroy() : json(response, {}, status)),
      { retry },
    )
    expect((await toolkit.call(name, args)).ok).toBe(false)
    expect(api.seen).toHaveLength(times)
  })

  test('leaves alone a GET that has side effects', async () => {
    const { api, toolkit } = await setUp((_, response) => json(response, {}, 504), { retry }, loadShipping())
    expect((await toolkit.call('shipOrder', { id: 7 })).notes).toEqual([expect.stringMatching(/may have/)])
    expect(api.seen).toHaveLength(1)
  })

  test.each([
    ['reset', {}, true],
    [502, {}, true],
    [429, {}, false],
    ['reset', { rateLimit: { requests: 1, perMs: 600_000 } }, true],
  ])('a write that fails after %s, with %j, may have taken effect: %s', async (first, options, isInDoubt) => {
    const handle = (_, response, count) =>
      count === 1 && first === 'reset' ? response.destroy() : json(response, {}, count === 1 ? first : 404)
    const { toolkit } = await setUp(handle, { retry, approve: () => true, ...options })
    const { ok, notes } = await toolkit.call('deleteOrder', { id: 7 })
    expect([ok, /may have taken effect/.test(notes.join())]).toEqual([false, isInDoubt])
  })

  test.each([
    ['0', 200],
    ['Sat, 01 Jan 2000 00:00:00 GMT', 200],
    ['3600', 429],
    ['Fri, 01 Jan 2100 00:00:00 GMT', 429],
  ])('Retry-After %s replaces the backoff, or ends in %i at once', async (after, status) => {
    const handle = (_, response, count) => json(response, {}, count === 1 ? 429 : 200, { 'retry-after': after })
    const { toolkit } = await setUp(handle, { retry: { delayMs: 600_000, maxDelayMs: 600_000 } })
    expect((await toolkit.call('listOrders')).status).toBe(status)
  })
})

describe('the rate limit', () => {
  test('is shared by all callers, and refuses what would wait too long', async () => {
    const { api, toolkit } = await setUp(undefined, { rateLimit: { requests: 2, perMs: 600_000 } })
    const results = await Promise.all(['a', 'b', 'c'].map((id) => toolkit.as({ caller: { id } }).call('listOrders')))
    expect(results.map(({ code }) => code)).toEqual(['ok', 'ok', 'rate-limited'])
    expect(api.seen).toHaveLength(2)
  })

  test('lets a request wait for its turn', async () => {
    const { toolkit } = await setUp(undefined, { rateLimit: { requests: 1, perMs: 20 } })
    const results = await Promise.all([1, 2, 3].map((id) => toolkit.call('getOrder', { id })))
    expect(results.map(({ code }) => code)).toEqual(['ok', 'ok', 'ok'])
  })
})

describe('the cache', () => {
  test('is shared by modes, and never crosses callers or arguments', async () => {
    const { toolkit } = await setUp(counting, { cache: true, mode: 'hybrid', typed: { tags: ['orders'] } })
    const results = [
      await toolkit.call('getOrder', { id: 1 }),
      await toolkit.call('GET', { endpoint: '/orders/1' }),
      await toolkit.call('getOrder', { id: 1 }, { caller: reader }),
      await toolkit.call('getOrder', { id: 2 }),
      await toolkit.call('GET', { endpoint: '/stock', headers: { 'X-Depot': 'a' } }),
      await toolkit.call('GET', { endpoint: '/stock', headers: { 'X-Depot': 'b' } }),
    ]
    expect(results.map(({ body }) => body)).toEqual([1, 1, 2, 3, 4, 5])
  })

  test('keeps apart callers whose id is not a field of their own', async () => {
    const { toolkit } = await setUp(counting, { cache: true })
    const bodyFor = async (id) => (await toolkit.call('listOrders', {}, { caller: Object.create({ id }) })).body
    expect([await bodyFor('a'), await bodyFor('b'), await bodyFor('a')]).toEqual([1, 2, 1])
  })

  test('holds no write, and a write empties it', async () => {
    const { toolkit } = await setUp(counting, { cache: true })
    const bodies = []
    for (const [name, args] of [['listOrders'], ['createOrder', order], ['createOrder', order], ['listOrders']])
      bodies.push((await toolkit.call(name, args)).body)
    expect(bodies).toEqual([1, 2, 3, 4])
  })

  test.each([
    [500, {}],
    [200, { 'cache-control': 'private, no-store' }],
  ])('does not keep %i %j', async (status, headers) => {
    const { toolkit } = await setUp((_, response, count) => json(response, count, status, headers), { cache: true })
    await toolkit.call('listOrders')
    expect((await toolkit.call('listOrders')).body).toBe(2)
  })

  test('does not stand in for an approval', async () => {
    const { toolkit } = await setUp(counting, { cache: true })
    expect((await toolkit.call('listCards', {}, { approve: () => true })).ok).toBe(true)
    expect((await toolkit.call('listCards')).outcome).toBe('needs-approval')
  })
})

test('the log has each request, without its arguments, and a faulty logger loses no result', async () => {
  const entries = []
  const log = (entry) => {
    entries.push(entry)
    throw new Error('full')
  }
  const { toolkit } = await setUp(undefined, { log })
  expect((await toolkit.call('getOrder', { id: 7 })).ok).toBe(true)
  expect(entries).toEqual([
    {
      caller: 'admin',
      tool: 'getOrder',
      method: 'GET',
      path: '/orders/{id}',
      status: 200,
      durationMs: expect.any(Number),
    },
  ])
})

describe("the user's middleware", () => {
  test('runs in order, and may add a header or change the response', async () => {
    const mark = (name) => async (exchange, next) => {
      exchange.request.headers['x-trace'] = (exchange.request.headers['x-trace'] ?? '') + name
      const response = await next(exchange)
      return { ...response, status: response.status + 1 }
    }
    const { api, toolkit } = await setUp(undefined, { middleware: [mark('a'), mark('b')] })
    const result = await toolkit.call('listOrders')
    expect([api.seen[0].headers['x-trace'], result.status]).toEqual(['ab', 202])
    expect(result.decision.request.headers).not.toHaveProperty('x-trace')
  })

  test.each([
    (request) => Object.assign(request, { method: 'DELETE' }),
    (request) => Object.assign(request, { url: `${request.url}/dump` }),
    (request) => Object.assign(request, { body: '{}' }),
    (request) => Object.assign(request.headers, { 'content-type': 'text/plain' }),
    (request) => Object.assign(request.headers, { 'Content-Type': 'text/plain' }),
  ])('cannot change what was decided (%#)', async (change) => {
    const tamper = (exchange, next) => change(exchange.request) && next(exchange)
    const { api, toolkit } = await setUp(undefined, { middleware: [tamper] })
    expect((await toolkit.call('createOrder', order)).code).toBe('request-changed')
    expect(api.seen).toEqual([])
  })

  test('that throws gives a failed result', async () => {
    const { toolkit } = await setUp(undefined, { middleware: [() => JSON.parse('secret')] })
    expect(await toolkit.call('listOrders')).toMatchObject({
      ok: false,
      notes: ['A middleware of the host failed (SyntaxError).'],
    })
  })
})
