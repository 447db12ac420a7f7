import { expect, test } from 'vitest'
import { admin } from '../support/policy.js'
import { bodyOf, FORM_TYPE, fromCase, list, object, oneTool, query, rule } from './support.js'
import { at, codeOfForm, codeOfRequest, multipart } from './ways.js'

const numbers = (length) => Array.from({ length }, (_, index) => index)
const LIMIT = 'limit-exceeded'

test('no padding hides a parameter from a rule or an approval', async () => {
  const api = await fromCase('query-padding', rule({ require: at('tenant', { const: 'acme' }) }, 'listRecords'))
  const padded = (padding) => codeOfRequest(api, `GET /v1/records?${padding}tenant=acme`)
  expect(['&'.repeat(999), '&'.repeat(1000), 'id=1&'.repeat(900), 'id=1&'.repeat(1000)].map(padded)).toEqual([
    'allowed',
    LIMIT,
    'allowed',
    LIMIT,
  ])
  const called = (count) => api.call('listRecords', { id: numbers(count), tenant: 'acme' }).code
  expect([989, 990, 1000].map(called)).toEqual(['allowed', LIMIT, LIMIT])
  const approved = (padding) =>
    api.request(`DELETE /v1/records/7?${padding}dryRun=true`, {}, admin, { approvedBy: 'ada' })
  expect([approved('').code, approved('&'.repeat(1000)).code]).toEqual(['approved', LIMIT])
})

test('the arguments of a query or of the cookies count together', async () => {
  for (const place of ['query', 'cookie']) {
    const { call } = await oneTool({
      parameters: ['a', 'b'].map((name) => query(name, list('integer'), { in: place, required: true })),
    })
    expect([400, 499].map((count) => call('op', { a: numbers(count), b: numbers(count) }).code)).toEqual([
      'allowed',
      LIMIT,
    ])
  }
})

test('forms, multipart bodies, cookies, semicolons and header lines cannot be padded', async () => {
  const fields = object({ id: list('integer'), note: { type: 'string' } })
  const form = await oneTool({ requestBody: bodyOf(fields, FORM_TYPE['content-type']) })
  const parts = await oneTool({ requestBody: bodyOf(fields, 'multipart/form-data') })
  const cookies = await oneTool({ parameters: [query('shop', undefined, { in: 'cookie', required: true })] })
  const codesAt = (count) => [
    codeOfForm(form, `${'&'.repeat(count)}note=a`),
    codeOfForm(form, `x${';'.repeat(count)}=1&note=a`),
    form.call('op', { body: { id: numbers(count), note: 'a' } }).code,
    codeOfRequest(parts, 'POST /things', multipart([...numbers(count).map((id) => ['id', id]), ['note', 'a']])),
    parts.call('op', { body: { id: numbers(count), note: 'a' } }).code,
    codeOfRequest(cookies, 'POST /things', { headers: { cookie: `${'x=1; '.repeat(count)}shop=a` } }),
    codeOfRequest(cookies, 'POST /things', {
      headers: [...numbers(count).map(() => ['x', '1']), ['cookie', 'shop=a']],
    }),
  ]
  expect([900, 1000].map(codesAt)).toEqual([Array(7).fill('allowed'), Array(7).fill(LIMIT)])
})

test('a query stays within the depth and the indexes that qs reads', async () => {
  const api = await oneTool({ parameters: [query('f', { type: 'object' }, { style: 'deepObject', explode: true })] })
  const nested = (depth) => numbers(depth).reduce((inner) => ({ a: inner }), 'x')
  const items = (count) => ({ rows: numbers(count).map((n) => ({ n })) })
  const values = [nested(5), nested(6), items(20), items(21), { ids: numbers(500) }, { byId: { 20: 'a', 500: 'b' } }]
  expect(values.map((f) => api.call('op', { f }).code)).toEqual([
    'allowed',
    LIMIT,
    'allowed',
    LIMIT,
    'allowed',
    'allowed',
  ])
  expect([5, 6].map((depth) => codeOfRequest(api, `POST /things?f${'[a]'.repeat(depth)}=x`))).toEqual([
    'allowed',
    LIMIT,
  ])
})

test('a value cannot move the end of its own key', async () => {
  const api = await oneTool({ parameters: [query('q', undefined, { allowReserved: true })] })
  expect(['a]=b', 'a%5d=b', 'a%5D%3Db', 'a=b'].map((raw) => codeOfRequest(api, `POST /things?q=${raw}`))).toEqual([
    'ambiguous-value',
    'ambiguous-value',
    'allowed',
    'allowed',
  ])
  expect(api.call('op', { q: 'a=b]=c' }).request.url).toMatch(/\?q=a=b%5D%3Dc$/)
})

test('a value that Go would drop, or that Express would take for JSON, is denied', async () => {
  const api = await oneTool({ parameters: [query('q'), query('c', undefined, { in: 'cookie', required: true })] })
  const codeOf = ([q, cookie]) => codeOfRequest(api, `POST /things?q=${q}`, { headers: { cookie } })
  expect(
    [
      ['a;b', 'c=1'],
      ['a', 'c="a"'],
      ['a', 'c=é'],
      ['a', 'c=j%3A1'],
    ].map(codeOf),
  ).toEqual(['ambiguous-value', 'invalid-arguments', 'invalid-arguments', 'ambiguous-value'])
  expect(
    [
      ['a%3Bb', 'c=a b'],
      ['a', 'c=%22%C3%A9; other={"é":1}'],
    ].map(codeOf),
  ).toEqual(Array(2).fill('allowed'))
  expect(['j:1', 'a";é'].map((c) => api.call('op', { c }).code)).toEqual(['ambiguous-value', 'allowed'])
})
