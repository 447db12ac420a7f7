import { describe, expect, test } from 'vitest'
import { createExporter, exportTools } from '../../src/export/index.js'
import { accepts, bodyManifest, exportBody, manifestWith, object, ref, text, toolWith } from './support.js'

const range = (length) => Array.from({ length }, (_, index) => index)
const fields = (count, schemaOf) => Object.fromEntries(range(count).map((index) => [`f${index}`, schemaOf(index)]))

describe('opening a branch never narrows the whole', () => {
  const $defs = { Node: object({ next: ref('Node'), name: text }) }
  const oddNode = { next: { next: { name: 7 } } }

  test.each([
    ['not', { not: ref('Node') }, oddNode],
    ['oneOf', { oneOf: [ref('Node'), { required: ['next'] }] }, oddNode],
    ['if', JSON.parse('{"if": {"$ref": "#/$defs/Node"}, "then": false}'), oddNode],
    [
      'unevaluatedProperties beside a union',
      { anyOf: [object({ a: text }), text], unevaluatedProperties: false },
      { a: 'a' },
    ],
    ['maxContains', { contains: ref('Node'), maxContains: 1 }, [{}, oddNode]],
    [
      'a read-only field in oneOf',
      { oneOf: [{ propertyNames: { not: { enum: ['id'] } } }, { required: ['id'] }] },
      { id: 1 },
    ],
    [
      'unevaluatedProperties',
      object({ next: { ...ref('Body'), unevaluatedProperties: false } }),
      { next: { next: {} } },
    ],
  ])('%s', (_, Body, value) => {
    expect(accepts({ ...ref('Body'), $defs: { ...$defs, Body } }, value)).toBe(true)
    expect(accepts(exportBody(ref('Body'), { ...$defs, Body }).body, value)).toBe(true)
  })
})

test('unevaluatedProperties over an allOf closes the merged object', () => {
  const { body } = exportBody({ allOf: [object({ a: text }), object({ b: text })], unevaluatedProperties: false })
  expect(body).toEqual(object({ a: text, b: text }, undefined, { additionalProperties: false }))
})

test('each member of a cycle is shown once', () => {
  const $defs = { A: object({ b: ref('B') }), B: object({ c: ref('C') }), C: object({ a: ref('A') }) }
  const open = { type: 'object', description: 'A, not expanded here.' }
  expect(exportBody(ref('A'), $defs).body).toEqual(object({ b: object({ c: object({ a: open }) }) }))
})

test('a tangle of entities shows the fields of the first, inherited ones too, and stays small', () => {
  const $defs = fields(60, () => ({ allOf: [ref('Base'), object(fields(60, (index) => ref(`f${index}`)))] }))
  $defs.Base = object({ id: text, owner: ref('f1') })
  const { body, codes } = exportBody(ref('f0'), $defs)
  expect(Object.keys(body.properties)).toHaveLength(62)
  expect(JSON.stringify(body).length).toBeLessThan(8000)
  expect(codes).toEqual(['recursion-cut'])
})

test('a tool is the same alone as after others', () => {
  const $defs = { A: object({ b: ref('B') }), B: object({ a: ref('A'), c: ref('C') }), C: object({ b: ref('B') }) }
  const manifest = manifestWith(
    ['A', 'B', 'C'].map((name) => toolWith(name, { body: ref(name) })),
    $defs,
  )
  const alone = manifest.tools.map((tool) => createExporter(manifest, { format: 'mcp' }).exportTool(tool))
  expect(exportTools(manifest, { format: 'mcp' }).tools).toEqual(alone)
})

