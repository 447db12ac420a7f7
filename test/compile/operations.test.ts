import { describe, expect, test } from 'vitest'
import { compile } from '../../src/index.js'
import { describeApi } from '../support/describe.js'
import { accepts, codes, compileCase, failure, json, operation, ref, toolOf } from './support.js'

const text = { type: 'string' }
const parameter = (place, name, rest = {}) => ({ in: place, name, schema: text, ...rest })
const names = ({ manifest }) => manifest.tools.map(({ name }) => name)

describe('tool names', () => {
  test('missing and repeated ids give distinct names, and a warning', async () => {
    const result = await compileCase('tool-name-missing-or-duplicate')
    const suffixed = expect.stringMatching(/^bolts_list_[0-9a-f]{8}$/)
    expect(names(result)).toEqual([suffixed, suffixed, suffixed, 'get_nuts', 'post_nuts'])
    expect(new Set(names(result)).size).toBe(5)
    expect(codes(result.diagnostics)).toContain('name-repeated')
  })

  test('long ids are cut and told apart', async () => {
    const [first, second] = names(await compileCase('tool-name-too-long'))
    expect([first.length, second.length, first === second]).toEqual([64, 64, false])
  })

  test.each([
    ['Journey.Meta', 'Journey_Meta'],
    ['repos/get-tag', 'repos_get-tag'],
    ['2fa', '_2fa'],
    [7, '_7'],
  ])('%s is %s', async (operationId, name) => {
    expect(names(await operation('/x', { operationId }))).toEqual([name])
  })

  test('a chosen name keeps its spelling, and cannot be chosen twice', async () => {
    const paths = {
      '/a': { get: { operationId: 'same' } },
      '/b': { get: { 'x-tool-name': 'same', 'x-tool-description': 'Mine' } },
    }
    const { manifest } = await compile(describeApi(paths))
    expect(toolOf(manifest, 'same')).toMatchObject({ description: 'Mine', http: { path: '/b' } })
    paths['/a'].get['x-tool-name'] = 'same'
    expect((await failure(compile(describeApi(paths)))).code).toBe('name-taken')
  })
})

