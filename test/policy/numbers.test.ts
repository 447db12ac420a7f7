import fc from 'fast-check'
import { expect, test } from 'vitest'
import { describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { bodyOf, FORM_TYPE, JSON_TYPE, list, object, oneTool, query } from './support.js'

const post = {
  parameters: [{ name: 'n', in: 'query', schema: { type: 'number' } }],
  requestBody: { content: { 'application/json': { schema: {} } } },
}

test.each([
  ['1.000000000000000001', 'deny'],
  ['0.10000000000000001', 'allow'],
  ['1.500000000000000000000', 'allow'],
  ['0.000000000000000000012', 'allow'],
])('a request with the number %s is never rounded: %s', async (number, outcome) => {
  const policy = await policyFor(describeApi({ '/x': { post } }))
  const decide = (request) =>
    policy.decideRequest({ method: 'POST', url: '/x', ...request }, { id: 'agent', grants: ['*'] }).outcome
  const headers = { 'content-type': 'application/json' }
  expect([decide({ url: `/x?n=${number}` }), decide({ headers, body: `{"a\\"": ${number}}` })]).toEqual([
    outcome,
    outcome,
  ])
  expect(decide({ headers, body: `{"a": "\\" ${number}"}` })).toBe('allow')
})

/** A tool with this schema in its query, in a form and in JSON, and how each way takes a number. */
async function taking(schema) {
  const fields = object({ n: schema })
  const inQuery = await oneTool({ parameters: [query('n', schema)] })
  const inForm = await oneTool({ requestBody: bodyOf(fields, FORM_TYPE['content-type']) })
  const inJson = await oneTool({ requestBody: bodyOf(object({ rows: list(fields) })) })
  const sent = ({ request }) =>
    request &&
    (/"n":([^}]+)/.exec(request.body)?.[1] ?? new URLSearchParams(request.body ?? request.url.split('?')[1]).get('n'))
  const pair = (text) => `n=${encodeURIComponent(text)}`
  return {
    called: (n) =>
      [
        inQuery.call('op', { n }),
        inForm.call('op', { body: { n } }),
        inJson.call('op', { body: { rows: [{ n }] } }),
      ].map(sent),
    read: (text) =>
      [
        inQuery.request(`POST /things?${pair(text)}`),
        inForm.request('POST /things', { headers: FORM_TYPE, body: pair(text) }),
        inJson.request('POST /things', { headers: JSON_TYPE, body: `{"rows":[{"n":${text}}]}` }),
      ].map(sent),
  }
}

const DENIED = Array(3).fill(undefined)

test.each([{ type: 'number' }, { anyOf: [{ type: 'integer' }, { type: 'number' }] }])(
  'a large float goes out as it came: %j',
  async (schema) => {
    const { called, read } = await taking(schema)
    for (const text of ['6.022e23', '-6.02214076E+23', '2.5e18', '1e21', '1.7976931348623157e308', '5e-324', '0e999'])
      expect([...called(Number(text)), ...read(text)].map(Number), text).toEqual(Array(6).fill(Number(text)))
  },
)

test('an integer that may have been rounded is never sent rounded', async () => {
  const number = await taking({ type: 'number' })
  for (const text of ['9007199254740993', '9007199254741001', '12345678901234567890']) {
    expect(number.called(Number(text)), text).toEqual(DENIED)
    expect(number.read(text), text).toEqual([text, text, undefined])
  }
  expect(number.read('10000000000000001')).toEqual(['10000000000000001', '10000000000000001', undefined])
  for (const schema of [{ type: 'integer' }, { allOf: [{ type: 'number' }, { type: 'integer' }] }]) {
    const { called, read } = await taking(schema)
    expect([called(1e16), called(6.022e23), read('6.022e23')]).toEqual([DENIED, DENIED, DENIED])
  }
})

test('a number that a double cannot hold is denied, and not changed', async () => {
  const { called, read } = await taking({ type: 'number' })
  for (const text of [
    '1e400',
    '-1e400',
    '1e-400',
    '1.2345e-322',
    '10000000000000001.0',
    '9007199254740993e0',
    '0.30000000000000001',
  ])
    expect(read(text), text).toEqual(DENIED)
  expect([Number.POSITIVE_INFINITY, Number.NaN].map(called)).toEqual([DENIED, DENIED])
})

test('every fraction that JavaScript or C prints is read as itself', async () => {
  const { read } = await taking({ type: 'number' })
  const property = fc.property(fc.double({ min: 1e-320, max: 1e15, noNaN: true }), (value) => {
    for (const text of [String(value), value.toPrecision(17)])
      expect(read(text).map(Number)).toEqual(Array(3).fill(value))
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})
