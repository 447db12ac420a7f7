import { readdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { exportTools, restoreCall } from '../../src/export/index.js'
import { casePath } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { schemasIn, TARGETS, violations } from '../support/provider-rules.mjs'
import { accepts, caseManifest, codesOf, nameOf, schemaOf } from './support.js'

const OWNER = { id: 'owner', grants: ['*'] }
const STRICT = { format: 'openai', strict: true }

async function exported(name, options = { format: 'openai' }, compileOptions = {}) {
  const result = exportTools(await caseManifest(name, compileOptions), options)
  return { ...result, schema: schemaOf(result.tools[0]) }
}

test('every case passes the rules of every provider', async () => {
  const names = readdirSync(new URL('../fixtures/cases', import.meta.url)).map((file) => file.replace('.yaml', ''))
  // That one is about a reference which must be refused.
  for (const name of names.filter((name) => name !== 'ref-external')) {
    const manifest = await caseManifest(name, { skipInvalid: true, includeHeaders: true })
    for (const target of TARGETS) {
      const { tools } = exportTools(manifest, target)
      expect(tools.map(nameOf)).toEqual(manifest.tools.map(nameOf))
      expect(violations(target.format, tools), name).toEqual([])
    }
  }
})

describe.each([
  ['body-all-of', [{ name: 'a', seats: 2, note: 'n' }], [{ name: 'a' }, { seats: 2 }]],
  ['body-root-union', [{ iban: 'x' }, { voucher: 'y' }], [{}, { iban: 'x', voucher: 'y' }]],
  ['ref-left-dangling', [{ bins: { a: { size: { cm: 3 } } } }], [{ bins: { a: { size: { cm: 'x' } } } }]],
  ['ref-recursive', [{ name: 'a', crates: [{ inner: { name: 'b' } }] }], [{ name: 7 }, { crates: [{ inner: 7 }] }]],
  ['nullable-not-converted', [{ grams: null }], [{ label: null }, { label: 5 }]],
  ['discriminator-subtypes', [{ kind: 'tank', litres: 40 }], [{ kind: 'tank', litres: 'x' }]],
  ['read-only-write-only', [{ pin: '1234' }], [{}]],
])('%s', (name, valid, invalid) => {
  test.each(['openai', 'anthropic', 'gemini', 'mcp'])('keeps its meaning for %s', async (format) => {
    const { schema } = await exported(name, { format })
    expect([...valid, ...invalid].filter((body) => accepts(schema, { body }))).toEqual(valid)
  })
})

test('an allOf becomes one object, which can be strict', async () => {
  const { schema, tools } = await exported('body-all-of', STRICT)
  expect(tools[0].function.strict).toBe(true)
  expect(Object.keys(schema.properties.body.properties).sort()).toEqual(['name', 'note', 'seats'])
})

test('a read-only field is never named to a model', async () => {
  for (const target of TARGETS) {
    expect(JSON.stringify((await exported('read-only-write-only', target)).tools)).not.toContain('serial')
  }
})

test('recursion is left open and reported', async () => {
  const result = await exported('ref-recursive')
  const { inner } = result.schema.properties.body.properties.crates.items.properties
  expect(inner).toEqual({ type: 'object', description: 'Pallet, not expanded here.' })
  expect(result.diagnostics).toMatchObject([{ code: 'recursion-cut', tool: 'createPallet' }])
})

test('sixteen million copies become a few whole levels, with a warning', async () => {
  const result = await exported('ref-inlining-explodes')
  expect(JSON.stringify(result.schema).length).toBeLessThan(32_000)
  expect(result.schema.properties.body.properties.d.properties.d.properties.d.type).toBe('object')
  expect(result.diagnostics).toMatchObject([{ severity: 'warning', code: 'schema-cut' }])
})

test('a union of objects says that it is an object', async () => {
  expect((await exported('object-argument-arrives-as-string')).schema.properties.body.properties.place.type).toBe(
    'object',
  )
})

test('every array has items, and keeps those that it had', async () => {
  const { schema } = await exported('array-without-items')
  const arrays = schemasIn(schema).filter(([{ type }]) => type === 'array')
  expect(arrays.map(([{ items }]) => items)).toHaveLength(3)
  expect(arrays.every(([{ items }]) => items)).toBe(true)
  expect([accepts(schema, { ids: [1] }), accepts(schema, { ids: ['x'] })]).toEqual([true, false])
})

test('a pattern that a provider cannot compile is said in words', async () => {
  const { schema } = await exported('pattern-dialect')
  expect(schema.properties.town).toEqual({ type: 'string', description: '(pattern: ^\\p{L}+$)' })
  expect([accepts(schema, { slot: '12:30' }), accepts(schema, { slot: '1230' })]).toEqual([true, false])
})

test("Anthropic's argument keys are distinct, and the map leads back to the wire", async () => {
  const { schema } = await exported('argument-key-characters', { format: 'anthropic' })
  const [map] = exportTools(await caseManifest('argument-key-characters'), { format: 'map' }).tools
  expect(map).toMatchObject({ name: 'listSeeds', baseUrl: 'https://api.example.test', method: 'GET', path: '/seeds' })
  const wireNames = Object.keys(schema.properties).map((key) => map.arguments[key].name)
  expect(wireNames.sort()).toEqual(['$top', 'page[size]', 'page_size'])
})

test('a description is shortened only under a limit, and never in the manifest', async () => {
  const manifest = await caseManifest('description-too-long')
  const result = exportTools(manifest, { format: 'anthropic', descriptionLimit: 1024 })
  const { description } = result.tools[0]
  expect(description.length).toBeLessThanOrEqual(1024)
  expect(manifest.tools[0].description.startsWith(`${description.slice(0, -1)} `)).toBe(true)
  expect(codesOf(result)).toEqual(['description-shortened'])
  expect(exportTools(manifest, { format: 'anthropic' }).tools[0].description.length).toBeGreaterThan(1200)
})

test('a null in a strict call sends nothing, and a map stays non-strict', async () => {
  const policy = await policyFor(casePath('openai-strict-mode'))
  const { tools, diagnostics } = exportTools(policy.manifest, STRICT)
  const [addMemo, setLabels] = tools.map((tool) => tool.function)
  const sent = { body: { text: 'a', due: null } }
  expect(addMemo.strict).toBe(true)
  expect(accepts(addMemo.parameters, sent)).toBe(true)
  const call = restoreCall(policy.manifest, { tool: 'addMemo', arguments: sent }, STRICT)
  expect(policy.decideCall(call, OWNER).request.body).toBe('{"text":"a"}')
  expect(setLabels.strict).toBeUndefined()
  expect(accepts(setLabels.parameters, { body: { x: 'y' } })).toBe(true)
  expect(diagnostics).toMatchObject([{ code: 'not-strict', tool: 'setLabels' }])
})

test('a withheld operation is in no export', async () => {
  for (const target of [...TARGETS, { format: 'map' }]) {
    const manifest = await caseManifest('hidden-operation-still-callable', {
      operations: { exclude_tags: ['internal'] },
    })
    expect(exportTools(manifest, target).tools.map(nameOf)).toEqual(['getVault'])
  }
})

test.each(['output-not-an-object', 'output-differs-from-schema', 'output-binary'])(
  'MCP promises no output that a response could break: %s',
  async (name) => {
    expect((await exported(name, { format: 'mcp' })).tools[0]).not.toHaveProperty('outputSchema')
  },
)

describe('MCP hints', () => {
  const hints = async (set) => {
    const rules = set && [{ match: { names: ['searchShelf'] }, set, override: true }]
    const { tools } = await exported('annotations-from-method', { format: 'mcp' }, { rules })
    return Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations]))
  }
  const reader = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: true }
  const writer = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true }

  test('are all written out, and a writer may destroy', async () => {
    expect(await hints()).toEqual({
      getShelf: reader,
      putShelf: { ...writer, idempotentHint: true },
      searchShelf: writer,
    })
  })

  test("follow the owner's word", async () => {
    expect((await hints({ 'side-effects': false })).searchShelf).toEqual(reader)
    expect((await hints({ destructive: false })).searchShelf).toEqual({ ...writer, destructiveHint: false })
  })
})
