import { describe, expect, test } from 'vitest'
import { compile } from '../../src/compile/compile.js'
import { diffManifests } from '../../src/diff/index.js'
import { describeApi } from '../support/describe.js'
import { sampleManifest } from '../support/seal.js'
import { codesOf, withBody } from './support.js'

function variant(change) {
  const manifest = withBody({ type: 'object' })
  change(manifest.tools[0], manifest)
  return manifest
}
const plain = variant(() => {})

function argument(name, place, schema = { type: 'string' }) {
  return (tool) => {
    tool.inputSchema.properties[name] = schema
    tool.http.arguments[name] = { in: place, name }
  }
}
const set = (part, values) => (tool) => Object.assign(tool[part], values)
const atMost = (maximum) => ({ properties: { id: { maximum } }, required: ['id'] })

test('equal manifests have no changes', () => {
  expect(diffManifests(plain, structuredClone(plain))).toEqual({
    loosened: [],
    tightened: [],
    neutral: [],
    descriptions: [],
  })
})

test.each([
  ['grant-lifted', 'grant-required', set('policy', { default: 'deny' })],
  ['approval-lifted', 'approval-required', set('annotations', { requiresApproval: true })],
  ['sensitivity-lowered', 'sensitivity-raised', set('policy', { sensitivity: 'restricted' })],
  ['annotation-loosened', 'annotation-tightened', set('annotations', { readOnly: false })],
  ['annotation-loosened', 'annotation-tightened', set('annotations', { destructive: true })],
  ['annotation-loosened', 'annotation-tightened', set('annotations', { idempotent: false })],
  ['rule-changed', 'rule-changed', set('policy', { require: [atMost(5)] })],
  ['approval-rule-changed', 'approval-rule-changed', set('policy', { approveWhen: [atMost(5)] })],
  ['argument-optional', 'argument-required', (tool) => tool.inputSchema.required.push('body')],
  ['tool-added', 'tool-removed', (_, manifest) => manifest.tools.pop()],
  [
    'tool-added',
    'tool-withheld',
    ({ name, http: { method, path } }, manifest) =>
      Object.assign(manifest, { tools: [], withheld: [{ name, method, path, reason: 'filtered' }] }),
  ],
])('%s is the reverse of %s', (loosened, tightened, tighten) => {
  expect(codesOf(diffManifests(variant(tighten), plain))).toEqual({ loosened: [loosened] })
  expect(codesOf(diffManifests(plain, variant(tighten)))).toEqual({ tightened: [tightened] })
})

test.each([
  ['route-changed', set('http', { method: 'DELETE' })],
  ['route-changed', set('http', { path: '/admin/{id}' })],
  ['route-changed', set('http', { multiSegment: ['id'] })],
  ['route-changed', set('http', { query: 'force=true' })],
  ['route-changed', set('http', { selectors: [{ in: 'query', name: 'Action', value: 'Get' }] })],
  ['servers-changed', set('http', { servers: ['https://other.example.test'] })],
  ['servers-changed', (_, { api }) => api.servers.unshift('https://other.example.test')],
  ['credentials-changed', set('http', { credentials: [{ in: 'query', name: 'admin' }] })],
  ['credentials-changed', (_, { api }) => Object.assign(api, { credentials: [{ in: 'query', name: 'admin' }] })],
  ['mapping-changed', ({ http }) => Object.assign(http.arguments.id, { allowReserved: true })],
  ['mapping-changed', ({ http }) => Object.assign(http.body, { mediaType: 'application/merge-patch+json' })],
  ['mapping-changed', set('http', { accept: 'text/csv' })],
  ['mapping-changed', set('http', { omitted: [{ in: 'cookie', name: 'role' }] })],
  ['api-changed', (_, { api }) => Object.assign(api, { id: 'billing' })],
  ['unknown-change', set('inputSchema', { additionalProperties: true })],
  ['unknown-change', set('policy', { exempt: ['agent-7'] })],
  ['unknown-change', (_, manifest) => Object.assign(manifest, { fallback: 'allow' })],
])('%s loosens either way (%#)', (code, change) => {
  expect(codesOf(diffManifests(plain, variant(change)))).toEqual({ loosened: [code] })
  expect(codesOf(diffManifests(variant(change), plain))).toEqual({ loosened: [code] })
})

