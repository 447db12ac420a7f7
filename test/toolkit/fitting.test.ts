import fc from 'fast-check'
import { expect, test } from 'vitest'
import { resultText } from '../../src/toolkit/index.js'
import { estimateTokens, JsonTokens } from '../../src/toolkit/results/tokens.js'
import { policyFor } from '../support/policy.js'
import { json, listOf, setUp, shop, shown } from './support.js'

const person = (id) => ({
  ...{ id, login: `user${id}`, full_name: '', email: `user${id}@example.test`, language: 'en', active: true },
  ...Object.fromEntries(listOf(8, (n) => [`link${n}_url`, `https://api.example.test/users/${id}/things/${n}`])),
})
const issue = (number) => ({
  ...{ id: 1000 + number, number, title: `Fix bug ${number}`, state: 'open', comments: 3, milestone: null },
  ...{ url: `https://api.example.test/issues/${number}`, body: 'It fails often. '.repeat(100), user: person(number) },
})
const textOf = (body, view = {}, options = {}) => resultText({ ok: true, code: 'ok', notes: [], body, view }, options)
const offsetIn = ({ notes = [] }) => Number(/_offset: (\d+)/.exec(notes.join())?.[1])
const serving = (body, options) => setUp((_, response) => json(response, body), options)

/** Does as the notes say, until they say no more. */
async function readAll(toolkit, args = {}) {
  const parts = []
  for (let _offset = 0; !Number.isNaN(_offset); _offset = offsetIn(parts.at(-1))) {
    const text = resultText(await toolkit.call('listOrders', { ...args, _offset }))
    expect(estimateTokens(text)).toBeLessThanOrEqual(1000)
    parts.push(JSON.parse(text))
  }
  expect(parts.length).toBeGreaterThan(1)
  return parts.map(({ body }) => body)
}

test.each([30, 120, 300])('%i bulky items are all kept, folded, and the program has them whole', async (count) => {
  const issues = listOf(count, issue)
  const result = await (await serving(issues)).toolkit.call('listOrders')
  const { body, notes } = shown(result)
  expect(result.body).toEqual(issues)
  expect(estimateTokens(resultText(result))).toBeLessThanOrEqual(10_000)
  expect(body).toMatchObject(issues.map(({ number, title, state }) => ({ number, title, state })))
  expect(notes.join(' ')).toMatch(/Left out.*url.*_select/)
})

test('JSON that is counted unwritten has no fewer tokens than its text, and a real item few more', () => {
  const counted = (value) => new JsonTokens().of(value, Number.POSITIVE_INFINITY)
  const written = (value) => estimateTokens(JSON.stringify(value))
  const values = fc.oneof(fc.jsonValue(), fc.jsonValue({ stringUnit: 'binary' }))
  fc.assert(
    fc.property(values, (value) => counted(value) >= written(value)),
    { seed: 5, numRuns: 2000 },
  )
  expect(counted(issue(1))).toBeLessThan(written(issue(1)) * 1.05)
})

test('empty texts that fit are all shown', () => {
  const body = listOf(1000, () => '')
  const maxTokens = Math.ceil(estimateTokens(JSON.stringify(body)) * 1.3)
  expect(JSON.parse(textOf(body, { maxTokens }))).toEqual({ ok: true, body })
})

test('the dates that a host puts into a body count as they are written', () => {
  const dates = listOf(2000, () => new Date(0))
  expect(estimateTokens(textOf(dates, { maxTokens: 1000 }))).toBeLessThanOrEqual(1000)
})

test('the room that folding frees goes even to a text far down an inner list', () => {
  const links = Object.fromEntries(listOf(30, (n) => [`link${n}`, `https://api.example.test/${'a3f9/'.repeat(60)}`]))
  const lines = [...listOf(45, () => 'ok'), 'It fails often. '.repeat(100)]
  const items = listOf(2, () => ({ ...links, lines }))
  expect(JSON.parse(textOf(items, { maxTokens: 3000 })).body).toEqual([{ lines }, { lines }])
})

test('fitting a long list reads only about as many items as could be shown', () => {
  let reads = 0
  const item = () => Object.defineProperty({}, 'id', { enumerable: true, get: () => ++reads })
  expect(JSON.parse(textOf(listOf(50_000, item), { maxTokens: 1000 })).body.length).toBeGreaterThan(20)
  expect(reads).toBeLessThan(10_000)
})

test('what fits is shown as it is, and a larger budget shows more', async () => {
  expect(JSON.parse(textOf([issue(1)]))).toEqual({ ok: true, body: [issue(1)] })
  const issues = listOf(100, issue)
  expect(JSON.parse(textOf(issues, {}, { maxTokens: Number.POSITIVE_INFINITY })).body).toEqual(issues)
  expect(shown(await (await serving(issues, { maxResultTokens: 200_000 })).toolkit.call('listOrders')).body).toEqual(
    issues,
  )
})

