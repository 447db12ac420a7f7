import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createExporter, exportTools, restoreCall } from '../../src/export/index.js'
import { jsonSize } from '../../src/export/schema/detail.js'
import { violations } from '../support/provider-rules.mjs'
import { bodyManifest, object, ref, schemaOf, validatorOf } from './support.js'

const runs = { seed: Number(process.env.SEED ?? 20_270_102), numRuns: Number(process.env.RUNS ?? 150) }

// Few names and few values, so that random schemas and random values meet often.
const key = fc.constantFrom('a', 'b', 'c')
const scalar = fc.constantFrom(null, true, 0, 1, 2.5, '', 'a', 'ab')
const keys = fc.uniqueArray(key, { minLength: 1, maxLength: 2 })
const plainObject = (values) => fc.dictionary(key, values, { noNullPrototype: true })
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    plainObject(tie('value')),
    plainObject(tie('value')),
    fc.array(tie('value'), { maxLength: 2 }),
  ),
}))
const values = fc.sample(value, { seed: runs.seed, numRuns: 250 })

const type = fc.constantFrom('object', 'object', 'array', 'string', 'integer', 'number', 'null', ['object', 'null'])
const exactLeaf = fc.oneof(
  fc.record({ type }),
  fc.record({ type }),
  fc.record({ required: keys }),
  fc.record({ enum: fc.uniqueArray(scalar, { minLength: 1, maxLength: 3 }) }),
  fc.constantFrom(
    { minimum: 1 },
    { minimum: 2 },
    { maxLength: 1 },
    { pattern: '^a' },
    { pattern: 'b$' },
    { const: 'a' },
  ),
  fc.constantFrom(
    { additionalProperties: false },
    { additionalProperties: true },
    { description: 'Long. '.repeat(40) },
  ),
)
const lossyLeaf = fc.oneof(
  exactLeaf,
  fc.constantFrom(
    { pattern: '^(?!ab)' },
    { propertyNames: { not: { enum: ['c'] } } },
    { unevaluatedProperties: false },
  ),
  fc.constantFrom({ unevaluatedItems: false }, { patternProperties: { '^(?!a)': true }, additionalProperties: false }),
)

/** `inPlace` references apply to the value itself, so only those to parts may lead back. */
function schemas(leaf, inPlace, inParts, depth) {
  const leaves = fc.oneof(leaf, leaf, ...inPlace.map((name) => fc.constant(ref(name))))
  if (depth === 0) return fc.oneof({ weight: 9, arbitrary: leaves }, { weight: 1, arbitrary: fc.boolean() })
  const same = schemas(leaf, inPlace, inParts, depth - 1)
  const part = schemas(leaf, inParts, inParts, depth - 1)
  const list = fc.array(same, { minLength: 1, maxLength: 3 })
  const fields = fc.record({ properties: plainObject(part) })
  const applicator = fc.oneof(
    ...[fields, fields, fields, leaves, leaves],
    ...['allOf', 'allOf', 'anyOf', 'oneOf'].map((keyword) => fc.record({ [keyword]: list })),
    ...['items', 'additionalProperties'].map((keyword) => fc.record({ [keyword]: part })),
    fc.record({ not: same }),
    fc.record({ if: same, ['then' as string]: same, else: same }),
    fc.record({ contains: part, maxContains: fc.constant(1) }),
    fc.record({ prefixItems: fc.tuple(part) }),
    fc.record({ patternProperties: fc.record({ '^[ab]': part }) }),
    fc.record({ dependentSchemas: fc.record({ a: same }) }),
  )
  return fc
    .array(applicator, { minLength: 1, maxLength: 3 })
    .map((parts) => structuredClone(Object.assign({}, ...parts)))
}

test('whatever the manifest accepts, the non-strict export accepts', () => {
  const names = ['A', 'B']
  const $defs = fc.record({ A: schemas(lossyLeaf, ['B'], names, 2), B: schemas(lossyLeaf, [], names, 1) })
  let accepted = 0
  fc.assert(
    fc.property(
      schemas(lossyLeaf, names, names, 2),
      $defs,
      fc.constantFrom(100, 400, 1500),
      (body, $defs, schemaLimit) => {
        const manifest = bodyManifest(body, { ...$defs })
        const { tools } = exportTools(manifest, { format: 'openai', schemaLimit })
        const source = validatorOf({ ...manifest.tools[0].inputSchema, $defs: manifest.$defs })
        const exported = validatorOf(schemaOf(tools[0]))
        const valid = values.filter((body) => source({ body }))
        accepted += valid.length
        expect(valid.filter((body) => !exported({ body }))).toEqual([])
        expect(violations('openai', tools)).toEqual([])
      },
    ),
    runs,
  )
  expect(accepted).toBeGreaterThan(runs.numRuns * 20)
})

