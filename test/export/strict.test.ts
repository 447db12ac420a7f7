import { describe, expect, test } from 'vitest'
import { exportTools, restoreCall } from '../../src/export/index.js'
import { violations } from '../support/provider-rules.mjs'
import { accepts, bodyManifest, exportBody, manifestWith, object, ref, text, toolWith } from './support.js'

const OPENAI = { format: 'openai-responses', strict: true }
const ANTHROPIC = { format: 'anthropic', strict: true }
const nullable = { type: ['string', 'null'] }
const range = (length) => Array.from({ length }, (_, index) => index)
const restore = (body, value, options = OPENAI) =>
  restoreCall(bodyManifest(body), { tool: 'send', arguments: { body: value } }, options).arguments.body

describe.each([OPENAI, ANTHROPIC])('$format', (options) => {
  test.each([
    ['a free-form object', { type: 'object' }, '`body` takes fields of any name'],
    ['an object that invites more', object({ a: text }, [], { additionalProperties: true }), 'fields of any name'],
    ['patterned fields', object({ a: text }, [], { patternProperties: { '^x-': text } }), 'fields of any name'],
    ['an undeclared required field', object({ a: text }, ['b']), 'fields of any name'],
    ['any value', object({ a: {} }), '`body.a` takes a value of any type'],
    ['a list of anything', { type: 'array' }, '`body[]` takes a value of any type'],
    ['a tuple', { type: 'array', prefixItems: [text] }, 'is a tuple'],
    ['objects as values', { enum: [{ a: 1 }] }, 'lists objects or arrays'],
    ['alternatives that combine', { anyOf: [object({ a: text }), object({ b: text })] }, 'may mix the fields'],
    ['conditional fields', object({ a: text }, [], { dependentSchemas: { a: object({ b: text }) } }), 'on a condition'],
    ['recursion', ref('Node'), 'its schema is recursive'],
  ])('%s goes out non-strict, whole, and is reported', (_, body, reason) => {
    const $defs = { Node: object({ next: ref('Node') }) }
    const strict = exportBody(body, $defs, options)
    expect(strict.tools).toEqual(exportBody(body, $defs, { format: options.format }).tools)
    expect(strict.diagnostics.at(-1)).toMatchObject({ code: 'not-strict', message: expect.stringContaining(reason) })
  })

  test('shared fields are spread over the alternatives of a oneOf', () => {
    const oneOf = [object({ iban: text }, ['iban']), object({ voucher: text }, ['voucher'])]
    const { tool, tools, body } = exportBody(object({ sum: { type: 'number' } }, ['sum'], { oneOf }), {}, options)
    expect(tool.strict).toBe(true)
    expect(violations(options.format, tools)).toEqual([])
    expect(
      [{ sum: 1, iban: 'x' }, { sum: 1, voucher: 'y' }, { iban: 'x' }].map((value) => accepts(body, value)),
    ).toEqual([true, true, false])
  })

  test('a union that only says what is required is left to the policy', () => {
    const anyOf = [{ required: ['a'] }, { required: ['b'] }]
    const { tool, body } = exportBody(object({ a: text, b: text }, [], { anyOf }), {}, options)
    expect([tool.strict, Object.keys(body.properties)]).toEqual([true, ['a', 'b']])
  })
})

test('each provider keeps the constraints that it knows, and is told the others in words', () => {
  const source = object(
    { n: { type: 'integer', maximum: 9 }, url: { ...text, format: 'uri', description: 'Where.' } },
    ['n', 'url'],
  )
  expect(exportBody(source, {}, OPENAI).body.properties).toEqual({
    n: { type: 'integer', maximum: 9 },
    url: { ...text, description: 'Where. (format: uri)' },
  })
  expect(exportBody(source, {}, ANTHROPIC).body.properties).toEqual({
    n: { type: 'integer', description: '(maximum: 9)' },
    url: { ...text, format: 'uri', description: 'Where.' },
  })
})

