// The whole way, with real parts: Gitea, an identity provider, the command, and Chromium.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { chat, browser as fetcher, holding, withKey } from '../approvals/support.js'
import { ANY_PORT, listening, writer } from '../gateway/support.js'
import { barriersIn, launch, newPage, textsOf } from './browser-support.js'
import { freePort } from './gateway-support.js'
import { startGitea } from './gitea-support.js'
import { startProvider } from './oidc-support.js'
import { configuration, deployment } from './proxy-support.js'

const verified = (name) => ({ email: `${name}@example.test`, email_verified: true })
const users = {
  ada: { ...verified('ada'), groups: ['maintainers'] },
  bob: { ...verified('bob'), groups: ['staff', 'maintainers'] },
  eve: { ...verified('eve'), groups: ['staff'] },
  mallory: { email: 'ada@example.test', email_verified: false },
}
const CLIENT = { client_id: 'page', client_secret: 'PLANTED-client-secret' }
const running = {}

beforeAll(async () => {
  running.provider = await startProvider({ users })
  running.chromium = await launch('Chromium')
})
afterAll(() => Promise.all([running.provider?.stop(), running.chromium?.close()]))

/** A page with cookies of its own. A refusal's status is no error. */
async function ownPage(viewport) {
  return newPage(await running.chromium.createBrowserContext(), { viewport, expectedErrors: /status of 40\d/ })
}

const mainOf = async (page) => (await textsOf(page, 'main')).join()
const follow = (page, action) => Promise.all([page.waitForNavigation(), action()])
const click = (page, name) => follow(page, () => page.click(`:is(a, button)::-p-text(${name})`))
const enter = (page) => follow(page, () => page.keyboard.press('Enter'))

async function signIn(link, login) {
  const page = await ownPage({ width: 900, height: 600 })
  await page.goto(link)
  await click(page, 'Sign in with your account')
  await page.type('::-p-aria(User[role="textbox"])', login)
  await click(page, 'Sign in')
  await page.waitForSelector('.brand')
  return page
}

/** With TOOLSEAL_SHOTS set to a folder, the pages are kept there to be looked at. */
async function shoot(page, name) {
  const folder = process.env.TOOLSEAL_SHOTS
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true })
}

test("an agent's merge on Gitea is held, announced, approved, and passes once", async () => {
  const { provider } = running
  const gitea = await startGitea()
  onTestFinished(gitea.stop)
  const repo = '/repos/root/shop'
  await gitea.request('POST', '/user/repos', { name: 'shop', auto_init: true })
  const commit = async (file, branch) =>
    (await gitea.request('POST', `${repo}/contents/${file}`, { content: 'YQ==', ...branch })).body.commit.sha
  const first = await commit('a.txt', { new_branch: 'change' })
  await gitea.request('POST', `${repo}/pulls`, { head: 'change', base: 'main', title: 'A' })
  const pull = async () => (await gitea.request('GET', `${repo}/pulls/1`)).body
  async function isMergeableAt(sha) {
    await expect.poll(pull, { timeout: 60_000 }).toMatchObject({ head: { sha } })
    await gitea.settle()
    await expect.poll(pull, { timeout: 60_000 }).toMatchObject({ mergeable: true })
  }

  const [hook, port] = [await chat(), await freePort()]
  provider.addClient({ ...CLIENT, redirect_uris: [`http://127.0.0.1:${port}/callback`] })
  const needsHead = { properties: { body: { required: ['head_commit_id'] } }, required: ['body'] }
  const rules = [{ match: { names: ['repoMergePullRequest'] }, set: { 'approval-required': true }, require: needsHead }]
  const serve = {
    ...{
      issuer: provider.issuer,
      approvals_listen: port,
      approvals_webhook: hook.url,
      approvers: ['groups=maintainers'],
    },
    ...{ approvals_client_id: CLIENT.client_id, approvals_client_secret: CLIENT.client_secret },
  }
  const owner = await deployment({
    'gitea.json': gitea.description,
    'toolseal.yaml': configuration('gitea.json', { rules, serve }),
  })
  const proxy = await owner.serve(gitea)
  const token = await provider.token({ sub: 'bob', act: { sub: 'coding-agent' }, aud: 'api', grants: ['repo*'] })
  async function merge(fields) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
    const body = JSON.stringify({ Do: 'squash', MergeTitleField: 'Round prices to whole cents', ...fields })
    const response = await fetch(`${proxy.url}/api/v1${repo}/pulls/1/merge`, { method: 'POST', headers, body })
    return { ...JSON.parse((await response.text()) || '{}'), status: response.status }
  }

  const { approval } = await merge({ head_commit_id: first })
  await vi.waitFor(() => expect(hook.messages).toHaveLength(1), 10_000)
  const [, link] = /<(\S+)\|/.exec(hook.messages[0].text)
  expect(link).toBe(approval.url)

  const eve = await signIn(link, 'eve')
  expect(await mainOf(eve)).toContain('eve@example.test may not approve')

  // The agent acts for Bob. He has no button, and one that he makes himself does nothing.
  const bob = await signIn(link, 'bob')
  expect(await textsOf(bob, 'main button')).toEqual(['Decline'])
  await bob.$eval('form[action$=decline]', (form, action) => form.setAttribute('action', action), `${link}/approve`)
  await click(bob, 'Decline')
  expect(await mainOf(bob)).toContain('That did not work')
  expect(await mainOf(bob)).toContain('Someone else must approve it')

  const ada = await signIn(link, 'ada')
  const shown = await mainOf(ada)
  for (const fact of ['Merge a pull request', 'coding-agent', first, 'squash', "The API's owner asks"])
    expect(shown).toContain(fact)
  await shoot(ada, 'merge')

  // Another port of this host is sent the cookie, and here even knows the form's token.
  const field = await ada.$eval('[name=token]', (input) => input.outerHTML)
  const other = await listening((_, response) =>
    response
      .setHeader('content-type', 'text/html')
      .end(`<form method=post action="${link}/approve">${field}<button>Win</button>`),
  )
  onTestFinished(other.close)
  await ada.goto(other.url)
  await click(ada, 'Win')
  expect(await mainOf(ada)).toContain('A form counts only')
  expect((await merge({ head_commit_id: first })).approval).toEqual(approval)

  async function approveByKeyboard(url) {
    await ada.goto(url)
    for (const _ of ['brand', 'sign out', 'back', 'approve']) await ada.keyboard.press('Tab')
    await enter(ada)
    expect(await mainOf(ada)).toContain('Approved by ada@example.test')
  }
  await approveByKeyboard(link)
  const second = await commit('b.txt', { branch: 'change' })
  await isMergeableAt(second)
  expect(await merge({ head_commit_id: first })).toMatchObject({ status: 409, message: 'head out of date' })

  await approveByKeyboard((await merge({ head_commit_id: second })).approval.url)
  expect((await merge({ head_commit_id: second, force_merge: true })).code).toBe('approval-required')
  await isMergeableAt(second)
  expect([(await pull()).merged, (await merge({ head_commit_id: second })).status, (await pull()).merged]).toEqual([
    false,
    200,
    true,
  ])
  expect((await merge({ head_commit_id: second })).code).toBe('approval-required')
  await click(ada, 'All calls')
  expect(await mainOf(ada)).toMatch(/Waiting\s+2\b/)
  await shoot(ada, 'list')

  const log = readFileSync(join(owner.folder, 'audit.jsonl'), 'utf8')
  expect(log.match(/"approvedBy":"ada@example.test"/g)).toHaveLength(2)
  const seen = [log, shown, await ada.content(), proxy.output(), JSON.stringify(hook.messages)].join()
  for (const secret of [gitea.token, token, 'PLANTED', 'hook-secret']) expect(seen).not.toContain(secret)
})

