import { describe, expect, test } from 'vitest'
import {
  bodyOf,
  FORM_TYPE,
  fromPaths,
  inPath,
  JSON_TYPE,
  list,
  object,
  oneTool,
  query,
  routes,
} from '../policy/support.js'
import { ALLOWED, denied } from './support.js'

const string = { type: 'string' }
const anyObject = { type: 'object' }
const FORM = FORM_TYPE['content-type']
const MIB = 1024 * 1024
const withParameter = (parameter) =>
  oneTool({ parameters: [parameter] }, { includeHeaders: true }, { openapi: '3.2.0' })
const withBody = (schema, type?, encoding?) => oneTool({ requestBody: bodyOf(schema, type, encoding) })

describe('a deep object', async () => {
  const { call, request } = await withParameter(query('f', anyObject, { style: 'deepObject' }))

  test('passes with nested members', () => {
    expect(request('POST /things?f[a][b]=1&f[c][]=2').arguments).toEqual({ f: { a: { b: '1' }, c: ['2'] } })
  })

  test.each([
    ['an empty member, which would be lost', { a: [{}] }, 'is empty'],
    ['an empty key, which would make a list', { '': 'x' }, 'cannot be empty'],
  ])('is not written with %s', (_, f, reason) => {
    expect(call('op', { f })).toMatchObject(denied('invalid-arguments', reason))
  })

  test.each([
    ['f[ab=1', 'invalid-arguments', 'as name[key]'],
    ['f[][a]=1', 'invalid-arguments', 'as name[key]'],
    ['f[a][b]=1&f[a]=2', 'repeated-parameter', 'two forms'],
    ['f[a][]=1&f[a][b]=2', 'repeated-parameter', 'two forms'],
  ])('is not read from %s, on which parsers differ', (search, code, reason) => {
    expect(request(`POST /things?${search}`)).toMatchObject(denied(code, reason))
  })

  test('is not read deeper than the limit, also where nothing is decided', async () => {
    const { policy } = await withParameter(query('f', anyObject, { style: 'deepObject' }))
    const read = (depth) => policy.readCall({ method: 'POST', url: `/things?f${'[a]'.repeat(depth)}=1` })
    expect(read(2)).toMatchObject({ tool: 'op' })
    expect(read(65)).toMatchObject(denied('limit-exceeded', 'nesting'))
  })
})

describe('a styled value', () => {
  test('lists each key once, with a value', async () => {
    const { request } = await withParameter(query('f', anyObject, { explode: false }))
    expect(request('POST /things?f=a,1,b,2').arguments).toEqual({ f: { a: '1', b: '2' } })
    expect(request('POST /things?f=a,1,b')).toMatchObject(denied('invalid-arguments', 'in pairs'))
    expect(request('POST /things?f=a,1,a,2')).toMatchObject(denied('repeated-parameter', 'repeats the key'))
  })

  test('has no key that would read as a key and a value', async () => {
    const { call } = await withParameter({ name: 'f', in: 'header', explode: true, schema: anyObject })
    expect(call('op', { f: { role: 'a' } }).request.headers.f).toBe('role=a')
    expect(call('op', { f: { 'role=admin': 'a' } })).toMatchObject(denied('invalid-arguments', 'cannot hold "="'))
  })

  test('does not lose its first character in place of a prefix', async () => {
    const get = { operationId: 'op', parameters: [inPath('id', string, { style: 'label' })] }
    const { request } = await fromPaths({ '/things/{id}': { get } })
    expect(request('GET /things/.17').arguments).toEqual({ id: '17' })
    expect(request('GET /things/17')).toMatchObject(denied('invalid-arguments', 'must start with'))
  })

  test('has no null, which would arrive as text', async () => {
    const { call } = await withParameter(query('f', list({ type: ['string', 'null'] })))
    expect(call('op', { f: ['a'] })).toMatchObject(ALLOWED)
    expect(call('op', { f: ['a', null] })).toMatchObject(denied('invalid-arguments', 'cannot hold a null'))
  })

  test('is not read in part when it has too many items', async () => {
    const { policy } = await withParameter({ name: 'f', in: 'header', schema: list('string') })
    const read = (items) =>
      policy.readCall({ method: 'POST', url: '/things', headers: { f: `${Array(items).fill('a')}` } })
    expect(read(2).arguments).toEqual({ f: ['a', 'a'] })
    expect(read(250_002).code).toBe('limit-exceeded')
  })
})