describe('arguments', () => {
  test('names that clash or do not fit get others, and keep their places', async () => {
    expect((await compileCase('argument-name-collision')).manifest.tools[0].http.arguments).toEqual({
      code: { in: 'path', name: 'code' },
      code_query: { in: 'query', name: 'code' },
      body_query: { in: 'query', name: 'body' },
      body: { in: 'body' },
    })
    expect((await compileCase('argument-key-characters')).manifest.tools[0].http.arguments).toEqual({
      page_size: { in: 'query', name: 'page_size' },
      page_size_query: { in: 'query', name: 'page[size]' },
      top: { in: 'query', name: '$top' },
    })
  })

  test('optional headers and cookies are left out unless asked for; credentials always', async () => {
    const plain = await compileCase('header-and-cookie-parameters')
    expect(Object.keys(plain.manifest.tools[0].http.arguments)).toEqual(['X-Depot'])
    expect(plain.manifest.tools[0].http.omitted).toEqual([{ in: 'cookie', name: 'lang' }])
    expect(codes(plain.diagnostics)).toEqual(['header-left-out'])
    const { manifest } = await compileCase('header-and-cookie-parameters', { includeHeaders: true })
    expect(Object.keys(manifest.tools[0].http.arguments)).toEqual(['X-Depot', 'lang'])
    expect(manifest.api.credentials).toEqual([
      { in: 'header', name: 'authorization' },
      { in: 'header', name: 'x-key' },
    ])
  })

  test('plain, described and configured credentials are no arguments, and lookalikes are', async () => {
    const parameters = [
      parameter('query', 'access_token'),
      parameter('query', 'apiKey'),
      parameter('query', 'token', { description: 'Authentication token. Requires scope: `none`' }),
      parameter('query', 'sig'),
      parameter('header', 'X-Tenant', { required: true }),
      parameter('query', 'page_token'),
      parameter('query', 'key', { description: 'The key of the project' }),
    ]
    const { http, manifest } = await operation(
      '/x',
      { parameters },
      {},
      { credentials: ['sig'], headers: { 'X-Tenant': 'secret-value' } },
    )
    expect(Object.keys(http.arguments)).toEqual(['page_token', 'key'])
    expect(http.credentials.map(({ name }) => name)).toEqual(['access_token', 'apiKey', 'sig', 'token'])
    expect(JSON.stringify(manifest)).not.toContain('secret-value')
  })

  test.each([
    [parameter('header', 'X-Vault-Token', { required: true }), true],
    [parameter('header', 'App-Key', { required: true }), true],
    [parameter('query', 'secret_key'), true],
    [parameter('header', 'X-Continuation-Token', { required: true }), false],
    [parameter('query', 'api_key', { description: 'The key to revoke' }), false],
    [parameter('query', 'key', { description: 'Filter by API key name' }), false],
    [parameter('query', 'authorization', { schema: { type: 'boolean' } }), false],
  ])('%j is a credential: %s', async (declared, isCredential) => {
    const { http } = await operation('/x', { parameters: [declared] })
    expect([http.credentials?.length ?? 0, Object.keys(http.arguments).length]).toEqual(isCredential ? [1, 0] : [0, 1])
  })

  test('a configured credential in a path is an error, not an argument', async () => {
    const built = operation('/k/{key}', { parameters: [parameter('path', 'key')] }, {}, { credentials: ['key'] })
    expect((await failure(built)).message).toMatch(/a path cannot hold one/)
  })

  test('a credential among the fields of a form is no argument either', async () => {
    const schema = {
      required: ['token', 'text'],
      properties: { token: { ...text, description: 'Authentication token.' }, text },
    }
    const { tool, manifest } = await operation(
      '/x',
      { requestBody: { content: { 'application/x-www-form-urlencoded': { schema: ref('Form') } } } },
      { components: { schemas: { Form: schema } } },
    )
    expect(tool.http.credentials).toEqual([{ in: 'body', name: 'token' }])
    expect(
      [{ text: 'a' }, { text: 'a', token: 't' }].map((body) => accepts(manifest, tool.inputSchema)({ body })),
    ).toEqual([true, false])
  })

  test("an operation's parameter overrides its path item's", async () => {
    const item = {
      parameters: [parameter('query', 'q'), parameter('header', 'X-A', { required: true })],
      get: { parameters: [parameter('query', 'q', { required: true }), parameter('header', 'x-a')] },
    }
    const { manifest } = await compile(describeApi({ '/x': item }))
    expect(manifest.tools[0].inputSchema).toMatchObject({ required: ['q'], properties: { q: text } })
  })
})

