import { Ajv2020 } from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { portableInput } from '../../src/toolkit/adapters/portable-schema.js'
import { geminiViolations } from '../support/provider-rules.mjs'

const inputOf = (properties, required = []) => portableInput({ type: 'object', properties, required })

test.each([
  [{ type: ['string', 'null'] }, { type: 'string', nullable: true }],
  [{ const: 'a' }, { type: 'string', enum: ['a'] }],
  [
    { type: 'integer', enum: [1, 2] },
    { type: 'integer', description: 'One of [1,2].' },
  ],
  [
    { description: 'Id.', oneOf: [{ type: 'string' }, { type: 'integer' }] },
    { anyOf: [{ type: 'string', description: 'Id.' }, { type: 'integer' }] },
  ],
  [
    { allOf: [{ properties: { a: { type: 'string' } } }, { properties: { b: { type: 'boolean' } }, required: ['b'] }] },
    { type: 'object', properties: { a: { type: 'string' }, b: { type: 'boolean' } }, required: ['b'] },
  ],
])('%j keeps its meaning', (given, shown) => {
  expect(inputOf({ x: given }).schema.properties.x).toEqual(shown)
})

test('an argument whose name Gemini refuses gets another, and is given back its own', () => {
  const { schema, restore } = inputOf({ 'a-b': true, a_b: true, strict: true }, ['a-b'])
  expect([Object.keys(schema.properties), schema.required]).toEqual([['a_b_', 'a_b', 'strict_'], ['a_b_']])
  expect(restore({ a_b_: 1, a_b: 2, strict_: 3 })).toEqual({ 'a-b': 1, a_b: 2, strict: 3 })
})

test('any schema becomes one that is both JSON Schema and in the subset', () => {
  const { schema } = fc.letrec((tie) => {
    const [one, some] = [tie('schema'), fc.array(tie('schema'), { minLength: 1, maxLength: 2 })]
    const type = fc.subarray(['string', 'integer', 'array', 'object', 'null'], { minLength: 1, maxLength: 2 })
    const values = fc.subarray(['', 'a', 1, null], { minLength: 1 })
    const leaf = fc.record(
      { type, enum: values, format: fc.constant('uri'), required: fc.constant(['a']) },
      { requiredKeys: [] },
    )
    const parts = { type, items: one, properties: fc.record({ a: one }), allOf: some, oneOf: some, anyOf: some }
    return { schema: fc.oneof({ maxDepth: 2 }, leaf, fc.boolean(), fc.record(parts, { requiredKeys: [] })) }
  })
  const ajv = new Ajv2020()
  const property = fc.property(schema, (x) => {
    const parameters = inputOf({ x }).schema
    expect([geminiViolations({ name: 'tool', parameters }), ajv.validateSchema(parameters)]).toEqual([[], true])
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})

test('a property that branches share takes the values of each', () => {
  const oneOf = ['card', 'bank'].map((kind) => ({ properties: { kind: { const: kind } } }))
  const pay = { type: 'object', properties: { amount: { type: 'number' } }, oneOf }
  const { kind } = portableInput({ type: 'object', properties: { pay } }).schema.properties.pay.properties
  expect(kind.anyOf.flatMap((choice) => choice.enum)).toEqual(['card', 'bank'])
})