test('a list that no folding fits is cut at whole items, inside its page, and can be read to its end', async () => {
  const items = listOf(400, (id) => ({ id, value: id * 3 }))
  const { toolkit } = await serving({ total: 400, items }, { maxResultTokens: 1000 })
  const parts = await readAll(toolkit)
  expect(parts.flatMap((part) => part.items)).toEqual(items)
  expect(parts.at(-1).total).toBe(400)
  expect(shown(await toolkit.call('listOrders', { _offset: 400 })).notes).toEqual([
    expect.stringMatching(/past the end/),
  ])
})

test('selected fields come whole, however many calls it takes', async () => {
  const orders = listOf(6, (id) => ({ sku: `s${id}`, note: 'A long note. '.repeat(80) }))
  const { toolkit } = await serving(orders, { maxResultTokens: 1000 })
  expect((await readAll(toolkit, { _select: ['note'] })).flat()).toEqual(orders.map(({ note }) => ({ note })))
})

const file = listOf(300, (line) => `line ${line} says "héllo" 😀`).join('\n')

test.each([
  ['text', file, (part) => part],
  ['one line', file.replaceAll('\n', ''), (part) => part],
  ['a field', { sku: 'a', note: file }, (part) => part.note],
  ['base64', { encoding: 'base64', content: Buffer.from(file).toString('base64') }, (part) => part.content],
  [
    'base64 in a field',
    { file: { encoding: 'base64', content: Buffer.from(file).toString('base64') } },
    (part) => part.file.content,
  ],
])('%s is read on from an offset, with nothing lost', async (kind, body, textIn) => {
  const { toolkit } = await serving(body, { maxResultTokens: 1000 })
  const parts = (await readAll(toolkit)).map(textIn)
  expect(parts.map((part) => part.replace(/…\[\d+ more\]$/, '')).join('')).toBe(kind === 'one line' ? body : file)
  expect(parts.every((part) => part.isWellFormed())).toBe(true)
})

test('a binary file in JSON, and binary content past the budget, are left out', () => {
  const bytes = Buffer.alloc(20_000, 0xff)
  expect(JSON.parse(textOf({ name: 'a.png', encoding: 'base64', content: bytes.toString('base64') }))).toMatchObject({
    body: { name: 'a.png' },
    notes: [expect.stringMatching(/20000 bytes/)],
  })
  expect(JSON.parse(textOf(bytes))).not.toHaveProperty('base64')
})

test("a write's result is folded, and nothing invites or allows repeating it", async () => {
  const { api, toolkit } = await serving({ sku: 'a', note: 'word '.repeat(50_000) })
  const args = { body: { sku: 'a' } }
  const { notes } = shown(await toolkit.call('createOrder', args))
  expect(notes.join(' ')).toMatch(/Do not repeat/)
  expect(notes.join(' ')).not.toMatch(/_offset|_select/)
  expect(await toolkit.call('createOrder', { ...args, _offset: 100 })).toMatchObject({ code: 'invalid-arguments' })
  expect(api.seen).toHaveLength(1)
})

test('JSON that was cut at the limit on size is shown, and selected, as its whole items', async () => {
  const { toolkit } = await serving([{ sku: 'a],', note: 'n' }, { sku: 'b' }, { sku: 'c' }], { maxResponseBytes: 42 })
  const result = await toolkit.call('listOrders')
  expect([typeof result.body, shown(result).body]).toEqual(['string', [{ sku: 'a],', note: 'n' }, { sku: 'b' }]])
  expect(shown(await toolkit.call('listOrders', { _select: ['sku'] }))).toMatchObject({
    truncated: true,
    body: [{ sku: 'a],' }, { sku: 'b' }],
  })
})

test('numbers keep their digits through folding and selection', async () => {
  const text = `[${listOf(50, () => `{"sku":19.90,"note":"${'word '.repeat(500)}"}`)}]`
  const { toolkit } = await setUp((_, response) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(text),
  )
  for (const args of [{}, { _select: ['sku'] }])
    expect(resultText(await toolkit.call('listOrders', args)).match(/19\.90/g)).toHaveLength(50)
})

