import { describe, expect, test } from 'vitest'
import { compile } from '../../src/index.js'
import { createToolkit } from '../../src/toolkit/index.js'
import { scratch, toolseal } from '../support/cli.js'
import { describeApi } from '../support/describe.js'
import { policyOf, reader } from '../support/policy.js'
import { writeSealed } from '../support/seal.js'
import { bodyOf, object } from './support.js'

const paths = {
  '/issues': {
    get: { operationId: 'issues/get' },
    post: { operationId: 'issues/create', requestBody: bodyOf(object({ text: { type: 'string' } })) },
    delete: { operationId: 'issues/purge', 'x-tool-publish': false },
  },
}
const servedAt = async (...bases) =>
  (await compile(describeApi(paths, { servers: bases.map((base) => ({ url: `http://127.0.0.1:1${base}` })) }))).manifest
const manifest = await servedAt('/v1')
const policy = await policyOf(manifest)

describe('a name that is not a tool', () => {
  test.each([
    ['issues/create', 'issues_create'],
    ['issues.create', 'issues_create'],
    ['issues_creat', 'issues_get'],
    ['issues/purge', 'issues_get'],
  ])('%s suggests %s to a caller with no grant', async (tool, suggested) => {
    const reasons = [`There is no tool named "${tool}". Did you mean "${suggested}"?`]
    expect(policy.decideCall({ tool }, reader)).toMatchObject({ code: 'unknown-tool', reasons })
    expect((await createToolkit(policy, { caller: reader }).call(tool)).decision.reasons).toEqual(reasons)
  })

  test.each([
    ['issues/*', 'issues_*'],
    ['issues/create', 'issues_create'],
    ['isues_create', 'issues_create'],
  ])('the grant %s gives nothing, and check suggests %s', async (grant, suggested) => {
    const folder = scratch()
    await writeSealed(folder, manifest)
    const line = 'check manifest.json --trust signing.pub --tool issues_create --grant issues_g* --grant'
    expect(await toolseal(folder, ...line.split(' '), grant)).toEqual({
      status: 1,
      stdout: expect.stringContaining('[grant-required]'),
      stderr: `warning [grant-unmatched] The grant "${grant}" matches no tool. Did you mean "${suggested}"?\n`,
    })
  })
})

describe('a request with no route', () => {
  const NO_ROUTE = 'No tool has this method and path.'
  const under = (bases) => `${NO_ROUTE} The path must start with the API's base path, ${bases}.`

  test.each([
    [['/v1'], '/issues', under('"/v1"')],
    [['/v1'], '/v10/issues', under('"/v1"')],
    [['/v1', '/v2/'], 'http://127.0.0.1:1/issues', under('"/v1" or "/v2"')],
    [['/v1'], '/v1/nothing', NO_ROUTE],
    [['/v1'], '/v1?a=1', NO_ROUTE],
    [['/v1', ''], '/nothing', NO_ROUTE],
    [[], '/nothing', NO_ROUTE],
  ])('under %j, GET %s', async (bases, url, reason) => {
    const served = await policyOf(await servedAt(...bases))
    expect(served.decideRequest({ method: 'GET', url }, reader).reasons[0]).toBe(reason)
  })

  test('is told the path of a base URL that replaces the servers', () => {
    const moved = policy.withBaseUrl('http://127.0.0.1:1/api')
    expect(moved.decideRequest({ method: 'GET', url: '/v1/issues' }, reader).reasons).toEqual([
      under('"/api"'),
      expect.stringContaining('overlay'),
    ])
  })

  test('is not told of a base path by a generic tool, which needs none', async () => {
    const toolkit = createToolkit(policy, { caller: reader, mode: 'generic' })
    expect((await toolkit.call('GET', { endpoint: '/nothing' })).decision.reasons).toEqual([NO_ROUTE])
  })
})
