import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { Ajv2020 } from 'ajv/dist/2020.js'
import canonicalize from 'canonicalize'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { stringify } from 'yaml'
import manifestSchema from '../../schemas/manifest.schema.json' with { type: 'json' }
import { compile, compileFile } from '../../src/index.js'
import { describeApi } from '../support/describe.js'
import { accepts, codes, compileCase, failure, folderWith, json } from './support.js'

const examples = ['2.0', '3.0', '3.1'].flatMap((version) => {
  const folder = `node_modules/@readme/oas-examples/${version}/json`
  return readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => join(folder, name))
})
const isManifest = new Ajv2020({ strict: false }).compile(manifestSchema)
const everything = { includeDeprecated: true, includeHeaders: true, skipInvalid: true }
const textOf = async (description) => Buffer.from((await compile(description, everything)).bytes).toString()

function reordered(value, seed) {
  if (Array.isArray(value)) return value.map((item) => reordered(item, seed))
  if (typeof value !== 'object' || value === null) return value
  const entries = Object.entries(value)
  const [shuffled] = fc.sample(fc.shuffledSubarray(entries, { minLength: entries.length }), { seed, numRuns: 1 })
  return Object.fromEntries(shuffled.map(([key, item]) => [key, reordered(item, seed + 1)]))
}

describe('real descriptions', () => {
  const metaSchema = new Ajv2020()

  test.each(examples)('%s gives the same valid manifest however it is saved', async (file) => {
    const written = readFileSync(file, 'utf8')
    const expected = await textOf(written)
    const manifest = JSON.parse(expected)
    expect(expected).toBe(canonicalize(manifest))
    expect(isManifest(manifest) || isManifest.errors).toBe(true)
    const schemas = manifest.tools.flatMap(({ inputSchema, outputSchema = true }) => [inputSchema, outputSchema])
    expect(metaSchema.validateSchema({ allOf: [true, ...schemas], $defs: manifest.$defs }) || metaSchema.errors).toBe(
      true,
    )

    const yaml = stringify(JSON.parse(written))
    const forms = [
      yaml,
      Buffer.from(`\uFEFF${yaml.replaceAll('\n', '\r\n')}`),
      `\uFEFF${written.replaceAll('\n', '\r\n')}`,
      reordered(JSON.parse(written), 1),
    ]
    for (const form of forms) expect(await textOf(form)).toBe(expected)
  })
})

