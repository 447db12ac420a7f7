import { createHash, createPrivateKey, generateKeyPairSync, sign, verify } from 'node:crypto'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { describe, expect, test } from 'vitest'
import sealSchema from '../../schemas/seal.schema.json' with { type: 'json' }
import { canonicalBytes, canonicalText } from '../../src/base/canonical.js'
import { generateKeyPair, signManifest } from '../../src/seal/index.js'
import { signMessage } from '../../src/seal/signature.js'
import { verifyManifest } from '../../src/verify/index.js'
import { sampleManifest, testKeys } from '../support/seal.js'

const manifest = sampleManifest('bücher')
const bytes = canonicalBytes(manifest)
const text = canonicalText(manifest)
const key = testKeys.privateKey
const otherKeys = await generateKeyPair()
const now = new Date('2030-01-01T00:00:00Z')

const statementOf = (seal) => JSON.parse(Buffer.from(JSON.parse(seal).payload, 'base64').toString())
const codeOf = (source, options) => signManifest(source, options).catch((error) => error.code)

test('writes an in-toto statement in a DSSE envelope, which node:crypto accepts', async () => {
  const seal = await signManifest(bytes, { key, now, expires: '36h' })
  expect(statementOf(seal)).toEqual({
    _type: 'https://in-toto.io/Statement/v1',
    subject: [{ name: 'manifest.json', digest: { sha256: createHash('sha256').update(bytes).digest('hex') } }],
    predicateType: 'urn:toolseal:seal:v1',
    predicate: {
      api: 'bücher',
      issuedAt: '2030-01-01T00:00:00.000Z',
      serial: 1893456000,
      expiresAt: '2030-01-02T12:00:00.000Z',
    },
  })
  const { payload, signatures } = JSON.parse(seal)
  const body = Buffer.from(payload, 'base64')
  const message = Buffer.concat([Buffer.from(`DSSEv1 28 application/vnd.in-toto+json ${body.length} `), body])
  expect(verify(null, message, testKeys.publicKey, Buffer.from(signatures[0].sig, 'base64'))).toBe(true)

  const ajv = new Ajv2020().addSchema(sealSchema, 'seal')
  expect(ajv.validate('seal', JSON.parse(seal))).toBe(true)
  expect(ajv.validate('seal#/$defs/Statement', statementOf(seal))).toBe(true)
})

test('gives the signature of RFC 8032, section 7.1, test 1', async () => {
  const der = '302e020100300506032b6570042204209d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60'
  const published = createPrivateKey({ key: Buffer.from(der, 'hex'), format: 'der', type: 'pkcs8' })
  const signature = await signMessage(new Uint8Array(), { key: published.export({ type: 'pkcs8', format: 'pem' }) })
  expect(Buffer.from(signature.bytes).toString('hex')).toBe(
    'e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e065224901555fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b',
  )
})

test('seals a value as its canonical bytes', async () => {
  expect(await signManifest(manifest, { key, now })).toBe(await signManifest(bytes, { key, now }))
})

test.each([
  ['a final newline', `${text}\n`, 'manifest-not-canonical'],
  ['a byte-order mark', `\uFEFF${text}`, 'manifest-not-canonical'],
  ['keys out of order', JSON.stringify(manifest), 'manifest-not-canonical'],
  ['a repeated key', text.replace('"default":', '"default":"deny","default":'), 'manifest-not-canonical'],
  ['a lone surrogate', text.replace('Reads', '\\ud800'), 'manifest-not-canonical'],
  ['an unknown policy', text.replace('"allow"', '"maybe"'), 'manifest-invalid'],
  ['a description', '{"openapi":"3.1.0"}', 'manifest-invalid'],
])('refuses to sign %s', async (_, source, code) => {
  expect(await codeOf(Buffer.from(source), { key })).toBe(code)
})

test.each([
  {},
  { key, signer: {} },
  { key, expires: '30' },
  { key, expires: '0d' },
  { key, expires: '99999999999w' },
  { key, expires: '1d', expiresAt: now },
  { key, expiresAt: new Date(0) },
  { key, expiresAt: new Date('never') },
  { key, serial: -1 },
  { key, serial: 1.5 },
  { key, expiresIn: '1d' },
  { signer: null },
])('refuses bad options (%#)', async (options) => {
  expect(await codeOf(bytes, options)).toBe('option-invalid')
})

test('says what is wrong with a key that cannot sign', async () => {
  const pem = (type, options, encoding) =>
    generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem', ...encoding })
  for (const [bad, message] of [
    [pem('x25519'), /not an Ed25519/],
    [pem('ec', { namedCurve: 'P-256' }), /not an Ed25519/],
    [pem('ed25519', {}, { cipher: 'aes-128-cbc', passphrase: 'test' }), /encrypted/],
    [testKeys.publicKey, /public key/],
    [key + otherKeys.privateKey, /more than one/],
    [key.slice(0, 60), /not PEM/],
  ]) {
    await expect(signManifest(bytes, { key: bad })).rejects.toThrow(message)
  }
})

describe('a signer', () => {
  const signer = (signWith) => ({ publicKey: testKeys.publicKey, sign: async (message) => signWith(message) })

  test('makes the same seal as its key', async () => {
    const remote = signer((message) => sign(null, message, key))
    expect(await signManifest(bytes, { signer: remote, now })).toBe(await signManifest(bytes, { key, now }))
  })

  test.each([
    ['uses another key', (message) => sign(null, message, otherKeys.privateKey), 'signer-wrong'],
    ['signs a hash', (message) => sign(null, createHash('sha512').update(message).digest(), key), 'signer-wrong'],
    ['changes the message', (message) => sign(null, message.fill(0), key), 'signer-wrong'],
    ['returns base64', (message) => sign(null, message, key).toString('base64'), 'signer-wrong'],
    ['fails', () => Promise.reject(new Error('offline')), 'signer-failed'],
  ])('is caught when it %s', async (_, signWith, code) => {
    expect(await codeOf(bytes, { signer: signer(signWith) })).toBe(code)
  })
})

describe('append', async () => {
  const first = await signManifest(bytes, { key, serial: 4, expires: '1d' })
  const second = { key: otherKeys.privateKey, append: first }
  const withStatement = (content) =>
    JSON.stringify({ ...JSON.parse(first), payload: Buffer.from(content).toString('base64') })

  test('keeps the statement, and one signature for each key', async () => {
    const both = await signManifest(bytes, second)
    expect(await signManifest(bytes, { ...second, append: both })).toBe(both)
    expect(statementOf(both)).toEqual(statementOf(first))
    const trust = [testKeys.publicKey, otherKeys.publicKey]
    expect((await verifyManifest(bytes, both, { trust, threshold: 2 })).keyIds).toHaveLength(2)
  })

  test('signs no statement but one about this manifest', async () => {
    const statement = canonicalText(statementOf(first))
    const twoSubjects = statement.replace('{', '{"subject":[{"digest":{"sha256":"00"}}],')
    expect(await codeOf({ ...manifest, tools: [] }, second)).toBe('append-refused')
    for (const content of [statement.replace('bücher', 'billing'), twoSubjects]) {
      expect(await codeOf(bytes, { ...second, append: withStatement(content) })).toBe('append-refused')
    }
  })

  test('cannot extend or revive a seal', async () => {
    expect(await codeOf(bytes, { ...second, expires: '9w' })).toBe('option-invalid')
    expect(await codeOf(bytes, { ...second, now: Date.now() + 2 * 86_400_000 })).toBe('seal-expired')
  })
})
