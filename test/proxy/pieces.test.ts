import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { maskText } from '../../src/policy/secrets/mask.js'
import { createRedactor } from '../../src/upstream/redact.js'
import { piecesOf } from '../../src/upstream/streams.js'

const CREDENTIAL = 'k3y/With+Signs'
const redactor = createRedactor([CREDENTIAL])
const tool = { policy: { reveal: ['open.password'] } }
const mask = (piece) => redactor.text(maskText(tool, piece).text)

async function inChunks(text, size, type, clean) {
  const chunks = text.match(new RegExp(`[^]{1,${size}}`, 'g')).map((chunk) => Buffer.from(chunk, 'latin1'))
  const pieces = piecesOf(Readable.from(chunks), { headers: { 'content-type': type } }, clean, redactor, 160)
  return (await buffer(pieces)).toString('latin1')
}

const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, fc.constantFrom(1, null, 'a,b', '"},{\\', CREDENTIAL), tie('list'), tie('object')),
  list: fc.array(tie('value'), { maxLength: 6 }),
  object: fc.dictionary(fc.constantFrom('password', 'open', 'a', '",{'), tie('value'), { noNullPrototype: true }),
}))
const size = fc.integer({ min: 1, max: 20 })

test('however JSON arrives and is cut, it is masked as it would be whole', async () => {
  const values = fc.array(fc.dictionary(fc.constantFrom('password', 'open', 'items'), value), {
    minLength: 1,
    maxLength: 3,
  })
  const property = fc.asyncProperty(values, size, async (all, size) => {
    const text = all.map((each) => JSON.stringify(each)).join('\n')
    expect(await inChunks(text, size, 'application/json', mask)).toBe(mask(text))
  })
  await fc.assert(property, { seed: 3, numRuns: 500 })
})

test('however other bytes arrive, they lose the credential and keep their length', async () => {
  const parts = fc.array(fc.constantFrom('\n', '\0\xff', 'x'.repeat(90), CREDENTIAL, encodeURIComponent(CREDENTIAL)), {
    minLength: 1,
  })
  const property = fc.asyncProperty(parts, size, async (all, size) => {
    const expected = all.map((part) => (part.startsWith('k3y') ? '[redacted]'.padEnd(part.length, '*') : part))
    expect(await inChunks(all.join(''), size, 'application/zip')).toBe(expected.join(''))
  })
  await fc.assert(property, { seed: 3, numRuns: 300 })
})

test.each([
  ['a frame of Protocol Buffers', '\0\0\0\x0ak8s\0\x12\x03pod\x1a\0"\0'],
  ['a line of progress', 'kept 45%\r'],
])('%s does not wait for the next', async (_, text) => {
  const stream = new Readable({ read() {} })
  stream.push(Buffer.from(text, 'latin1'))
  const { value } = await piecesOf(stream, { headers: {} }, undefined, redactor, 160).next()
  expect(value.toString('latin1')).toBe(text)
})

test.each([
  ['base64', btoa(`${CREDENTIAL}x`)],
  ['UTF-16', [...CREDENTIAL].join('\0')],
  ['JSON', CREDENTIAL.replace('/', '\\/')],
])('the credential in %s is removed although it arrives a byte at a time', async (_, text) => {
  expect(await inChunks(`a ${text} b`, 1, 'text/plain')).toMatch(/^a \[\0?r\0?e\0?d.* b$/)
})

test.each([
  ['as it is', CREDENTIAL, CREDENTIAL],
  ['escaped twice', CREDENTIAL, encodeURIComponent(encodeURIComponent(CREDENTIAL))],
  ['as a short word after an escape', 'hunt', '\\u0020hunt'],
])('a credential %s is removed wherever a long body is searched in parts', (_, credential, written) => {
  const own = createRedactor([credential])
  const [before, after] = ['.'.repeat(66_500), '.'.repeat(1000)]
  for (let length = 65_400; length < before.length; length++) {
    const body = Buffer.from(before.slice(0, length) + written + after)
    expect(Buffer.from(own.bytes(body, body.length)).includes('[redacted].', length)).toBe(true)
  }
})

test('a credential in lines of base64 is removed wherever it stands, and wherever the body is cut', () => {
  const token = 'tok_0123456789abcdefghijklmnopqrstuvwxyz'
  const own = createRedactor([token])
  const fileOf = (text, width) =>
    JSON.stringify({ content: btoa(text).replace(new RegExp(`.{${width}}`, 'g'), '$&\n') })
  const shown = (json, limit) => Buffer.from(own.bytes(Buffer.from(json), limit)).toString()
  const places = [fc.nat(100), fc.constantFrom(60, 64, 76), fc.integer({ min: 12, max: 300 })]
  const property = fc.property(...places, (before, width, limit) => {
    const [ordinary, harmful] = ['x'.repeat(40), token].map((word) =>
      fileOf(`${'#'.repeat(before)}${word} and so on ${word}`, width),
    )
    expect(shown(ordinary, limit)).toBe(ordinary.slice(0, limit))
    const [base64] = /^[\w+/]*/.exec(shown(harmful, limit).slice(12).replaceAll('\\n', ''))
    expect(Buffer.from(base64, 'base64').toString()).not.toContain('tok_')
    expect(shown(harmful, harmful.length).match(/redacted/g)).toHaveLength(2)
  })
  fc.assert(property, { seed: 3, numRuns: 2000 })
})