describe('a cookie', () => {
  test('cannot bring another in its name', async () => {
    const { call } = await withParameter({ name: 'f', in: 'cookie', schema: anyObject })
    expect(call('op', { f: { theme: 'dark' } }).request.headers.cookie).toBe('theme=dark')
    expect(call('op', { f: { 'a=1; admin': '1' } })).toMatchObject(denied('invalid-arguments', 'plain word'))
  })

  test('cannot override the method', async () => {
    const { call } = await withParameter({ name: 'f', in: 'cookie', schema: anyObject })
    expect(call('op', { f: { _method: 'DELETE' } }).code).toBe('method-override')
  })

  test('cannot start with a space, which only some backends trim', async () => {
    const { request } = await withParameter({ name: 'f', in: 'cookie', schema: string })
    const decide = (cookie) => request('POST /things', { headers: { cookie } })
    expect(decide('f=a')).toMatchObject(ALLOWED)
    expect(decide('f= a')).toMatchObject(denied('invalid-arguments', 'leading space'))
  })
})

describe('a query', () => {
  const whole = (type, schema) => withParameter({ name: 'q', in: 'querystring', content: { [type]: { schema } } })

  test('that is one value has no second part, which would go unchecked', async () => {
    const { request } = await whole('text/plain', string)
    expect(request('POST /things?a%26b').arguments).toEqual({ q: 'a&b' })
    expect(request('POST /things?a&b')).toMatchObject(denied('ambiguous-value', 'one value'))
  })

  test('that is a form is written only from an object', async () => {
    const { call } = await whole(FORM, { type: ['object', 'string'] })
    expect(call('op', { q: { a: '1' } }).request.url).toMatch(/\?a=1$/)
    expect(call('op', { q: 'a=1' })).toMatchObject(denied('invalid-arguments', 'must be an object'))
  })

  test('that is a form takes no undeclared key', async () => {
    const { call } = await whole(FORM, object({ a: string }))
    expect(call('op', { q: { a: '1' } })).toMatchObject(ALLOWED)
    expect(call('op', { q: { admin: '1' } }).code).toBe('undeclared-parameter')
  })

  test('cannot hide a parameter behind a semicolon in a credential', async () => {
    const { request } = await oneTool(
      { parameters: [query('limit')] },
      { credentials: ['key'] },
      {
        components: { securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'key' } } },
        security: [{ key: [] }],
      },
    )
    expect(request('POST /things?key=a;b')).toMatchObject(ALLOWED)
    expect(request('POST /things?key=a;limit=9')).toMatchObject(denied('ambiguous-value', '";"'))
  })
})

describe('a URL', async () => {
  const { request } = await routes({ '/things/{id}': ['op', { parameters: [query('q')] }] })

  test('has a host that can be read', () => {
    expect(request('GET https://api.example.test/things/1')).toMatchObject(ALLOWED)
    for (const url of ['things/1', 'https://[/things/1', 'https://other.test@api.example.test/things/1'])
      expect(request(`GET ${url}`)).toMatchObject(denied('invalid-url', 'must start with'))
  })

  test('holds no NUL, at which a backend could end the path', () => {
    expect(request('GET /things/1%00x')).toMatchObject(denied('invalid-url', 'NUL'))
  })

  test('that overrides the method is not taken for an undescribed route', () => {
    expect(request('POST /things/1').code).toBe('unknown-route')
    expect(request('POST /things/1?_method=GET').code).toBe('method-override')
  })

  test('is limited in length, as is its path', () => {
    expect(request(`GET /things/${'a'.repeat(8000)}?q=${'a'.repeat(50_000)}`)).toMatchObject(ALLOWED)
    expect(request(`GET /things/1?q=${'a'.repeat(65_536)}`)).toMatchObject(denied('limit-exceeded', 'in a URL'))
    expect(request(`GET /things/${'a'.repeat(8192)}`)).toMatchObject(denied('limit-exceeded', 'in a path'))
  })

  test('is not divided into segments when a value is over the limit', async () => {
    const { call } = await routes({ '/files/{path*}': 'op' })
    expect(call('op', { path: 'a/b' })).toMatchObject(ALLOWED)
    expect(call('op', { path: '/'.repeat(65_536) })).toMatchObject(denied('limit-exceeded', 'in a URL'))
  })

  test('gives a repeated variable one value', async () => {
    const get = { operationId: 'op', parameters: [inPath('id')] }
    const twice = await fromPaths({ '/from/{id}/to/{id}': { get } })
    expect(twice.request('GET /from/1/to/1').arguments).toEqual({ id: '1' })
    expect(twice.request('GET /from/1/to/2')).toMatchObject(denied('repeated-parameter', 'two values'))
  })
})

