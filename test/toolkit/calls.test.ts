import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { createToolkit, loadConfig } from '../../src/toolkit/index.js'
import { scratch } from '../support/cli.js'
import { casePath, describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { admin, loadShop, reader, setUp, shop, startApi } from './support.js'

const done = { 204: { description: 'Done' } }

describe('the request', () => {
  test("is the decision's, with only the headers that HTTP needs beside it", async () => {
    const { api, toolkit } = await setUp()
    const result = await toolkit.call('createOrder', { body: { sku: 'é' } })
    expect(result).toMatchObject({ ok: true, code: 'ok', status: 200, tool: 'createOrder', body: { done: true } })
    const { request } = result.decision
    const { host, connection, 'content-length': length, 'user-agent': agent, ...headers } = api.seen[0].headers
    expect({ method: 'POST', url: api.url + api.seen[0].url, headers, body: api.seen[0].body }).toEqual(request)
    expect(agent).toBe('toolseal')
  })

  test('keeps a path, a method and a GET body that fetch would change or refuse', async () => {
    const lines = []
    const server = createServer((socket) =>
      socket.once('data', (data) => {
        lines.push(data.toString().split(' HTTP/')[0])
        socket.end('HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n')
      }),
    )
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => server.close())
    const requestBody = { content: { 'application/json': { schema: { type: 'object' } } } }
    const maps = {
      trace: { operationId: 'trace', responses: done },
      additionalOperations: { Purge: { operationId: 'purge', responses: done } },
    }
    const find = { get: { operationId: 'find', requestBody, responses: done } }
    const policy = await policyFor(describeApi({ '/maps': maps, "/find?q='a'": find }, { openapi: '3.2.0' }))
    const baseUrl = `http://127.0.0.1:${server.address().port}`
    const toolkit = createToolkit(policy, { caller: admin, approve: () => true, baseUrl })
    for (const name of ['trace', 'purge', 'find'])
      expect(await toolkit.call(name, {})).toMatchObject({ status: 204, notes: [] })
    expect(lines).toEqual(['TRACE /maps', 'Purge /maps', "GET /find?q='a'"])

    const other = await setUp(undefined, {}, policy)
    await other.toolkit.call('find', { body: { a: 1 } })
    expect(other.api.seen[0]).toMatchObject({ method: 'GET', body: '{"a":1}' })
  })

  test('goes to the signed server when there is no base URL', async () => {
    const [api, own] = [await startApi(), await startApi()]
    const paths = {
      '/a': { get: { operationId: 'a', responses: done } },
      '/b': { get: { operationId: 'b', servers: [{ url: own.url }], responses: done } },
      '/c': { get: { operationId: 'c', servers: [{ url: '/relative' }], responses: done } },
    }
    const policy = await policyFor(describeApi(paths, { servers: [{ url: `${api.url}/v2` }] }))
    const toolkit = createToolkit(policy, { caller: reader })
    for (const name of ['a', 'b']) await toolkit.call(name)
    expect(await toolkit.call('c')).toMatchObject({ ok: false, code: 'base-url-missing' })
    expect([api.lines(), own.lines()]).toEqual([['GET /v2/a'], ['GET /b']])
  })

  test('keeps the encoding of a path value', async () => {
    const { api, toolkit } = await setUp(undefined, {}, policyFor(casePath('path-value-encoding')))
    await toolkit.call('getFolderSize', { name: 'a/b c?d#e%' })
    expect(api.lines()).toEqual(['GET /v1/folders/a%2Fb%20c%3Fd%23e%25/size'])
  })
})

describe('the start', () => {
  const start = async (options, policy = loadShop()) => createToolkit(await policy, options)

  test('takes the base URL and headers from the configuration', async () => {
    const api = await startApi()
    const file = join(scratch(), 'toolseal.yaml')
    writeFileSync(file, `base_url: \${URL}/v3\nheaders: { Authorization: "Bearer \${TOKEN}" }\n`)
    const config = await loadConfig(file)
    const toolkit = await start({ config, env: { URL: api.url, TOKEN: 'abc123' }, caller: reader })
    await toolkit.call('listOrders')
    expect(api.seen).toMatchObject([{ url: '/v3/orders', headers: { authorization: 'Bearer abc123' } }])
    await expect(start({ config, env: { URL: api.url, TOKEN: '' } })).rejects.toThrow(/TOKEN/)
  })

  test('fails with no absolute URL to call', async () => {
    for (const servers of [[], [{ url: '/v1' }]])
      await expect(start({}, policyFor({ ...shop, servers }))).rejects.toMatchObject({ code: 'base-url-missing' })
  })

  test.each([
    [{ baseURL: 'http://127.0.0.1' }, /no option "baseURL".* baseUrl,/],
    [{ timeoutMs: 0 }, /timeoutMs/],
    [{ maxResponseBytes: Number.NaN }, /maxResponseBytes/],
    [{ retry: { retrys: 0 } }, /"retry.retrys". The options are retries/],
    [{ cache: { ttl: 5 } }, /cache.ttl/],
    [{ pagination: {} }, /pagination.maxPages/],
    [{ rateLimit: { requests: -1 } }, /rateLimit.requests/],
    [{ auth: { type: 'bearer', token: undefined } }, /auth.token/],
    [{ auth: { type: 'digest' } }, /"bearer".*"basic"/],
    [{ headers: { 'X-Key': 'a\r\nb' } }, /^The header "X-Key"/],
  ])('refuses %j', (options, message) => expect(start(options)).rejects.toThrow(message))

  test('never runs with filters that the manifest does not enforce', async () => {
    const started = setUp(undefined, { config: { operations: { block: ['listOrders'] } } })
    await expect(started).rejects.toMatchObject({ code: 'config-mismatch' })
  })

  test('holds each swapped policy to the configuration, even while an approval is sought', async () => {
    const config = { operations: { block: ['listOrders'] } }
    const [blocking, open] = [await policyFor(shop, config), await loadShop()]
    let policy = blocking
    const approve = () => {
      policy = open
      return true
    }
    const { api, toolkit } = await setUp(undefined, { config, approve }, () => policy)
    const results = [await toolkit.call('deleteOrder', { id: 7 }), await toolkit.call('listOrders')]
    expect([results.map(({ code }) => code), api.seen]).toEqual([['config-mismatch', 'config-mismatch'], []])
    policy = blocking
    expect((await toolkit.call('getOrder', { id: 7 })).ok).toBe(true)
  })
})