test('a public client signs in, but not with an unverified address, the answer to another browser, or a used code', async () => {
  const { provider } = running
  const listen = { ...ANY_PORT, port: await freePort() }
  const client = { client_id: 'public', token_endpoint_auth_method: 'none' }
  provider.addClient({ ...client, redirect_uris: [`http://127.0.0.1:${listen.port}/callback`] })
  const approvals = { listen, clientId: 'public', approvers: { email: ['ada@example.test'] } }
  const { page, place, close, events } = await holding(approvals, { issuer: provider.issuer })
  async function attempt(login) {
    const visitor = fetcher(page)
    const { href } = await provider.signIn((await visitor.open('/sign-in/provider')).headers.location, login)
    return { visitor, href, cookie: [...visitor.cookies.values()].join('; ') }
  }
  const [ada, mallory] = [await attempt('ada'), await attempt('mallory')]
  expect((await mallory.visitor.open(ada.href)).status).toBe(400)
  expect((await mallory.visitor.open(mallory.href)).status).toBe(403)
  expect([(await ada.visitor.open(ada.href)).status, (await ada.visitor.open('/')).status]).toEqual([303, 200])
  expect((await fetcher(page).open(ada.href, { cookie: ada.cookie })).status).toBe(502)
  expect(events).toMatchObject([{ code: 'sign-in-failed', message: expect.stringContaining('invalid_grant') }])

  await close()
  await holding({ ...approvals, approvers: { email: ['bob@example.test'] } }, { issuer: provider.issuer }, place)
  expect((await ada.visitor.open('/')).status).toBe(401)
})

test.each([
  ['desktop', 'light', { width: 1100, height: 700 }],
  ['desktop', 'dark', { width: 1100, height: 700 }],
  ['phone', 'light', { width: 320, height: 640, isMobile: true }],
  ['phone', 'dark', { width: 375, height: 640, isMobile: true }],
])('every view fits a %s in %s and passes axe, with hostile values', async (device, scheme, viewport) => {
  const { page: url, ask, remove } = await holding()
  const body = {
    sku: '<img src=x onerror=alert(1)>"><script>alert(1)</script>',
    note: `Refund\u202e 001\u202c to p\u0430ypal\u200b\nsecond line ${'long'.repeat(30)}`,
    count: 3,
    password: 'PLANTED',
    lines: [{ price: '3', tags: ['a', null], deep: { deeper: {} } }],
  }
  const { approval } = await ask('POST /v1/refunds', { token: writer, body })
  await remove()
  const page = await ownPage(viewport)
  await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value: scheme }])
  async function check(view) {
    expect(await barriersIn(page), view).toEqual([])
    await shoot(page, `${device}-${scheme}-${view}`)
  }
  await page.goto(approval.url)
  await check('stranger')
  await page.goto((await withKey(url, 'POST /links', { form: { next: approval.id } })).url)
  await check('link')
  await enter(page)
  expect(await mainOf(page)).toContain('Who asks')
  await check('call')
  expect(await mainOf(page)).toContain(body.sku)
  expect(await textsOf(page, 'mark')).toEqual(['U+202E', 'U+202C', 'U+0430', 'U+200B'])
  await page.type('[name=reason]', 'That is no order of ours')
  await enter(page)
  expect(await mainOf(page)).toContain('Declined by')
  await check('declined')
  await page.goto(url)
  await check('list')
})
