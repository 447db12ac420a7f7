import { expect, test } from 'vitest'
import { admin } from '../support/policy.js'
import { bodyOf, FORM_TYPE, JSON_TYPE, list, object, oneTool, query, routes, rule } from './support.js'

const on = (name, schema) => ({ required: [name], properties: { [name]: schema } })
const refundable = object({ refund: { type: 'number' }, note: { type: 'string' } })
const onRefund = rule({ approve_when: on('body', { required: ['refund'] }) })

test('a requirement binds calls and requests alike, and leaving the argument out does not slip past', async () => {
  const { call, request } = await oneTool(
    { parameters: [query('shop')], requestBody: { content: bodyOf({}).content } },
    rule({ require: { properties: { shop: { const: 'acme' } } } }),
  )
  expect([call('op', { shop: 'acme' }).code, request('POST /things?shop=acme').code]).toEqual(['allowed', 'allowed'])
  expect(call('op', { shop: 'other' }).reasons).toEqual(['A rule of op is not met: "shop" must be "acme".'])
  expect([call('op', {}).code, request('POST /things').code, request('POST /things?shop=other').code]).toEqual(
    Array(3).fill('rule-violated'),
  )
  expect(call('op', { shop: 'acme', body: { shop: 'other' } }).code).toBe('ambiguous-value')
})

test('a condition on the body asks for an approval, and no other spelling avoids it', async () => {
  const { call, request } = await oneTool({ requestBody: bodyOf(refundable) }, onRefund)
  const post = (body) => request('POST /things', { headers: JSON_TYPE, body }).code
  expect(call('op', { body: { refund: 1 } })).toMatchObject({
    outcome: 'needs-approval',
    request: { body: '{"refund":1}' },
  })
  expect(call('op', { body: { refund: 1 } }, admin, { approvedBy: 'ada' }).code).toBe('approved')
  expect(['{"note":"a"}', '{"r\\u0065fund":1}', '{"Refund":1}', '{"refund":1,"refund":2}'].map(post)).toEqual([
    'allowed',
    'approval-required',
    'ambiguous-value',
    'invalid-body',
  ])
  expect(call('op', { body: { REFUND: 1 } }).code).toBe('ambiguous-value')

  const form = await oneTool({ requestBody: bodyOf(refundable, FORM_TYPE['content-type']) }, onRefund)
  for (const body of ['Refund=1', 'refund[]=1', '+refund=1', 'note=a;refund=1'])
    expect(form.request('POST /things', { headers: FORM_TYPE, body }).outcome, body).toBe('deny')
})

test('a body that the host cannot show is passed only if nothing depends on it', async () => {
  const unseen = { headers: JSON_TYPE, uncheckedBody: true }
  const codeFor = async (operation, options) => (await oneTool(operation, options)).request('POST /things', unseen).code
  const requestBody = bodyOf(refundable)
  expect(await codeFor({ requestBody })).toBe('allowed')
  expect(await codeFor({ requestBody }, onRefund)).toBe('unchecked-body')
  expect(await codeFor({ requestBody, 'x-tool-approval-required': true })).toBe('unchecked-body')
  expect((await oneTool({})).request('POST /things', { headers: FORM_TYPE, uncheckedBody: true }).code).toBe(
    'invalid-body',
  )
})

const either = { oneOf: [{ type: 'integer' }, { type: 'string' }] }
test.each([
  [either, { const: 1 }, [1, '1', '01'], [2, 'x']],
  [either, { const: '1' }, [1, '1'], [2]],
  [either, { type: 'integer', minimum: 100 }, [100, '100', '1e3', '100 apples'], [99, '99']],
  [{ oneOf: [{ type: 'string' }, list('string')] }, { const: 'admin' }, ['admin', ['admin']], ['a', ['a']]],
  [
    { oneOf: [{ type: 'string' }, list('string')] },
    { type: 'array', contains: { const: 'admin' } },
    ['admin', ['a', 'admin']],
    ['a'],
  ],
])('values that are one on the wire are one to a condition: %j, %j', async (schema, condition, caught, free) => {
  const { call } = await oneTool({ parameters: [query('v', schema)] }, rule({ approve_when: on('v', condition) }))
  for (const v of caught) expect(call('op', { v }).code, JSON.stringify(v)).toBe('approval-required')
  for (const v of free) expect(call('op', { v }).code, JSON.stringify(v)).toBe('allowed')
})

test('a rule does not judge what a backend could divide in another way', async () => {
  const { call, request } = await oneTool(
    { parameters: [query('roles', list('string'), { explode: false })] },
    rule({ require: on('roles', { items: { not: { const: 'admin' } } }) }),
  )
  expect([['a'], ['a,admin'], []].map((roles) => call('op', { roles }).code)).toEqual([
    'allowed',
    'ambiguous-value',
    'rule-violated',
  ])
  expect(['a%2Cadmin', 'a%2Cadmin,b'].map((roles) => request(`POST /things?roles=${roles}`).code)).toEqual([
    'rule-violated',
    'ambiguous-value',
  ])

  const files = await routes({ '/{name}.{type}': 'op' }, rule({ require: on('type', { const: 'txt' }) }))
  expect(['a.txt', 'a.exe.txt'].map((path) => files.request(`GET /${path}`).code)).toEqual([
    'allowed',
    'ambiguous-value',
  ])
})

test('a rule does not judge a path value that a backend could cut at a semicolon', async () => {
  const { call, request } = await routes({ '/f/{name}': 'op' }, rule({ require: on('name', { pattern: '\\.txt$' }) }))
  expect(request('GET /f/a.key;.txt', { rebuild: false }).code).toBe('ambiguous-value')
  expect(request('GET /%66/a%3B.txt', { rebuild: false }).code).toBe('allowed')
  expect([request('GET /f/a%3B.txt').code, call('op', { name: 'a;.txt' }).code]).toEqual(['allowed', 'allowed'])
})
