import { describe, expect, test } from 'vitest'
import { bodyOf, FORM_TYPE, fromPaths, HOST, inPath, JSON_TYPE, list, object, oneTool, query } from './support.js'

const integer = { type: 'integer' }
const string = { type: 'string' }
const COLOURS = [
  [string, 'blue'],
  [list('string'), ['blue', 'black', 'brown']],
  [object({ R: integer, G: integer, B: integer }), { R: 100, G: 200, B: 150 }],
]

// The Style Examples table of the OpenAPI Specification.
test.each([
  ['path', 'matrix', false, ';color=blue', ';color=blue,black,brown', ';color=R,100,G,200,B,150'],
  ['path', 'matrix', true, ';color=blue', ';color=blue;color=black;color=brown', ';R=100;G=200;B=150'],
  ['path', 'label', false, '.blue', '.blue,black,brown', '.R,100,G,200,B,150'],
  ['path', 'label', true, '.blue', '.blue.black.brown', '.R=100.G=200.B=150'],
  ['path', 'simple', false, 'blue', 'blue,black,brown', 'R,100,G,200,B,150'],
  ['path', 'simple', true, 'blue', 'blue,black,brown', 'R=100,G=200,B=150'],
  ['header', 'simple', false, 'blue', 'blue,black,brown', 'R,100,G,200,B,150'],
  ['header', 'simple', true, 'blue', 'blue,black,brown', 'R=100,G=200,B=150'],
  ['query', 'form', false, 'color=blue', 'color=blue,black,brown', 'color=R,100,G,200,B,150'],
  ['query', 'form', true, 'color=blue', 'color=blue&color=black&color=brown', 'R=100&G=200&B=150'],
  ['query', 'spaceDelimited', false, null, 'color=blue%20black%20brown', 'color=R%20100%20G%20200%20B%20150'],
  ['query', 'pipeDelimited', false, null, 'color=blue%7Cblack%7Cbrown', 'color=R%7C100%7CG%7C200%7CB%7C150'],
  ['query', 'deepObject', true, null, null, 'color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150'],
  ['cookie', 'form', false, 'color=blue', 'color=blue,black,brown', 'color=R,100,G,200,B,150'],
  ['cookie', 'cookie', true, 'color=blue', 'color=blue; color=black; color=brown', 'R=100; G=200; B=150'],
])('%s, %s, explode %s', async (place, style, explode, ...expected) => {
  for (const [index, [schema, color]] of COLOURS.entries()) {
    if (expected[index] === null) continue
    const parameters = [{ name: 'color', in: place, required: true, style, explode, schema }]
    const { call, request } = await fromPaths(
      { [place === 'path' ? '/p/{color}' : '/p/']: { get: { operationId: 'op', parameters } } },
      {},
      { openapi: '3.2.0' },
    )
    const { url, headers } = call('op', { color }).request
    expect(headers.color ?? headers.cookie ?? url.replace(`${HOST}/p/`, '').replace('?', '')).toBe(expected[index])
    expect(request(`GET ${url}`, { headers }).arguments).toEqual({ color })
  }
})

const searchOf = (decision) => decision.request?.url.split('/things')[1] ?? decision.code

