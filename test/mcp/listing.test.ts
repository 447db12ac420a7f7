import { expect, test } from 'vitest'
import { compile } from '../../src/compile/compile.js'
import { describeApi } from '../support/describe.js'
import { deploy, launch, manifest, overHttp, REVISIONS, said, startHttp, tokenFor } from './harness.js'

const post = (index) => [
  `/things${index}`,
  { post: { operationId: `make${index}`, responses: { 200: { description: '' } } } },
]
const paths = Object.fromEntries(Array.from({ length: 250 }, (_, index) => post(index)))
const { manifest: large } = await compile(describeApi(paths, { info: { title: 'Large', version: '1' } }))

test.each(REVISIONS)(
  'a caller with too many tools gets generic ones and is told, unless a mode is chosen (%s)',
  async (revision) => {
    const [site, events] = [await deploy(large), []]
    const service = await startHttp(site, { onEvent: ({ code }) => events.push(code) })
    const as = async (server, grant) =>
      overHttp(server, revision, { token: await tokenFor({ id: 'a', grants: [grant] }, 'large') })
    const few = await as(service, 'make3*')
    expect([(await few.names()).length, few.client.getInstructions(), events]).toEqual([
      11,
      expect.not.stringMatching(/too many/),
      [],
    ])
    const all = await as(service, '*')
    expect([(await all.names()).length, events]).toEqual([9, ['tools-too-many']])
    expect(all.client.getInstructions()).toMatch(/too many operations.*search_operations/)
    await all.call('POST', { endpoint: '/things1' })
    await all.call('make2', {})
    expect(site.api.lines()).toEqual(['POST /things1', 'POST /things2'])
    expect(await (await as(await startHttp(site, { toolkit: { mode: 'typed' } }), '*')).names()).toHaveLength(250)
  },
)

test('a few tools that pass the limit on tokens give way too', async () => {
  const choices = Array.from({ length: 900 }, (_, index) => `choice number ${index}`)
  const wide = (index) => {
    const [path, { post: operation }] = post(index)
    const parameters = [{ name: 'kind', in: 'query', schema: { type: 'string', enum: choices } }]
    return [path, { post: { ...operation, parameters } }]
  }
  const paths = Object.fromEntries(Array.from({ length: 60 }, (_, index) => wide(index)))
  const { manifest } = await compile(describeApi(paths, { info: { title: 'Wide', version: '1' } }))
  const service = await startHttp(await deploy(manifest))
  const names = async (grant) =>
    (await overHttp(service, REVISIONS[0], { token: await tokenFor({ id: 'a', grants: [grant] }, 'wide') })).names()
  expect(await names('make1')).toEqual(['make1'])
  expect(await names('*')).toContain('search_operations')
})

test('over HTTP, a token reaches only its own APIs, and pages run through them all', async () => {
  const sites = [await deploy(large), await deploy()]
  const apis = sites.map(({ file, trust, api }, index) => ({
    manifest: file,
    trust,
    baseUrl: api.url,
    toolkit: { prefix: `p${index}` },
  }))
  const alone = { manifest: undefined, baseUrl: undefined, toolkit: { mode: 'typed' } }
  const service = await startHttp(sites[0], { ...alone, apis })
  const as = async (audience) =>
    overHttp(service, REVISIONS[0], { token: await tokenFor({ id: 'a', grants: ['large:*'] }, audience) })
  expect(await (await as(['large', manifest.api.id])).names()).toHaveLength(252)
  await expect((await as(['large', manifest.api.id])).call('make1', {})).rejects.toThrow(/with its API: p0_, p1_/)
  const { client } = await as(['large', manifest.api.id])
  expect((await client.listTools({ cursor: 'p1/' })).tools).toHaveLength(2)
  await expect(client.listTools({ cursor: 'p2/' })).rejects.toThrow(/not one that a listing gave/)
  const one = await as(manifest.api.id)
  expect(await one.names()).toEqual(['p1_getFile', 'p1_getOrder'])
  await expect(one.call('p0_make1', {})).rejects.toThrow(/no tool named/)
  const shared = { ...alone, apis, toolkit: { auth: { type: 'bearer', token: 'secret' } } }
  await expect(startHttp(sites[0], shared)).rejects.toThrow(/`auth` is for one API/)
})

test('the command serves the files under `apis`, each with its own destination, credential and grants', async () => {
  const sites = [await deploy(large), await deploy()]
  const files = sites.map(({ write, file, trust, api }, index) => {
    const own = { manifest: file, trust, base_url: api.url, auth: { type: 'bearer', token: `\${TOKEN${index}}` } }
    return write(
      'toolseal.json',
      JSON.stringify({ ...own, ...(index === 1 && { serve: { mcp: { prefix: 'shop' } } }) }),
    )
  })
  const args = ['serve', 'mcp', '-c', sites[0].write('all.json', JSON.stringify({ apis: files })), '--grant', 'large:*']
  const { names, call } = await launch(args, REVISIONS[0], { env: { TOKEN0: 'token-0', TOKEN1: 'token-1' } })
  expect((await names()).slice(-3)).toEqual(['large_list_tags', 'shop_getFile', 'shop_getOrder'])
  await call('large_POST', { endpoint: '/things1' })
  await call('shop_getOrder', { id: '7' })
  expect(said(await call('shop_createOrder', {})).code).toBe('grant-required')
  expect(sites.map(({ api }) => api.requests.map(({ url, headers }) => `${url} ${headers.authorization}`))).toEqual([
    ['/things1 Bearer token-0'],
    ['/orders/7 Bearer token-1'],
  ])
})
