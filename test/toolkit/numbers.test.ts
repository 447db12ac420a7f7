import fc from 'fast-check'
import { expect, test } from 'vitest'
import { resultText } from '../../src/toolkit/index.js'
import { estimateTokens } from '../../src/toolkit/results/tokens.js'
import { readJson, writeJson } from '../../src/upstream/exact-json.js'
import { describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { setUp } from './support.js'

async function resultOf(...pages) {
  const handle = (_, response, count) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(pages[count - 1])
  const { toolkit } = await setUp(handle, { pagination: { maxPages: 5 } })
  return toolkit.call('listOrders')
}

test.each(['1.123456789012345678', '1e400', '-1e400', '1e-400', '9007199254740993', '9007199254740993.0', '2e-324'])(
  '%s, which a double cannot hold, is a string of its digits',
  async (number) => {
    const result = await resultOf(`{"n": ${number} }`)
    expect(result).toMatchObject({ body: { n: number }, notes: [expect.stringContaining('strings')] })
    expect(resultText(result)).toContain(`"body":{"n":"${number}"}`)
    expect((await resultOf(number)).body).toBe(number)
  },
)

test.each(['-0', '-0.0', '19.90', '1.0', '1E5', '6.022e23', '0.30000000000000004', '0.0000001', '9007199254740991'])(
  '%s stays a number, and the model reads it as it was sent',
  async (number) => {
    const result = await resultOf(`{"a":[${number}],"s":"x:1.50,"}`)
    expect([result.body, result.notes]).toEqual([{ a: [Number(number)], s: 'x:1.50,' }, []])
    expect(resultText(result)).toContain(`"body":{"a":[${number}],"s":"x:1.50,"}`)
  },
)

test('a double that is written in full stays a number, with a note', async () => {
  const result = await resultOf('[0.10000000000000001]')
  expect(result).toMatchObject({ body: [0.1], notes: [expect.stringContaining('doubles')] })
  expect(resultText(result)).toContain('[0.10000000000000001]')
})

test("a host's change to the body is what the model reads", async () => {
  const result = await resultOf('{"a":1.0,"b":2.0,"c":3.0}')
  Object.assign(result.body, { a: 5, b: undefined })
  expect(resultText(result)).toContain('"body":{"a":5,"c":3.0}')
})

test('a key with two values loses neither', async () => {
  const text = '{"a":{"n":1,"\\u006e":2}}'
  expect(await resultOf(text)).toMatchObject({ body: text, notes: [expect.stringContaining('two values')] })
  expect((await resultOf('{"n":[1],"n":[1]}')).body).toEqual({ n: [1] })
  const deep = `{"a":${'['.repeat(20_000)}${']'.repeat(20_000)},"a":1}`
  expect((await resultOf(deep)).body).toBe(deep)
})

test.each([
  '{"a":9007199254740993,"a":9007199254740992}',
  '{"a":{"length":1e400},"a":[]}',
  '{"a":{"__proto__":{"polluted":1e400}},"a":{}}',
  '{"a":[[1.0]],"a":null}',
  '{"a":{"b":1,"b":2},"a":{"b":2}}',
  '[{"a":1,"a":1},{"a":{"b":1},"a":{"b":1,"c":2}}]',
])('%s is given as text, whatever its earlier value holds', (text) => {
  expect(readJson(text)).toEqual({ body: text, notes: [expect.stringContaining('two values')] })
  expect({}.polluted).toBeUndefined()
})

test.each([
  ['{"price":10,"price":10.0}', { price: 10 }],
  ['{"url":"a\\/b","url":"a/b"}', { url: 'a/b' }],
  ['{"a":{"x":1,"y":[2]},"a":{ "y": [ 2 ], "x": 1 }}', { a: { x: 1, y: [2] } }],
  ['{"a":[9007199254740993],"a":[ 9007199254740993 ]}', { a: ['9007199254740993'] }],
])('%s gives its key one value, however that is written', (text, body) => {
  expect(readJson(text).body).toEqual(body)
})

test('repeated keys within one another are compared only while that is little work', () => {
  const nested = (levels) => {
    let [padded, plain] = [`[${' '.repeat(10_000)}]`, '[]']
    for (let level = 0; level < levels; level++) [padded, plain] = [`{"a":${padded},"a":${plain}}`, `{"a":${plain}}`]
    return padded
  }
  expect(readJson(nested(2)).body).toEqual({ a: { a: [] } })
  expect(readJson(nested(20)).body).toBe(nested(20))
})

test('each spelling stays with its own number, and is hidden from the host', () => {
  const text = '{"2":[1,1.0,{"a\\"":[[],2.50]},"1.0",-0],"b":{"b":1.00,"c":1e2},"__proto__":0.0,"d":{"b":1}}'
  const { body } = readJson(` ${text.replaceAll(',', ' ,\n').replaceAll(':', ' : ')} `)
  expect(writeJson(body)).toBe(text)
  expect(body).toStrictEqual(JSON.parse(text))
  expect([Reflect.ownKeys(body.b), Reflect.ownKeys(body[2][2]['a"'])]).toEqual([
    ['b', 'c'],
    ['0', '1', 'length'],
  ])
  expect(writeJson(readJson('{"a":[1.0],"a":[1.0]}').body)).toBe('{"a":[1.0]}')
})

test("a list's numbers are fitted and found as the model reads them", () => {
  const { body } = readJson(`[${'1.000000000000,'.repeat(5000)}2.50]`)
  const textOf = (view) => resultText({ ok: true, code: 'ok', notes: [], body, view })
  expect(estimateTokens(textOf({ maxTokens: 1000 }))).toBeLessThanOrEqual(1000)
  expect(textOf({ find: '2.50' })).toContain('"body":[2.50]')
})

test('joined pages keep their digits, their lists and a key named __proto__', async () => {
  const result = await resultOf(
    '{"data":{"rows":[1.10,1e400]},"sum":1.0,"__proto__":[-0],"next_cursor":"b"}',
    '{"data":{"rows":[2.50]},"sum":1,"__proto__":[0.0],"next_cursor":"c"}',
    '{"data":null,"__proto__":{},"rate":7.00}',
  )
  expect(resultText(result)).toContain('{"data":{"rows":[1.10,"1e400",2.50]},"sum":1,"__proto__":[-0,0.0],"rate":7.00}')
  expect(Object.getPrototypeOf(result.body)).toBe(Object.prototype)
})

test('any number comes out with its digits, and any other JSON as it went in', () => {
  const numbers = fc.stringMatching(/^-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,22})?([eE][+-]?[0-9]{1,3})?$/)
  const others = fc.jsonValue().filter((value) => !/\d{16}/.test(JSON.stringify(value)))
  fc.assert(
    fc.property(numbers, others, (number, other) => {
      const rest = JSON.stringify(other)
      const { body, notes } = readJson(`[${number},${rest}]`)
      const isString = typeof body[0] === 'string'
      expect(writeJson(body)).toBe(`[${isString ? `"${number}"` : number},${rest}]`)
      if (isString) expect(notes).toHaveLength(1)
      else expect(body[0]).toBe(Number(number))
    }),
    { seed: 12, numRuns: 1000 },
  )
})

