import { expect, test } from 'vitest'
import { diffManifests } from '../../src/diff/index.js'
import { codesOf, withBody } from './support.js'

const ref = (name) => ({ $ref: `#/$defs/${name}` })
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest })
const kind = (name, properties = {}) => object({ kind: { const: name }, ...properties }, { required: ['kind'] })
const [string, integer] = [{ type: 'string' }, { type: 'integer' }]
const when = (condition, consequence) =>
  Object.fromEntries([
    ['if', condition],
    ['then', consequence],
  ])
const directions = (before, after) => Object.keys(codesOf(diffManifests(before, after)))

test.each([
  ['a type', { type: 'number' }, integer],
  ['null', { type: ['string', 'null'] }, string],
  ['an enum', { enum: ['a', 'b'] }, { const: 'a' }],
  ['a bound', { maximum: 10 }, { exclusiveMaximum: 10 }],
  ['a bound on listed values', { type: 'integer', minimum: 1 }, { enum: [1, 2] }],
  ['a length', { maxLength: 9 }, { maxLength: 3 }],
  ['a pattern', string, { ...string, pattern: '^a' }],
  ['a multiple', { multipleOf: 2 }, { multipleOf: 6 }],
  ['a required field', object({ a: string }), object({ a: string }, { required: ['a'] })],
  ['an open object', object({ a: string }), object({ a: string }, { additionalProperties: false })],
  [
    'a read-only field',
    object({ a: string, id: string }),
    object({ a: string }, { propertyNames: { not: { enum: ['id'] } } }),
  ],
  ['items', { items: { type: 'number' } }, { items: integer }],
  ['a branch of anyOf', { anyOf: [string, integer] }, { anyOf: [integer] }],
  ['a part of allOf', { allOf: [string] }, { allOf: [{ minLength: 1 }, string] }],
  ['a distinct branch of oneOf', { oneOf: [kind('cat'), kind('dog')] }, { oneOf: [kind('dog')] }],
  [
    'a field in a distinct branch',
    { oneOf: [kind('cat', { n: {} }), kind('dog')] },
    { oneOf: [kind('cat', { n: string }), kind('dog')] },
  ],
  ['what is under not', { not: { enum: ['a'] } }, { not: { enum: ['a', 'b'] } }],
  ['a consequence', when(integer, { maximum: 9 }), when(integer, { maximum: 3 })],
  [
    'a field called __proto__',
    JSON.parse('{"properties":{"__proto__":{}}}'),
    JSON.parse('{"properties":{"__proto__":{"type":"null"}}}'),
  ],
])('%s loosens one way and tightens the other', (_, wide, narrow) => {
  expect(directions(withBody(narrow), withBody(wide))).toEqual(['loosened'])
  expect(directions(withBody(wide), withBody(narrow))).toEqual(['tightened'])
})

test.each([
  ['another pattern', { pattern: '^a' }, { pattern: '^ab' }],
  [
    'an overlapping branch of oneOf',
    { oneOf: [{ maximum: 9 }, { minimum: 0 }] },
    { oneOf: [{ maximum: 5 }, { minimum: 0 }] },
  ],
  ['another condition', when({ minimum: 1 }, integer), when({ minimum: 5 }, { const: 5 })],
  ['a field of an open object', object({ a: string }), object({ a: string, admin: { type: 'boolean' } })],
  ['an encoding', string, { ...string, contentEncoding: 'base64' }],
  ['a counted item', { contains: { maximum: 9 }, maxContains: 1 }, { contains: { maximum: 5 }, maxContains: 1 }],
  [
    'what counts as evaluated',
    { anyOf: [{ items: string }], unevaluatedItems: false },
    { anyOf: [{ items: integer }], unevaluatedItems: false },
  ],
  ['an unknown keyword', { 'x-limit': 1 }, { 'x-limit': 2 }],
])('%s loosens either way', (_, one, other) => {
  expect(directions(withBody(one), withBody(other))).toEqual(['loosened'])
  expect(directions(withBody(other), withBody(one))).toEqual(['loosened'])
})

