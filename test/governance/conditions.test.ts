import { Ajv2020 } from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compile } from '../../src/compile/compile.js'
import { closeCondition } from '../../src/compile/governance/condition-closing.js'
import { policyFor } from '../support/policy.js'
import { errorsOf, single, warningsOf } from './support.js'

const schemas = {
  Base: { type: 'object', properties: { amount: {}, state: { enum: ['open', 'closed'] }, admin: { type: 'boolean' } } },
  Order: {
    allOf: [{ $ref: '#/components/schemas/Base' }],
    anyOf: [{ properties: { lines: { type: 'array', items: { $ref: '#/components/schemas/Order' } } } }],
    properties: { metadata: { type: 'object' } },
  },
}
const query = (name, schema) => ({ name, in: 'query', schema })

function api(content = { 'application/json': { schema: { $ref: '#/components/schemas/Order' } } }) {
  const parameters = [
    query('shop', { type: ['string', 'null'] }),
    query('ids', { type: 'array', items: { type: 'string' } }),
  ]
  return single('POST', { parameters, requestBody: { content } }, { document: { components: { schemas } } })
}
const ruled = (rule, options) => ({ rules: [{ match: {}, ...rule }], ...options })
const inBody = (properties) => ({ properties: { body: { properties } } })
const caller = { id: 'a', grants: ['*'] }

describe('decisions', () => {
  const small = inBody({ amount: { maximum: 100 } })
  test.each([
    [
      { require: { properties: { shop: { const: 'acme' } } } },
      { allow: [{ shop: 'acme' }], deny: [{}, { shop: 'x' }] },
    ],
    [
      { require: { properties: { shop: { not: { const: 'hq' } } } } },
      { allow: [{ shop: 'a' }], deny: [{}, { shop: null }] },
    ],
    [{ require: { required: ['shop'] } }, { allow: [{ shop: 'a' }], deny: [{}, { shop: null }] }],
    [
      { require: { properties: { ids: { items: { const: 'a' } } } } },
      { allow: [{ ids: ['a'] }], deny: [{ ids: [] }, { ids: ['a', 'b'] }] },
    ],
    [
      { require: { properties: { ids: { prefixItems: [{ const: 'a' }, { const: 'b' }] } } } },
      { allow: [{ ids: ['a', 'b'] }], deny: [{ ids: ['a'] }] },
    ],
    [
      { approve_when: { properties: { shop: { const: 'hq' } } } },
      { allow: [{ shop: 'a' }], 'needs-approval': [{ shop: 'hq' }, {}, { shop: null }] },
    ],
    [
      { approve_when: { properties: { ids: { contains: { const: 'a' } } } } },
      { allow: [{ ids: ['b'] }], 'needs-approval': [{ ids: ['b', 'a'] }, {}, { ids: [] }] },
    ],
    [
      { require: small },
      {
        allow: [{ body: { amount: 100 } }],
        deny: [{}, { body: {} }, ...[101, '1000', null, [1000]].map((amount) => ({ body: { amount } }))],
      },
    ],
    [{ require: inBody({ admin: false }) }, { allow: [{ body: {} }], deny: [{ body: { admin: false } }] }],
    [
      { require: { dependentSchemas: { shop: { properties: { shop: { const: 'a' } } } } } },
      { allow: [{}, { shop: 'a' }], deny: [{ shop: 'b' }] },
    ],
    [
      { require: { if: { properties: { shop: { const: 'hq' } } }, else: small } },
      { allow: [{ shop: 'hq', body: { amount: 500 } }, { body: { amount: 5 } }], deny: [{ body: { amount: 500 } }] },
    ],
    [
      { approve_when: { required: ['body'], properties: { body: { required: ['admin'] } } } },
      { allow: [{}, { body: {} }], 'needs-approval': [{ body: { admin: true } }] },
    ],
    [
      { approve_when: { not: small } },
      { allow: [{ body: { amount: 1 } }], 'needs-approval': [{ body: {} }, { body: { amount: '500' } }] },
    ],
  ])('%j holds for calls and for requests', async (rule, cases) => {
    const policy = await policyFor(api(), ruled(rule))
    for (const [outcome, calls] of Object.entries(cases)) {
      for (const given of calls) {
        const pairs = ['shop', 'ids'].flatMap((name) => [given[name] ?? []].flat().map((value) => [name, value]))
        const request = {
          method: 'POST',
          url: `/things?${new URLSearchParams(pairs)}`,
          ...(given.body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(given.body) }),
        }
        const decisions = [
          policy.decideCall({ tool: 'thing', arguments: given }, caller),
          policy.decideRequest(request, caller),
        ]
        expect([given, ...decisions.map((decision) => decision.outcome)]).toEqual([given, outcome, outcome])
      }
    }
  })

  test('a field that a rule reads cannot be sent again in another letter case', async () => {
    const policy = await policyFor(api(), ruled({ require: small }))
    expect(policy.tool('thing').policy.bodyFields).toEqual(['amount'])
    expect(policy.decideCall({ tool: 'thing', arguments: { body: { amount: 1, Amount: 900 } } }, caller).outcome).toBe(
      'deny',
    )
  })
})

