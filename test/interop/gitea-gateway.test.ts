import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { createGateway } from '../../src/gateway/index.js'
import { compile } from '../../src/index.js'
import { approve, site, tokenFor } from '../gateway/support.js'
import { writeSealed } from '../support/seal.js'
import { startGitea } from './gitea-support.js'

const REPO = '/repos/root/shop'
let gitea: Awaited<ReturnType<typeof startGitea>>

beforeAll(async () => {
  gitea = await startGitea()
  await gitea.addUser('alice', '--admin')
  await gitea.request('POST', '/user/repos', { name: 'shop', auto_init: true })
})
afterAll(() => gitea?.stop())

/** Gitea behind a gateway that passes on the original request, with the administrator's token added. */
async function guarded(rules) {
  const { folder, options, audit } = await site()
  const { manifest } = await compile(gitea.description, { rules })
  await writeSealed(folder, manifest)
  const gateway = await createGateway({ ...options, audit, baseUrl: gitea.url })
  onTestFinished(gateway.close)
  const handle = gateway.protect((request) => {
    request.headers.set('authorization', `token ${gitea.token}`)
    return fetch(request)
  })
  async function send(method, path, { grants = ['*'], body, headers } = {}) {
    const token = await tokenFor('agent', grants, { aud: manifest.api.id })
    const all = { 'toolseal-token': token, ...(body && { 'content-type': 'application/json' }), ...headers }
    const response = await handle(new Request(gitea.url + path, { method, headers: all, body: JSON.stringify(body) }))
    return { ...JSON.parse((await response.text()) || '{}'), status: response.status }
  }
  return { send, log: () => readFileSync(audit.file, 'utf8') }
}

test('an approved merge cannot be made as someone else', async () => {
  await gitea.request('POST', `${REPO}/contents/a.txt`, { content: 'YQ==', new_branch: 'change' })
  const pull = (await gitea.request('POST', `${REPO}/pulls`, { head: 'change', base: 'main', title: 'A' })).body
  const state = async () => (await gitea.request('GET', `${REPO}/pulls/${pull.number}`)).body
  await expect.poll(async () => (await state()).mergeable, { timeout: 30_000 }).toBe(true)

  const { send, log } = await guarded([
    { match: { names: ['repoMergePullRequest'] }, set: { 'approval-required': true } },
  ])
  const [merge, body] = [`${REPO}/pulls/${pull.number}/merge`, { Do: 'merge' }]
  const approved = { 'toolseal-approval': await approve((await send('POST', merge, { body })).challenge) }
  const refusals = [
    await send('POST', `${merge}?sudo=alice`, { body, headers: approved }),
    await send('POST', merge, { body, headers: { ...approved, sudo: 'alice' } }),
    await send('POST', merge, { body: { ...body, sudo: 'alice' }, headers: approved }),
  ]
  expect(refusals.map(({ code }) => code)).toEqual(Array(3).fill('impersonation'))
  expect(log().match(/"code":"impersonation"/g)).toHaveLength(3)
  expect((await state()).merged).toBe(false)

  expect((await send('POST', merge, { body, headers: approved })).status).toBe(200)
  expect((await state()).merged_by.login).toBe('root')
})

test('the owner can allow it, for one tool and one user', async () => {
  const only = { properties: { Sudo: { const: 'alice' } } }
  const { send } = await guarded([{ match: { names: ['userGetCurrent'] }, impersonate: ['Sudo'], require: only }])
  expect((await send('GET', '/user', { headers: { sudo: 'alice' } })).login).toBe('alice')
  expect((await send('GET', '/user', { headers: { sudo: 'root' } })).code).toBe('rule-violated')
  expect((await send('GET', REPO, { headers: { sudo: 'alice' } })).code).toBe('impersonation')
})

test('a caller with no grant reads the repository, and neither its webhooks nor a runner token', async () => {
  const { send } = await guarded()
  expect(await send('GET', REPO, { grants: [] })).toMatchObject({ status: 200, name: 'shop' })
  const hooks = await send('GET', `${REPO}/hooks`, { grants: [] })
  expect(hooks).toMatchObject({ code: 'grant-required', detail: expect.stringContaining('authorization_header') })
  expect((await send('GET', `${REPO}/actions/runners/registration-token`, { grants: [] })).code).toBe('grant-required')
})
