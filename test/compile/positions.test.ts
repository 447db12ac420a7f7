import fc from 'fast-check'
import { expect, test } from 'vitest'
import { pointerTo } from '../../src/base/json.js'
import { positionsIn } from '../../src/config/positions.js'
import { compile } from '../../src/index.js'
import { positionsInJson } from '../../src/openapi/json-positions.js'

function pointersIn(value, pointer = '') {
  const members = typeof value === 'object' && value !== null ? Object.entries(value) : []
  return [
    pointer,
    `${pointer}/absent/0`,
    ...members.flatMap(([key, item]) => pointersIn(item, pointerTo(pointer, key))),
  ]
}

test("a pointer into JSON is placed where YAML's parser places it", async () => {
  const layouts = fc.tuple(fc.constantFrom(0, 2, '\t'), fc.constantFrom('\n', '\r\n'))
  await fc.assert(
    fc.asyncProperty(
      fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 4 })),
      layouts,
      async (value, [indent, end]) => {
        const text = JSON.stringify(value, null, indent).replaceAll('\n', end)
        const pointers = pointersIn(value)
        expect(pointers.map(positionsInJson(text))).toEqual(pointers.map(await positionsIn(text)))
      },
    ),
  )
})

test('a warning about JSON has the line and column of its item', async () => {
  const text = `{"openapi": "3.1.0", "paths": {"/a/b": {"get": {"parameters": [
    {"name": "q", "in": "query"}, {"name": "id", "in": "path"}
  ]}}}}`
  const { diagnostics } = await compile(text)
  expect(diagnostics).toMatchObject([{ code: 'parameter-unused', line: 2, column: 35 }])
})
