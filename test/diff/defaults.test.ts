import { expect, test } from 'vitest'
import { diffManifests } from '../../src/index.js'
import { withBody } from './support.js'

const ref = (name) => ({ $ref: `#/$defs/${name}` })
const flag = (value) => ({ type: 'boolean', ...(value !== undefined && { default: value }) })
const repo = (value, rest = {}) => ({ type: 'object', properties: { public: flag(value), ...rest } })
const changes = (before, after) =>
  diffManifests(before, after)
    .loosened.filter(({ code }) => code === 'default-changed')
    .map(({ at, before, after }) => [at, before, after])

test.each([
  ['body.public', (value) => withBody(repo(value))],
  ['body', (value) => withBody({ ...ref('Flag'), default: value }, { Flag: flag() })],
  ['body[].public', (value) => withBody({ items: ref('Repo') }, { Repo: { allOf: [repo(value)] } })],
  ['body.*.public', (value) => withBody({ additionalProperties: { anyOf: [repo(value), { type: 'null' }] } })],
  ['body.public', (value) => withBody(ref(`Repo${value}`), { [`Repo${value}`]: repo(value) })],
])('a default that is changed, added or removed is loosened: %s', (at, build) => {
  for (const [was, is] of [
    [false, true],
    [undefined, true],
    [false, undefined],
  ])
    expect(changes(build(was), build(is))).toEqual([[at, was, is]])
})

test('it is found in a recursive definition, beside a narrowing, and where branches trade defaults', () => {
  const tree = (value) => withBody(ref('Tree'), { Tree: repo(value, { next: ref('Tree') }) })
  expect(changes(tree(false), tree(true))[0]).toEqual(['body.public', false, true])
  expect(changes(withBody(repo(false)), withBody({ ...repo(true), maxProperties: 1 }))).toHaveLength(1)
  const union = (a, b) => withBody({ oneOf: [repo(a, { kind: { const: 'a' } }), repo(b, { kind: { const: 'b' } })] })
  expect(
    [changes(union(true, false), union(false, true)), changes(union(true), union(undefined, true))].map(
      ({ length }) => length,
    ),
  ).toEqual([1, 1])
})

test('a default that stays is no change, however its schema is rewritten', () => {
  const before = withBody(repo(true))
  const rewritten = [
    withBody(ref('Repo'), { Repo: { allOf: [repo(true)] } }),
    withBody(repo(true, { fresh: flag(true) })),
  ]
  expect(rewritten.flatMap((after) => changes(before, after))).toEqual([])
})