describe('queries', () => {
  test('allowReserved spares what cannot end or change the value', async () => {
    const { call } = await oneTool({ parameters: [query('q', string, { allowReserved: true })] })
    expect(searchOf(call('op', { q: 'a/b:c,d&e#f+%41' }))).toBe('?q=a/b:c,d%26e%23f%2B%2541')
  })

  test('no default is filled in, and what leaves no trace counts as left out', async () => {
    const { call } = await oneTool({
      parameters: [
        query('n', { type: ['integer', 'null'], default: 5 }),
        query('ids', list('integer'), { required: true }),
      ],
    })
    expect(call('op', { n: null, ids: [1] })).toMatchObject({ request: { url: `${HOST}/things?ids=1` } })
    expect(call('op', { n: null, ids: [1] }).arguments).toEqual({ ids: [1] })
    expect(call('op', { ids: [] }).reasons).toEqual([
      '"ids" is required.',
      expect.stringContaining('count as left out'),
    ])
  })

  test('a delimiter in an item is escaped where it can be, and denied where it cannot', async () => {
    const parameters = [
      query('a', list('string'), { explode: false }),
      query('b', list('string'), { style: 'pipeDelimited', explode: false }),
    ]
    const { call, request } = await oneTool({ parameters })
    expect(searchOf(call('op', { a: ['x,y', 'z'] }))).toBe('?a=x%2Cy,z')
    expect(request('POST /things?a=x%2Cy,z').arguments).toEqual({ a: ['x,y', 'z'] })
    expect(request('POST /things?a=x%2Cy&b=x|y').arguments).toEqual({ a: ['x', 'y'], b: ['x', 'y'] })
    expect(call('op', { b: ['x|y'] }).code).toBe('invalid-arguments')
  })

  test('text is typed through references and unions', async () => {
    const schemas = { Id: { allOf: [integer, { minimum: 1 }] } }
    const id = { $ref: '#/components/schemas/Id' }
    const { request } = await oneTool(
      {
        parameters: [query('a', id), query('b', { anyOf: [id, string] }), query('c', { type: 'boolean' }), query('d')],
      },
      {},
      { components: { schemas } },
    )
    expect(request('POST /things?a=7&b=7&c=false&d=7+8').arguments).toEqual({ a: 7, b: 7, c: false, d: '7 8' })
    expect(['0', '007'].map((b) => request(`POST /things?b=${b}`).arguments.b)).toEqual(['0', '007'])
    for (const pair of ['a=1e3', 'a=07', 'a=+', 'c=2'])
      expect(request(`POST /things?${pair}`).code, pair).toBe('invalid-arguments')
  })

  test.each([
    ['?debug=1', 'undeclared-parameter'],
    ['?Shop=a', 'undeclared-parameter'],
    ['?shop[]=a', 'undeclared-parameter'],
    ['?shop=a&shop=b', 'repeated-parameter'],
    ['?shop=a;page=9', 'ambiguous-value'],
    ['?shop=%ff', 'invalid-url'],
    ['?shop=a#b', 'invalid-url'],
  ])('%s is denied', async (search, code) => {
    const { request } = await oneTool({ parameters: [query('shop'), query('paging', object({ page: integer }))] })
    expect(request(`POST /things${search}`).code).toBe(code)
  })

  test('no exploded key can pose as another parameter, a credential or _method', async () => {
    const security = {
      security: [{ key: [] }],
      components: { securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'api_key' } } },
    }
    const { call, request } = await oneTool(
      { parameters: [query('shop'), query('extra', { type: 'object' })] },
      {},
      security,
    )
    expect(searchOf(call('op', { extra: { a: 'b' } }))).toBe('?a=b')
    for (const key of ['shop', 'SHOP', 'shop[]', 'api_key', 'api.key', '_method'])
      expect(call('op', { extra: { [key]: 'x' } }).outcome, key).toBe('deny')
    const decision = request('POST /things?api_key=secret&shop=a')
    expect(searchOf(decision)).toBe('?shop=a')
    expect(JSON.stringify(decision)).not.toContain('secret')
  })

  test.each([
    ['application/x-www-form-urlencoded', '?n=1&s=a%20b'],
    ['application/json', '?%7B%22n%22%3A1%2C%22s%22%3A%22a%20b%22%7D'],
  ])('the whole query as %s', async (type, search) => {
    const parameters = [
      { name: 'q', in: 'querystring', content: { [type]: { schema: object({ n: integer, s: string }) } } },
    ]
    const { call, request } = await oneTool({ parameters }, {}, { openapi: '3.2.0' })
    expect(searchOf(call('op', { q: { n: 1, s: 'a b' } }))).toBe(search)
    expect(request(`POST /things${search}`).arguments).toEqual({ q: { n: 1, s: 'a b' } })
  })
})

test('a header cannot be injected, repeated or misspelled', async () => {
  const { call, request } = await oneTool({
    parameters: [{ name: 'X-Shop', in: 'header', required: true, schema: string }],
  })
  for (const value of ['a\r\nX-Admin: 1', ' a', 'é', 'a\0'])
    expect(call('op', { 'X-Shop': value }).code).toBe('invalid-arguments')
  expect(request('POST /things', { headers: { 'x-shop': ['a', 'b'] } }).code).toBe('repeated-parameter')
  expect(request('POST /things', { headers: { 'x-shop': 'a', x_shop: 'b' } }).code).toBe('ambiguous-value')
  expect(request('POST /things', { headers: { 'x-shop': 'a', 'x-admin': '1' } }).request.headers).toEqual({
    'x-shop': 'a',
  })
})

