// Users keep sealed manifests, so every later version must pass this on the very same files. Never rebuild them: a
// new format gets new files beside these.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import { assertBuiltWith } from '../../src/config/assert-built-with.js'
import { loadConfig } from '../../src/config/load.js'
import { loadPolicy } from '../../src/policy/index.js'
import { generateKeyPair, signManifest } from '../../src/seal/index.js'
import { verifyManifest } from '../../src/verify/index.js'

const fixture = (ending, version = 1) =>
  fileURLToPath(new URL(`../fixtures/formats/manifest-${version}.${ending}`, import.meta.url))
const [bytes, seal, trust] = ['json', 'json.sig', 'pub'].map((ending) => readFileSync(fixture(ending)))
const now = new Date('2027-02-01T00:00:00Z')
const policy = await loadPolicy(fixture('json'), { trust: fixture('pub'), now })
const [reader, admin] = [{ id: 'reader' }, { id: 'admin', grants: ['*'] }]
const API = 'https://eu.depot.test/v1'

test('the seal verifies with both its signatures, until it expires', async () => {
  expect(await verifyManifest(bytes, seal, { trust, threshold: 2, now })).toEqual({
    api: 'depot',
    issuedAt: '2027-01-01T00:00:00.000Z',
    serial: 7,
    expiresAt: '2028-01-01T00:00:00.000Z',
    digest: 'de51f09c52c15ca2ed569625d478621cd9b7b0d059a1bc6be48c5a9020128b33',
    keyIds: ['opqeKLzD3lBvX6lO5mi-9QLItA2AD4urvy1dMEhEI9M', 'lxFZ36wY9PA7_at4qL1J0ufiTKxN0Sh2fjrlg5Uoo4I'],
  })
  const late = verifyManifest(bytes, seal, { trust, now: new Date('2028-01-01T00:00:00Z') })
  await expect(late).rejects.toMatchObject({ code: 'seal-expired' })
})

test('a new key can join the seal', async () => {
  const { privateKey, publicKey, keyId } = await generateKeyPair()
  const joined = await signManifest(bytes, { key: privateKey, append: seal, now })
  expect((await verifyManifest(bytes, joined, { trust: [trust, publicKey], threshold: 3, now })).keyIds).toContain(
    keyId,
  )
})

test('it can be signed anew, as it is', async () => {
  const { privateKey, publicKey } = await generateKeyPair()
  const renewed = await loadPolicy(bytes, { seal: await signManifest(bytes, { key: privateKey }), trust: [publicKey] })
  expect([renewed.digest, renewed.manifest]).toEqual([policy.digest, policy.manifest])
})

test('a server still takes the configuration that built it', async () => {
  const config = await loadConfig(fixture('toolseal.yaml'))
  expect(() => assertBuiltWith(config, policy.manifest)).not.toThrow()
})

test.each([
  [
    'listParcels',
    { ids: [1, 2], filter: { city: 'Oslo' }, page_size: 5, near: [1], 'X-Tenant': 'acme' },
    {
      url: `${API}/parcels?ids=1%7C2&filter%5Bcity%5D=Oslo&page%5Bsize%5D=5&near=%5B1%5D`,
      headers: { accept: 'application/json', 'x-tenant': 'acme' },
    },
  ],
  [
    'createParcel',
    { body: { weight: 2, contents: [{ weight: 1 }] } },
    { body: '{"weight":2,"contents":[{"weight":1}]}' },
  ],
  [
    'putFile',
    { path: 'a/b c', body: 'AAE=' },
    { url: 'https://files.depot.test/files/a/b%20c', body: Uint8Array.of(0, 1) },
  ],
  [
    'uploadLabel',
    { body: { image: 'AAE=', note: 'hi' } },
    { headers: { 'content-type': expect.stringMatching(/^multipart\/form-data/) } },
  ],
  [
    'previewRate',
    { zone: 'n', body: 'text' },
    { url: `${API}/rates?preview=true`, headers: { cookie: 'zone=n' }, body: 'text' },
  ],
  ['listTrucks', { Action: 'List' }, { url: `${API}/rpc?Action=List` }],
])('%s goes on the wire as it did, and is read back', (tool, args, request) => {
  const decision = policy.decideCall({ tool, arguments: args }, admin)
  expect(decision).toMatchObject({ outcome: 'allow', request })
  expect(policy.decideRequest(decision.request, admin)).toMatchObject({ outcome: 'allow', tool, arguments: args })
})