test('any JSON is shown as JSON within the budget, with a note if it changed, and is left as it was', () => {
  const grown = fc.tuple(fc.jsonValue({ size: 'medium' }), fc.integer({ min: 1, max: 300 }), fc.nat(4))
  fc.assert(
    fc.property(grown, fc.boolean(), ([value, count, shape], isSelected) => {
      const items = listOf(count, () => value)
      const text = JSON.stringify(items)
      const body = [items, { items, text }, { ...items }, [[items]], { a: { b: [{ text }] } }][shape]
      const before = JSON.stringify(body)
      const written = textOf(
        body,
        { isSelected, repeatWith: { select: '_select', offset: '_offset' } },
        { maxTokens: 800 },
      )
      const result = JSON.parse(written)
      expect(estimateTokens(written)).toBeLessThanOrEqual(800)
      expect(result.notes === undefined).toBe(JSON.stringify(result.body) === before)
      expect(JSON.stringify(body)).toBe(before)
    }),
    { seed: 17, numRuns: 300 },
  )
})

test('_find shows the lines around each match, and where to read on', async () => {
  const log = listOf(5000, (line) => (line % 2000 === 1000 ? `Error (${line})` : `Line ${line}`)).join('\n')
  const { api, toolkit } = await setUp((_, response) => response.end(log))
  expect(shown(await toolkit.call('listOrders')).notes.join()).toMatch(/_find/)
  const { body } = shown(await toolkit.call('listOrders', { _find: 'error (' }))
  const around = (line) => log.slice(log.indexOf(`Line ${line - 3}`), log.indexOf(`\nLine ${line + 4}`))
  expect(body).toBe([1000, 3000].map((line) => `[offset ${log.indexOf(around(line))}]\n${around(line)}`).join('\n'))
  expect(shown(await toolkit.call('listOrders', { _find: 'absent' }))).toMatchObject({
    body: '',
    notes: [expect.stringMatching(/absent/)],
  })
  expect((await toolkit.call('listOrders', { _find: 7 })).code).toBe('invalid-arguments')
  expect(new Set(api.lines())).toEqual(new Set(['GET /v1/orders']))
})

test('_find keeps to the budget, and reading on gives every match', async () => {
  const lines = listOf(3000, (line) => (line % 11 ? `Line ${line}` : `Hit ${line}.`))
  const text = await setUp((_, response) => response.end(lines.join('\n')), { maxResultTokens: 1000 })
  const hits = (await readAll(text.toolkit, { _find: 'hit' })).join().match(/Hit \d+\./g)
  expect([...new Set(hits)]).toEqual(lines.filter((line) => line.startsWith('Hit')))
  const items = await serving({ items: lines.map((line) => ({ line })) }, { maxResultTokens: 1000 })
  const found = (await readAll(items.toolkit, { _find: 'hit' })).flatMap(({ items }) => items.map(({ line }) => line))
  expect(found).toEqual([...new Set(hits)])
})

test('_find keeps a lone item whole', () => {
  expect(JSON.parse(textOf([{ id: 1, title: 'A "b"' }], { find: '"b"' })).body).toEqual([{ id: 1, title: 'A "b"' }])
})

test('a credential in a file does not come back from lines of base64', async () => {
  const token = 'tok_0123456789abcdefghijklmnopqrstuvwxyz'
  const fileOf = (text) => ({ encoding: 'base64', content: btoa(text).replace(/.{60}/g, '$&\n') })
  const said = async (text) =>
    shown(await (await serving(fileOf(text), { auth: { type: 'bearer', token } })).toolkit.call('listOrders'))
  const { body } = await said(`${'#'.repeat(30)}${token}\n`)
  expect(body.content).toContain('[redacted]')
  expect(body.content).not.toContain(token.slice(4, 20))
  expect((await said('word '.repeat(40))).body.content).toBe('word '.repeat(40))
})

test('a page of some megabytes is masked and shown, by default', async () => {
  const pulls = listOf(100, (number) => ({ ...issue(number), password: 'hunter22', diff: 'A line.\n'.repeat(3000) }))
  const policy = policyFor(shop, { rules: [{ match: { names: ['listOrders'] }, mask: ['password'] }] })
  const result = await (await setUp((_, response) => json(response, pulls), {}, policy)).toolkit.call('listOrders')
  expect([result.code, result.body[99].password, shown(result).body.length]).toEqual(['ok', '[redacted]', 100])
})

test('a field that is missing only where it is empty is not said to be left out', () => {
  const issues = listOf(30, (number) => ({ ...issue(number), body: number % 2 ? 'It fails.' : '' }))
  const { body, notes } = JSON.parse(textOf(issues, {}, { maxTokens: 5000 }))
  expect(body.filter((item) => item.body === 'It fails.')).toHaveLength(15)
  expect(body.filter((item) => 'body' in item)).toHaveLength(15)
  expect(notes[0]).toBe('Left out to fit: milestone, url.')
})