test('where nothing is cut, the export also refuses whatever the manifest refuses', () => {
  const $defs = fc.record({ A: schemas(exactLeaf, [], [], 1) })
  fc.assert(
    fc.property(schemas(exactLeaf, ['A'], ['A'], 2), $defs, (body, { A }) => {
      const source = validatorOf({ allOf: [body], $defs: { A } })
      const exported = validatorOf(createExporter({ $defs: { A } }, { format: 'mcp' }).inline(body))
      expect(values.filter((value) => source(value) !== exported(value))).toEqual([])
    }),
    runs,
  )
})

/** A schema whose objects name all their fields, with a generator of its values. */
const { shape } = fc.letrec((tie) => ({
  shape: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      { schema: { type: 'string' }, values: fc.constant('a') },
      { schema: { type: 'integer', maximum: 5 }, values: fc.constant(1) },
      { schema: { enum: ['x', 2] }, values: fc.constantFrom('x', 2) },
      { schema: { type: ['string', 'null'] }, values: fc.constantFrom('a', null) },
    ),
    { weight: 4, arbitrary: fc.tuple(fc.dictionary(key, tie('shape'), { minKeys: 1 }), keys).map(objectShape) },
    tie('shape').map(({ schema, values }) => ({
      schema: { type: 'array', items: schema },
      values: fc.array(values, { maxLength: 2 }),
    })),
    fc
      .tuple(tie('shape'), tie('shape'))
      .map(([a, b]) => ({ schema: { anyOf: [a.schema, b.schema] }, values: fc.oneof(a.values, b.values) })),
  ),
}))

function objectShape([fields, wanted]) {
  const pick = (member) => Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field[member]]))
  const requiredKeys = wanted.filter((name) => name in fields)
  return {
    schema: object(pick('schema'), requiredKeys),
    values: fc.record(pick('values'), { requiredKeys, noNullPrototype: true }),
  }
}

/** The ways in which a model bound by this strict schema could write the value. */
function asStrict(value, schema) {
  if (schema.anyOf) return schema.anyOf.flatMap((branch) => asStrict(value, branch)).slice(0, 1)
  if (value === null || typeof value !== 'object') {
    const type = value === null ? 'null' : typeof value
    const hasType = [schema.type].flat().some((name) => name.replace('integer', 'number') === type)
    return hasType && (schema.enum?.includes(value) ?? true) ? [value] : []
  }
  if (Array.isArray(value)) {
    const items = schema.items ? value.flatMap((item) => asStrict(item, schema.items)) : undefined
    return items?.length === value.length ? [items] : []
  }
  if (!schema.properties || Object.keys(value).some((name) => !(name in schema.properties))) return []
  const fields = schema.required.flatMap((name) =>
    asStrict(value[name] ?? null, schema.properties[name]).map((field) => [name, field]),
  )
  return fields.length === schema.required.length ? [Object.fromEntries(fields)] : []
}

test('a strict tool can say every input, and its call maps back to that very input', () => {
  const options = { format: 'openai-responses', strict: true }
  let strictTools = 0
  fc.assert(
    fc.property(shape, ({ schema, values }) => {
      const manifest = bodyManifest(schema)
      const { tools } = exportTools(manifest, options)
      expect(violations(options.format, tools)).toEqual([])
      expect(violations('anthropic', exportTools(manifest, { format: 'anthropic', strict: true }).tools)).toEqual([])
      if (!tools[0].strict) return
      strictTools++
      for (const body of fc.sample(values, { seed: runs.seed, numRuns: 10 })) {
        const [sent] = asStrict({ body }, tools[0].parameters)
        expect(restoreCall(manifest, { tool: 'send', arguments: sent }, options).arguments).toEqual({ body })
      }
    }),
    runs,
  )
  expect(strictTools).toBeGreaterThan(runs.numRuns / 3)
})

test('a size is the length of the JSON text', () => {
  const json = fc.jsonValue({ stringUnit: 'binary' })
  fc.assert(
    fc.property(json, (value) => jsonSize(value) === JSON.stringify(value).length),
    runs,
  )
})
