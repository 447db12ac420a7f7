import { expect, test } from 'vitest'
import { foldName } from '../../src/router/fold.js'
import { bodyOf, FORM_TYPE, fromCase, JSON_TYPE, list, object, oneTool, query, rule } from './support.js'
import { at, codeOfForm, codeOfJson, codeOfRequest, multipart } from './ways.js'

const AMBIGUOUS = 'ambiguous-value'
const FORM = FORM_TYPE['content-type']
const capped = { type: 'integer', maximum: 10 }
const user = object({ quota: capped, maxDisks: capped, balance: { type: 'integer', readOnly: true } })
const components = {
  schemas: { User: user, Tree: object({ quota: capped, next: { $ref: '#/components/schemas/Tree' } }) },
}
const ref = { $ref: '#/components/schemas/User' }
const taking = (schema, options = {}, type = undefined, encoding = undefined) =>
  oneTool({ requestBody: bodyOf(schema, type, encoding) }, options, { components })
const LOOKALIKES = ['Quota', 'QUOTA', 'Balance', 'maxdiſks', 'maxDis\u212as', 'max_disks', 'max-disks', 'quota\0x']

test('the letter case of a key gets no field past its schema', async () => {
  const api = await fromCase('unchecked-header-and-letter-case')
  const json = (body) => codeOfRequest(api, 'POST /users', { headers: JSON_TYPE, body })
  expect(['{"Quota":999}', '{"Balance":1}', '{"quota":1,"Quota":999}', '{"quota":1,"note":2}'].map(json)).toEqual([
    AMBIGUOUS,
    AMBIGUOUS,
    AMBIGUOUS,
    'allowed',
  ])
  expect(api.call('createUser', { body: { Quota: 999 } }).reasons).toEqual([
    '"body.Quota" could pass for "quota". Use that spelling.',
  ])
})

test.each([
  ['a reference', ref, (inner) => inner],
  ['allOf', { allOf: [ref, object({ note: { type: 'string' } })] }, (inner) => inner],
  ['a union', { anyOf: [ref, object({ note: { type: 'string' } })] }, (inner) => inner],
  ['a list', object({ users: list(ref) }), (inner) => ({ users: [{}, inner] })],
  ['a tuple', { type: 'array', prefixItems: [ref] }, (inner) => [inner]],
  ['a map', { type: 'object', additionalProperties: ref }, (inner) => ({ Quota: inner, quota: {} })],
])('another spelling is denied through %s', async (_, schema, wrap) => {
  const api = await taking(schema)
  for (const key of LOOKALIKES) expect(codeOfJson(api, wrap({ [key]: 999 })), key).toBe(AMBIGUOUS)
  expect(codeOfJson(api, wrap({ quota: 1, maxDisks: 2, _quota: 999, other: 999 }))).toBe('allowed')
})

test('so it is in a recursive schema, a flattened body, parameters and the whole query', async () => {
  const tree = await taking({ $ref: '#/components/schemas/Tree' })
  const flat = await taking(object({ owner: ref }), { flattenBody: true })
  const parameters = [
    { name: 'json', in: 'query', content: { 'application/json': { schema: user } } },
    query('deep', user, { style: 'deepObject', explode: true }),
    query('spread', { ...user, additionalProperties: true }),
  ]
  const inQuery = await oneTool({ parameters })
  const content = { [FORM]: { schema: { ...user, additionalProperties: true } } }
  const whole = await oneTool({ parameters: [{ name: 'q', in: 'querystring', content }] }, {}, { openapi: '3.2.0' })
  const areAllowed = (key) =>
    [
      codeOfJson(tree, { next: { next: { [key.replace('Balance', 'Quota')]: 9 } } }),
      flat.call('op', { owner: { [key]: 9 } }).code,
      codeOfRequest(flat, 'POST /things', { headers: JSON_TYPE, body: `{"owner":{"${key}":9}}` }),
      ...['json', 'deep', 'spread'].map((name) => inQuery.call('op', { [name]: { [key]: 9 } }).code),
      ...[`json={"${key}":9}`, `deep[${key}]=9`, `${key}=9`].map((pair) =>
        codeOfRequest(inQuery, `POST /things?${pair}`),
      ),
      whole.call('op', { q: { [key]: 9 } }).code,
      codeOfRequest(whole, `POST /things?${key}=9`),
    ].map((code) => code === 'allowed')
  expect(['quota', 'Quota', 'Balance'].map(areAllowed)).toEqual([true, false, false].map((is) => Array(11).fill(is)))
})