describe('over the size limit', () => {
  const cut = (body, $defs) => {
    const result = exportBody(body, $defs)
    expect(JSON.stringify(result.tool.parameters).length).toBeLessThanOrEqual(32_000)
    expect(result.codes).toEqual(['schema-cut'])
    return result.body
  }

  test("descriptions give way before the body's own fields do", () => {
    const body = cut(object(fields(100, () => ({ ...text, description: 'word '.repeat(200) }))))
    expect(body.properties.f99.description).toMatch(/^(word )+word…$/)
  })

  test('a huge enum gives way before the fields around it do', () => {
    const zone = { ...text, enum: range(9000).map(String) }
    const body = cut(object({ place: object({ zone, near: object({ name: text }) }) }))
    expect(body.properties.place.properties).toEqual({
      zone: { ...text, description: '(one of 9000 values, such as ["0","1","2","3","4"])' },
      near: object({ name: text }),
    })
  })

  test('hundreds of subtypes give way before the fields that they share do', () => {
    const anyOf = range(400).map((index) => object({ kind: { const: index }, ...fields(5, () => text) }))
    expect(cut(object({ name: text }, ['name'], { anyOf }))).toEqual(object({ name: text }, ['name']))
  })

  test.each([
    ['unions', (next) => ({ oneOf: [next, { not: next }] })],
    ['tuples', (next) => ({ type: 'array', prefixItems: [next, next] })],
    ['merges', (next) => ({ allOf: [object({ a: next, b: next }), object({ a: { ...next, title: 'A' }, b: next })] })],
  ])('%s that double at each of 60 steps are cut', (_, step) => {
    const $defs = { ...fields(60, (index) => step(ref(`f${index + 1}`))), f60: text }
    expect(cut(ref('f0'), $defs)).toBeTypeOf('object')
  })

  test('a chain of 20,000 definitions does not overflow the stack', () => {
    const $defs = { ...fields(20_000, (index) => object({ next: ref(`f${index + 1}`) })), f20000: text }
    expect(cut(ref('f0'), $defs).properties.next.type).toBe('object')
  })

  test('every argument keeps its name and type', () => {
    const manifest = manifestWith([
      toolWith('send', { id: { ...text, minLength: 1 }, body: object({ a: text }) }, ['id']),
    ])
    expect(exportTools(manifest, { format: 'mcp', schemaLimit: 1 }).tools[0].inputSchema).toEqual(
      object({ id: text, body: { type: 'object' } }, ['id'], { additionalProperties: false }),
    )
  })
})

test.each([false, true])('__proto__ and constructor are ordinary names (strict: %s)', (strict) => {
  const named = () => JSON.parse('{"__proto__": {"type": "string"}, "constructor": {"type": "integer"}}')
  const { body } = exportBody({ allOf: [object(named()), object({ a: text })] }, {}, { strict })
  expect(Object.keys(body.properties).sort()).toEqual(['__proto__', 'a', 'constructor'])
})

test('changing an export leaves the manifest as it was', () => {
  const manifest = bodyManifest(object({ size: { enum: ['s'] } }))
  const before = structuredClone(manifest)
  const [{ inputSchema }] = exportTools(manifest, { format: 'mcp' }).tools
  inputSchema.required.pop()
  inputSchema.properties.body.properties.size.enum.push('xl')
  expect(manifest).toEqual(before)
})

test('a shortened description never ends in half a character', () => {
  const manifest = manifestWith([{ ...toolWith('send', {}), description: '😀'.repeat(9) }])
  expect(exportTools(manifest, { format: 'mcp', descriptionLimit: 6 }).tools[0].description).toBe('😀😀…')
})

test.each([
  [{ format: 'cohere' }, '`format` must be "openai", '],
  [{ format: 'constructor' }, '`format` must be "openai", '],
  [{ format: 'gemini', strict: true }, 'has no strict mode'],
  [{ format: 'map', strict: true }, 'has no strict mode'],
  [{ format: 'mcp', descriptionLimit: 0 }, '`descriptionLimit` must be a whole number'],
  [{ format: 'mcp', schemaLimit: Number.NaN }, '`schemaLimit` must be a whole number'],
])('refuses the options %j', (options, message) => {
  expect(() => exportTools(bodyManifest(text), options)).toThrow(message)
})
