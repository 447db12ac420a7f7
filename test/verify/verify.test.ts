import { createHash, createPublicKey, sign } from 'node:crypto'
import { build } from 'esbuild'
import fc from 'fast-check'
import nacl from 'tweetnacl'
import { describe, expect, test } from 'vitest'
import { generateKeyPair } from '../../src/seal/index.js'
import { signedBytes } from '../../src/verify/envelope.js'
import { verifyManifestFile } from '../../src/verify/files.js'
import { VerificationError, verifyManifest } from '../../src/verify/index.js'
import { keyIdOf } from '../../src/verify/keys.js'
import { scratch } from '../support/cli.js'
import { sampleManifest, sealed, testKeys, writeSealed } from '../support/seal.js'

const otherKeys = await generateKeyPair()
const { bytes, seal, trust } = await sealed(sampleManifest(), { serial: 7 })
const envelope = JSON.parse(seal)
const [signature] = envelope.signatures
const payload = Buffer.from(envelope.payload, 'base64')
const statement = JSON.parse(payload.toString())
const GROUP_ORDER = 2n ** 252n + 27742317777372353535851937790883648493n

const changed = (fields) => JSON.stringify({ ...envelope, ...fields })

/** A seal made by `node:crypto` alone, over any statement. */
function sealOver(content, { keys = [testKeys], payloadType = envelope.payloadType } = {}) {
  const body = typeof content === 'string' ? content : JSON.stringify(content)
  const message = Buffer.from(`DSSEv1 ${payloadType.length} ${payloadType} ${Buffer.byteLength(body)} ${body}`)
  const signatures = keys.map(({ keyId, privateKey }) => ({
    keyid: keyId,
    sig: sign(null, message, privateKey).toString('base64'),
  }))
  return JSON.stringify({ payloadType, payload: Buffer.from(body).toString('base64'), signatures })
}

const claiming = (claims) => sealOver({ ...statement, predicate: { ...statement.predicate, ...claims } })

function withOrderAddedToS() {
  const altered = Buffer.from(signature.sig, 'base64')
  const s = BigInt(`0x${Buffer.from(altered.subarray(32)).reverse().toString('hex')}`) + GROUP_ORDER
  altered.set(Buffer.from(s.toString(16).padStart(64, '0'), 'hex').reverse(), 32)
  return altered
}

const rawKey = (pem) => Buffer.from(createPublicKey(pem).export({ format: 'jwk' }).x, 'base64url')
const codeOf = (sealText, options = {}, manifest = bytes) =>
  verifyManifest(manifest, sealText, { trust, ...options }).then(
    () => 'verified',
    (error) => error.code,
  )

function flipped(source, index, mask = 1) {
  const copy = Buffer.from(source)
  copy[index] ^= mask
  return copy
}

test('returns what the seal says and who signed it', async () => {
  expect(await verifyManifest(bytes, Buffer.from(seal), { trust: Buffer.from(testKeys.publicKey) })).toEqual({
    api: 'orders',
    serial: 7,
    issuedAt: statement.predicate.issuedAt,
    digest: createHash('sha256').update(bytes).digest('hex'),
    keyIds: [testKeys.keyId],
  })
})

test('each failure has its own code and its own message', async () => {
  const failures = {
    'seal-missing': [undefined],
    'seal-malformed': ['{"payloadType":'],
    'payload-type-wrong': [sealOver(statement, { payloadType: 'application/json' })],
    'key-untrusted': [sealOver(statement, { keys: [otherKeys] })],
    'signature-invalid': [changed({ payload: flipped(payload, 60).toString('base64') })],
    'signature-out-of-range': [
      changed({ signatures: [{ ...signature, sig: withOrderAddedToS().toString('base64') }] }),
    ],
    'threshold-not-met': [seal, { threshold: 2 }],
    'statement-malformed': [sealOver('[]')],
    'predicate-type-wrong': [sealOver({ ...statement, predicateType: 'https://slsa.dev/provenance/v1' })],
    'manifest-changed': [seal, {}, flipped(bytes, 0)],
    'api-mismatch': [seal, { api: 'billing' }],
    'serial-too-low': [seal, { minSerial: 8 }],
    'seal-expired': [claiming({ expiresAt: '2020-01-01T00:00:00Z' })],
  }
  const messages = new Set()
  for (const [code, [sealText, options, manifest = bytes]] of Object.entries(failures)) {
    const error = await verifyManifest(manifest, sealText, { trust, ...options }).catch((thrown) => thrown)
    expect(error).toBeInstanceOf(VerificationError)
    expect(error.code).toBe(code)
    messages.add(error.message.slice(0, 30))
  }
  expect(messages.size).toBe(Object.keys(failures).length)
})