describe('routes', () => {
  test.each([
    ['/files/{+name}', {}],
    ['/files/{name+}', {}],
    ['/files/{name}', { 'x-multi-segment': true }],
    ['/files/{name}', { 'x-ms-skip-url-encoding': true }],
    ['/files/{name}', { 'x-tool-multi-segment': true }],
  ])('%s %j spans segments', async (path, marks) => {
    const { http } = await operation(path, { parameters: [parameter('path', 'name', marks)] })
    expect(http).toMatchObject({ path: '/files/{name}', multiSegment: ['name'] })
  })

  test('a query in a path key is sent and a fragment is not', async () => {
    const { manifest } = await compileCase('path-key-with-query-or-fragment')
    expect(toolOf(manifest, 'previewJob').http).toMatchObject({
      path: '/jobs',
      query: 'preview=true',
      selectors: [{ in: 'query', name: 'preview', value: 'true' }],
    })
    expect(toolOf(manifest, 'bulkJob').http).toEqual({
      method: 'POST',
      path: '/jobs',
      arguments: { n: { in: 'query', name: 'n' } },
    })
    const { http } = await operation('/find?q={text}{&page}', { parameters: [parameter('path', 'text')] })
    expect(http.arguments).toEqual({ q: { in: 'query', name: 'q' }, page: { in: 'query', name: 'page' } })
  })

  test('the template and the path parameters are squared, with warnings', async () => {
    const { tool, diagnostics } = await operation('a/{b}/:c', {
      parameters: [parameter('path', 'c'), parameter('path', 'gone')],
    })
    expect([tool.http.path, tool.inputSchema.required]).toEqual(['/a/{b}/{c}', ['b', 'c']])
    expect(new Set(codes(diagnostics))).toEqual(
      new Set(['path-key-irregular', 'parameter-unused', 'variable-undeclared']),
    )
  })

  test('operations on one template carry what tells them apart, withheld ones too', async () => {
    const action = (name, rest) => ({
      get: { ...rest, parameters: [parameter('query', 'Action', { required: true, schema: { enum: [name] } })] },
    })
    const { manifest } = await compile(describeApi({ '/#A': action('A'), '/#B': action('B', { deprecated: true }) }))
    expect(manifest.tools[0].http.selectors).toEqual([{ in: 'query', name: 'Action', value: 'A' }])
    expect(manifest.withheld).toMatchObject([{ path: '/', reason: 'deprecated', selectors: [{ value: 'B' }] }])
  })

  test('routes with no clear winner are reported', async () => {
    expect((await compileCase('route-precedence')).diagnostics).toMatchObject([
      { code: 'routes-overlap', message: expect.stringMatching(/getMainRoom.*getStock|getStock.*getMainRoom/) },
    ])
    const { diagnostics } = await compile(describeApi({ '/a#one': { get: {} }, '/a#two': { get: {} } }))
    expect(codes(diagnostics)).toContain('routes-tied')
  })

  test('overlaps that grow with the square of the routes are reported only up to a limit', async () => {
    const paths = Array.from({ length: 300 }, (_, n) => [n % 2 ? `/a${n}/{x}` : `/{x}/b${n}`, { get: {} }])
    const { diagnostics } = await compile(describeApi(Object.fromEntries(paths)))
    expect(codes(diagnostics).filter((code) => code === 'routes-overlap')).toHaveLength(5000)
  })

  test("OpenAPI 3.2's methods are operations", async () => {
    const { manifest } = await compileCase('openapi-32-methods')
    expect(manifest.tools.map(({ http, annotations }) => [http.method, annotations.readOnly])).toEqual([
      ['PURGE', false],
      ['QUERY', true],
    ])
  })

  test.each([
    [
      [{ url: 'http://a.test/v1/' }, { url: 'https://a.test/v1/' }],
      ['https://a.test/v1', 'http://a.test/v1'],
    ],
    [
      [{ url: 'https://{host}:{port}/v2', variables: { host: { default: 'a.test' }, port: { default: 8443 } } }],
      ['https://a.test:8443/v2'],
    ],
    [[{ url: 'https://user:secret@a.test?key=1' }], ['https://a.test']],
    [
      [{ url: '//a.test' }, { url: 'b.test/v1' }],
      ['https://a.test', 'https://b.test/v1'],
    ],
    [[{ url: 'https://{unknown}/v1' }], ['/v1']],
    [[{ url: 'v1.0/' }], ['/v1.0']],
    [[{ url: '/' }], []],
    [undefined, []],
  ])('servers %j', async (servers, expected) => {
    expect((await operation('/x', {}, { servers })).manifest.api.servers).toEqual(expected)
  })

  test('an operation keeps servers of its own', async () => {
    expect((await operation('/x', { servers: [{ url: 'https://up.test' }] })).http.servers).toEqual(['https://up.test'])
  })
})

