import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compile } from '../../src/compile/compile.js'
import { DELETER, DESTROYER, READER, single, verdictOf, warningsOf } from './support.js'

const ours = (settings) => Object.fromEntries(Object.entries(settings).map(([key, value]) => [`x-tool-${key}`, value]))

test.each([
  ['GET', READER],
  ['HEAD', READER],
  ['OPTIONS', READER],
  ['QUERY', READER],
  ['POST', 'deny'],
  ['PATCH', 'deny'],
  ['TRACE', 'deny'],
  ['LINK', 'deny'],
  ['PUT', 'idempotent deny'],
  ['DELETE', DELETER],
])('%s is "%s"', async (method, expected) => {
  expect(await verdictOf(single(method))).toBe(expected)
})

test.each([
  ['GET', { 'side-effects': true }, 'idempotent deny'],
  ['POST', { 'side-effects': false }, READER],
  ['DELETE', { 'side-effects': false }, READER],
  ['POST', { destructive: true }, DESTROYER],
  ['GET', { destructive: true }, DELETER],
  ['DELETE', { destructive: false }, 'idempotent deny'],
  ['POST', { idempotent: true }, 'idempotent deny'],
  ['PUT', { idempotent: false }, 'deny'],
  ['GET', { 'approval-required': true }, 'readOnly idempotent requiresApproval deny'],
  [
    'POST',
    { 'approval-required': true, 'side-effects': false, sensitivity: 'public' },
    'readOnly idempotent requiresApproval deny public',
  ],
  ['DELETE', { 'approval-required': false }, 'destructive idempotent deny'],
  ['POST', { 'approval-required': false, destructive: true }, 'destructive deny'],
  ['POST', { 'approval-required': false, sensitivity: 'restricted' }, 'requiresApproval deny restricted'],
  ['GET', { sensitivity: 'public' }, `${READER} public`],
  ['POST', { sensitivity: 'public' }, 'deny public'],
  ['GET', { sensitivity: 'internal' }, READER],
  ['GET', { sensitivity: 'sensitive' }, 'readOnly idempotent deny sensitive'],
  ['GET', { sensitivity: 'restricted' }, 'readOnly idempotent requiresApproval deny restricted'],
  ['GET', { publish: false }, 'unpublished'],
  ['GET', { publish: true }, READER],
])('%s with %j is "%s"', async (method, settings, expected) => {
  expect(await verdictOf(single(method, ours(settings)))).toBe(expected)
})

test('x-tool-name, x-tool-description and x-tool-multi-segment reach the tool', async () => {
  const description = single('GET', ours({ name: 'readFile', description: 'Reads it.' }), { path: '/files/{path}' })
  description.paths['/files/{path}'].get.parameters[0]['x-tool-multi-segment'] = true
  const [tool] = (await compile(description)).manifest.tools
  expect(tool).toMatchObject({ name: 'readFile', description: 'Reads it.', http: { multiSegment: ['path'] } })
})

describe.each(['item', 'document'])('on the %s', (level) => {
  const inheriting = (method, above, own = {}) => single(method, ours(own), { [level]: ours(above) })

  test.each([
    [{ 'side-effects': true }, 'idempotent deny', { 'side-effects': false }],
    [{ destructive: true }, DELETER, { destructive: false }],
    [{ destructive: true }, DELETER, { 'side-effects': false }],
    [{ idempotent: false }, 'readOnly allow', { idempotent: true }],
    [{ 'approval-required': true }, 'readOnly idempotent requiresApproval deny', { 'approval-required': false }],
    [{ sensitivity: 'sensitive' }, 'readOnly idempotent deny sensitive', { sensitivity: 'internal' }],
    [{ publish: false }, 'unpublished', { publish: true }],
  ])('%j passes down as "%s", and %j overrides it', async (above, expected, own) => {
    expect(await verdictOf(inheriting('GET', above))).toBe(expected)
    expect(await verdictOf(inheriting('GET', above, own))).toBe(READER)
  })

  test.each([
    { 'side-effects': false },
    { destructive: false },
    { 'approval-required': false },
    { sensitivity: 'public' },
  ])('%j does not pass down', async (above) => {
    expect(await verdictOf(inheriting('DELETE', above))).toBe(DELETER)
    expect(await warningsOf(inheriting('DELETE', above))).toEqual(['extension-not-inherited'])
  })
})

test('a path item cannot loosen the document', async () => {
  const between = (document, item) => verdictOf(single('GET', {}, { document: ours(document), item: ours(item) }))
  expect(await between({ publish: false }, { publish: true })).toBe('unpublished')
  expect(await between({ sensitivity: 'restricted' }, { sensitivity: 'sensitive' })).toMatch(/restricted/)
})