describe('what is no description', () => {
  test.each([
    ['', 'not-a-description', /empty/],
    ['# nothing\n', 'not-a-description', /empty/],
    ['<!doctype html><p>Sign in', 'not-a-description', /HTML/],
    ['{"info": {"_postman_id": "1"}, "item": []}', 'not-a-description', /Postman/],
    ['```yaml\nopenapi: 3.0.0\n```', 'syntax-error', /code fence/],
    ['asyncapi: 2.0.0', 'not-a-description', /AsyncAPI/],
    ['just words', 'not-a-description', /no `openapi`/],
    ['openapi: 3.0.0\n---\nopenapi: 3.0.0', 'not-a-description', /several/],
    ['{"openapi": "3.0.0", "paths": {"/a', 'syntax-error', /truncated/],
    ['{"openapi": "3.0.0", "paths": {', 'syntax-error', /truncated/],
    ['openapi: 3.0.0\ninfo: {title: "a', 'syntax-error', /truncated/],
    ['{\n// note\n"openapi": "3.0.0"}', 'syntax-error', /JSON is not valid/],
    ['{"openapi": "3.0.0", "paths": {"/a": {}, "\\/a": {}}}', 'duplicate-key', /twice/],
    ['openapi: 3.0.0\nopenapi: 3.1.0', 'duplicate-key', /twice/],
    ['openapi: 4.0.0', 'unsupported-version', /4\.0\.0/],
    [Buffer.from('\uFEFFopenapi: 3.0.0', 'utf16le'), 'not-utf8', /UTF-8/],
  ])('%j', async (content, code, message) => {
    expect(await failure(compile(content))).toMatchObject({ code, message: expect.stringMatching(message) })
  })

  test('numeric versions and missing paths are only warnings', async () => {
    const { manifest, diagnostics } = await compile('openapi: 3.0\ninfo:\n  title: A\n  version: 1.5\n')
    expect(manifest.api.version).toBe('1.5')
    expect(diagnostics).toMatchObject([
      { code: 'number-for-text', line: 1 },
      { code: 'number-for-text', line: 4, column: 3 },
      { code: 'no-operations' },
    ])
  })

  test('unquoted scalars in a string schema keep their spelling', async () => {
    const schema = '{enum: [1.0, 2.10, 007, True, NULL, null], default: 1.0, type: string}'
    const { api, tools } = JSON.parse(
      await textOf(
        `openapi: 3.1.0\ninfo: {version: 1.0}\nx-a: {1.10: 0x10}\npaths: {/x: {get: {parameters: [{name: v, in: query, schema: ${schema}}]}}}`,
      ),
    )
    expect([api.version, tools[0].inputSchema.properties.v]).toEqual([
      '1.0',
      { type: 'string', default: '1.0', enum: ['1.0', '2.10', '007', 'True', 'NULL', null] },
    ])
  })

  test('any value in any place gives a manifest or an error of ours', async () => {
    const originals = [
      '2.0/json/petstore',
      '3.0/json/discriminators',
      '3.0/json/file-uploads',
      '3.1/json/train-travel',
    ].map((name) => readFileSync(`node_modules/@readme/oas-examples/${name}.json`, 'utf8'))
    const junk = [
      null,
      true,
      7,
      '',
      'x',
      [],
      [null],
      [{ toString: 1 }],
      { toString: 1 },
      { $ref: '#' },
      { $ref: '#/paths' },
      { $ref: 5 },
      { properties: { $ref: '#' } },
    ]
    const changes = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...junk)), { minLength: 8, maxLength: 20 })
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...originals), changes, async (original, picks) => {
        const places = []
        const description = JSON.parse(original, function (key, value) {
          places.push([this, key])
          return value
        })
        for (const [index, value] of picks) {
          const [holder, key] = places[index % places.length]
          holder[key] = value
        }
        const result = await compile(description, everything).catch((error) => error)
        if (result instanceof Error) expect(result.name, result.stack).toBe('ToolsealError')
        else expect(isManifest(JSON.parse(Buffer.from(result.bytes).toString())) || isManifest.errors).toBe(true)
      }),
      { seed: 3, numRuns: 150 },
    )
  })

  test('a misspelled option is refused', async () => {
    expect((await failure(compile(describeApi({}), { rule: [] }))).code).toBe('option-invalid')
  })

  test('each function names the other when given what that one takes', async () => {
    expect((await failure(compile('openapi.yaml'))).message).toMatch(/use `compileFile`/)
    expect((await failure(compileFile(describeApi({})))).message).toMatch(/use `compile`/)
  })

  test('a misspelled field of an operation is a warning', async () => {
    const { diagnostics } = await compile(describeApi({ '/x': { post: { requestbody: {} } } }))
    expect(diagnostics).toMatchObject([{ code: 'unknown-field', message: expect.stringContaining('"requestBody"') }])
  })

  test('merge keys merge, and values with no canonical form are mended', async () => {
    const yaml =
      'openapi: 3.1.0\nx-a: &a {in: query, schema: {maximum: .inf}}\npaths: {/x: {get: {summary: "\\ud800", parameters: [{<<: *a, name: q}]}}}'
    const [tool] = JSON.parse(await textOf(yaml)).tools
    expect([tool.description, tool.inputSchema.properties.q.maximum]).toEqual(['\uFFFD', Number.MAX_VALUE])
  })
})

