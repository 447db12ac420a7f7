import { expect, test } from 'vitest'
import { compile } from '../../src/compile/compile.js'
import { applyOverlays } from '../../src/openapi/overlay.js'
import { describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { errorsOf, operation, single, verdictOf } from './support.js'

const overlays = (...actions) => [
  { file: 'o.yaml', document: { overlay: '1.1.0', info: { title: 'O', version: '1' }, actions } },
]
const original = () => ({ a: { x: 1, list: [1, 2, 3, 4] }, b: { y: { z: 1 } } })

function apply(document, given) {
  const problems = []
  return { result: applyOverlays(document, given, (problem) => problems.push(problem)), problems }
}

test.each([
  [{ target: '$.a', update: { x: 2, list: [5], new: null } }, { a: { x: 2, list: [1, 2, 3, 4, 5], new: null } }],
  [{ target: '$', update: { b: { y: { w: 2 } } } }, { b: { y: { z: 1, w: 2 } } }],
  [{ target: '$.a.list', update: { n: 1 } }, { a: { x: 1, list: [1, 2, 3, 4, { n: 1 }] } }],
  [{ target: "$.a['list','list']", update: [5] }, { a: { x: 1, list: [1, 2, 3, 4, 5] } }],
  [{ target: '$.b.y.z', update: false }, { b: { y: { z: false } } }],
  [{ target: '$.b', copy: '$.b.y' }, { b: { y: { z: 1 }, z: 1 } }],
  [{ target: '$.a.list[?@ != 3]', remove: true }, { a: { x: 1, list: [3] } }],
  [{ target: '$.a.list[-1,0]', remove: true, update: 9 }, { a: { x: 1, list: [2, 3] } }],
  [{ target: '$.b..*', remove: true }, { b: {} }],
])('%j', (action, changed) => {
  const document = original()
  expect(apply(document, overlays(action))).toEqual({ result: { ...original(), ...changed }, problems: [] })
  expect(document).toEqual(original())
})

test('places that share a node or an update stay apart', () => {
  const shared = { n: 1 }
  const actions = [
    { target: '$.*', update: { added: {} } },
    { target: '$.a', update: { n: 2, added: { m: 1 } } },
  ]
  expect(apply({ a: shared, b: shared }, overlays(...actions)).result).toEqual({
    a: { n: 2, added: { m: 1 } },
    b: { n: 1, added: {} },
  })
})

test('__proto__ is an ordinary key', () => {
  const { result } = apply({}, overlays({ target: '$', update: JSON.parse('{"__proto__":{"polluted":1}}') }))
  expect([Object.keys(result), {}.polluted]).toEqual([['__proto__'], undefined])
})

test.each([
  [{ target: '$.c', update: {} }, 'matches-nothing'],
  [{ target: '$.constructor', remove: true }, 'matches-nothing'],
  [{ target: '$.a', copy: '$.c' }, 'matches-nothing'],
  [{ target: '$.a', copy: '$.*' }, 'overlay-invalid'],
  [{ target: '$.a[', update: {} }, 'overlay-invalid'],
  [{ target: '$.a', updates: {} }, 'overlay-invalid'],
  [{ target: '$.a', update: {}, 'x-tool-publish': false }, 'overlay-invalid'],
  [{ target: '$.a' }, 'overlay-invalid'],
  [{ target: '$.a', remove: 'true' }, 'overlay-invalid'],
  [{ target: '$.a', update: { list: {} } }, 'overlay-invalid'],
  [{ target: '$.a.*', update: 1 }, 'overlay-invalid'],
  [{ target: '$', remove: true }, 'overlay-invalid'],
])('%j fails with %s', (action, code) => {
  expect(apply(original(), overlays(action)).problems).toMatchObject([{ code, file: 'o.yaml', pointer: '/actions/0' }])
})

test('another version, and a description that doubles without end, are refused', () => {
  expect(apply({}, [{ document: { overlay: '2.0.0', actions: [{}] } }]).problems).toMatchObject([
    { code: 'overlay-invalid' },
  ])
  const doubling = Array(40).fill({ target: '$.list', copy: '$.list' })
  expect(apply({ list: ['x'.repeat(100_000)] }, overlays(...doubling)).problems).toMatchObject([
    { code: 'limit-exceeded' },
  ])
})

test("an overlay's extensions count, and are checked", async () => {
  const setting = (update) => ({ overlays: overlays({ target: '$.paths.*.get', update }) })
  expect(await verdictOf(single('GET'), setting({ 'x-tool-publish': false }))).toBe('unpublished')
  expect(await errorsOf(single('GET'), setting({ 'x-tool-publsh': false }))).toMatchObject([
    { code: 'extension-unknown' },
  ])
})

const referring = describeApi(
  { '/a': { get: operation({ summary: 'A' }) }, '/b': { $ref: '#/components/pathItems/B' } },
  { components: { pathItems: { B: { get: operation({ 'x-tool-sensitivity': 'restricted' }) } } } },
)
const hidden = { 'x-tool-publish': false }

test.each([
  { target: '$.paths.*.get', update: hidden },
  { target: "$.paths['/a','/b'].get", update: hidden },
  { target: '$.paths.*[?@.summary]', remove: true },
  { target: "$.paths['/b'].*", remove: true },
  { target: '$.paths', update: { '/b': { get: { summary: 'B' } } } },
])('%j would leave an operation behind a $ref open, and fails', async (action) => {
  expect(await errorsOf(referring, { overlays: overlays(action) })).toMatchObject([{ code: 'overlay-stops-at-ref' }])
})

test.each([
  [{ target: '$.paths.*', update: hidden }, ['/a', '/b'], []],
  [{ target: "$.paths['/a'].*", update: hidden }, ['/a'], []],
  [{ target: "$.paths['/b']", remove: true }, ['/b'], []],
  [{ target: "$.paths['/b']['$ref']", remove: true }, ['/b'], []],
  [{ target: '$.paths.*.get', update: { summary: 'S' } }, [], ['overlay-stops-at-ref']],
  [{ target: '$..summary', remove: true }, [], ['overlay-stops-at-ref']],
])('%j beside a $ref withholds %j and warns of %j', async (action, paths, warnings) => {
  const { manifest, diagnostics } = await compile(referring, { overlays: overlays(action) })
  expect([manifest.withheld.map(({ path }) => path), diagnostics.map(({ code }) => code)]).toEqual([paths, warnings])
})

test('an operation that is removed from any place is withheld', async () => {
  const description = single('LINK', {}, { document: { 'x-ms-paths': { '/other': { get: operation() } } } })
  const { manifest } = await compile(description, {
    overlays: overlays({ target: "$['paths','x-ms-paths'].*", remove: true }),
  })
  expect(manifest.withheld.map(({ method, path }) => `${method} ${path}`)).toEqual(['GET /other', 'LINK /things'])
})

const orders = describeApi({
  '/orders/dump': { get: operation({ operationId: 'dump' }) },
  '/orders/{id}': { get: operation({ operationId: 'order' }, '{id}') },
})

test.each(["$.paths['/orders/dump']", "$.paths['/orders/dump'].get"])(
  'removing %s does not open it through a template',
  async (target) => {
    const policy = await policyFor(orders, { overlays: overlays({ target, remove: true }) })
    const outcomeOf = (url) => policy.decideRequest({ method: 'GET', url }, { id: 'a' }).outcome
    expect([outcomeOf('/orders/dump'), outcomeOf('/orders/7')]).toEqual(['deny', 'allow'])
  },
)

test('a path that is only respelled is not withheld', async () => {
  const actions = [
    { target: "$.paths['/orders/{id}']", remove: true },
    { target: '$.paths', update: { '/orders/{key}': { get: operation({ operationId: 'order' }, '{key}') } } },
  ]
  expect((await compile(orders, { overlays: overlays(...actions) })).manifest.withheld).toEqual([])
})
