import { afterAll, beforeAll, expect, test } from 'vitest'
import { createToolkit, resultText } from '../../src/toolkit/index.js'
import { admin, policyFor } from '../support/policy.js'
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
    expect([tool, result.notes, result.status, JSON.parse(resultText(result)).body]).toEqual([tool, [], status, body])
  }
})