const number = { type: 'number' }
const schema = {
  type: 'object',
  properties: { n: number, id: { type: 'integer', format: 'int64' } },
}
const parameters = [
  { name: 'x', in: 'path', required: true, schema: number },
  { name: 'q', in: 'query', schema: number },
]
const post = { operationId: 'weigh', parameters, requestBody: { content: { 'application/json': { schema } } } }
const named = {
  operationId: 'getNamed',
  parameters: [{ name: 'x', in: 'path', required: true, schema: { type: 'string' } }],
}
const scales = policyFor(describeApi({ '/scales/{x}': { post }, '/names/{x}': { get: named } }))

test.each(['{"n":1.123456789012345678}', '{"n":1,"n":2}', '{"n":1e400}', '{"n":1e-400}', '{"id":9007199254740993}'])(
  'the text %s is denied as arguments, not changed',
  async (body) => {
    const { api, toolkit } = await setUp(undefined, { mode: 'hybrid', typed: { operations: ['weigh'] } }, scales)
    const call = { type: 'function_call', call_id: 'a', name: 'weigh', arguments: `{"x":1,"body":${body}}` }
    expect(JSON.parse((await toolkit.answer(call)).output).code).toBe('invalid-arguments')
    expect((await toolkit.call('POST', { endpoint: '/scales/1', body })).code).toBe('invalid-arguments')
    expect(api.seen).toEqual([])
    await toolkit.call('POST', { endpoint: '/scales/1', body: '{"n":1.5}' })
    expect(api.seen[0].body).toBe('{"n":1.5}')
  },
)

test('a generic tool takes a large number just as the typed one does', async () => {
  const { api, toolkit } = await setUp(undefined, { mode: 'hybrid', typed: { operations: ['*'] } }, scales)
  const params = { x: 6.022e23, q: -1e30 }
  await toolkit.call('weigh', params)
  await toolkit.call('POST', { endpoint: '/scales/{x}', params })
  expect(api.lines().map(decodeURIComponent)).toEqual(Array(2).fill('POST /v1/scales/6.022e+23?q=-1e+30'))
  expect((await toolkit.call('GET', { endpoint: '/names/{x}', params: { x: 2 ** 60 } })).code).toBe('invalid-arguments')
})
