import { readFileSync } from 'node:fs'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { expect, test } from 'vitest'
import { KEYWORDS_BY_TYPE, SUBSCHEMA_KEYWORDS } from '../../src/schema/keywords.js'
import { partsOf, reachable, reachableDefs } from '../../src/schema/subschemas.js'

const ref = (name) => ({ $ref: `#/$defs/${name}` })
const vocabulary = (name) =>
  Object.entries(
    JSON.parse(readFileSync(`node_modules/ajv/dist/refs/json-schema-2020-12/meta/${name}.json`)).properties,
  )
const applicators = ['applicator', 'unevaluated'].flatMap(vocabulary)

test('the keywords that hold schemas are those of the 2020-12 meta-schema', () => {
  const holds = ({ $dynamicRef, type }) => ($dynamicRef ? 'one' : type === 'object' ? 'map' : 'list')
  expect(SUBSCHEMA_KEYWORDS).toEqual(new Map(applicators.map(([keyword, schema]) => [keyword, holds(schema)])))
})

test.each(Object.entries(KEYWORDS_BY_TYPE))(
  'the keywords of a %s are those that Ajv applies to one',
  (type, keywords) => {
    const ajv = new Ajv2020()
    const all = [...applicators, ...vocabulary('validation')].map(([keyword]) => keyword)
    expect(new Set(keywords)).toEqual(new Set(all.filter((keyword) => ajv.getKeyword(keyword).type?.includes(type))))
  },
)

test('a walk follows references and the given keywords, the nearest first, and ends in a cycle', () => {
  const $defs = { A: { allOf: [ref('A'), false], properties: { b: ref('B') } }, B: {}, Unused: {} }
  const [root, { A, B }] = [ref('A'), $defs]
  expect([...reachable([root], $defs, ['allOf'])]).toEqual([root, A, ref('A'), false])
  expect(partsOf([root], $defs, ['allOf'], new Set([A.allOf[0]]))).toEqual([root, A])
  expect(partsOf([ref('constructor'), ref('__proto__')], $defs, [])).toHaveLength(2)
  expect(reachableDefs($defs, [root])).toEqual({ A, B })
})