describe('null', () => {
  test('is dropped where it stands for absent, at any depth, and kept where it is real', () => {
    const line = object({ note: text, owner: nullable }, ['owner'])
    const body = object({ lines: { type: 'array', items: { ...line, type: ['object', 'null'] } }, due: text }, [
      'lines',
    ])
    const sent = { lines: [{ note: null, owner: null }, null], due: null }
    expect(accepts(exportBody(body, {}, OPENAI).body, sent)).toBe(true)
    expect(restore(body, sent)).toEqual({ lines: [{ owner: null }, null] })
  })

  test.each([
    ['one field', object({ owner: nullable, due: text })],
    ['two alternatives', { oneOf: [object({ owner: text, due: text }), object({ owner: nullable }, ['owner'])] }],
  ])('that could mean both in %s keeps the tool non-strict for OpenAI, and is kept', (_, body) => {
    const { tool, diagnostics } = exportBody(body, {}, OPENAI)
    expect(tool.strict).toBe(false)
    expect(diagnostics[0].message).toContain('`body.owner` can be left out or be null')
    expect(restore(body, { owner: null, due: null })).toEqual({ owner: null, due: null })
  })

  test('is always real for Anthropic, whose optional fields stay optional', () => {
    const body = object({ owner: nullable })
    expect(exportBody(body, {}, ANTHROPIC).body).toEqual({ ...body, required: [], additionalProperties: false })
    expect(restore(body, { owner: null }, ANTHROPIC)).toEqual({ owner: null })
  })

  test('is dropped from a call of a generic tool too', () => {
    const call = { tool: 'search_operations', arguments: { query: 'a', limit: null, tag: null, method: null } }
    expect(restoreCall(bodyManifest(text), call, { ...OPENAI, mode: 'generic' }).arguments).toEqual({ query: 'a' })
  })
})

test('a call that fits nothing is left for the policy to deny', () => {
  const manifest = bodyManifest(object({ a: text }))
  for (const call of [
    { tool: 'other', arguments: { a: null } },
    { tool: 'send', arguments: 7 },
    { tool: 'send', arguments: { x: null } },
  ]) {
    expect(restoreCall(manifest, call)).toEqual(call)
  }
})

test.each([
  ['levels of nesting', range(10).reduce((inner) => object({ a: inner }), text)],
  ['enum values', { enum: range(1001) }],
  ['characters in one enum', { enum: range(300).map((index) => `${index}`.padEnd(60, 'x')) }],
])("OpenAI's limit on %s is kept", (limit, body) => {
  const { tool, diagnostics } = exportBody(body, {}, OPENAI)
  expect(tool.strict).toBe(false)
  expect(diagnostics[0].message).toContain(limit)
})

test.each([
  ['tools', {}, [], 20],
  ['optional fields', { a: text, b: text, c: text }, [], 8],
  ['unions', { a: nullable, b: nullable }, ['a', 'b'], 8],
])("Anthropic's budget of %s is shared by the request", (_, properties, required, expected) => {
  const manifest = manifestWith(range(25).map((index) => toolWith(`t${index}`, properties, required)))
  const { tools, diagnostics } = exportTools(manifest, ANTHROPIC)
  expect(tools.filter(({ strict }) => strict)).toHaveLength(expected)
  expect(diagnostics).toHaveLength(25 - expected)
  expect(violations('anthropic', tools)).toEqual([])
})

describe('the check of provider rules', () => {
  const root = (a, rest) => object({ a }, ['a'], { additionalProperties: false, ...rest })
  const responses = (parameters, strict = false) => ({
    type: 'function',
    name: 'a',
    description: '',
    parameters,
    strict,
  })
  const anthropic = (input_schema, strict) => ({ name: 'a', description: '', input_schema, strict })

  test.each([
    ['openai-responses', responses(root({ type: 'array' })), 'has an array without items'],
    ['openai-responses', responses(root(ref('A'))), 'has a reference'],
    ['openai-responses', responses(root({ type: 'text' })), 'is not JSON Schema 2020-12'],
    ['openai-responses', responses(root(text, { required: [] }), true), 'strict has an optional key'],
    ['openai-responses', responses(root({ type: 'object' }), true), 'strict has an open object'],
    ['anthropic', anthropic(root(text, { anyOf: [{}] })), 'root has anyOf'],
    ['anthropic', anthropic(object({ $top: text })), 'has the key $top'],
    ['anthropic', anthropic(root({ type: 'number', minimum: 1 }), true), 'strict has minimum'],
  ])('catches a fault for %s (%#)', (format, tool, rule) => {
    expect(violations(format, [tool])).toEqual([`a: ${rule}`])
  })
})
