// What a model is shown in part must not pass for the whole.
import { describe, expect, test, vi } from 'vitest'
import { resultText } from '../../src/toolkit/index.js'
import { readCutJson } from '../../src/toolkit/results/readable.js'
import { describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { json, listOf, setUp, shown } from './support.js'

const responses = { 200: { description: '' } }
const requestBody = { content: { 'application/json': { schema: { type: 'object' } } } }
const policy = policyFor(
  describeApi({
    '/things': {
      get: { operationId: 'read', responses, parameters: [{ name: 'q', in: 'query', schema: { type: 'string' } }] },
      put: { operationId: 'write', responses, requestBody, 'x-tool-approval-required': true },
    },
    '/masked': { get: { operationId: 'masked', responses } },
  }),
  { rules: [{ match: { names: ['masked'] }, mask: ['pin'] }] },
)
const serving = (body, options) => setUp((_, response) => json(response, body), options, policy)
const read = async (body, args, options) => shown(await (await serving(body, options)).toolkit.call('read', args))
const base64 = (text, encoding?) => Buffer.from(text, encoding).toString('base64')
const fileOf = (text, encoding?) => ({ sha: 'abc', encoding: 'base64', content: base64(text, encoding), url: 'u' })

describe('_find with _select', () => {
  const issues = listOf(3, (number) => ({ number, body: number === 1 ? 'A rare word' : 'Some usual words' }))

  test.each([
    ['a list', (items) => items, 'number'],
    ['a page', (items) => ({ cursor: 'a cursor, longer than a number', items }), 'number'],
    ['a list far down', (items) => ({ data: { repo: { items } } }), 'data.repo.items.number'],
  ])('searches the whole items of %s', async (_, around, field) => {
    expect((await read(around(issues), { _find: 'RARE', _select: [field] })).body).toEqual(around([{ number: 1 }]))
    expect((await read(around(issues), { _find: 'absent', _select: [field] })).body).toEqual(around([]))
  })

  test('counts an offset among the items found', async () => {
    expect((await read(issues, { _find: 'usual', _select: ['number'], _offset: 1 })).body).toEqual([{ number: 2 }])
  })

  test('finds no masked value', async () => {
    const { toolkit } = await serving([{ id: 1, pin: '4711-abcd' }])
    const found = async (_find) => shown(await toolkit.call('masked', { _find, _select: ['id'] })).body
    expect([await found('4711'), await found('pin')]).toEqual([[], [{ id: 1 }]])
  })

  test('says that of one object only the selected fields were searched', async () => {
    const { body, notes } = await read(issues[1], { _find: 'rare', _select: ['body'] })
    expect([body, notes[0]]).toEqual([{ body: '[offset 0]\nA rare word' }, 'Only the selected fields were searched.'])
  })
})

describe('a write', () => {
  const long = 'A long line.\n'.repeat(5000)
  const foldedText = async () => (await read([{ long }, { long }])).body[0].long
  const cutFile = async () => (await read(fileOf(long))).body.content

  test.each([
    ['a folded text', foldedText],
    ['that text edited at both ends', async () => `New${(await foldedText()).slice(-20)}\nMore.`],
    ['a folded list', async () => (await read(listOf(2, () => ({ ids: listOf(20_000, String) })))).body[0]],
    ['the start of a text', async () => (await read({ long })).body],
    ['the start of a file, as base64', async () => base64(`${await cutFile()}More.`)],
    ['passages', async () => `New\n${(await read({ long }, { _find: 'long' })).body.long}`],
    ['a list that lacks one item', () => ['a', '…[1 more]']],
  ])('of %s is refused before anyone is asked', async (_, shownValue) => {
    const body = { value: await shownValue() }
    for (const [mode, name, args] of [
      ['typed', 'write', { body }],
      ['generic', 'PUT', { endpoint: '/things', body }],
    ]) {
      const approve = vi.fn(() => true)
      const { api, toolkit } = await serving({}, { mode, approve })
      const { code, notes } = await toolkit.call(name, args)
      expect([code, api.seen, approve.mock.calls]).toEqual(['invalid-arguments', [], []])
      expect(notes.join(' ')).toMatch(/^"body\.value.*shown in part.*_select.*_offset/)
    }
  })

  test('of what only resembles a mark passes, and so does a read of a mark', async () => {
    const { toolkit } = await serving({}, { approve: () => true })
    const texts = ['…', 'Wait…', '...[2960 more]', '… [2960 more]', '…[N more]', 'a, b…[3 more]', 'at [offset 12]']
    expect((await toolkit.call('write', { body: { texts, file: base64(long) } })).code).toBe('ok')
    expect((await toolkit.call('read', { q: 'a…[2960 more]' })).code).toBe('ok')
  })
})

describe('a file past the limit on size', () => {
  const file = fileOf(listOf(5000, (line) => `${line} Größe`).join('\n'))
  const limit = { maxResponseBytes: 20_000 }

  test.each([
    ['before', file],
    ['after', { content: file.content, encoding: 'base64' }],
  ])('is searched up to the cut, with its encoding %s it', async (_, body) => {
    // Some of these cut a character in two.
    for (const maxResponseBytes of listOf(16, (more) => 20_000 + more)) {
      const result = await read(body, { _find: '1000 Größe' }, { maxResponseBytes })
      expect(result.body.content).toContain('1000 Größe')
      expect(result.notes[0]).toMatch(/rest was not read, searched.*operator raise maxResponseBytes/)
    }
  })

  test('gives the fields before the cut, and no content in place of those after it', async () => {
    expect((await read(file, { _select: ['sha'] }, limit)).body).toEqual({ sha: 'abc' })
    const { body, notes } = await read(file, { _select: ['url'] }, limit)
    expect([body, notes[1]]).toEqual([{}, expect.stringContaining('The part before the cut has no "url".')])
  })

  test('keeps its first field wherever JSON is cut after it', () => {
    const text = String.raw`{"id":1,"a":{"b":"x\\\"\u00e9,]","c":[{"d":true},1234]},"e":null}`
    for (let end = 8; end < text.length; end++) expect(readCutJson(text.slice(0, end))).toMatchObject({ id: 1 })
    expect(readCutJson(String.raw`{"a":"x\u00`)).toEqual({ a: 'x' })
    expect(readCutJson('{"a":1,"b":12')).toEqual({ a: 1 })
  })
})

describe('content that is not UTF-8', () => {
  test.each([20, 1000])('is searched in a file of %i lines, and read from there', async (lines) => {
    const file = fileOf(`${'Größe\n'.repeat(lines)}NEEDLE`, 'latin1')
    const { body, notes } = await read(file, { _find: 'needle' })
    expect([body.content, notes[0]]).toEqual([
      expect.stringMatching(/Größe\nNEEDLE$/),
      expect.stringMatching(/Latin-1/),
    ])
    expect((await read(file, { _offset: lines * 6 })).body.content).toBe('NEEDLE')
  })

  test('is searched in a list of files', async () => {
    const files = [fileOf('Größe NEEDLE', 'latin1'), fileOf('hay'), fileOf('needle')]
    expect((await read(files, { _find: 'needle' })).body).toEqual([files[0], files[2]])
  })

  test('is said not to be searched or selected from if it is binary', async () => {
    const notes = expect.arrayContaining(['The content was not searched, since it cannot be read as text.'])
    expect(await read(fileOf('\0NEEDLE'), { _find: 'needle' })).toMatchObject({ notes, body: { sha: 'abc' } })
    const { toolkit } = await setUp((_, response) => response.end(Buffer.of(0xff)), {}, policy)
    expect(resultText(await toolkit.call('read', { _find: 'a', _select: ['a'] }))).toMatch(
      /nothing was selected.*not searched/,
    )
  })
})

test.each([
  ['is cut', 'utf8', 20_000],
  ['is whole', 'latin1', 200_000],
])(
  'base64 lines with a credential in a file that %s are said not to be searched',
  async (_, encoding, maxResponseBytes) => {
    const token = 'tok_0123456789abcdefghijklmnopqrstuvwxyz'
    const file = fileOf(`${'#'.repeat(30)}${token}\n${'Größe\n'.repeat(5000)}`, encoding)
    file.content = file.content.replace(/.{60}/g, '$&\n')
    const { body, notes } = await read(file, { _find: '##' }, { maxResponseBytes, auth: { type: 'bearer', token } })
    expect(body).not.toHaveProperty('content')
    expect(notes.join(' ')).toMatch(/masked or broken.*not searched/)
  },
)
