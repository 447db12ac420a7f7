import { afterAll, beforeAll, expect, test } from 'vitest'
import { createToolkit, resultText } from '../../src/toolkit/index.js'
import { admin, policyFor, reader } from '../support/policy.js'
import { startGitea } from './gitea-support.js'

const repo = { owner: 'root', repo: 'shop' }
let gitea: Awaited<ReturnType<typeof startGitea>>
let toolkit: ReturnType<typeof createToolkit>

beforeAll(async () => {
  gitea = await startGitea()
  const auth = { type: 'bearer', token: gitea.token }
  toolkit = createToolkit(await policyFor(gitea.description), { baseUrl: gitea.url, auth, caller: admin })
  await gitea.request('POST', '/user/repos', { name: 'shop', auto_init: true })
})
afterAll(() => gitea?.stop())

test('ordinary writes and reads give what direct calls give', async () => {
  const issue = { title: 'The password page is slow', body: 'It shows "[redacted]" to ada@example.test' }
  const created = await toolkit.call('issueCreateIssue', { ...repo, body: issue })
  expect(created).toMatchObject({ ok: true, status: 201, body: issue, notes: [] })
  for (const [tool, args, path] of [
    ['issueGetIssue', { ...repo, index: 1 }, '/repos/root/shop/issues/1'],
    ['issueListIssues', repo, '/repos/root/shop/issues'],
    ['repoGet', repo, '/repos/root/shop'],
    ['repoListBranches', repo, '/repos/root/shop/branches'],
    ['repoGetContents', { ...repo, filepath: 'README.md' }, '/repos/root/shop/contents/README.md'],
    ['userGetCurrent', {}, '/user'],
  ]) {
    const result = await toolkit.call(tool, args)
    const { status, body } = await gitea.request('GET', path)
    expect([tool, result.notes, result.status, result.body]).toEqual([tool, [], status, body])
  }
})

test('a model gets titles page by page, and a long file as text to its end', async () => {
  const said = async (tool, args) => JSON.parse(resultText(await toolkit.call(tool, args)))
  const notes = { owner: 'root', repo: 'notes' }
  await gitea.request('POST', '/user/repos', { name: 'notes', auto_init: true })
  for (const title of ['a', 'b', 'c']) await gitea.request('POST', '/repos/root/notes/issues', { title })
  const first = await said('issueListIssues', { ...notes, limit: 2, _select: ['title'] })
  const second = await said('issueListIssues', first.next)
  expect([...first.body, ...second.body].map(({ title }) => title).sort()).toEqual(['a', 'b', 'c'])
  expect([Object.keys(second.body[0]), second.next]).toEqual([['title'], undefined])

  const text = Array.from({ length: 3000 }, (_, line) => `This is line ${line}.\n`).join('')
  await gitea.request('POST', '/repos/root/notes/contents/long.txt', { content: Buffer.from(text).toString('base64') })
  let read = ''
  for (let calls = 0; calls < 5 && read.length < text.length; calls++) {
    const { body } = await said('repoGetContents', { ...notes, filepath: 'long.txt', _offset: read.length })
    read += body.content.replace(/…\[\d+ more\]$/, '')
  }
  expect(read).toBe(text)
})

test("a webhook's authorization header is masked, and the mask cannot be written back", async () => {
  const secret = 'Bearer hook-Zq7k9Xw'
  const config = { url: 'http://127.0.0.1:1/hook', content_type: 'json' }
  const hook = { type: 'gitea', active: false, config, authorization_header: secret }
  const { id } = (await gitea.request('POST', '/repos/root/shop/hooks', hook)).body
  const direct = async () => (await gitea.request('GET', `/repos/root/shop/hooks/${id}`)).body
  const call = (tool, args) => toolkit.call(tool, { ...repo, ...args }, { approve: () => true })

  const read = await call('repoGetHook', { id })
  expect(read.body).toEqual({ ...(await direct()), authorization_header: '[redacted]' })
  expect(read.notes).toEqual([expect.stringContaining('authorization_header')])
  expect((await call('repoListHooks', {})).body).toEqual([read.body])

  const { authorization_header } = read.body
  const saved = await call('repoEditHook', { id, body: { authorization_header, branch_filter: 'main' } })
  expect(saved).toMatchObject({ outcome: 'deny', code: 'masked-value' })
  expect((await direct()).authorization_header).toBe(secret)

  const changed = await call('repoEditHook', {
    id,
    body: { authorization_header: 'Bearer new', branch_filter: 'main' },
  })
  expect(changed.body).toMatchObject({ authorization_header: '[redacted]', branch_filter: 'main' })
  expect((await direct()).authorization_header).toBe('Bearer new')
})

test('a file that holds JSON is downloaded as it is', async () => {
  const text = '{ "password": "example", "price": 1.10 }\n'
  const file = { ...repo, filepath: 'sample.json' }
  expect((await toolkit.call('repoCreateFile', { ...file, body: { content: btoa(text) } })).status).toBe(201)
  expect(await toolkit.call('repoGetRawFile', file)).toMatchObject({ body: text, notes: [] })
})

test('a caller with no grant gets no runner registration token', async () => {
  const { token } = (await gitea.request('GET', '/repos/root/shop/actions/runners/registration-token')).body
  await gitea.request('POST', '/orgs', { username: 'acme' })
  const reads = toolkit.policy.manifest.tools.filter(({ http }) => http.path.endsWith('/registration-token'))
  expect([token.length, reads.length]).toEqual([40, 8])
  for (const { name, inputSchema } of reads) {
    const args = Object.entries({ ...repo, org: 'acme' }).filter(([key]) => key in inputSchema.properties)
    const result = await toolkit.call(name, Object.fromEntries(args), { caller: reader })
    expect([name, result.code === 'grant-required' || result.body.token === '[redacted]']).toEqual([name, true])
  }
})