describe('a changed byte', () => {
  test('anywhere in the manifest fails', async () => {
    const small = await sealed({ ...sampleManifest(), tools: [] })
    for (const index of small.bytes.keys()) {
      expect(await codeOf(small.seal, {}, flipped(small.bytes, index, 1 << (index % 8)))).toBe('manifest-changed')
    }
  })

  test('anywhere in the statement fails', async () => {
    for (const index of payload.keys()) {
      const altered = flipped(payload, index, 1 << (index % 8)).toString('base64')
      expect(await codeOf(changed({ payload: altered }))).toBe('signature-invalid')
    }
  })

  test('anywhere in the seal file fails, but for the unsigned key id and the final newline', async () => {
    const hint = [seal.indexOf('"keyid"'), seal.indexOf('"sig"')]
    const position = fc.nat(seal.length - 2).filter((index) => index < hint[0] || index >= hint[1])
    const property = fc.asyncProperty(position, fc.integer({ min: 1, max: 255 }), async (index, mask) => {
      const altered = flipped(seal, index, mask)
      // DSSE allows either base64 alphabet.
      fc.pre(!['+-', '/_'].includes(seal[index] + String.fromCharCode(altered[index])))
      expect(await codeOf(altered)).not.toBe('verified')
    })
    await fc.assert(property, { seed: 1, numRuns: 100 })
  })

  test('that a lenient base64 decoder would drop fails', async () => {
    const spareBitSet = String.fromCharCode(signature.sig.charCodeAt(85) + 1)
    for (const sig of [`${signature.sig.slice(0, 85)}${spareBitSet}==`, ` ${signature.sig}`, `${signature.sig}!`]) {
      expect(Buffer.from(sig, 'base64')).toEqual(Buffer.from(signature.sig, 'base64'))
      expect(await codeOf(changed({ signatures: [{ sig }] }))).toBe('seal-malformed')
    }
  })
})

describe('the envelope', () => {
  test('is signed in the encoding of the DSSE specification', () => {
    const message = signedBytes(Buffer.from('hello world'), 'http://example.com/HelloWorld')
    expect(Buffer.from(message).toString()).toBe('DSSEv1 29 http://example.com/HelloWorld 11 hello world')
  })

  test('may use base64url, unknown fields, and any key id or none', async () => {
    const sig = Buffer.from(signature.sig, 'base64').toString('base64url')
    for (const keyid of [undefined, '', otherKeys.keyId]) {
      const other = changed({ payload: payload.toString('base64url'), signatures: [{ keyid, sig }], note: 1 })
      expect(await codeOf(other, { trust: [otherKeys.publicKey, testKeys.publicKey] })).toBe('verified')
    }
  })

  test.each([
    ['null', 'null'],
    ['no signatures', changed({ signatures: [] })],
    ['a payload type that is not text', changed({ payloadType: 7 })],
    ['signatures that are no list', changed({ signatures: signature })],
    ['a null signature', changed({ signatures: [null] })],
    ['too many signatures', changed({ signatures: Array(17).fill(signature) })],
    ['a payload that is not text', changed({ payload: 7 })],
    ['too many bytes', changed({ padding: 'x'.repeat(70_000) })],
  ])('is malformed with %s', async (_, text) => {
    expect(await codeOf(text)).toBe('seal-malformed')
  })

  test('is not verified by a signature of the wrong length', async () => {
    expect(await codeOf(changed({ signatures: [{ ...signature, sig: 'AAAA' }] }))).toBe('signature-invalid')
  })

  test('refuses the S that tweetnacl alone accepts', () => {
    expect(nacl.sign.detached.verify(signedBytes(payload), withOrderAddedToS(), rawKey(testKeys.publicKey))).toBe(true)
  })
})

test.each([
  ['another statement type', sealOver({ ...statement, _type: 'https://in-toto.io/Statement/v0.1' })],
  ['two subjects', sealOver({ ...statement, subject: [...statement.subject, ...statement.subject] })],
  ['no predicate', sealOver({ ...statement, predicate: undefined })],
  ['an API that is not text', claiming({ api: ['orders'] })],
  ['a time of issue that is no time', claiming({ issuedAt: 'today' })],
  ['a serial in quotes', claiming({ serial: '9' })],
  ['an expiry that is no time', claiming({ expiresAt: 'never' })],
  ['a null expiry', claiming({ expiresAt: null })],
  ['an unknown claim', claiming({ audience: 'staging' })],
])('a well-signed statement with %s is malformed', async (_, text) => {
  expect(await codeOf(text)).toBe('statement-malformed')
})

