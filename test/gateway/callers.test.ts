import { createPrivateKey, createPublicKey } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { createGateway } from '../../src/gateway/index.js'
import { testKeys } from '../support/seal.js'
import { audience, coreFor, keys, listening, reader, site, tokenFor } from './support.js'

afterEach(() => vi.useRealTimers())

const later = (seconds) => vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + seconds * 1000 })
const codeOf = async (core, token) => (await core.authenticate(token)).denial?.code
const claims = () => ({ sub: 'a', aud: audience, exp: Math.floor(Date.now() / 1000) + 3600 })
const own = (payload) =>
  new SignJWT(payload)
    .setProtectedHeader({ alg: 'EdDSA', kid: keys.grants.keyId })
    .sign(createPrivateKey(keys.grants.privateKey))

test("a token gives the caller's id and grants", async () => {
  const core = await coreFor((await site()).options)
  expect(await core.authenticate(await tokenFor('a', ['x*']))).toEqual({ caller: { id: 'a', grants: ['x*'] } })
  expect(await core.authenticate(await own(claims()))).toEqual({ caller: { id: 'a', grants: [] } })
})

test('what is not a grant for this gateway is refused, with --anonymous too', async () => {
  const core = await coreFor({ ...(await site()).options, anonymous: true })
  const hmac = new SignJWT(claims()).setProtectedHeader({ alg: 'HS256', kid: keys.grants.keyId })
  const tokens = await Promise.all([
    'junk',
    `${reader}, ${reader}`,
    new UnsecuredJWT(claims()).encode(),
    hmac.sign(Buffer.from(keys.grants.publicKey)),
    tokenFor('a', [], { aud: 'other' }),
    tokenFor('a', [], { key: keys.approver }),
    tokenFor('a', [], { key: testKeys }),
    ...[{ exp: undefined }, { aud: undefined }, { sub: '' }, { sub: 7 }, { sub: 'anonymous' }, { sub: '\ud800' }]
      .concat([{ grants: [1] }, { grants: {} }, { nbf: claims().exp - 1 }])
      .map((change) => own({ ...claims(), ...change })),
  ])
  for (const token of tokens) expect(await codeOf(core, token), token).toBe('token-invalid')
  expect(await core.authenticate(undefined)).toEqual({ caller: { id: 'anonymous' } })
})

test('a refusal names the mistake, and never repeats the token', async () => {
  const core = await coreFor((await site()).options)
  const reasonFor = async (token) => (await core.authenticate(token)).denial.reasons.join()
  for (const token of [`Bearer ${reader}`, `"${reader}"`, `\ufeff${reader}`, reader.slice(0, 40), '$TOKEN']) {
    expect(await reasonFor(token)).toMatch(/^(?!.*eyJ).*not one whole JWT/)
  }
  expect(await reasonFor(undefined)).toContain('Toolseal-Token')
  expect(await reasonFor(await tokenFor('a', [], { aud: 'other' }))).toContain(`must be "${audience}"`)
})

test('a remembered token still expires', async () => {
  const core = await coreFor((await site()).options)
  const token = await tokenFor('a', [], { seconds: 5 })
  expect(await codeOf(core, token)).toBeUndefined()
  later(5)
  expect(await codeOf(core, token)).toBe('token-expired')
})

test("a remembered token's signature admits no other claims, and the attempt does not displace it", async () => {
  const core = await coreFor((await site()).options)
  const admitted = await core.authenticate(reader)
  const [header, , signature] = reader.split('.')
  const [, widerClaims] = (await tokenFor('reader', ['*'])).split('.')
  for (const token of [`${header}.${widerClaims}.${signature}`, signature, `x${reader}`]) {
    expect(await codeOf(core, token)).toBe('token-invalid')
  }
  expect(await core.authenticate(reader)).toBe(admitted)
})

