import { expect, test } from 'vitest'
import {
  bodyOf,
  FORM_TYPE,
  fromCase,
  fromPaths,
  inPath,
  JSON_TYPE,
  list,
  object,
  oneTool,
  query,
  rule,
} from './support.js'
import { at, codeOfForm, codeOfRequest, given } from './ways.js'

const [VIOLATED, ASKS] = ['rule-violated', 'approval-required']
const integer = { type: 'integer' }

test('a rule on either place holds for the value in the other', async () => {
  for (const path of ['amount', 'body.amount']) {
    const api = await fromCase('one-name-two-places', rule({ require: at(path, { maximum: 10 }) }, 'pay'))
    const codes = ([amount, inBody]) => [
      api.call('pay', { amount, body: { amount: inBody } }).code,
      codeOfForm(api, `amount=${inBody}`, `POST /pay?amount=${amount}`),
    ]
    expect(
      [
        [1, 999],
        [999, 1],
      ].flatMap(codes),
    ).toEqual(Array(4).fill(VIOLATED))
    expect(
      [
        [1, 1],
        [1, 2],
      ].flatMap(codes),
    ).toEqual(Array(4).fill('allowed'))
  }
  const { call } = await fromCase('one-name-two-places')
  expect(call('pay', { amount: 1, body: { amount: 999 } }).code).toBe('allowed')
})

test.each([
  ['JSON', query('amount', integer), { amount: 999 }, {}],
  ['another letter case', query('Amount', integer), { Amount: 999 }, {}],
  ['text', query('amount'), { amount: '999' }, {}],
  ['a spread object', query('o', object({ amount: integer })), { o: { amount: 999 } }, {}],
  ['a flattened body', query('Amount', integer), { Amount: 999 }, { flattenBody: true }],
])('a twin stands in for a field that is left out: %s', async (_, parameter, args, options) => {
  const path = options.flattenBody ? 'amount' : 'body.amount'
  const { call } = await oneTool(
    { parameters: [parameter], requestBody: { content: bodyOf(object({ amount: integer })).content } },
    { ...rule({ approve_when: given(path, { type: 'integer', minimum: 100 }) }), ...options },
  )
  const small = JSON.parse(JSON.stringify(args).replace('999', '9'))
  expect([args, small].map((one) => call('op', one).code)).toEqual([ASKS, 'allowed'])
})

test('lists are judged joined, and objects must be equal', async () => {
  const parameters = [
    query('id', list('integer')),
    query('f', { type: 'object' }, { style: 'deepObject', explode: true }),
  ]
  const { call } = await oneTool(
    { parameters, requestBody: bodyOf(object({ id: list('integer'), f: { type: 'object' } })) },
    rule({ require: { properties: { id: { maxItems: 2 }, f: at('shop', { const: 'a' }) } } }),
  )
  const codeWith = (body) => call('op', { id: [1, 2], f: { shop: 'a' }, body }).code
  expect([{ id: [1, 2], f: { shop: 'a' } }, { id: [3] }, { f: { Shop: 'b' } }].map(codeWith)).toEqual([
    'allowed',
    VIOLATED,
    'ambiguous-value',
  ])
})

const renaming = (conditions, properties = { name: { type: 'string' } }) =>
  fromPaths(
    {
      '/repos/{name}': {
        post: { operationId: 'op', parameters: [inPath('name')], requestBody: bodyOf(object(properties)) },
      },
    },
    rule(conditions),
  )

test('a rule on a path value holds for a field of that name, declared or not', async () => {
  for (const properties of [undefined, {}]) {
    const { call } = await renaming({ require: at('name', { const: 'a' }) }, properties)
    expect([{}, { name: 'a' }, { name: 'b' }].map((body) => call('op', { name: 'a', body }).code)).toEqual([
      'allowed',
      'allowed',
      VIOLATED,
    ])
  }
  const forbidding = await renaming({ require: at('body.name', false) })
  const asking = await renaming({ approve_when: given('body.name', { const: 'a' }) })
  expect([forbidding, asking].map(({ call }) => call('op', { name: 'a', body: {} }).code)).toEqual(['allowed', ASKS])
})

test('a rule on a parameter is not judged while its twin may be in an unchecked body', async () => {
  const unseen = (headers) => ({ headers, uncheckedBody: true })
  const capped = rule({ require: at('amount', { maximum: 10 }) }, 'pay')
  const api = await fromCase('one-name-two-places', capped)
  expect(
    [FORM_TYPE, {}, { 'content-length': '0' }].map((headers) =>
      codeOfRequest(api, 'POST /pay?amount=1', unseen(headers)),
    ),
  ).toEqual(['unchecked-body', 'unchecked-body', 'allowed'])
  const pinned = { require: at('name', { const: 'a' }) }
  const apis = [await renaming(pinned), await renaming(pinned, { note: { type: 'string' } })]
  expect(apis.map((one) => codeOfRequest(one, 'POST /repos/a', unseen(JSON_TYPE)))).toEqual([
    'unchecked-body',
    'allowed',
  ])
})

test('bytes that are sent as JSON can hold a twin', async () => {
  const api = await oneTool(
    { parameters: [query('amount', integer)], requestBody: bodyOf({ type: 'string', format: 'binary' }, '*/*') },
    rule({ require: at('amount', { maximum: 10 }) }),
  )
  const codeFor = ([type, body]) =>
    codeOfRequest(api, 'POST /things?amount=1', { headers: { 'content-type': type }, body })
  const bodies = [
    ['application/json', '{"amount":999}'],
    ['application/json', '{"a":999}'],
    ['text/plain', '{"amount":999}'],
  ]
  expect(bodies.map(codeFor)).toEqual([VIOLATED, 'allowed', 'allowed'])
})

test("an undeclared body field cannot take a query parameter past the parameter's schema", async () => {
  const schema = object({ note: { type: 'string' } })
  const content = { 'application/json': { schema }, [FORM_TYPE['content-type']]: { schema } }
  const api = await oneTool({ parameters: [query('maxSize', { ...integer, maximum: 10 })], requestBody: { content } })
  const codeFor = (body) =>
    codeOfRequest(api, 'POST /things?maxSize=1', { headers: JSON_TYPE, body: JSON.stringify(body) })
  for (const body of [{ maxSize: 999 }, { max_size: '999' }, { MaxSize: [999] }])
    expect(codeFor(body)).toBe('ambiguous-value')
  for (const body of [{ maxSize: 1 }, { max_size: '2' }, { other: 999 }]) expect(codeFor(body)).toBe('allowed')
  expect(api.call('op', { body: { maxSize: 999 } }).code).toBe('ambiguous-value')
  expect(['max_size=999', 'max_size=1'].map((body) => codeOfForm(api, body))).toEqual(['ambiguous-value', 'allowed'])
})

test('under a rule, an undeclared body field may only repeat a query parameter', async () => {
  const { call } = await oneTool(
    { parameters: [query('amount', integer)], requestBody: bodyOf(object({ note: { type: 'string' } })) },
    rule({ require: at('amount', { maximum: 10 }) }),
  )
  expect([1, 999].map((amount) => call('op', { amount: 1, body: { amount } }).code)).toEqual([
    'allowed',
    'ambiguous-value',
  ])
})

test('a twin may be spelt with or without separators', async () => {
  const { call } = await oneTool(
    { parameters: [query('maxSize', integer)], requestBody: bodyOf(object({ max_size: integer })) },
    rule({ require: at('body.max_size', { maximum: 10 }) }),
  )
  expect([999, 1].map((maxSize) => call('op', { maxSize, body: { max_size: 1 } }).code)).toEqual([VIOLATED, 'allowed'])
})
