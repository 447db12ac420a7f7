import { expect, test } from 'vitest'
import { compileFile } from '../../src/index.js'
import { casePath } from '../support/describe.js'
import { bodyOf, fromCase, list, object, oneTool, query, rule } from './support.js'
import { at, codeOfJson, codeOfRequest, given } from './ways.js'

const [VIOLATED, ASKS] = ['rule-violated', 'approval-required']
const flag = (value) => ({ type: ['boolean', 'null'], default: value })
const taking = (schema, conditions, options = {}, rest = {}) =>
  oneTool({ requestBody: { content: bodyOf(schema).content } }, { ...rule(conditions), ...options }, rest)

test('a forbidden field with a default lets no call pass, and the build and the denial say what to write', async () => {
  const options = rule({ require: at('body.public', false) }, 'createRepo')
  const { call } = await fromCase('default-defeats-rule', options)
  expect([{}, { body: {} }, { body: { public: false } }].map((args) => call('createRepo', args).code)).toEqual(
    Array(3).fill(VIOLATED),
  )
  expect(call('createRepo', { body: {} }).reasons.join(' ')).toMatch(/"body.public".*default.*const: false/)
  const warnings = async (options) =>
    (await compileFile(casePath('default-defeats-rule'), options)).diagnostics.filter(
      ({ code }) => code === 'rule-forbids-default',
    )
  expect(await warnings(options)).toMatchObject([{ message: expect.stringContaining('{ const: false }') }])

  const advised = rule({ require: at('body.public', { const: false }) }, 'createRepo')
  expect(await warnings(advised)).toEqual([])
  const mended = await fromCase('default-defeats-rule', advised)
  expect(mended.call('createRepo', { body: { public: false } }).request.body).toBe('{"public":false}')
})

test('a default that switches nothing on is not a field that is there', async () => {
  for (const conditions of [{ require: at('body.force', false) }, { approve_when: given('body.force') }]) {
    const api = await taking(object({ force: flag(false) }), conditions)
    expect([codeOfJson(api, {}), codeOfJson(api, { force: true }) === 'allowed']).toEqual(['allowed', false])
  }
  const api = await taking(object({ dryRun: flag(false) }), { approve_when: given('body.dryRun', { const: false }) })
  expect([{}, { dryRun: null }, { dryRun: true }].map((body) => codeOfJson(api, body))).toEqual([ASKS, ASKS, 'allowed'])
})

test.each([{ maxProperties: 0 }, { propertyNames: { const: 'all' } }])(
  '%j judges an empty default',
  async (condition) => {
    const api = await taking(object({ filter: { type: 'object', default: {} } }), {
      approve_when: given('body.filter', condition),
    })
    expect([{}, { filter: {} }, { filter: { id: 1 } }].map((body) => codeOfJson(api, body))).toEqual([
      ASKS,
      ASKS,
      'allowed',
    ])
  },
)

test('a default is judged at any depth, and whatever is left out above it', async () => {
  const components = { schemas: { Public: flag(true) } }
  const settings = { allOf: [object({ public: { $ref: '#/components/schemas/Public' } })] }
  const conditions = { approve_when: given('body.settings.public', { const: true }) }
  const api = await taking(object({ settings }), conditions, {}, { components })
  for (const body of [{}, { settings: {} }, { settings: { public: null } }]) expect(codeOfJson(api, body)).toBe(ASKS)
  expect([api.call('op', {}).code, codeOfRequest(api, 'POST /things')]).toEqual([ASKS, ASKS])
  expect(codeOfJson(api, { settings: { public: false } })).toBe('allowed')
  expect(api.call('op', { body: {} }).request.body).toBe('{}')

  const whole = await taking(object({ settings: { type: 'object', default: { public: true } } }), conditions)
  expect([{}, { settings: { public: false } }].map((body) => codeOfJson(whole, body))).toEqual([ASKS, 'allowed'])
  const flat = await taking(
    object({ public: flag(true) }),
    { approve_when: given('public', { const: true }) },
    { flattenBody: true },
  )
  expect([{}, { public: false }].map((args) => flat.call('op', args).code)).toEqual([ASKS, 'allowed'])
})

