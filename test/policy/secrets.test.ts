import { describe, expect, test } from 'vitest'
import { compile, diffManifests } from '../../src/index.js'
import { describeApi } from '../support/describe.js'
import { admin, policyOf, reader } from '../support/policy.js'
import { bodyOf, inPath } from './support.js'

const PATHS = {
  '/hooks/{id}': {
    parameters: [inPath('id')],
    get: { operationId: 'getHook' },
    put: { operationId: 'putHook', requestBody: bodyOf({}) },
    patch: { operationId: 'patchHook', requestBody: bodyOf({ type: 'string' }, 'application/yaml') },
  },
  '/hooks/admin': { get: { operationId: 'getAdmin' } },
}

/** The manifest, with these additions to each named tool's policy. */
async function manifestWith(policies) {
  const manifest = structuredClone((await compile(describeApi(PATHS))).manifest)
  for (const tool of manifest.tools) Object.assign(tool.policy, policies[tool.name])
  return manifest
}
const load = async (policies, options = {}) => policyOf(await manifestWith(policies), options)
const READ = { tool: 'getHook', arguments: { id: '1' } }
const answers = (policy, caller) => [
  policy.decideCall(READ, caller).code,
  policy.decideRequest({ method: 'GET', url: '/hooks/1' }, caller).code,
  policy.permits('getHook', caller),
]

describe('a host that cannot mask', () => {
  test('needs a grant for a tool with a marked field, and is told the ways out', async () => {
    const policy = await load({ getHook: { secrets: ['config.pin'] } })
    expect(answers(policy, reader)).toEqual(['grant-required', 'grant-required', false])
    expect(answers(policy, admin)).toEqual(['allowed', 'allowed', true])
    expect(policy.decideCall(READ, reader).reasons.join(' ')).toMatch(/"config\.pin".*`reveal`.*`serve proxy`/)
  })

  test("denies a tool under an owner's mask, whatever the grants", async () => {
    const policy = await load({ getHook: { mask: ['email'] } })
    expect(answers(policy, admin)).toEqual(['mask-unavailable', 'mask-unavailable', false])
  })
})

describe('a host that masks', () => {
  const policies = { getHook: { secrets: ['pin'], mask: ['email'] } }

  test('serves both to any caller', async () => {
    const policy = await load(policies)
    for (const masking of [await load(policies, { masking: true }), policy.withMasking().withBaseUrl('https://a.test')])
      expect(answers(masking, reader)).toEqual(['allowed', 'allowed', true])
    expect(policy.permits('getHook', reader)).toBe(false)
  })

  test('must say so with a boolean', async () => {
    await expect(load(policies, { masking: 'false' })).rejects.toMatchObject({ code: 'option-invalid' })
  })

  test("cannot reach one tool's secret under another tool's masks", async () => {
    const disguised = { tool: 'getHook', arguments: { id: 'ADMIN' } }
    const apart = await load({ getAdmin: { secrets: ['pin'] } }, { masking: true })
    expect(apart.decideCall(disguised, reader).code).toBe('grant-required')
    expect(apart.decideCall({ tool: 'getAdmin' }, reader).code).toBe('allowed')
    const alike = await load({ getAdmin: { secrets: ['pin'] }, getHook: { secrets: ['pin'] } }, { masking: true })
    expect(alike.decideCall(disguised, reader).code).toBe('allowed')
  })
})

describe('writing the mask back', () => {
  test.each([
    ['putHook', { config: { pin: '[redacted]' } }, 'masked-value'],
    ['putHook', { owners: [{ Email: '[redacted]' }] }, 'masked-value'],
    ['putHook', { db_password: '[redacted]' }, 'masked-value'],
    ['putHook', { uri: 'postgres://app:[redacted]@db/main' }, 'masked-value'],
    ['putHook', [{ op: 'replace', path: '/config/pin', value: '[redacted]' }], 'masked-value'],
    ['patchHook', 'name: a\nclient_secret: "[redacted]"', 'masked-value'],
    ['putHook', { uri: 'jdbc:mysql://db/app?password=[redacted]&ssl=1' }, 'masked-value'],
    ['putHook', { dsn: 'a:[redacted]@tcp(db)/app' }, 'masked-value'],
    ['putHook', { env: ['DB_PASSWORD=[redacted]'] }, 'masked-value'],
    ['putHook', { env: [{ value: '[redacted]', name: 'DB_PASSWORD' }] }, 'masked-value'],
    ['putHook', { jwk: { kty: 'oct', k: '[redacted]' } }, 'masked-value'],
    ['putHook', { env: [{ name: 'TITLE', value: '[redacted]' }, 'TITLE=[redacted]'] }, 'allowed'],
    ['putHook', { config: { pin: '1234' }, title: '[redacted]' }, 'allowed'],
    ['putHook', { comment: 'The password: [redacted] is in the vault' }, 'allowed'],
    ['patchHook', 'title: "[redacted]"', 'allowed'],
  ])('%s with %j is %s', async (tool, body, code) => {
    const policy = await load({ getHook: { secrets: ['config.pin'], mask: ['email'] } }, { masking: true })
    expect(policy.decideCall({ tool, arguments: { id: '1', body } }, admin).code).toBe(code)
  })
})

test.each([
  [{ secrets: ['pin'] }, {}, ['mask-lifted'], []],
  [{ mask: ['email'] }, {}, ['mask-lifted'], []],
  [{ mask: ['email'] }, { secrets: ['email'] }, ['mask-lifted'], []],
  [{ mask: ['email'] }, { mask: ['owner.email'] }, ['mask-lifted'], []],
  [{}, { reveal: ['token'] }, ['secret-revealed'], []],
  [{ reveal: ['token'] }, { reveal: ['*'] }, ['secret-revealed'], []],
  [{}, { secrets: ['pin'], mask: ['email'] }, [], ['secret-marked', 'mask-added']],
  [{ secrets: ['a.pin'] }, { secrets: ['pin'] }, [], ['secret-marked']],
  [{ secrets: ['a.card.pin'] }, { secrets: ['**.card.pin'] }, [], ['secret-marked']],
  [{ secrets: ['pin'] }, { secrets: ['**.*.pin'] }, ['mask-lifted'], []],
  [{ mask: ['**.card.pin'] }, { mask: ['*.card.pin', 'card.pin'] }, ['mask-lifted'], []],
  [{ reveal: ['token'] }, {}, [], ['reveal-removed']],
])('a diff from %j to %j loosens %j and tightens %j', async (was, is, loosened, tightened) => {
  const diff = diffManifests(await manifestWith({ getHook: was }), await manifestWith({ getHook: is }))
  expect([diff.loosened, diff.tightened].map((changes) => changes.map(({ code }) => code))).toEqual([
    loosened,
    tightened,
  ])
})