test('no key of a form or of a multipart body binds to a field unseen', async () => {
  const schema = { allOf: [ref, object({ owner: ref })] }
  const encoding = { owner: { style: 'deepObject', explode: true } }
  const [form, parts] = await Promise.all(
    [FORM, 'multipart/form-data'].map((type) => taking(schema, {}, type, encoding)),
  )
  const areAllowed = (key) =>
    [
      codeOfForm(form, `${encodeURIComponent(key)}=9`),
      codeOfRequest(parts, 'POST /things', multipart([[key, 9]])),
      ...(key.startsWith('owner[') ? [] : [form, parts].map(({ call }) => call('op', { body: { [key]: 9 } }).code)),
    ].map((code) => code === 'allowed')
  const keys = ['[balance]', 'balance[]', 'balance[0]', ' balance', 'Balance', 'quota[x]', '[quota]', 'max_disks']
  for (const key of [
    ...keys,
    'owner[balance]',
    'owner[Quota]',
    'owner.balance',
    '__proto__[balance]',
    'x[__proto__][a]',
  ])
    expect(areAllowed(key), key).not.toContain(true)
  for (const key of ['quota', 'owner[quota]', 'other[balance]', 'other.balance'])
    expect(areAllowed(key), key).not.toContain(false)
})

test('the members of a spread field and of a JSON part keep their checks', async () => {
  const spread = await taking(object({ owner: ref }), {}, FORM)
  expect(['quota=1', 'balance=1', '[balance]=1', 'max_disks=99'].map((body) => codeOfForm(spread, body))).toEqual([
    'allowed',
    'invalid-arguments',
    AMBIGUOUS,
    AMBIGUOUS,
  ])
  const parts = await taking(object({ owner: ref }), {}, 'multipart/form-data')
  expect(codeOfRequest(parts, 'POST /things', multipart([['owner', '{"Quota":999}']]))).toBe(AMBIGUOUS)
})

test('maps, and schemas that declare both spellings, keep working', async () => {
  const labels = { type: 'object', additionalProperties: { type: 'string' } }
  const both = await taking(
    object({ id: capped, ID: { type: 'string' }, labels }),
    rule({ require: at('body.id', capped) }),
  )
  expect(codeOfJson(both, { id: 1, ID: 'a', labels: { Id: 'a', id: 'b', Labels: 'c' } })).toBe('allowed')
  expect(codeOfJson(both, { id: 1, Id: 99 })).toBe(AMBIGUOUS)
  const either = await taking({ anyOf: [object({ name: capped }, { additionalProperties: false }), labels] })
  expect(codeOfJson(either, { Name: 'a' })).toBe('allowed')
})

test('a spelling that only another branch of a union declares is denied', async () => {
  const branch = (kind, name) =>
    object({ kind: { const: kind }, limits: object({ [name]: capped }) }, { required: ['kind'] })
  const api = await taking({ oneOf: [branch('a', 'quota'), branch('b', 'Quota')] })
  const bodies = [
    { kind: 'a', limits: { quota: 1 } },
    { kind: 'b', limits: { Quota: 1 } },
    { kind: 'a', limits: { Quota: 999 } },
  ]
  expect(bodies.map((body) => codeOfJson(api, body))).toEqual(['allowed', 'allowed', AMBIGUOUS])
})

test('a rule guards the names that it reads where the schema has none', async () => {
  const forbidding = rule({ require: at('body.admin', false) })
  const [json, form] = [
    await taking({ type: 'object' }, forbidding),
    await taking({ type: 'object' }, forbidding, FORM),
  ]
  const bodies = ['{"Admin":true}', '{"__proto__":{"admin":true}}', '{"a":[{"constructor":{"prototype":{"admin":1}}}]}']
  expect(bodies.map((body) => codeOfJson(json, body))).toEqual(Array(3).fill(AMBIGUOUS))
  expect(codeOfJson(json, '{"__proto__":"a word","constructor":{"name":"Ferrari"}}')).toBe('allowed')
  for (const key of ['[admin]', 'admin[]', 'ADMIN', 'admin.x', '__proto__[admin]', 'constructor[prototype][admin]'])
    expect(codeOfForm(form, `${key}=1`), key).toBe(AMBIGUOUS)
})

test('letters that Unicode folds together are one name', () => {
  const letters = Array.from({ length: 0x1f000 }, (_, point) => String.fromCodePoint(point)).filter((letter) =>
    /\p{Changes_When_Casemapped}/u.test(letter),
  )
  const all = letters.join('')
  const apart = letters.filter((letter) =>
    all.match(new RegExp(letter, 'giu')).some((other) => foldName(`a${other}`) !== foldName(`a${letter}`)),
  )
  expect([letters.length > 2000, apart]).toEqual([true, []])
})

test('megabytes of ordinary objects pass, also under a rule and in a union', async () => {
  const row = { oneOf: [object({ id: capped, ID: capped, on: { type: 'boolean', default: true } }), { type: 'null' }] }
  const rows = { items: { properties: { id: { maximum: 5 } }, dependentSchemas: { on: at('on', { const: true }) } } }
  const api = await taking(object({ rows: list(row) }), rule({ require: at('body.rows', rows) }))
  const body = { rows: Array.from({ length: 25_000 }, () => ({ id: 1, ID: 2, name: 'an ordinary row', n: 3 })) }
  expect(JSON.stringify(body).length).toBeGreaterThan(1e6)
  expect(api.call('op', { body }).code).toBe('allowed')
})