test.each([
  [{ properties: { shp: { const: 'a' } } }, 'rule-unknown-argument', '"shop"?'],
  [{ not: { required: ['shp'] } }, 'rule-unknown-argument', '"shop"?'],
  [{ dependentRequired: { shop: ['idz'] } }, 'rule-unknown-argument', '"ids"?'],
  [{ propertyNames: { not: { enum: ['shp'] } } }, 'rule-unknown-argument', '"shop"?'],
  [{ required: ['constructor'] }, 'rule-unknown-argument', 'no argument'],
  [{ required: ['amount'] }, 'rule-unknown-argument', 'no argument'],
  [inBody({ amont: {} }), 'rule-unknown-argument', '"amount"?'],
  [inBody({ lines: { items: { required: ['stat'] } } }), 'rule-unknown-argument', '"state"?'],
  [inBody({ state: { const: 'closd' } }), 'rule-condition-mismatch', '"closed"?'],
  [inBody({ state: { enum: ['open', 'closd'] } }), 'rule-condition-mismatch', '"closed"?'],
  [inBody({ state: { not: { enum: ['open', 'closd'] } } }), 'rule-condition-mismatch', '"closed"?'],
  [inBody({ admin: { const: 'true' } }), 'rule-condition-mismatch', 'type'],
  [{ properties: { shop: { minimum: 1 } } }, 'rule-condition-mismatch', 'number'],
  [{ properties: { shop: { cosnt: 'a' } } }, 'rule-condition-invalid', '"const"?'],
  [{ shop: { const: 'a' } }, 'rule-condition-invalid', 'under `properties`'],
  [{ properties: { shop: 'a' } }, 'rule-condition-invalid', 'not JSON Schema'],
  [{ properties: { shop: { format: 'email' } } }, 'rule-condition-invalid', 'not enforced'],
  [{ properties: { shop: { pattern: '\\_' } } }, 'rule-condition-invalid', 'regular expression'],
  [{ $async: true }, 'rule-condition-invalid', '$async'],
  [{ $ref: '#/$defs/Order' }, 'rule-condition-invalid', '$ref'],
  [{ else: false }, 'rule-condition-invalid', '`if`'],
])('%j fails with %s', async (condition, code, text) => {
  expect(await errorsOf(api(), ruled({ approve_when: condition }))).toMatchObject([
    { code, message: expect.stringContaining(text) },
  ])
})

test('a field of a free-form object is accepted, with a warning', async () => {
  expect(await warningsOf(api(), ruled({ require: inBody({ metadata: { required: ['team'] } }) }))).toEqual([
    'rule-field-unchecked',
  ])
})

test('a field that the description only requires can be named', async () => {
  const description = api({ 'application/json': { schema: { properties: { a: {} }, required: ['b'] } } })
  expect(await errorsOf(description, ruled({ require: inBody({ b: { const: 1 } }) }))).toEqual([])
})

test("a flattened body's fields are arguments", async () => {
  const description = api({
    'application/json': { schema: { type: 'object', properties: { 'a[b]': { type: 'string' } } } },
  })
  const flat = (require) => ruled({ require }, { flattenBody: true })
  const [argument] = Object.entries((await compile(description, flat({}))).manifest.tools[0].http.arguments).find(
    ([, place]) => place.in === 'body',
  )
  expect((await compile(description, flat({ required: [argument] }))).manifest.tools[0].policy.bodyFields).toEqual([
    'a[b]',
  ])
  expect(await errorsOf(description, flat({ required: ['body'] }))).toMatchObject([{ code: 'rule-unknown-argument' }])
})

test.each(['text/plain', 'application/octet-stream', 'application/xml'])(
  'a rule cannot read a body of %s',
  async (type) => {
    const description = api({ [type]: { schema: { type: 'string' } } })
    expect(await errorsOf(description, ruled({ require: inBody({ amount: {} }) }))).toMatchObject([
      { code: 'rule-opaque-body' },
    ])
    expect(
      (await compile(description, ruled({ require: { required: ['shop'] } }))).manifest.tools[0].policy.bodyFields,
    ).toBeUndefined()
  },
)

test('closing a condition only ever works against the caller', () => {
  const name = fc.constantFrom('a', 'b')
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom({ maximum: 1 }, { const: 1 }, { required: ['a'] }, { type: 'null' }, true, false),
      fc.record({ properties: fc.dictionary(name, tie('schema'), { noNullPrototype: true }) }),
      fc.record({ not: tie('schema') }),
      fc.record({ oneOf: fc.tuple(tie('schema'), tie('schema')) }),
      fc.record({ anyOf: fc.tuple(tie('schema'), tie('schema')) }),
      fc.record({ if: tie('schema'), else: tie('schema') }),
    ),
  }))
  const values = [null, 1, 2, 'x', {}, { a: 1 }, { a: null, b: 2 }, { a: { b: 1 }, b: 1 }, { a: 'x' }]
  const ajv = new Ajv2020({ strict: false, code: { optimize: false } })
  const property = fc.property(schema, (written) => {
    const [narrow, plain, wide] = [closeCondition(written, true), written, closeCondition(written, false)].map((each) =>
      ajv.compile(each),
    )
    return values.every((value) => narrow(value) <= plain(value) && plain(value) <= wide(value))
  })
  fc.assert(property, { seed: 1, numRuns: 100 })
})