test('a key with two purposes stops the start', async () => {
  const { options, folder, path, audit } = await site()
  const overlaps = [
    { trust: [folder] },
    { grantKeys: options.trust },
    { approvalKeys: options.grantKeys },
    { audit: { ...audit, key: path('approver.key') } },
  ]
  for (const overlap of overlaps) {
    await expect(coreFor({ ...options, ...overlap })).rejects.toMatchObject({ code: 'key-reused' })
  }
  await expect(coreFor({ ...options, trust: [folder] })).rejects.toThrow(
    /manifests and .*folder.*--trust keys\/signing.pub/,
  )
})

test('a gateway that could admit nobody does not start', async () => {
  const options = { ...(await site()).options, grantKeys: [] }
  await expect(createGateway(options)).rejects.toMatchObject({ code: 'callers-not-configured' })
})

describe('an identity provider', async () => {
  const pair = await generateKeyPair('ES256')
  const jwk = { ...(await exportJWK(pair.publicKey)), kid: 'one' }
  const issuer = 'https://id.example.test'
  const issue = (change = {}, key = pair.privateKey, header = { alg: 'ES256', kid: 'one' }) =>
    new SignJWT({ ...claims(), iss: issuer, ...change }).setProtectedHeader(header).sign(key)

  async function provider(options = {}) {
    const state = { status: 200, keys: [jwk], fetches: 0 }
    const server = await listening((_, response) => {
      state.fetches++
      response.writeHead(state.status).end(JSON.stringify({ keys: state.keys }))
    })
    onTestFinished(server.close)
    return { state, core: await coreFor({ ...(await site()).options, jwks: server.url, issuer, ...options }) }
  }

  test('issues tokens beside our own', async () => {
    const { core } = await provider({ grantsClaim: 'scope' })
    expect((await core.authenticate(await issue({ scope: 'x y*' }))).caller).toEqual({ id: 'a', grants: ['x', 'y*'] })
    expect((await core.authenticate(await tokenFor('b', ['z']))).caller).toEqual({ id: 'b', grants: ['z'] })
    expect(await codeOf(core, await issue({ iss: 'https://other.example.test' }))).toBe('token-invalid')
    expect(await codeOf(core, await issue({}, new Uint8Array(32), { alg: 'HS256', kid: 'one' }))).toBe('token-invalid')
  })

  test("cannot make an approver's key a key for grants", async () => {
    const { core, state } = await provider()
    state.keys = [createPublicKey(keys.approver.publicKey).export({ format: 'jwk' })]
    const token = await issue({}, createPrivateKey(keys.approver.privateKey), { alg: 'EdDSA' })
    expect(await codeOf(core, token)).toBe('token-invalid')
  })

  test('can withdraw a key whose token is remembered', async () => {
    const { core, state } = await provider()
    const token = await issue()
    expect(await codeOf(core, token)).toBeUndefined()
    state.keys = []
    later(11 * 60)
    expect(await codeOf(core, token)).toBe('token-invalid')
  })

  test('is not asked again at once while it is down', async () => {
    const { core, state } = await provider()
    const token = await issue()
    state.status = 500
    for (let count = 0; count < 5; count++) expect(await codeOf(core, token)).toBe('jwks-unavailable')
    expect(state.fetches).toBe(1)
    state.status = 200
    later(3)
    expect(await codeOf(core, token)).toBeUndefined()
  })

  test('may have its keys in a file, and needs an issuer', async () => {
    const { options, path } = await site()
    const jwks = path('jwks.json')
    writeFileSync(jwks, `\ufeff${JSON.stringify({ keys: [jwk] })}\r\n`)
    expect(await codeOf(await coreFor({ ...options, jwks, issuer }), await issue())).toBeUndefined()
    await expect(coreFor({ ...options, jwks })).rejects.toThrow('--issuer')
    await expect(coreFor({ ...options, issuer, jwks: 'http://id.example.test' })).rejects.toThrow('https')
  })
})