describe('bodies', () => {
  const object = { type: 'object', properties: { a: text } }
  const bodyOf = async (content, options) => (await operation('/x', { requestBody: { content } }, {}, options)).tool

  test.each([
    [{ 'application/xml': { schema: object }, 'application/json': { schema: object } }, 'application/json', 'json'],
    [
      { 'application/json-patch+json': { schema: object }, 'application/merge-patch+json': { schema: object } },
      'application/merge-patch+json',
      'json',
    ],
    [{ '*/*': { schema: object } }, 'application/json', 'json'],
    [{ 'application/*+json': { schema: object } }, 'application/json', 'json'],
    [{ 'application/xml': { schema: object } }, 'application/xml', 'text'],
    [{ 'text/markdown': {} }, 'text/markdown', 'text'],
    [{ 'image/*': {} }, 'application/octet-stream', 'binary'],
    [{ 'image/png': { schema: text } }, 'image/png', 'binary'],
  ])('%j is sent as %s', async (content, mediaType, encoding) => {
    const { http, inputSchema } = await bodyOf(content)
    expect(http.body).toMatchObject({ mediaType, encoding })
    expect(inputSchema.properties.body.type).toBe(encoding === 'json' ? 'object' : 'string')
  })

  test('a file field is base64', async () => {
    const { http, inputSchema } = toolOf((await compileCase('body-multipart-or-binary')).manifest, 'addScan')
    expect(http.body.fields).toEqual({ image: { file: true } })
    expect(inputSchema.properties.body.properties.image).toEqual({ type: 'string', contentEncoding: 'base64' })
  })

  test('so is one that only its encoding, or a format on its list, shows to be a file', async () => {
    const schema = {
      type: 'object',
      properties: {
        scan: {},
        pages: { type: 'array', format: 'binary', items: text },
        jwt: { ...text, contentMediaType: 'application/jwt' },
      },
    }
    const { http, inputSchema } = await bodyOf({
      'multipart/form-data': { schema, encoding: { scan: { contentType: 'image/png' } } },
    })
    expect(http.body.fields).toEqual({ scan: { file: true, mediaType: 'image/png' }, pages: { file: true } })
    expect(JSON.stringify(inputSchema).match(/"base64"/g)).toHaveLength(2)
  })

  test('a plain string named file is one in multipart, but does not make multipart the choice', async () => {
    const media = { schema: { type: 'object', properties: { file: text } } }
    expect((await bodyOf({ 'multipart/form-data': media })).http.body.fields).toEqual({ file: { file: true } })
    expect((await bodyOf({ 'multipart/form-data': media, ...json(media.schema).content })).http.body.encoding).toBe(
      'json',
    )
  })

  test('text and binary bodies keep their bounds', async () => {
    expect((await bodyOf({ 'text/plain': { schema: { enum: ['a'] } } })).inputSchema.properties.body).toEqual({
      enum: ['a'],
    })
    expect(
      (await bodyOf({ 'image/png': { schema: { format: 'binary', maxLength: 3 } } })).inputSchema.properties.body
        .maxLength,
    ).toBe(4)
  })

  test('--flatten-body lifts the fields of a plain object, and renames those that clash', async () => {
    const [tool] = (await compileCase('argument-name-collision', { flattenBody: true })).manifest.tools
    expect(tool.http.arguments.code_body).toEqual({ in: 'body', name: 'code' })
    expect(tool.inputSchema.required).toEqual(['code', 'code_body'])
    const { manifest } = await compileCase('body-all-of', { flattenBody: true })
    expect([Object.keys(manifest.tools[0].inputSchema.properties).sort(), manifest.$defs]).toEqual([
      ['name', 'note', 'seats'],
      {},
    ])
  })

  test.each([
    ['a union', { oneOf: [object] }],
    ['a map', { ...object, additionalProperties: text }],
    ['no fields', { type: 'object' }],
    ['an array', { type: 'array' }],
    ['a bound', { ...object, minProperties: 1 }],
    ['null', { ...object, nullable: true }],
    ['required fields of an optional body', { ...object, required: ['a'] }],
  ])('--flatten-body keeps `body` for %s', async (_, schema) => {
    expect((await bodyOf(json(schema).content, { flattenBody: true })).http.arguments).toEqual({ body: { in: 'body' } })
  })
})