test('so it is in lists and maps, and in the branch of a union that the value takes', async () => {
  const branch = (kind, value) => object({ kind: { const: kind }, public: flag(value) }, { required: ['kind'] })
  const repo = { oneOf: [branch('site', true), branch('vault', false)] }
  const isPrivate = { not: given('public', { const: true }) }
  const inList = await taking(list(repo), { require: at('body', { items: isPrivate }) })
  const inMap = await taking(
    { type: 'object', additionalProperties: repo },
    { require: at('body', { additionalProperties: isPrivate }) },
  )
  const codes = (item) => [
    codeOfJson(inList, [{ kind: 'vault' }, item]),
    codeOfJson(inMap, { a: { kind: 'vault' }, b: item }),
  ]
  expect([{ kind: 'site' }, { kind: 'site', public: false }, { kind: 'vault' }].flatMap(codes)).toEqual([
    ...Array(2).fill(VIOLATED),
    ...Array(4).fill('allowed'),
  ])
})

test('the default of a parameter is judged, also for an empty value, and never helps the caller', async () => {
  const parameters = [
    query('scope', { type: 'string', default: 'all' }),
    query('limit', { type: 'integer', default: 20 }),
  ]
  const asking = await oneTool({ parameters }, rule({ approve_when: given('scope', { const: 'all' }) }))
  expect(['', '?scope=', '?scope=own'].map((search) => codeOfRequest(asking, `POST /things${search}`))).toEqual([
    ASKS,
    ASKS,
    'allowed',
  ])
  const codeUnder = async (require) => (await oneTool({ parameters }, rule({ require }))).call('op', {}).code
  const atMost = (maximum) => ({ dependentSchemas: { limit: at('limit', { maximum }) } })
  expect(await Promise.all([atMost(50), atMost(10), at('limit', { maximum: 50 })].map(codeUnder))).toEqual([
    'allowed',
    VIOLATED,
    VIOLATED,
  ])
})

test('a null counts as left out, unless the condition speaks of null', async () => {
  const schema = object({ dryRun: { type: ['boolean', 'null'] } })
  const asking = await taking(schema, { approve_when: at('body.dryRun', { const: false }) })
  const clearing = await taking(schema, { require: at('body.dryRun', { type: 'null' }) })
  expect([asking, clearing].map((api) => codeOfJson(api, { dryRun: null }))).toEqual([ASKS, 'allowed'])
})

test.each([0, 30])('a backend may apply one default and not another, among %i more', async (count) => {
  const others = Array.from({ length: count }, (_, index) => `f${index}`)
  const schema = object(Object.fromEntries(['public', 'scanned', ...others].map((name) => [name, flag(true)])))
  const properties = Object.fromEntries(others.map((name) => [name, { type: 'boolean' }]))
  const api = await taking(schema, {
    approve_when: given('body', { properties, required: ['public'], not: { required: ['scanned'] } }),
  })
  expect([{}, { scanned: true }].map((body) => codeOfJson(api, body))).toEqual([ASKS, 'allowed'])
})

test('a megabyte of items that each leave out three defaults is judged within the limit', async () => {
  const row = object({ a: flag(true), b: flag(true), c: flag(true) })
  const isOff = {
    required: ['a', 'b', 'c'],
    properties: { a: { const: false }, b: { const: false }, c: { const: false } },
  }
  const { call } = await taking(list(row), { require: at('body', { items: { not: isOff } }) })
  const body = Array.from({ length: 20_000 }, (_, id) => ({ id, name: 'an ordinary row', other: 'xxxx' }))
  expect(call('op', { body }).code).toBe('allowed')
})