describe('a body', () => {
  test('that is a form is written only from an object', async () => {
    const { call } = await withBody({ type: ['object', 'array'] }, FORM)
    expect(call('op', { body: { a: '1' } }).request.body).toBe('a=1')
    expect(call('op', { body: ['a'] })).toMatchObject(denied('invalid-arguments', 'must be an object'))
  })

  test('whose fields are arguments holds only those', async () => {
    const requestBody = bodyOf(object({ sku: string }, { additionalProperties: false }))
    const { request } = await oneTool({ requestBody, parameters: [query('force')] }, { flattenBody: true })
    const decide = (body) => request('POST /things', { headers: JSON_TYPE, body })
    expect(decide('{"sku":"a"}').arguments).toEqual({ sku: 'a' })
    expect(decide('7')).toMatchObject(denied('invalid-arguments', 'must be an object'))
    expect(decide('{"force":"1"}')).toMatchObject(denied('invalid-arguments', 'not a field of the body'))
  })

  test('is limited in size', async () => {
    const { request } = await withBody(string, 'text/plain')
    const decide = (size) =>
      request('POST /things', { headers: { 'content-type': 'text/plain' }, body: Buffer.alloc(size, 'a') })
    expect(decide(MIB)).toMatchObject(ALLOWED)
    expect(decide(32 * MIB + 1)).toMatchObject(denied('limit-exceeded', 'bytes in a body'))
  })
})

describe('a multipart body', async () => {
  const { call, request } = await withBody(
    object({ note: string, file: { type: 'string', format: 'binary' } }),
    'multipart/form-data',
  )
  const NOTE = 'Content-Disposition: form-data; name="note"'
  const FILE = 'Content-Disposition: form-data; name="file"'
  const framed = (head, boundary = 'b') => `--${boundary}\r\n${head}\r\n\r\nx\r\n--${boundary}--\r\n`
  const decide = (body, parameters = '; boundary=b') =>
    request('POST /things', { headers: { 'content-type': `multipart/form-data${parameters}` }, body })

  test('passes in the plain form', () => {
    expect(decide(framed(NOTE)).arguments).toEqual({ body: { note: 'x' } })
    expect(decide(framed(`${FILE}; filename*=UTF-8''a%20b.txt`))).toMatchObject(ALLOWED)
  })

  test.each([
    ['no boundary', '', 'undefined'],
    ['a second boundary that a lax parser would find first', '; xboundary=c; boundary=b', 'b'],
  ])('is denied with %s', (_, parameters, boundary) => {
    expect(decide(framed(NOTE, boundary), parameters)).toMatchObject(denied('invalid-body', 'one boundary'))
  })

  test.each([
    ['a part that runs on from its boundary', framed(NOTE).replace('b\r\n', 'bxx'), 'not set off'],
    ['a head that some parsers would cut', framed(`${NOTE}\r\nX-Pad: ${'a'.repeat(8192)}`), 'not set off'],
    ['two types', framed(`${NOTE}\r\nContent-Type: text/html\r\nContent-Type: text/plain`), 'repeats a header'],
    ['a part without a name', framed('Content-Disposition: form-data; filename="a"'), 'with one name'],
    ['a parameter that only some parsers read', framed(`${NOTE}; name*=UTF-8''role`), 'with one name'],
    ['a field that sets the charset', framed(NOTE.replace('note', '_charset_')), 'must be UTF-8'],
    ['text in another charset', framed(`${NOTE}\r\nContent-Type: text/plain; charset=utf-16`), 'must be UTF-8'],
    ['a filename that would start a parameter', framed(`${FILE}; filename*="UTF-8''a;b"`), 'filename is malformed'],
  ])('is denied with %s', (_, body, reason) => {
    expect(decide(body)).toMatchObject(denied('invalid-body', reason))
  })

  test('is not read in part when it has too many parts', () => {
    const body = `${`--b\r\n${NOTE}\r\n\r\nx\r\n`.repeat(1005)}--b--\r\n`
    expect(decide(body)).toMatchObject(denied('limit-exceeded', 'fields'))
  })

  test.each(['a"b', 'a\\', 'a\r\nb'])('is not written with the field name %j', (name) => {
    expect(call('op', { body: { [name]: 'x' } })).toMatchObject(denied('invalid-arguments', 'The field name'))
  })
})