test.each([
  ['createParcel', { body: { weight: 2 } }, reader, 'grant-required'],
  ['createParcel', { body: { weight: 31 } }, admin, 'rule-violated'],
  ['createParcel', { body: { weight: 2, value: 1000 } }, admin, 'approval-required'],
  ['createParcel', { body: { weight: 2, contents: [{ weight: 1, id: 'x' }] } }, admin, 'invalid-arguments'],
  ['listParcels', { 'X-Tenant': 'ACME' }, reader, 'invalid-arguments'],
  ['deleteParcel', { id: '7' }, admin, 'approval-required'],
  ['getFile', { path: 'a' }, admin, 'approval-required'],
  ['getParcel', { id: 'dump' }, admin, 'withheld'],
])('a call of %s with %j is decided as it was', (tool, args, caller, code) => {
  expect(policy.decideCall({ tool, arguments: args }, caller).code).toBe(code)
})

test.each([
  ['GET', '/v1/parcels/7?api_key=secret', reader, 'allowed'],
  ['GET', '/v1/parcels/7?other=1', reader, 'undeclared-parameter'],
  ['GET', '/v1/parcels/dump', admin, 'withheld'],
  ['PUT', '/v1/parcels/7', admin, 'withheld'],
  ['PATCH', '/v1/parcels/7', admin, 'withheld'],
  ['GET', '/v1/rpc?Action=List', reader, 'allowed'],
  ['GET', '/v1/rpc?Action=Terminate', reader, 'grant-required'],
  ['POST', '/v1/parcels', admin, 'allowed', 'application/x-www-form-urlencoded', 'weight=2'],
  ['POST', '/v1/parcels', admin, 'ambiguous-value', 'application/json', '{"weight":2,"Weight":99}'],
])('a request %s %s is decided as it was (%#)', (method, url, caller, code, type, body) => {
  expect(policy.decideRequest({ method, url, headers: { 'content-type': type }, body }, caller).code).toBe(code)
})

describe('version 2', async () => {
  const second = await loadPolicy(fixture('json', 2), { trust: fixture('pub', 2), masking: true })
  const account = { email: 'a@depot.test', pin: '4711', auth_token: 't' }

  test('a server still takes the configuration that built it', async () => {
    const config = await loadConfig(fixture('toolseal.yaml', 2))
    expect(() => assertBuiltWith(config, second.manifest)).not.toThrow()
  })

  test('responses are masked as they were', () => {
    expect(second.mask('getAccount', account)).toEqual({ ...account, pin: '[redacted]', auth_token: '[redacted]' })
    expect(second.mask('getOwner', account)).toEqual({ ...account, pin: '[redacted]', email: '[redacted]' })
  })

  const patch = (type) => ({ 'content-type': `application/${type}-patch+json` })
  test.each([
    ['GET /v1/account', { 'x-view': 'full' }, 'allowed'],
    ['GET /v1/account', { 'x-view': 'raw' }, 'invalid-arguments'],
    ['GET /v1/account', { sudo: 'ada' }, 'impersonation'],
    ['GET /v1/owner', { sudo: 'ada' }, 'allowed'],
    ['GET /v1/files/a/b', {}, 'allowed'],
    ['GET /v1/files/', {}, 'allowed'],
    ['PATCH /v1/account', patch('merge'), 'masked-value', '{"pin":"[redacted]"}'],
    ['PATCH /v1/account', patch('json'), 'allowed', '[{}]'],
    ['PATCH /v1/account', patch('json'), 'invalid-arguments', '[{},{}]'],
  ])('%s with %j is decided as it was (%#)', (line, headers, code, body) => {
    const [method, url] = line.split(' ')
    expect(second.decideRequest({ method, url, headers, body }, admin).code).toBe(code)
  })
})