describe('trust', () => {
  const both = [testKeys.publicKey, otherKeys.publicKey]

  test('takes either key during a rotation, also from one file', async () => {
    for (const keys of [[testKeys], [otherKeys]]) {
      expect(await codeOf(sealOver(statement, { keys }), { trust: both.join('') })).toBe('verified')
    }
  })

  test('counts a key once, however often it signs or is trusted', async () => {
    const twice = changed({ signatures: [signature, { ...signature, keyid: otherKeys.keyId }, { sig: signature.sig }] })
    expect(await codeOf(twice, { trust: [...both, ...both], threshold: 2 })).toBe('threshold-not-met')
    const byBoth = sealOver(statement, { keys: [otherKeys, testKeys] })
    expect(await codeOf(byBoth, { trust: both, threshold: 2 })).toBe('verified')
    expect(await codeOf(byBoth, { threshold: 2 })).toBe('threshold-not-met')
    expect(await codeOf(byBoth)).toBe('verified')
  })

  test('names a key by its thumbprint (RFC 8037, A.3)', async () => {
    const key = Buffer.from('11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo', 'base64url')
    expect(await keyIdOf(key)).toBe('kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k')
  })

  test.each([
    `01${'00'.repeat(31)}`,
    '00'.repeat(32),
    `${'00'.repeat(31)}80`,
    `ec${'ff'.repeat(30)}7f`,
    `ed${'ff'.repeat(30)}7f`,
    `ee${'ff'.repeat(30)}7f`,
    '26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05',
    'c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa',
  ])('refuses the key %s, for which anyone can sign', async (hex) => {
    const key = Buffer.from(hex, 'hex')
    const noSecretNeeded = Buffer.from(`01${'00'.repeat(63)}`, 'hex')
    const messages = Array.from({ length: 64 }, (_, byte) => Uint8Array.of(byte))
    expect(messages.some((message) => nacl.sign.detached.verify(message, noSecretNeeded, key))).toBe(true)
    const jwk = { kty: 'OKP', crv: 'Ed25519', x: key.toString('base64url') }
    const pem = createPublicKey({ key: jwk, format: 'jwk' }).export({ type: 'spki', format: 'pem' })
    expect(await codeOf(seal, { trust: [pem] })).toBe('public-key-weak')
  })

  test.each([
    [{ trust: [] }, 'trust-missing'],
    [{ trust: undefined }, 'trust-missing'],
    [{ trust: ['keys/signing.pub'] }, 'public-key-invalid'],
    [{ trust: [testKeys.publicKey.replace('K2Vw', 'K2Vu')] }, 'public-key-invalid'],
    [{ threshold: 0 }, 'option-invalid'],
    [{ threshold: Number.NaN }, 'option-invalid'],
    [{ minSerial: Number.NaN }, 'option-invalid'],
    [{ minSerial: null }, 'option-invalid'],
    [{ now: new Date('never') }, 'option-invalid'],
    [{ now: null }, 'option-invalid'],
    [{ minserial: 8 }, 'option-invalid'],
    [{ treshold: 2 }, 'option-invalid'],
  ])('is never switched off by bad options (%#)', async (options, code) => {
    expect(await codeOf(seal, options)).toBe(code)
  })
})

test('a seal that is already parsed is a bad argument, not a missing seal', async () => {
  expect(await codeOf(JSON.parse(seal))).toBe('option-invalid')
})

test('verifyManifestFile takes paths, folders, text and bytes, and keeps its own copy', async () => {
  const folder = scratch()
  const { file } = await writeSealed(folder, sampleManifest(), { serial: 9 })
  expect((await verifyManifestFile(file, { trust: folder })).seal.serial).toBe(9)
  expect((await verifyManifestFile(file, { trust, seal })).seal.serial).toBe(7)
  await expect(verifyManifestFile(bytes, { trust })).rejects.toMatchObject({ code: 'seal-missing' })
  const given = Buffer.from(bytes)
  const verifying = verifyManifestFile(given, { trust, seal: `${file}.sig` })
  given.fill(0)
  expect([...(await verifying).bytes]).toEqual([...bytes])
})

test('toolseal/verify bundles for a browser, with tweetnacl as its only package', async () => {
  const options = { bundle: true, platform: 'browser', metafile: true, write: false }
  const { metafile } = await build({ entryPoints: ['src/verify/index.ts'], ...options })
  const outside = Object.keys(metafile.inputs).filter(
    (file) => !/^src\/(verify|base)\/|^schemas\/options\/Verify|^\(disabled\)/.test(file),
  )
  expect(outside).toEqual([expect.stringMatching(/node_modules\/tweetnacl\/nacl-fast.js$/)])
})
