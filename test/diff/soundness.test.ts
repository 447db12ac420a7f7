import { Ajv2020 } from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { diffManifests } from '../../src/diff/index.js'
import { withBody } from './support.js'

const SEED = Number(process.env.SEED ?? 1)
const RUNS = Number(process.env.RUNS ?? 1000)

// A small universe, so that schemas and values often meet.
const scalars = [null, true, -1, 0, 1, 1.5, 2, 4, '', 'a', 'b', 'ab']
const inner = [null, 1, 1.5, 'a', 'b', [], [1], {}, { a: 1 }, { a: 'a' }, { b: 1 }, { a: { a: 1 } }]
const values = [
  ...scalars,
  [],
  {},
  ...inner.flatMap((x) => [[x], { a: x }, { b: x }, { c: x }]),
  ...inner.flatMap((x) => inner.slice(0, 8).flatMap((y) => [[x, y], { a: x, b: y }])),
]

const name = fc.constantFrom('a', 'b')
const small = fc.nat(2)
const some = (arbitrary) => fc.uniqueArray(arbitrary, { minLength: 1, maxLength: 3 })
const keyed = (keywords, arbitrary) => fc.tuple(fc.constantFrom(...keywords), arbitrary).map(([k, v]) => ({ [k]: v }))
const reference = fc.constantFrom('A', 'B').map((target) => ({ $ref: `#/$defs/${target}` }))

/** A reference stands only below a value's member, where recursion ends. */
function schemas(depth, mayRefer) {
  const leaves = [
    keyed(['type'], some(fc.constantFrom('null', 'integer', 'number', 'string', 'array', 'object'))),
    keyed(['type'], fc.constantFrom('integer', 'string', 'object')),
    keyed(['enum'], some(fc.constantFrom(...scalars))),
    keyed(['const'], fc.constantFrom(...inner)),
    keyed(['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'], small),
    keyed(['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties'], small),
    keyed(['multipleOf'], fc.constantFrom(0.5, 1, 2, 4)),
    keyed(['pattern'], fc.constantFrom('^a', 'b')),
    keyed(['uniqueItems'], fc.boolean()),
    keyed(['required'], some(name)),
    keyed(['dependentRequired'], fc.constantFrom({ a: ['b'] }, { b: ['a'] })),
    ...(mayRefer ? [reference, reference] : []),
  ]
  if (depth > 0) {
    const [beside, below] = [schemas(depth - 1, mayRefer), schemas(depth - 1, true)]
    const list = (arbitrary) => fc.array(arbitrary, { minLength: 1, maxLength: 3 })
    leaves.push(
      ...Array(4).fill(keyed(['properties'], fc.dictionary(name, below))),
      ...Array(4).fill(keyed(['allOf', 'anyOf', 'oneOf'], list(beside))),
      ...Array(2).fill(keyed(['items', 'additionalProperties', 'propertyNames'], below)),
      keyed(['not'], beside),
      keyed(['prefixItems'], list(below)),
      keyed(['patternProperties'], fc.dictionary(fc.constantFrom('^a', '.'), below)),
      keyed(['dependentSchemas'], fc.dictionary(name, beside)),
      fc.record({ contains: below, minContains: small, maxContains: small }, { requiredKeys: ['contains'] }),
      fc
        .tuple(beside, beside, beside)
        .map((parts) => Object.fromEntries(['if', 'then', 'else'].map((k, i) => [k, parts[i]]))),
    )
  }
  const object = fc.array(fc.oneof(...leaves), { maxLength: 3 }).map((parts) => Object.assign({}, ...parts))
  return fc.oneof({ arbitrary: object, weight: 12 }, fc.boolean())
}

function objectsIn(value, found = []) {
  if (typeof value !== 'object' || value === null) return found
  for (const [key, member] of Object.entries(value)) {
    if (['const', 'enum', 'dependentRequired'].includes(key)) continue
    const holdsSchemas = Array.isArray(member) || /^(properties|patternProperties|dependentSchemas)$/.test(key)
    for (const schema of holdsSchemas ? Object.values(member) : [member]) {
      if (typeof schema === 'object') objectsIn(schema, found).push(schema)
    }
  }
  return found
}

/** Unrelated schemas would nearly always be loosened, which proves nothing. So the second is the first, edited. */
const edit = fc.record({ place: fc.nat(), drop: fc.option(fc.nat(), { freq: 2 }), add: schemas(1, false) })

function edited(original, edits) {
  const copy = JSON.parse(JSON.stringify(original))
  for (const { place, drop, add } of edits) {
    const targets = objectsIn(copy)
    const target = targets[place % targets.length] ?? {}
    if (drop !== null) delete target[Object.keys(target)[drop % Object.keys(target).length]]
    Object.assign(target, JSON.parse(JSON.stringify(add)))
  }
  return copy
}

// Without `allErrors`, Ajv skips `contains` on an array that is shorter than its `prefixItems`.
const ajv = new Ajv2020({ allErrors: true, strict: false, validateSchema: false, code: { optimize: false } })
// Ajv's record of evaluated fields throws on `patternProperties` beside `anyOf`. No schema here needs it.
ajv.opts.unevaluated = false
const judge = ({ body, A, B }) => ajv.compile({ allOf: [body], $defs: { A, B } })

test('where nothing is loosened, Ajv accepts no new value; where nothing is tightened either, it refuses none', () => {
  const seen = { tightened: 0, neutral: 0 }
  const original = fc.record({ body: schemas(2, true), A: schemas(1, false), B: schemas(2, false) })
  const property = fc.property(original, fc.array(edit, { minLength: 1, maxLength: 2 }), (first, edits) => {
    const second = edited(first, edits)
    const [before, after] = [first, second].map(({ body, ...$defs }) => withBody(body, $defs))
    const { loosened, tightened } = diffManifests(before, after)
    if (loosened.length > 0) return
    seen[tightened.length > 0 ? 'tightened' : 'neutral']++
    const [was, is] = [judge(first), judge(second)]
    const differing = values.filter((value) =>
      tightened.length > 0 ? is(value) && !was(value) : is(value) !== was(value),
    )
    expect(differing, JSON.stringify([first, second])).toEqual([])
  })
  fc.assert(property, { seed: SEED, numRuns: RUNS })
  expect(seen.tightened).toBeGreaterThan(RUNS / 10)
  expect(seen.neutral).toBeGreaterThan(RUNS / 10)
})
