import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compile } from '../../src/index.js'
import { loadPolicy } from '../../src/policy/index.js'
import { scratch, toolseal } from '../support/cli.js'
import { describeApi } from '../support/describe.js'
import { admin, policyOf, reader } from '../support/policy.js'
import { sealed, writeSealed } from '../support/seal.js'
import { bodyOf, inPath, object } from './support.js'

const { manifest } = await compile(
  describeApi({
    '/orders': { post: { operationId: 'createOrder', requestBody: bodyOf(object({ sku: { type: 'string' } })) } },
    '/orders/{id}': {
      parameters: [inPath('id', { type: 'integer' })],
      get: { operationId: 'getOrder' },
      delete: { operationId: 'deleteOrder' },
    },
  }),
)
const policy = await policyOf(manifest)
const getOrder = { tool: 'getOrder', arguments: { id: 7 } }

test('there is no policy without verification', async () => {
  const { bytes, ...options } = await sealed(manifest, { serial: 5 })
  const changed = Buffer.from(Buffer.from(bytes).toString().replace('"deny"', '"allow"'))
  await expect(loadPolicy(changed, options)).rejects.toMatchObject({ name: 'VerificationError' })
  for (const change of [
    { seal: undefined },
    { trust: [] },
    { minSerial: 6 },
    { api: 'other' },
    { threshold: 2 },
    { baseUrl: 'https://a:b@example.test' },
  ]) {
    await expect(loadPolicy(bytes, { ...options, ...change })).rejects.toHaveProperty('code')
  }
  expect((await loadPolicy(bytes, options)).seal.serial).toBe(5)
})

test('a loaded policy denies once its seal expires', async () => {
  let time = Date.now()
  const expiring = await policyOf(manifest, { now: () => time }, { expires: '1d' })
  expect(expiring.decideCall(getOrder, reader).outcome).toBe('allow')
  time = Date.parse(expiring.seal.expiresAt)
  expect(expiring.decideCall(getOrder, reader).code).toBe('seal-expired')
  expect(expiring.withBaseUrl('http://127.0.0.1').decideRequest({ method: 'GET', url: '/orders/7' }, reader).code).toBe(
    'seal-expired',
  )
  expect([expiring.lookup('GET', '/orders/7'), expiring.permits('getOrder', reader)]).toEqual([undefined, false])
})

test.each([
  [undefined, 'nothing', {}, undefined, 'no-caller'],
  [{ id: '' }, 'getOrder', { id: 7 }, undefined, 'no-caller'],
  [reader, 'nothing', {}, undefined, 'unknown-tool'],
  [reader, 'deleteOrder', { id: 'x' }, { approvedBy: 'ada' }, 'grant-required'],
  [{ id: 'a', grants: '*' }, 'deleteOrder', { id: 7 }, undefined, 'grant-required'],
  [{ id: 'a', grants: [null] }, 'deleteOrder', { id: 7 }, undefined, 'grant-required'],
  [admin, 'deleteOrder', { id: 'x' }, { approvedBy: 'ada' }, 'invalid-arguments'],
  [{ id: 'a', grants: ['delete*'] }, 'deleteOrder', { id: 7 }, {}, 'approval-required'],
  [admin, 'deleteOrder', { id: 7 }, { approvedBy: 'ada' }, 'approved'],
  [reader, 'getOrder', { id: 7 }, undefined, 'allowed'],
])('the steps come in order: %j, %s, %j, %j', (caller, tool, args, approval, code) => {
  expect(policy.decideCall({ tool, arguments: args }, caller, approval).code).toBe(code)
  expect(policy.permits(tool, caller)).toBe(!['no-caller', 'unknown-tool', 'grant-required'].includes(code))
})

test('a tool that is handed out cannot be changed', () => {
  expect(() => Object.assign(policy.lookup('POST', '/orders').policy, { default: 'allow' })).toThrow(TypeError)
  expect(() => Object.assign(policy.tool('deleteOrder').annotations, { requiresApproval: false })).toThrow(TypeError)
})