describe('decisions', () => {
  test.each([
    ['no caller', 'listOrders', {}, undefined],
    ['no grant', 'createOrder', { body: { sku: 'a' } }, reader],
    ['a withheld tool', 'dumpOrders', {}, admin],
    ['bad arguments', 'getOrder', { id: 'x' }, admin],
    ['an inherited name', 'constructor', {}, admin],
    ['a name that is not text', undefined, {}, admin],
    ['a generic tool in typed mode', 'GET', { endpoint: '/orders' }, admin],
  ])('%s sends nothing', async (_, name, args, caller) => {
    const { api, toolkit } = await setUp()
    expect(await toolkit.call(name, args, { caller })).toMatchObject({ ok: false, outcome: 'deny' })
    expect(api.seen).toEqual([])
  })

  test.each([[undefined], [() => false], [() => 'yes'], [() => ({})], [() => Promise.reject(new Error('no'))]])(
    'without an approval (%s), the result carries the decision',
    async (approve) => {
      const { api, toolkit } = await setUp(undefined, { approve })
      const { outcome, decision } = await toolkit.call('deleteOrder', { id: 7 })
      expect(outcome).toBe('needs-approval')
      expect(decision).toMatchObject({ arguments: { id: 7 }, request: { method: 'DELETE' } })
      expect(api.seen).toEqual([])
    },
  )

  test('an approval covers the call that was shown, once', async () => {
    const args = { id: 7 }
    const approve = vi.fn().mockImplementationOnce((decision) => {
      args.id = 8
      decision.arguments.id = 9
      return { approvedBy: 'ada' }
    })
    const events = []
    const { api, toolkit } = await setUp(undefined, { approve, onDecision: (event) => events.push(event) })
    expect((await toolkit.call('deleteOrder', args)).ok).toBe(true)
    expect((await toolkit.call('deleteOrder', { id: 7 })).ok).toBe(false)
    expect(api.lines()).toEqual(['DELETE /v1/orders/7'])
    expect(events.map(({ decision, approval }) => [decision.outcome, approval?.approvedBy])).toEqual([
      ['needs-approval', undefined],
      ['allow', 'ada'],
      ['needs-approval', undefined],
    ])
  })

  test('a decision that cannot be recorded is denied, and a view cannot shed the hook', async () => {
    const { api, toolkit } = await setUp(undefined, { onDecision: () => Promise.reject(new Error('disk full')) })
    for (const view of [toolkit, toolkit.as({ onDecision: () => {} }), toolkit.as({ onDecision: undefined })])
      expect(await view.call('listOrders')).toMatchObject({ outcome: 'deny', code: 'decision-unrecorded' })
    expect(api.seen).toEqual([])
  })

  test('a swapped policy decides the next call, and one that waits for approval', async () => {
    const api = await startApi()
    const tighter = await policyFor(shop, { operations: { methods: ['GET'] } })
    let policy = await loadShop()
    const approve = () => {
      policy = tighter
      return true
    }
    const toolkit = createToolkit(() => policy, { baseUrl: api.url, caller: admin, approve })
    expect((await toolkit.call('deleteOrder', { id: 7 })).outcome).toBe('deny')
    expect((await toolkit.call('createOrder', { body: { sku: 'a' } })).outcome).toBe('deny')
    expect(toolkit.policy.digest).toBe(tighter.digest)
    expect(api.seen).toEqual([])
  })
})

describe('the listing', () => {
  const names = ({ tools }) => tools.map(({ name }) => name)

  test('shows what the caller could be allowed', async () => {
    const { toolkit } = await setUp(undefined, { caller: reader })
    expect(names(toolkit.list())).toEqual(['checkOrder', 'getOrder', 'getStock', 'listOrders'])
    expect(names(toolkit.as({ caller: { id: 'a', grants: ['create*'] } }).list())).toContain('createOrder')
    expect(names(toolkit.list({}, { caller: undefined }))).toEqual([])
  })

  test.each([1, 2, 5, 100])('comes whole in pages of %i', async (limit) => {
    const { toolkit } = await setUp(undefined, { mode: 'hybrid', typed: { tags: ['orders'] } })
    const paged = []
    let cursor: string | undefined
    do {
      const page = toolkit.list({ limit, cursor })
      paged.push(...names(page))
      cursor = page.nextCursor
    } while (cursor)
    expect(paged).toEqual(names(toolkit.list()))
    expect(paged).toHaveLength(15)
    expect(() => toolkit.list({ cursor: 'junk' })).toThrow(/cursor/)
  })
})
