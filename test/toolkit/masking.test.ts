import { describe, expect, test } from 'vitest'
import { createToolkit, resultText } from '../../src/toolkit/index.js'
import { policyOf } from '../support/policy.js'
import { admin, json, loadShop, reader, redirect, setUp, startApi } from './support.js'

const SECRET = 'hunter2-Zq7'
const HIDDEN = '[redacted]'
const JSON_TYPE = { 'content-type': 'application/json' }
const paged = { pagination: { maxPages: 5 } }

/** The shop, with more in some tools' `policy`. */
async function shopWith(policies, edit = (_) => {}) {
  const manifest = structuredClone((await loadShop()).manifest)
  for (const tool of manifest.tools) {
    Object.assign(tool.policy, policies[tool.name])
    edit(tool)
  }
  return policyOf(manifest)
}

const marks = { secrets: ['pin'] }
const marked = shopWith({ listOrders: marks, getOrder: { mask: ['owner.email'] }, createOrder: marks })
const answering =
  (headers, body, status = 200) =>
  (_, response) =>
    response.writeHead(status, headers).end(body)

test('the toolkit lists and calls a tool that it masks, and its public policy does not allow that', async () => {
  const { toolkit } = await setUp(
    (_, response) => json(response, { pin: SECRET, sku: 'a' }),
    { caller: reader },
    marked,
  )
  expect(toolkit.list().tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['listOrders', 'getOrder']))
  expect(await toolkit.call('listOrders')).toMatchObject({
    ok: true,
    body: { pin: HIDDEN, sku: 'a' },
    notes: [expect.stringContaining('"pin"')],
  })
  expect(toolkit.policy.decideCall({ tool: 'listOrders' }, reader).code).toBe('grant-required')
  expect(toolkit.policy.decideCall({ tool: 'getOrder', arguments: { id: 1 } }, admin).code).toBe('mask-unavailable')
})

test('a middleware and the cache hold only masked bytes, and the note outlives both', async () => {
  const seen = []
  const rebuild = async (exchange, next) => {
    const { status, headers, body } = await next(exchange)
    seen.push(Buffer.from(body).toString())
    return { status, headers, body }
  }
  const handle = answering(JSON_TYPE, `{ "pin" : "${SECRET}", "n": 1.10 }`)
  const { api, toolkit } = await setUp(handle, { cache: true, middleware: [rebuild] }, marked)
  for (const _ of [1, 2]) expect((await toolkit.call('listOrders')).notes).toEqual([expect.stringContaining('"pin"')])
  expect(seen).toEqual(Array(2).fill(`{ "pin" : "${HIDDEN}", "n": 1.10 }`))
  expect(api.seen).toHaveLength(1)
})

test('the cache does not answer for a manifest that masks more', async () => {
  const api = await startApi((_, response) => json(response, { pin: SECRET }))
  let policy = await loadShop()
  const toolkit = createToolkit(() => policy, { baseUrl: api.url, caller: admin, cache: true })
  expect((await toolkit.call('listOrders')).body).toEqual({ pin: SECRET })
  policy = await marked
  expect((await toolkit.call('listOrders')).body).toEqual({ pin: HIDDEN })
})

test('the note is short, however many fields are masked', async () => {
  const body = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`${'x'.repeat(500)}${n}_password`, SECRET]))
  const { toolkit } = await setUp((_, response) => json(response, body))
  const { notes } = await toolkit.call('listOrders')
  expect(notes).toEqual([expect.stringContaining('and 490 more')])
  expect(notes[0].length).toBeLessThan(1000)
})

test("a credential that is also a field's name does not hide the field", async () => {
  const auth = { type: 'basic', username: 'ada', password: 'password' }
  const { toolkit } = await setUp((_, response) => json(response, { db_password: SECRET }), { auth })
  expect(resultText(await toolkit.call('listOrders'))).not.toMatch(/Zq7|password/)
})