test('a multi-segment value keeps its slashes, and no more', async () => {
  const { call } = await fromPaths({
    '/files/{path}': {
      get: { operationId: 'op', parameters: [inPath('path', string, { 'x-tool-multi-segment': true })] },
    },
  })
  expect(call('op', { path: 'a/b c?.txt' }).request.url).toBe(`${HOST}/files/a/b%20c%3F.txt`)
  for (const path of ['a/../b', 'a//b', '/a', 'a/', '%2e%2e/b']) expect(call('op', { path }).outcome, path).toBe('deny')
})

describe('bodies', () => {
  test("nested forms are written and read as Stripe's are", async () => {
    const schema = object({
      items: list(object({ price: string, quantity: integer })),
      expand: list('string'),
      metadata: { anyOf: [{ type: 'object', additionalProperties: string }, { const: '' }] },
    })
    const deep = { style: 'deepObject', explode: true }
    const { call, request } = await oneTool({
      requestBody: bodyOf(schema, FORM_TYPE['content-type'], { items: deep, expand: deep, metadata: deep }),
    })
    const read = (body) => request('POST /things', { headers: FORM_TYPE, body })
    const body = { items: [{ price: '1', quantity: 2 }], expand: ['a', 'b'], metadata: { 0: '5' } }
    const written = call('op', { body }).request.body
    expect(decodeURIComponent(written)).toBe(
      'items[0][price]=1&items[0][quantity]=2&expand[]=a&expand[]=b&metadata[0]=5',
    )
    expect(read(written).arguments).toEqual({ body })
    expect(read('expand[0]=a&metadata=').arguments).toEqual({ body: { expand: ['a'], metadata: '' } })
    expect(call('op', { body: { metadata: { 'a][b': 'x' } } }).code).toBe('invalid-arguments')
    expect(['metadata=&metadata[a]=b', '_method=DELETE', 'Items=1'].map((text) => read(text).code)).toEqual([
      'repeated-parameter',
      'method-override',
      'undeclared-parameter',
    ])
  })

  test.each([
    ['{"a":1,"a":2}', JSON_TYPE, 'invalid-body'],
    [`[${'0,'.repeat(600_000)}`, JSON_TYPE, 'limit-exceeded'],
    ['{"a":', JSON_TYPE, 'invalid-body'],
    [Uint8Array.of(0x22, 0xff, 0x22), JSON_TYPE, 'invalid-body'],
    ['{"a":9007199254740993}', JSON_TYPE, 'invalid-arguments'],
    ['{"a":1e999}', JSON_TYPE, 'invalid-arguments'],
    ['{"a":"\\ud800"}', JSON_TYPE, 'invalid-arguments'],
    ['{"_method":"DELETE"}', JSON_TYPE, 'method-override'],
    ['{}', {}, 'unsupported-media-type'],
    ['{}', FORM_TYPE, 'unsupported-media-type'],
    ['{}', { 'content-type': 'application/json; charset=utf-16' }, 'unsupported-media-type'],
    ['{}', { 'content-type': ['application/json;', 'text/xml'] }, 'unsupported-media-type'],
    ['{}', { ...JSON_TYPE, 'content-encoding': 'gzip' }, 'unsupported-media-type'],
    ['['.repeat(100_000) + ']'.repeat(100_000), JSON_TYPE, 'limit-exceeded'],
  ])('JSON body %# is denied', async (body, headers, code) => {
    const { request } = await oneTool({ requestBody: bodyOf({}) })
    expect(request('POST /things', { headers, body }).code).toBe(code)
  })

  test('an undeclared body is denied, and XML goes as it is', async () => {
    expect((await oneTool({})).request('POST /things', { headers: JSON_TYPE, body: '{"a":1}' }).code).toBe(
      'invalid-body',
    )
    const { call } = await oneTool({ requestBody: bodyOf(object({ a: string }), 'application/xml') })
    expect(call('op', { body: '<a>é</a>' }).request).toMatchObject({
      body: '<a>é</a>',
      headers: { 'content-type': 'application/xml' },
    })
  })

  test("multipart from Node's own FormData is read, and a part that parsers differ on is denied", async () => {
    const schema = object({ file: { type: 'string', format: 'binary' }, n: integer, tags: list('string') })
    const { request } = await oneTool({ requestBody: bodyOf(schema, 'multipart/form-data') })
    const form = new FormData()
    form.append('file', new Blob(['hi']), 'a.txt')
    for (const [name, value] of [
      ['n', '5'],
      ['tags', 'é'],
      ['tags', 'b'],
    ])
      form.append(name, value)
    const response = new Response(form)
    const text = await response.text()
    const read = (body) => request('POST /things', { headers: response.headers, body })
    expect(read(text).arguments).toEqual({ body: { file: 'aGk=', n: 5, tags: ['é', 'b'] } })
    for (const more of [
      '; name="m"',
      '; filename="a"',
      "; name*=utf-8''m",
      '\r\nContent-Transfer-Encoding: base64',
      '\r\nContent-Type: application/octet-stream',
      '\r\n folded',
      '\r\nX-Note: form-data; name="m"',
    ]) {
      expect(read(text.replace('name="n"', `name="n"${more}`)).code, more).toBe('invalid-body')
    }
    const typed = (type, value) =>
      read(text.replace('name="tags"\r\n\r\né', `name="tags"\r\nContent-Type: ${type}\r\n\r\n${value}`)).code
    expect(typed('text/plain; charset=us-ascii', 'e')).toBe('allowed')
    expect(typed('text/plain; charset=us-ascii', 'é')).toBe('invalid-body')
    expect(typed('text/plain', '"é"')).toBe('allowed')
    for (const json of ['"é"', '["é"]', 'null']) expect(typed('application/json', json), json).toBe('invalid-body')
    const renamed = ["'n'", '"=?utf-8?q?n?="'].map((name) => text.replace('name="n"', `name=${name}`))
    for (const body of [text.slice(0, -8), ` ${text}`, text.replace('a.txt', 'a; name=n'), ...renamed])
      expect(read(body).code, body).toBe('invalid-body')
  })

  test.each([
    [string, (text) => text],
    [{ type: 'string', format: 'binary' }, btoa],
  ])('a form that is declared as %j cannot override the method', async (schema, encode) => {
    const { call, request, policy } = await oneTool({ requestBody: bodyOf(schema, FORM_TYPE['content-type']) })
    const write = policy.tool('op').http.body.encoding === 'binary' ? encode : String
    const codes = (body) => [
      call('op', { body: write(body) }).code,
      request('POST /things', { headers: FORM_TYPE, body }).code,
    ]
    expect(codes('a=1')).toEqual(['allowed', 'allowed'])
    expect(codes('a=1&%5Fmethod=DELETE')).toEqual(['method-override', 'method-override'])
  })

  test('a form of millions of escapes ends at the limit', async () => {
    const { request } = await oneTool({ requestBody: bodyOf(object({ s: string }), FORM_TYPE['content-type']) })
    const codeFor = (count) => request('POST /things', { headers: FORM_TYPE, body: `s=${'+'.repeat(count)}` }).code
    expect([100_000, 4_000_000].map(codeFor)).toEqual(['allowed', 'limit-exceeded'])
  })
})

test.each(['application/json', 'application/vnd.api+json; v=1', 'application/x-json', 'application/x-amz-json-1.1'])(
  'a parameter of type %s is JSON text, written and read',
  async (type) => {
    const api = await oneTool({
      parameters: [{ name: 'ids', in: 'query', content: { [type]: { schema: list('string') } } }],
    })
    const target = `/things?ids=${encodeURIComponent('["x","y"]')}`
    expect(api.call('op', { ids: ['x', 'y'] }).request.url).toBe(HOST + target)
    expect(api.request(`POST ${target}`).arguments).toEqual({ ids: ['x', 'y'] })
    expect(api.request('POST /things?ids=x&ids=y').code).toBe('repeated-parameter')
  },
)