describe('limits', () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`).join('\n')

  test.each([
    ['an alias bomb', `openapi: 3.1.0\nx-0: &a0 [a]\n${bomb}`],
    ['an alias of itself', 'openapi: 3.1.0\nx-a: &a {b: *a}'],
    ['deep JSON', `{"openapi": "3.1.0", "x-a": ${'['.repeat(50_000)}${']'.repeat(50_000)}}`],
    ['deep YAML', `openapi: 3.1.0\nx-a: ${'['.repeat(50_000)}`],
    ['too many values', `{"openapi": "3.1.0", "x-a": [${'[],'.repeat(6_000_000)}0]}`],
    [
      'too many operations',
      describeApi(
        Object.fromEntries(
          Array.from({ length: 25_001 }, (_, n) => [`/${n}`, { get: {}, put: {}, post: {}, head: {} }]),
        ),
      ),
    ],
    ['too many bytes', new Uint8Array(161 * 2 ** 20)],
  ])('%s is refused', async (_, content) => {
    expect((await failure(compile(content))).code).toBe('limit-exceeded')
  })

  test('references that multiply a text are refused, even with skipInvalid', async () => {
    const paths = Object.fromEntries(
      Array.from({ length: 200 }, (_, n) => [`/${n}`, { get: { parameters: [{ $ref: '#/x-big' }] } }]),
    )
    const description = describeApi(paths, { 'x-big': { name: 'q', in: 'query', description: 'a'.repeat(1_000_000) } })
    expect((await failure(compile(description, everything))).code).toBe('manifest-too-large')
  })
})

describe('several files', () => {
  const pet = { type: 'object', properties: { friend: { $ref: 'Pet.yaml' }, age: { $ref: '../common.json#/Age' } } }
  const files = {
    'api/openapi.yaml': describeApi({ $ref: 'paths/index.yaml' }),
    'api/paths/index.yaml': {
      '/pets': { $ref: 'pets%20item.yaml' },
      '/hidden': { get: { $ref: 'add.yaml', operationId: 'hidden', 'x-tool-publish': false } },
    },
    'api/paths/pets item.yaml': { post: { $ref: './add.yaml' } },
    'api/paths/add.yaml': {
      operationId: 'addPet',
      description: { $ref: 'add.md' },
      parameters: { $ref: '..\\common.json#/Paging' },
      requestBody: json({ $ref: '../schemas/Pet.yaml' }),
      'x-sample': { $ref: 'missing.json' },
    },
    'api/paths/add.md': 'Adds: a pet: *now*\r\n',
    'api/schemas/Pet.yaml': stringify(pet),
    'api/common.json': { Age: { type: 'integer' }, Paging: [{ $ref: '#/Page' }], Page: { name: 'page', in: 'query' } },
    'secret.json': { type: 'string', description: 'outside' },
  }

  test('a $ref is followed wherever it stands, and the keys beside it count', async () => {
    const { manifest, bytes } = await compileFile(join(folderWith(files), 'api/openapi.yaml'))
    expect(manifest.tools).toMatchObject([
      { name: 'addPet', description: 'Adds: a pet: *now*', http: { arguments: { page: {} } } },
    ])
    expect(manifest.withheld).toMatchObject([{ name: 'hidden', reason: 'unpublished' }])
    expect(Object.keys(manifest.$defs).sort()).toEqual(['Age', 'Pet'])
    expect(accepts(manifest, manifest.tools[0].inputSchema)({ body: { friend: { age: 'x' } } })).toBe(false)
    expect((await compileFile(join(folderWith(files), 'api/openapi.yaml'))).bytes).toEqual(bytes)
  })

  test.each(['../../secret.json', 'link.json'])('%s is outside the folder until --root widens it', async ($ref) => {
    const folder = folderWith({ ...files, 'api/schemas/Pet.yaml': { $ref } })
    symlinkSync(join(folder, 'secret.json'), join(folder, 'api/schemas/link.json'))
    const root = join(folder, 'api/openapi.yaml')
    expect(await failure(compileFile(root))).toMatchObject({
      code: 'reference-refused',
      message: expect.stringContaining('--root'),
    })
    expect(JSON.stringify((await compileFile(root, { root: folder })).manifest)).toContain('outside')
  })

  test('a broken file is named, with its line', async () => {
    const folder = folderWith({
      ...files,
      'api/schemas/Pet.yaml': 'a: 1\na: 2',
      'api/paths/add.yaml': { requestBody: json({ $ref: '../schemas/Pet.yaml' }) },
    })
    expect(await failure(compileFile(join(folder, 'api/openapi.yaml')))).toMatchObject({
      code: 'duplicate-key',
      message: expect.stringContaining('Pet.yaml:2:1'),
    })
  })

  test('thousands of files are read', async () => {
    const numbers = Array.from({ length: 2000 }, (_, n) => n)
    const operations = Object.fromEntries(numbers.map((n) => [`ops/${n}.json`, { operationId: `op${n}` }]))
    const root = describeApi(Object.fromEntries(numbers.map((n) => [`/${n}`, { get: { $ref: `ops/${n}.json` } }])))
    const { manifest } = await compileFile(join(folderWith({ ...operations, 'root.json': root }), 'root.json'))
    expect(manifest.tools).toHaveLength(2000)
  })
})

describe('URLs', () => {
  async function serve(routes) {
    const requests = []
    const server = createServer((request, response) => {
      requests.push(request.url)
      const route = routes[request.url.split('?')[0]]
      if (typeof route === 'function') return route(response)
      response.writeHead(route ? 200 : 404).end(JSON.stringify(route))
    })
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
    onTestFinished(() => server.close().closeAllConnections())
    return { origin: `http://127.0.0.1:${server.address().port}`, requests }
  }
  const referringTo = ($ref) =>
    describeApi({ '/x': { get: { parameters: [{ $ref }] } } }, { servers: [{ url: '/v1' }] })
  const page = { name: 'page', in: 'query' }

  test('a description is fetched with the files beside it, and its relative server is placed', async () => {
    const moved = (response) => response.writeHead(302, { location: '/spec/api.json' }).end()
    const { origin } = await serve({
      '/api': moved,
      '/spec/api.json': referringTo('page.json'),
      '/spec/page.json': page,
    })
    const { manifest } = await compileFile(`${origin}/api`)
    expect([manifest.api.servers, Object.keys(manifest.tools[0].http.arguments)]).toEqual([[`${origin}/v1`], ['page']])
  })

  test('another origin is asked only when it is named', async () => {
    const other = await serve({ '/page.json': page })
    const { origin } = await serve({
      '/a': referringTo(`${other.origin}/page.json`),
      '/b': (response) => response.writeHead(302, { location: other.origin }).end(),
    })
    expect((await failure(compileFile(`${origin}/a`))).code).toBe('reference-refused')
    expect((await failure(compileFile(`${origin}/b`))).code).toBe('fetch-failed')
    expect(other.requests).toEqual([])
    expect((await compileFile(`${origin}/a`, { allowOrigins: [other.origin] })).manifest.tools).toHaveLength(1)
  })

  test('a remote description cannot read a local file', async () => {
    const { origin } = await serve({ '/a': referringTo(`file://${folderWith({ 'page.json': page })}/page.json`) })
    expect((await failure(compileFile(`${origin}/a`))).code).toBe('reference-unresolved')
  })

  test('a failed fetch is an error that does not show the query', async () => {
    const { origin } = await serve({})
    const error = await failure(compileFile(`${origin}/gone?key=secret`))
    expect(error.message).toMatch(/answered 404/)
    expect(JSON.stringify(error.diagnostics)).not.toContain('secret')
  })

  test('an operation is never offered without a parameter that could not be had', async () => {
    const { manifest, diagnostics } = await compileCase('ref-external', { skipInvalid: true })
    expect([manifest.tools, codes(diagnostics)]).toEqual([[], ['reference-refused']])
  })
})