test('what is sent is what was checked', () => {
  let reads = 0
  const body = Object.defineProperty({}, 'sku', { enumerable: true, get: () => (reads++ ? 5 : 'a') })
  const decide = (value) => policy.decideCall({ tool: 'createOrder', arguments: { body: value } }, admin)
  expect(decide(body).request.body).toBe('{"sku":"a"}')
  const cyclic = {}
  cyclic.self = cyclic
  expect([{ toJSON: () => 5 }, { at: new Date() }, cyclic].map((value) => decide(value).code)).toEqual([
    'invalid-arguments',
    'invalid-arguments',
    'limit-exceeded',
  ])
})

test('a host that passes on the original can do without the rebuilt request', () => {
  const incoming = { method: 'GET', url: '/orders/7', headers: new Map([['accept', '*/*']]) }
  const { request, ...rest } = policy.decideRequest(incoming, reader)
  expect(request.url).toBe('https://api.example.test/orders/7')
  expect(policy.decideRequest({ ...incoming, rebuild: false }, reader)).toEqual(rest)
})

test.each([{ 'content-length': '5' }, { 'transfer-encoding': 'chunked' }])(
  'a body that %j announces must be shown',
  (headers) => {
    expect(policy.decideRequest({ method: 'GET', url: '/orders/7', headers }, reader).code).toBe('invalid-body')
  },
)

test('readCall types a URL without judging it', () => {
  expect(policy.readCall({ method: 'DELETE', url: '/orders/7' })).toEqual({ tool: 'deleteOrder', arguments: { id: 7 } })
  expect(policy.readCall({ method: 'GET', url: '/orders/7?x=1' })).toMatchObject({
    outcome: 'deny',
    code: 'undeclared-parameter',
  })
})

test('no input makes a decision throw', () => {
  const junk = fc.anything({ withBigInt: true, withMap: true, withNullPrototype: true, maxDepth: 2 })
  const property = fc.property(junk, junk, (a, b) => {
    const decisions = [
      policy.decideCall(a, admin),
      policy.decideRequest(a, b),
      policy.decideCall({ tool: 'getOrder', arguments: a }, admin),
      policy.decideRequest({ method: 'POST', url: '/orders', headers: a, body: b }, admin),
    ]
    expect(decisions.map(({ outcome }) => outcome)).toEqual(Array(4).fill('deny'))
    expect(policy.lookup(a, b)).toBeUndefined()
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
  const throwing = {
    get tool() {
      throw Object.create(null)
    },
  }
  expect(policy.decideCall(throwing, admin).code).toBe('not-evaluated')
})

describe('toolseal check', () => {
  async function check(...args) {
    const folder = scratch()
    await writeSealed(folder, manifest)
    writeFileSync(join(folder, 'saved.json'), '\uFEFF{"id": 7}\r\n')
    return toolseal(folder, 'check', 'manifest.json', '--trust', 'signing.pub', ...args)
  }

  test.each([
    [['--tool', 'getOrder', '--args', '@saved.json'], 0, 'GET https://api.example.test/orders/7'],
    [
      ['--tool', 'getOrder', '--args', '{"id":7}', '--base-url', 'http://127.0.0.1:1/v2'],
      0,
      'GET http://127.0.0.1:1/v2/orders/7',
    ],
    [['--request', 'DELETE /orders/7'], 1, 'deny deleteOrder [grant-required]'],
    [['--request', 'DELETE /orders/7', '--grant', '*'], 1, 'needs-approval deleteOrder'],
    [['--request', 'DELETE /orders/7', '--grant', '*', '--approved'], 0, '[approved]'],
    [['--request', 'POST /orders', '--body', '{"sku": "a"}', '--grant', 'create*'], 0, '{"sku":"a"}'],
    [
      ['--request', 'POST /orders', '-H', 'Content-Type: text/plain', '--body', 'a', '--grant', '*', '--json'],
      1,
      '"code": "unsupported-media-type"',
    ],
    [['--tool', 'getOrder', '--api', 'other', '--json'], 1, '"error"'],
    [['--tool', 'getOrder', '--args', '{', '--json'], 2, '--args must be JSON'],
    [['--json'], 2, 'Give --tool NAME'],
  ])('%j', async (args, status, shown) => {
    expect(await check(...args)).toMatchObject({ status, stdout: expect.stringContaining(shown) })
  })
})