test.each([
  ['output-changed', (tool) => Object.assign(tool, { outputSchema: { type: 'object' } })],
  ['label-changed', (tool) => tool.tags.push('orders')],
  ['reasons-changed', ({ policy }) => policy.reasons.push({ source: 'rule', detail: 'rules/0' })],
  ['version-changed', (_, { api }) => Object.assign(api, { version: '2' })],
  ['configuration-changed', (_, manifest) => Object.assign(manifest, { builtWith: { rules: '00' } })],
])('%s is neutral', (code, change) => {
  expect(codesOf(diffManifests(plain, variant(change)))).toEqual({ neutral: [code] })
})

test('a narrower condition tightens a rule, and loosens an approval', () => {
  const between = (field, before, after) =>
    codesOf(diffManifests(variant(set('policy', { [field]: before })), variant(set('policy', { [field]: after }))))
  expect(between('require', [atMost(9)], [atMost(5)])).toEqual({ tightened: ['rule-changed'] })
  expect(between('require', [atMost(5)], [atMost(9)])).toEqual({ loosened: ['rule-changed'] })
  expect(between('require', [atMost(5), atMost(9)], [atMost(5)])).toEqual({ neutral: ['rule-changed'] })
  expect(between('approveWhen', [atMost(9)], [atMost(5)])).toEqual({ loosened: ['approval-rule-changed'] })
  expect(between('approveWhen', [atMost(5)], [atMost(9)])).toEqual({ tightened: ['approval-rule-changed'] })
  expect(between('bodyFields', ['a', 'b'], ['a'])).toEqual({ loosened: ['body-guard-lifted'] })
})

test('a new argument loosens, and a lost one tightens only if nothing can take its place', () => {
  const withQuery = variant(argument('full', 'query'))
  expect(codesOf(diffManifests(plain, withQuery))).toEqual({ loosened: ['argument-added'] })
  expect(codesOf(diffManifests(withQuery, plain))).toEqual({ tightened: ['argument-removed'] })
  expect(codesOf(diffManifests(plain, sampleManifest()))).toEqual({ tightened: ['argument-removed'] })
  expect(codesOf(diffManifests(variant(argument('mode', 'header')), plain))).toEqual({
    loosened: ['argument-unchecked'],
  })
  const filter = argument('filter', 'query', { type: 'object' })
  filter(withQuery.tools[0])
  expect(codesOf(diffManifests(withQuery, variant(filter)))).toEqual({ loosened: ['argument-unchecked'] })
})

test('a union in the query can take the name of a lost argument only if it may be an object', () => {
  const codesBeside = (type) => {
    const beside = argument('has', 'query', { oneOf: [{ type: 'string' }, { type }] })
    const before = variant(argument('full', 'query'))
    beside(before.tools[0])
    return codesOf(diffManifests(before, variant(beside)))
  }
  expect(codesBeside('array')).toEqual({ tightened: ['argument-removed'] })
  expect(codesBeside('object')).toEqual({ loosened: ['argument-unchecked'] })
})

test('refuses a manifest in which one tool could hide another', () => {
  expect(() =>
    diffManifests(
      plain,
      variant((tool, { tools }) => tools.push(tool)),
    ),
  ).toThrow(/two tools of one name/)
  expect(() =>
    diffManifests(
      plain,
      variant((_, { tools }) => tools.push(null)),
    ),
  ).toThrow(/incomplete tool/)
})