describe('a tool with fields to mask', () => {
  const whole = `{"pin":"${SECRET}"}`
  describe.each([
    ['XML', { 'content-type': 'application/xml' }, `<pin>${SECRET}</pin>`],
    ['text', { 'content-type': 'text/plain' }, `"${SECRET}"`],
    ['bytes', { 'content-type': 'application/octet-stream' }, whole],
    ['UTF-16', JSON_TYPE, Buffer.from(whole, 'utf16le')],
    ['another charset', { 'content-type': 'application/json; charset=shift_jis' }, whole],
    ['a range', { ...JSON_TYPE, 'content-range': 'bytes 7-19/21' }, `"${SECRET}"`],
    ['broken JSON', JSON_TYPE, `{"pin" ${SECRET}}`],
    ['too much JSON', JSON_TYPE, whole + ' '.repeat(1000)],
    ['deep JSON', JSON_TYPE, `${'['.repeat(300)}${whole}${']'.repeat(300)}`],
  ])('that answers %s', (_, headers, body) => {
    const options = { maxResponseBytes: 900, retry: { delayMs: 0 } }

    test('passes nothing on, once, and tells the truth about a write', async () => {
      const { api, toolkit } = await setUp(answering({ ...headers, location: `/${SECRET}` }, body), options, marked)
      const results = [await toolkit.call('listOrders'), await toolkit.call('createOrder', { body: { sku: 'a' } })]
      expect(results).toMatchObject([
        { ok: false, code: 'response-unmaskable', status: 200 },
        { ok: true, code: 'response-unmaskable', status: 200 },
      ])
      expect(results[1].notes[0]).toContain('succeeded')
      expect(JSON.stringify(results)).not.toMatch(/Zq7|"body":\{"0"/)
      expect(api.seen).toHaveLength(2)
    })

    test('keeps an error, less its body', async () => {
      const { toolkit } = await setUp(answering(headers, body, 404), options, marked)
      const result = await toolkit.call('listOrders')
      expect(result).toMatchObject({ code: 'http-error', status: 404, notes: [expect.stringContaining('masked')] })
      expect(result.body).toBeUndefined()
    })
  })

  test.each([
    [206, JSON_TYPE, '"ab"', { code: 'response-unmaskable', status: 206 }],
    [204, {}, '', { ok: true, notes: [] }],
    [200, { 'content-type': 'text/html' }, '', { ok: true, notes: [] }],
    [200, {}, whole, { ok: true, body: `{"pin":"${HIDDEN}"}` }],
    [200, { ...JSON_TYPE, 'content-range': '0-0/*' }, `\ufeff${whole}`, { ok: true, body: { pin: HIDDEN } }],
    [422, { 'content-type': 'application/problem+json' }, whole, { code: 'http-error', body: { pin: HIDDEN } }],
  ])('that answers %i %j %j', async (status, headers, body, expected) => {
    const { toolkit } = await setUp(answering(headers, body, status), {}, marked)
    expect(await toolkit.call('listOrders')).toMatchObject(expected)
  })

  test.each([
    [{ Accept: 'application/xml' }, 'application/json', 'application/json'],
    [{ Accept: 'text/csv, application/vnd.shop+json' }, 'application/json', 'application/vnd.shop+json'],
    [{}, 'application/xml', 'application/json'],
    [{}, undefined, 'application/json'],
  ])('asks for JSON with the headers %j and the described %s', async (headers, accept, expected) => {
    const policy = shopWith({ listOrders: marks }, ({ http }) => Object.assign(http, { accept }))
    const { api, toolkit } = await setUp(undefined, { headers }, policy)
    await toolkit.call('listOrders')
    await toolkit.call('getOrder', { id: 1 })
    expect(api.seen.map((request) => request.headers.accept)).toEqual([expected, headers.Accept ?? accept])
  })
})

describe('any other tool', () => {
  const bytesOf = async (headers, body, { status = 200, policy = loadShop(), ...options } = {}) => {
    let bytes: Buffer
    const keep = async (exchange, next) => {
      const response = await next(exchange)
      bytes = Buffer.from(response.body)
      return response
    }
    const { toolkit } = await setUp(answering(headers, body, status), { ...options, middleware: [keep] }, policy)
    const { notes } = await toolkit.call('listOrders')
    return { bytes, notes }
  }
  const plain = (value) => `{"a":"é","password":"${value}"}`
  const utf16 = (text) => Buffer.from(text, 'utf16le')
  const latin1 = (text) => Buffer.from(text, 'latin1')

  test.each(
    [
      ...['application/vnd.api+json', 'application/x-amz-json-1.1', 'text/json', 'Application/JSON;;charset'],
      ...['text/plain', 'text/html', 'application/octet-stream', undefined],
    ]
      .map((type) => [type, plain])
      .concat([
        ['application/x-ndjson', (value) => `${plain(value)}\n${plain(value)}\n`],
        ['application/json-seq', (value) => `\x1e${plain(value)}\n`],
        ['text/event-stream', (value) => `event: a\ndata: ${plain(value)}\n\n`],
        ['text/plain', (value) => `\ufeff ${plain(value)}`],
        ['text/plain', (value) => `)]}'\n${plain(value)}`],
        ['application/json', (value) => `<b>Warning</b> ${plain(value)}`],
        ['application/json', (value) => `{"pass\\u0077ord":"${value}","password":"${value}"}`],
        ['application/json', (value) => `{"a":,"b":"5" wide", "password":"${value}"`],
        ['application/json', (value) => `{password:"${value}"}`],
        ['application/json', (value) => `{"url":"db:\\/\\/\\u00e9:${value}\\u0040host"}`],
        ['application/json', (value) => `${'['.repeat(20_000)}${plain(value)}`],
        ['application/json; charset=utf-16', plain],
        ['application/json; charset=utf-16le', (value) => utf16(plain(value))],
        ['application/json', (value) => utf16(`\ufeff${plain(value)}`).swap16()],
        ['application/json', (value) => Buffer.from(Uint32Array.from(plain(value), (c) => c.charCodeAt(0)).buffer)],
        ['application/json; charset=iso-8859-1', (value) => latin1(plain(value))],
        ['application/json; charset=Shift_JIS', (value) => latin1(`["\x95\\",{"password":"${value}"},"\x95\\"]`)],
      ]),
  )('has the plainest names masked in %s, and no other byte changed (%#)', async (type, write) => {
    const { bytes, notes } = await bytesOf(type ? { 'content-type': type } : {}, write(SECRET))
    expect(bytes).toEqual(Buffer.from(write(HIDDEN)))
    expect(notes[0]).toContain('masked')
  })

  test('has them masked wherever the body is cut', async () => {
    for (let maxResponseBytes = 20; maxResponseBytes < 36; maxResponseBytes += 3)
      for (const auth of [undefined, { type: 'bearer', token: 'some-token' }]) {
        const { bytes } = await bytesOf(JSON_TYPE, plain(SECRET), { maxResponseBytes, auth })
        expect(plain(HIDDEN).startsWith(bytes.toString())).toBe(true)
      }
  })

  test('keeps a downloaded file as it is, but not an error', async () => {
    const text = { 'content-type': 'text/plain' }
    const policy = shopWith({}, (tool) => {
      tool.http.accept = 'application/octet-stream'
      delete tool.outputSchema
    })
    for (const [headers, options] of [
      [text, { policy }],
      [text, { headers: { accept: 'text/plain' } }],
      [{ ...text, 'content-disposition': 'attachment; filename=a.json' }, {}],
    ])
      expect(await bytesOf(headers, plain(SECRET), options)).toEqual({ bytes: Buffer.from(plain(SECRET)), notes: [] })
    expect(`${(await bytesOf(text, plain(SECRET), { policy, status: 400 })).bytes}`).toBe(plain(HIDDEN))
  })

  test.each([
    ['/orders', HIDDEN],
    ['/orders/raw', SECRET],
  ])('that declares no result, at %s, has %s in JSON that is labelled text', async (path, password) => {
    const policy = shopWith({}, (tool) => {
      if (tool.name === 'listOrders') tool.http.path = path
      delete tool.http.accept
      delete tool.outputSchema
    })
    const { bytes } = await bytesOf({ 'content-type': 'text/plain' }, plain(SECRET), { policy })
    expect(`${bytes}`).toBe(plain(password))
  })

  test('keeps what its owner reveals', async () => {
    const policy = shopWith({ listOrders: { reveal: ['password'] } })
    expect(await bytesOf(JSON_TYPE, plain(SECRET), { policy })).toEqual({
      bytes: Buffer.from(plain(SECRET)),
      notes: [],
    })
  })
})

describe('other ways out', () => {
  test('a header that repeats a masked value loses it, and the rest stay', async () => {
    const email = 'ada+1@example.test'
    const headers = {
      location: `/people/${encodeURIComponent(email)}`,
      'x-cursor': Buffer.from(email).toString('base64url'),
      'x-total': '3',
    }
    const { toolkit } = await setUp((_, response) => json(response, { owner: { email } }, 200, headers), {}, marked)
    const result = await toolkit.call('getOrder', { id: 1 })
    expect(result.headers).toEqual({ location: `/people/${HIDDEN}`, 'x-cursor': HIDDEN, 'x-total': '3' })
  })

  test.each([
    ['next_cursor', { next_cursor: SECRET }, {}],
    ['meta', { meta: { next_cursor: SECRET } }, {}],
    ['next', { next: `/v1/orders?cursor=${SECRET}` }, {}],
    ['after', { after: SECRET }, { link: `</v1/orders?page=2&cursor=${SECRET}>; rel="next"` }],
  ])('a masked %s is neither sent nor shown', async (field, rest, headers) => {
    const handle = (_, response) => json(response, { items: [1], ...rest }, 200, headers)
    const { api, toolkit } = await setUp(handle, paged, shopWith({ listOrders: { mask: [field] } }))
    const result = await toolkit.call('listOrders')
    expect(result.notes.at(-1)).toContain('more pages')
    expect(JSON.stringify(result)).not.toContain('Zq7')
    expect([api.seen.length, result.next]).toEqual([1, undefined])
  })

  test('an error is masked wherever it holds the resource', async () => {
    const handle = (_, response) => json(response, { current: { pin: SECRET } }, 409)
    const { toolkit } = await setUp(handle, {}, shopWith({ listOrders: { secrets: ['$.pin'] } }))
    expect((await toolkit.call('listOrders')).body).toEqual({ current: { pin: HIDDEN } })
  })

  test.each([
    [{ auth_token: SECRET }, 2],
    [{}, 1],
  ])('a link with a masked value is followed if the call sent that value: %j', async (args, pages) => {
    const policy = shopWith({}, ({ name, http, inputSchema }) => {
      if (name !== 'listOrders') return
      http.arguments.auth_token = { ...http.arguments.cursor, name: 'auth_token' }
      inputSchema.properties.auth_token = { type: 'string' }
    })
    const handle = (_, response, count) =>
      json(response, { items: [count], next: count < 2 ? `/v1/orders?cursor=b&auth_token=${SECRET}` : null })
    const { api, toolkit } = await setUp(handle, paged, policy)
    const { body, notes } = await toolkit.call('listOrders', args)
    expect(api.seen.map(({ url }) => url.includes(SECRET))).toEqual(pages === 2 ? [true, true] : [false])
    expect([body.items.length, notes.join().includes('more pages')]).toEqual([pages, pages === 1])
  })

  test('each page is masked, and a cursor that is not masked is followed', async () => {
    const handle = (_, response, count) =>
      json(response, { items: [{ pin: SECRET + count }], next_cursor: count < 3 ? `after-${count}` : null })
    const { toolkit } = await setUp(handle, paged, marked)
    expect((await toolkit.call('listOrders')).body.items).toEqual(Array(3).fill({ pin: HIDDEN }))
  })

  test.each([
    ['listOrders', '/v1/orders/1', { pin: HIDDEN, owner: { email: HIDDEN } }],
    ['listOrders', '/v1/cards', { pin: HIDDEN, owner: { email: SECRET } }],
    ['listCards', '/v1/orders', { pin: HIDDEN, owner: { email: SECRET } }],
  ])('a redirect from %s to %s is masked for both tools', async (tool, target, body) => {
    const policy = shopWith({ listOrders: marks, getOrder: { mask: ['owner.email'] } }, (each) => {
      each.annotations.requiresApproval = false
    })
    const handle = ({ url }, response) =>
      url === target
        ? json(response, { pin: SECRET, owner: { email: SECRET } })
        : response.writeHead(302, { location: target, 'content-type': 'text/html' }).end('<a>Found</a>')
    const { toolkit } = await setUp(handle, { cache: true }, policy)
    for (const _ of [1, 2]) expect(await toolkit.call(tool)).toMatchObject({ ok: true, body })
  })

  test('a redirect to a masked address is not followed, and one to a file gives nothing', async () => {
    const hidden = (_, response) => json(response, { pin: SECRET }, 303, { location: `/v1/orders?cursor=${SECRET}` })
    const { api, toolkit } = await setUp(hidden, {}, marked)
    const result = await toolkit.call('createOrder', { body: { sku: 'a' } })
    expect([result.ok, result.headers, api.seen.length]).toEqual([true, { location: `/v1/orders?cursor=${HIDDEN}` }, 1])

    const file = ({ url }, response) =>
      url === '/v1/orders' ? redirect(response, 302, '/v1/orders/1') : response.end(`pin=${SECRET}`)
    const other = await setUp(file, {}, shopWith({ listOrders: marks }))
    expect(await other.toolkit.call('listOrders')).toMatchObject({ ok: false, code: 'response-unmaskable' })
  })
})