test.each([
  ['reordered lists', { enum: ['a', 'b'], required: ['x', 'y'] }, { enum: ['b', 'a'], required: ['y', 'x'] }],
  ['reordered branches', { oneOf: [{ maximum: 9 }, { minimum: 0 }] }, { oneOf: [{ minimum: 0 }, { maximum: 9 }] }],
  ['two spellings of null', { type: ['string', 'null'] }, { anyOf: [string, { type: 'null' }] }],
  ['an inlined definition', ref('Name'), string],
])('%s are neutral', (_, one, other) => {
  expect(directions(withBody(one, { Name: string }), withBody(other, { Name: string }))).toEqual(['neutral'])
})

const tree = (name, maximum) =>
  withBody(ref(name), {
    [name]: object({ children: { type: 'array', items: ref(`${name}Link`) } }),
    [`${name}Link`]: object({ node: ref(name), weight: { type: 'integer', maximum } }),
  })

test('follows recursive definitions, whatever they are called, and says where', () => {
  expect(diffManifests(tree('A', 5), tree('B', 5))).toMatchObject({
    loosened: [],
    descriptions: [],
    neutral: [{ code: 'form-changed' }],
  })
  expect(directions(tree('A', 5), tree('B', 3))).toEqual(['tightened'])
  expect(diffManifests(tree('A', 5), tree('A', 9)).loosened).toMatchObject([
    { tool: 'getOrder', at: 'body.children[].weight', before: { maximum: 5 }, after: { maximum: 9 } },
  ])
})

test('a new field does not draw attention from a raised limit beside it', () => {
  const before = object({ amount: { maximum: 5 }, to: string }, { required: ['to'], additionalProperties: false })
  const after = object({ amount: { maximum: 9 }, to: string, note: string }, { additionalProperties: false })
  const places = diffManifests(withBody(before), withBody(after)).loosened.map(({ code, at }) => `${code} ${at}`)
  expect(places.sort()).toEqual(['field-added body.note', 'input-widened body', 'input-widened body.amount'])
})

test('a field that comes or goes is called that, in an open object or a closed one', () => {
  const placesOf = (before, after) =>
    diffManifests(withBody(before), withBody(after)).loosened.map(({ code, at }) => `${code} ${at}`)
  for (const rest of [{}, { additionalProperties: false }]) {
    const [one, three] = [object({ a: string }, rest), object({ a: string, b: string, c: string }, rest)]
    expect(placesOf(one, three).sort()).toEqual(['field-added body.b', 'field-added body.c'])
    expect(placesOf(three, one)).toEqual(
      'additionalProperties' in rest ? [] : ['field-unchecked body.b', 'field-unchecked body.c'],
    )
  }
})

test.each([
  [10, /may accept/],
  [30, /more places than the 10 listed/],
])('says whether the list is whole when %i places widen', (count, last) => {
  const limited = (maximum) => object(Object.fromEntries(Array.from({ length: count }, (_, i) => [i, { maximum }])))
  const { loosened } = diffManifests(withBody(limited(1)), withBody(limited(2)))
  expect(loosened).toHaveLength(Math.min(count, 11))
  expect(loosened.at(-1).message).toMatch(last)
})

test('does not keep what it assumed of a cycle that turned out to be wider', () => {
  const [before, after] = [tree('A', 5), tree('A', 9)]
  for (const { tools } of [before, after]) {
    tools[0].inputSchema.properties.body = ref('ALink')
    tools.push({
      ...tools[0],
      name: 'second',
      inputSchema: { ...tools[0].inputSchema, properties: { body: ref('A') } },
    })
  }
  expect(diffManifests(before, after).loosened.map(({ tool }) => tool)).toEqual(['getOrder', 'second'])
})

test('finds a change at the end of a chain of 20,000 definitions', () => {
  const chain = (last) => {
    const links = Array.from({ length: 20_000 }, (_, index) => [`D${index}`, { items: ref(`D${index + 1}`) }])
    return withBody(ref('D0'), { ...Object.fromEntries(links), D20000: last })
  }
  expect(directions(chain(integer), chain({ type: 'number' }))).toEqual(['loosened'])
})

test('counts as loosened what it cannot finish or follow', () => {
  const loop = (maximum) => withBody(ref('A'), { A: { anyOf: [ref('A'), ref('A')], maximum } })
  expect(directions(loop(1), loop(2))).toEqual(['loosened'])
  expect(directions(withBody(ref('Missing')), withBody(string))).toEqual(['loosened'])
  const unions = (maximum) => withBody({ maximum, allOf: Array.from({ length: 40 }, () => ({ anyOf: [{}, {}] })) })
  expect(directions(unions(1), unions(2))).toEqual(['loosened'])
})