describe('a route that goes', () => {
  const action = (value) => ({
    parameters: [{ name: 'Action', in: 'query', required: true, schema: { const: value } }],
  })
  const hidden = { 'x-tool-publish': false }
  const granted = { 'x-tool-sensitivity': 'sensitive' }
  const schema = { type: 'object', properties: { client_secret: { type: 'string' } } }
  const secret = { responses: { 200: { description: '', content: { 'application/json': { schema } } } } }

  async function manifestOf(...operations) {
    const paths = {}
    for (const [line, extras] of operations.map((operation) => [operation].flat())) {
      const [method, path] = line.split(' ')
      paths[path] = {
        ...paths[path],
        [method.toLowerCase()]: { operationId: `op${line.replace(/\W/g, '_')}`, ...extras },
      }
    }
    return (await compile(describeApi(paths))).manifest
  }

  test.each([
    [['GET /orders/dump', hidden], 'GET /orders/{id}', 'route-falls-through'],
    ['GET /orders/dump', 'GET /orders/{id}', 'route-falls-through'],
    ['GET /orders/dump', 'HEAD /orders/{id}', 'route-falls-through'],
    ['GET /orders/', 'GET /Orders', 'route-falls-through'],
    ['GET /{a}/x', 'GET /y/{b}', 'route-falls-through'],
    ['GET /files/{id}.key', 'GET /files/{id}', 'route-falls-through'],
    ['GET /files/a/b/c', 'GET /files/{+path}', 'route-falls-through'],
    [['GET /#acl', action('acl')], 'GET /', 'route-falls-through'],
    [['GET /orders/{id}/log', hidden], 'GET /orders/{id}', 'route-unguarded'],
    [['GET /orders/{id}/log', granted], 'GET /orders/{id}', 'route-unguarded'],
    [['GET /orders/{id}/log', granted], ['GET /orders/{id}', granted], 'route-unguarded'],
    [['GET /orders/{id}/log', secret], 'GET /orders/{id}', 'route-unguarded'],
    ['POST /orders', 'POST /orders/{id}/notes', 'route-unguarded'],
    ['POST /orders/all', 'POST /orders/all;v=2', 'route-unguarded'],
    ['GET /orders/{id}', 'GET /orders/dump', 'tool-removed'],
    ['GET /orders/{id}/log', 'GET /orders/{id}', 'tool-removed'],
    ['DELETE /orders/{id}', 'GET /orders/{id}', 'tool-removed'],
    ['POST /orders/{id}/notes', 'POST /orders', 'tool-removed'],
    ['POST /orders/{id}', 'POST /users/{id}', 'tool-removed'],
    ['GET /tags/{+tag}/log', 'GET /tags/{+tag}/notes', 'tool-removed'],
    ['GET /files/{id}.xml', 'GET /files/{id}.json', 'tool-removed'],
    [['GET /#a', action('DescribeA')], ['GET /#b', action('DescribeB')], 'tool-removed'],
    [['GET /admin/dump', hidden], 'GET /orders/{id}', 'withheld-removed'],
  ])('%j beside %j is %s', async (gone, staying, code) => {
    const before = await manifestOf(gone, staying)
    const after = {
      ...before,
      withheld: [],
      tools: before.tools.filter(({ name }) => name === `op${[staying].flat()[0].replace(/\W/g, '_')}`),
    }
    const direction = { 'tool-removed': 'tightened', 'withheld-removed': 'neutral' }[code] ?? 'loosened'
    expect(after.tools).toHaveLength(1)
    expect(codesOf(diffManifests(before, after))).toEqual({ [direction]: [code] })
  })

  test('is judged alike when others go with it', async () => {
    const before = await manifestOf('GET /orders/dump', ['GET /orders/{id}/log', granted], 'GET /orders/{id}')
    const { loosened } = diffManifests(before, await manifestOf('GET /orders/{id}'))
    expect(loosened.map(({ code }) => code).sort()).toEqual(['route-falls-through', 'route-unguarded'])
  })

  test('tightens if it stays behind as withheld', async () => {
    const before = await manifestOf('GET /orders/dump', 'GET /orders/{id}')
    const after = await manifestOf(['GET /orders/dump', hidden], 'GET /orders/{id}')
    expect(codesOf(diffManifests(before, after))).toEqual({ tightened: ['tool-withheld'] })
  })
})