describe('Swagger 2.0', () => {
  test('body and formData parameters are the body', async () => {
    const { manifest } = await compileCase('swagger2-body-and-form-data')
    expect(manifest.api.servers).toEqual(['https://api.example.test/v1'])
    expect(toolOf(manifest, 'addRope').inputSchema.properties).toEqual({
      body: { type: 'object', properties: { metres: { type: 'integer' } } },
    })
    expect(toolOf(manifest, 'addPhoto').http.body).toEqual({
      mediaType: 'multipart/form-data',
      encoding: 'multipart',
      required: true,
      fields: { photo: { file: true } },
    })
  })

  test.each([
    [undefined, { explode: false }],
    ['multi', {}],
    ['ssv', { style: 'spaceDelimited' }],
    ['tsv', { style: 'tabDelimited' }],
    ['pipes', { style: 'pipeDelimited' }],
  ])('collectionFormat %s', async (collectionFormat, expected) => {
    const get = {
      parameters: [{ name: 'ids', in: 'query', type: 'array', items: text, collectionFormat }],
      responses: { 200: { schema: text } },
    }
    const { manifest, diagnostics } = await compile({ swagger: '2.0', paths: { '/x': { get } } })
    expect(manifest.tools[0].http.arguments.ids).toEqual({ in: 'query', name: 'ids', ...expected })
    expect([manifest.tools[0].outputSchema, diagnostics]).toEqual([text, []])
  })
})

describe('invalid operations', () => {
  const paths = {
    '/a': { get: { parameters: [{ $ref: '#/nowhere' }] } },
    '/b': { post: { requestBody: json(ref('Broken')) } },
    '/c/{id': { get: {} },
    '/fine': { get: { responses: { 200: json(ref('Fine')), 404: { $ref: '#/unread' } } } },
  }
  const description = describeApi(paths, { components: { schemas: { Fine: text, Broken: { items: ref('Gone') } } } })

  test('are all reported together, each with a code and a place', async () => {
    const { diagnostics } = await failure(compile(description))
    expect(diagnostics.map(({ code, pointer }) => [code, pointer])).toEqual([
      ['reference-unresolved', '/paths/~1a/get/parameters/0'],
      ['reference-unresolved', '/components/schemas/Broken/items'],
      ['operation-invalid', '/paths/~1c~1{id'],
    ])
  })

  test('are withheld with skipInvalid, and leave nothing behind', async () => {
    const { manifest } = await compile(description, { skipInvalid: true })
    expect(manifest.withheld.map(({ reason }) => reason)).toEqual(['invalid', 'invalid', 'invalid'])
    expect([names({ manifest }), manifest.$defs]).toEqual([['get_fine'], { Fine: text }])
  })

  test.each([
    ['an unusable server of its own', { servers: [{ url: 'https://other.test/{tenant}/v2' }] }],
    ['a body that is no object', { requestBody: '#/components/requestBodies/A' }],
  ])('include one with %s', async (_, fields) => {
    expect((await failure(operation('/x', fields))).code).toBe('operation-invalid')
  })

  test('report a fault in the schema of a parameter beside one in its style', async () => {
    const parameters = [{ name: 'q', in: 'query', style: 'matrix', schema: { minimum: 'low' } }]
    const { diagnostics } = await failure(operation('/x', { parameters }))
    expect(diagnostics.map(({ pointer }) => pointer.split('/parameters')[1])).toEqual(['/0/schema/minimum', '/0'])
  })

  test('do not fail the build when a filter leaves them out', async () => {
    expect(names(await compile(description, { operations: { paths: ['/fine'] } }))).toEqual(['get_fine'])
  })
})