describe("other vendors' hints", () => {
  test.each([
    [{ 'x-chio-side-effects': true }, 'idempotent deny'],
    [{ 'x-chio-approval-required': true }, 'readOnly idempotent requiresApproval deny'],
    [{ 'x-chio-sensitivity': 'sensitive' }, 'readOnly idempotent deny sensitive'],
    [{ 'x-chio-publish': false }, 'unpublished'],
    [{ 'x-openai-isConsequential': true }, 'readOnly idempotent requiresApproval deny'],
    [{ 'x-speakeasy-mcp': { disabled: true } }, 'unpublished'],
    [{ 'x-speakeasy-mcp': { readOnlyHint: false } }, 'idempotent deny'],
    [{ 'x-speakeasy-mcp': { destructiveHint: true } }, DELETER],
    [{ 'x-mcp': false }, 'unpublished'],
    [{ 'x-mcp': 'False' }, 'unpublished'],
    [{ 'x-mcp': { enabled: false } }, 'unpublished'],
    [{ 'x-mcp': { name: 'other' } }, READER],
    [{ 'x-chio-sensitivity': 'secret' }, 'readOnly idempotent requiresApproval deny restricted'],
  ])('%j makes a GET "%s", from any level', async (hint, expected) => {
    expect(await verdictOf(single('GET', hint))).toBe(expected)
    expect(await verdictOf(single('GET', {}, { item: hint }))).toBe(expected)
    expect(await verdictOf(single('GET', {}, { document: hint }))).toBe(expected)
  })

  test('never loosen', async () => {
    const hints = {
      'x-chio-side-effects': false,
      'x-chio-approval-required': false,
      'x-chio-sensitivity': 'public',
      'x-openai-isConsequential': false,
      'x-speakeasy-mcp': { readOnlyHint: true, destructiveHint: false, disabled: false },
    }
    expect(await verdictOf(single('DELETE', hints))).toBe(DELETER)
    expect(await verdictOf(single('GET', { 'x-mcp': true }, { item: ours({ publish: false }) }))).toBe('unpublished')
  })

  test('beat an extension beside them, but not one below them', async () => {
    expect(await verdictOf(single('GET', { 'x-mcp': false, 'x-tool-publish': true }))).toBe('unpublished')
    expect(await verdictOf(single('GET', { 'x-tool-publish': true }, { item: { 'x-mcp': false } }))).toBe(READER)
  })
})

test('the reasons name each source in the order applied', async () => {
  const description = single(
    'GET',
    { operationId: 'restartThing', 'x-tool-idempotent': true, 'x-openai-isConsequential': true },
    { item: ours({ sensitivity: 'sensitive' }) },
  )
  const rules = [{ match: { methods: ['get'] }, set: { destructive: true } }]
  expect((await compile(description, { rules })).manifest.tools[0].policy.reasons).toEqual([
    { source: 'method', detail: 'GET' },
    { source: 'wording', detail: '"restart" in the name', set: { 'side-effects': true, idempotent: false } },
    { source: 'extension', detail: 'x-tool-sensitivity on the path item', set: { sensitivity: 'sensitive' } },
    { source: 'extension', detail: 'x-tool-idempotent on the operation', set: { idempotent: true } },
    { source: 'vendor', detail: 'x-openai-isConsequential on the operation', set: { 'approval-required': true } },
    { source: 'rule', detail: 'the rule for methods GET', set: { destructive: true } },
  ])
})

test('nothing above the operation and no plain rule ever loosens it', async () => {
  const sensitivity = fc.constantFrom('public', 'internal', 'sensitive', 'restricted')
  const flag = fc.boolean()
  const settings = fc
    .record({ 'side-effects': flag, destructive: flag, 'approval-required': flag, sensitivity }, { requiredKeys: [] })
    .filter((set) => !(set['side-effects'] === false && set.destructive))
  const method = fc.constantFrom('GET', 'POST', 'DELETE')
  const property = fc.asyncProperty(method, settings, settings, settings, async (verb, own, above, set) => {
    const before = await verdictOf(single(verb, ours(own)))
    const after = await verdictOf(single(verb, ours(own), { item: ours(above) }), { rules: [{ match: {}, set }] })
    for (const word of ['deny', 'destructive', 'requiresApproval'])
      if (before.includes(word)) expect(after).toContain(word)
  })
  await fc.assert(property, { seed: 1, numRuns: 60 })
})