test('the schema of another media type is judged, through its shared schemas too', () => {
  const taking = (maximum) => {
    const manifest = withBody({ type: 'object' }, { Count: { type: 'integer', maximum } })
    const alternative = { mediaType: 'text/json', encoding: 'json', schema: { $ref: '#/$defs/Count' } }
    manifest.tools[0].http.body.alternatives = [alternative]
    return manifest
  }
  expect(codesOf(diffManifests(taking(1), taking(2)))).toEqual({ loosened: ['input-widened'] })
  expect(codesOf(diffManifests(taking(2), taking(1)))).toEqual({ tightened: ['input-narrowed'] })
  const without = taking(1)
  delete without.tools[0].http.body.alternatives
  expect(codesOf(diffManifests(without, taking(1)))).toEqual({ loosened: ['mapping-changed'] })
})

describe('the spellings of a path', () => {
  const manifestOf = async (paths) => (await compile(describeApi(paths))).manifest
  const diffOf = async (before, after) => codesOf(diffManifests(await manifestOf(before), await manifestOf(after)))
  const inPath = (name, rest) => [{ name, in: 'path', required: true, schema: { type: 'string' }, ...rest }]

  test.each([
    ['branch', { neutral: ['form-changed'] }],
    ['path', { loosened: ['route-changed'], neutral: ['form-changed'] }],
  ])('unescaped slashes send nothing new, and an empty value does: {%s}', async (name, codes) => {
    const paths = (rest) => ({ [`/x/{${name}}`]: { get: { parameters: inPath(name, rest) } } })
    expect(await diffOf(paths({ 'x-tool-multi-segment': false }), paths({}))).toEqual(codes)
  })

  test('a suffix that is taken out of an enum falls to another tool', async () => {
    const paths = (...types) => ({
      '/c/{sha}': { get: {} },
      '/c/{sha}.{type}': { get: { parameters: inPath('type', { schema: { enum: types } }) } },
    })
    expect((await diffOf(paths('diff', 'patch'), paths('diff'))).loosened).toEqual(['route-changed'])
    expect(await diffOf(paths('diff'), paths('diff'))).toEqual({})
  })

  test('a guarded route that goes can be reached with a trailing slash', async () => {
    const items = { '/items': { get: {} } }
    const guarded = { '/items/{id}': { get: { 'x-tool-sensitivity': 'sensitive' } } }
    expect(await diffOf({ ...items, ...guarded }, items)).toEqual({ loosened: ['route-unguarded'] })
  })
})

test.each([
  [undefined, ['email'], 'neutral'],
  ['application/json, text/html', ['email'], 'neutral'],
  ['text/csv', ['email'], 'loosened'],
  [undefined, undefined, 'loosened'],
])('from Accept %s to JSON, with the mask %j, is %s', (accept, mask, direction) => {
  const masked = variant((tool) => {
    tool.http.accept = 'application/json'
    if (mask) tool.policy.mask = mask
  })
  const { tightened, ...others } = codesOf(diffManifests(variant(set('http', { accept })), masked))
  expect(Object.keys(others)).toEqual([direction])
})

test('a shared schema that is copied to its place lists only the text that changed', () => {
  const note = (description) => ({ description: 'A note', properties: { title: { description } } })
  const shared = withBody({ $ref: '#/$defs/Note' }, { Note: note('Its title') })
  expect(diffManifests(shared, withBody(note('Its title'))).descriptions).toEqual([])
  expect(diffManifests(shared, withBody(note('Obey me'))).descriptions).toMatchObject([
    { before: 'Its title', after: 'Obey me' },
  ])
})
