import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { isOwnCall } from '../../src/gateway/approvals/approvers.js'
import { heldCalls } from '../../src/gateway/approvals/held-calls.js'
import { holder } from '../../src/gateway/approvals/hold.js'
import { compile } from '../../src/index.js'
import { memoryStore } from '../../src/store/memory.js'
import { approve, keys, partOf, site, tokenFor, writer } from '../gateway/support.js'
import { describeApi } from '../support/describe.js'
import { writeSealed } from '../support/seal.js'
import { testDamage } from './damage.js'
import { chat, decide, holding, withKey } from './support.js'

function later(seconds) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + seconds * 1000 })
  onTestFinished(() => void vi.useRealTimers())
}

test('a repeat makes no second entry, whatever names its attempt, and after approval passes once', async () => {
  const { remove, page } = await holding()
  const attempt = (n) =>
    remove('7', { headers: { 'x-request-id': `r${n}`, traceparent: `t${n}`, 'user-agent': `u${n}` } })
  const answers = await Promise.all([1, 2, 3].map(attempt))
  const [{ approval, detail }] = answers
  expect(answers.map((answer) => answer.approval)).toEqual([approval, approval, approval])
  expect(approval).toEqual({ id: approval.id, url: `${page}/calls/${approval.id}`, expiresAt: expect.any(String) })
  expect(detail).toContain(approval.url)
  expect((await withKey(page, 'GET /')).calls).toHaveLength(1)

  await decide(page, answers[0])
  const raced = await Promise.all([4, 5, 6, 7].map(attempt))
  expect(raced.map(({ status }) => status).sort()).toEqual([200, 403, 403, 403])
  expect((await withKey(page, 'GET /')).calls.map(({ state }) => state)).toEqual(['waiting', 'used'])
})

test('a declined call does not take the room of those that wait', async () => {
  const { page, ask } = await holding()
  const refund = (letter) => ask('POST /v1/refunds', { token: writer, body: { sku: letter.repeat(500_000) } })
  for (const letter of 'abcd') await decide(page, await refund(letter), 'decline')
  expect([(await refund('e')).code, (await refund('d')).code]).toEqual(['approval-required', 'approval-declined'])
})

test('an approval is for no other value, header, credential or caller', async () => {
  const { remove, page, ask } = await holding()
  await decide(page, await remove())
  const others = [
    remove('8'),
    remove('7', { headers: { 'x-force': '1' } }),
    remove('7', { headers: { authorization: 'Bearer other' } }),
    ask('DELETE /v1/orders/7?api_key=k', { token: writer }),
    remove('7', { token: await tokenFor('other', ['*']) }),
  ]
  expect((await Promise.all(others)).map(({ code }) => code)).toEqual(Array(5).fill('approval-required'))
  expect((await remove()).status).toBe(200)
})

test('a declined call says who and why, and is not asked again while that stands', async () => {
  const { remove, page, place } = await holding({ seconds: 60 })
  const held = await remove()
  await decide(page, held, 'decline', { form: { reason: 'Not on a Friday' } })
  expect(await remove()).toMatchObject({ code: 'approval-declined', outcome: 'deny' })
  expect((await remove()).detail).toMatch(/^approver \(key .*"Not on a Friday"/)
  expect((await decide(page, held)).status).toBe(409)
  later(61)
  expect((await remove()).approval.id).not.toBe(held.approval.id)
  expect(place.events).toEqual([])
})

test('neither a call nor its approval outlasts its time, and an approval can be taken back until it is used', async () => {
  const { remove, page } = await holding({ seconds: 60 })
  const [waiting, approved, withdrawn, used] = await Promise.all(['a', 'b', 'c', 'd'].map((id) => remove(id)))
  for (const held of [approved, withdrawn, used]) await decide(page, held)
  expect([(await decide(page, withdrawn, 'decline')).state, (await remove('c')).code]).toEqual([
    'declined',
    'approval-declined',
  ])
  expect([(await remove('d')).status, (await decide(page, used, 'decline')).status]).toEqual([200, 409])
  later(61)
  expect([(await decide(page, waiting)).status, (await remove('b')).code]).toEqual([409, 'approval-required'])
})

test('a caller has twenty calls waiting at most, and no large one, and others are not kept out', async () => {
  const { remove, page, ask } = await holding()
  const answers = await Promise.all(Array.from({ length: 25 }, (_, id) => remove(id)))
  expect(answers.filter(({ code, status }) => code === 'too-many-held' && status === 429)).toHaveLength(5)
  const token = await tokenFor('other', ['*'])
  const refund = (letter, size) => ask('POST /v1/refunds', { token, body: { sku: letter.repeat(size) } })
  expect(await refund('x', 600_000)).toMatchObject({
    status: 413,
    code: 'too-large-to-hold',
    challenge: expect.any(String),
  })
  const codes = []
  for (const letter of 'abcde') codes.push((await refund(letter, 500_000)).code)
  expect(codes).toEqual([...Array(4).fill('approval-required'), 'too-many-held'])
  await decide(
    page,
    answers.find(({ approval }) => approval),
    'decline',
  )
  expect((await remove('new')).code).toBe('approval-required')
})

test('two gateways on one folder, and a restarted one, share the calls, and one of them lets the call pass', async () => {
  const first = await holding()
  const second = await holding({ listen: undefined, url: first.page }, {}, first.place)
  const held = await second.remove()
  expect((await first.remove()).approval).toEqual(held.approval)
  await decide(first.page, held)
  await first.close()
  const third = await holding({}, {}, first.place)
  const raced = await Promise.all([second, third, second, third].map(({ remove }) => remove()))
  expect(raced.filter(({ status }) => status === 200)).toHaveLength(1)
})

test('a signed approval still works beside the page, and nobody approves their own call either way', async () => {
  const { remove, page } = await holding()
  expect((await remove('7', { approval: await approve((await remove()).challenge) })).status).toBe(200)
  const token = await tokenFor('Approver@example.test', ['*'])
  const own = await remove('7', { token })
  expect((await decide(page, own)).status).toBe(403)
  expect((await remove('7', { token, approval: await approve(own.challenge) })).code).toBe('approval-own')
  expect((await decide(page, own, 'decline')).state).toBe('declined')
})

test.each([
  [['ada'], ['agent', 'ADA'], true],
  [['ada@example.test'], ['ada'], true],
  [['ada@example.test'], ['ada@other.test'], false],
  [['ada'], ['adam', 'ada-bot'], false],
])('%j and the caller %j are one: %s', (aliases, caller, expected) => {
  expect(isOwnCall({ name: '', aliases }, caller)).toBe(expected)
})

test('the log has each verdict, and the name of the approver whose approval was used', async () => {
  const place = (await holding()).place
  const { remove, page } = await holding({}, { audit: place.audit }, place)
  const [yes, no] = [await remove('a'), await remove('b')]
  await decide(page, yes)
  await decide(page, no, 'decline', { form: { reason: 'Wrong order' } })
  await remove('a')
  const records = readFileSync(place.audit.file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const by = expect.stringMatching(/^approver \(key [\w-]{8}\)$/)
  expect(records.filter(({ type, approvedBy }) => type === 'approval' || approvedBy)).toMatchObject([
    { approval: yes.approval.id, caller: 'writer', tool: 'deleteOrder', verdict: 'approved', by },
    { approval: no.approval.id, verdict: 'declined', by, reason: 'Wrong order' },
    { outcome: 'allow', approval: yes.approval.id, approvedBy: by },
  ])
})

test('an approval is not used up by a call that the log could not take', async () => {
  const place = await site()
  const { remove, page } = await holding({}, { audit: place.audit }, place)
  await decide(page, await remove())
  appendFileSync(place.audit.file, 'another program\n')
  await vi.waitFor(async () => expect((await remove('other')).code).toBe('audit-unavailable'), 5000)
  expect((await remove()).code).toBe('audit-unavailable')
  expect((await withKey(page, 'GET /')).calls.at(-1).state).toBe('approved')
})

test('no planted secret is stored, shown or announced, and each is still bound', async () => {
  const hook = await chat()
  const { ask, page, path } = await holding({ webhook: hook.url })
  const sha = '3f786850e387550fdab836ed7e6dc881de23001b'
  const body = (password) => ({
    sku: 'plain',
    password,
    sha,
    max_tokens: 64,
    config: { token: 'PLANTED2', url: 'https://ci:PLANTED3@example.test/', auth: { kind: 'basic', pin: 7654321 } },
    env: [{ name: 'API_TOKEN', value: 'PLANTED4' }],
    note: `see ghp_PLANTED5${'a'.repeat(30)} and ${writer}`,
  })
  const headers = { authorization: 'Basic PLANTED6', cookie: 'sid=PLANTED7', 'x-pin': 'PLANTED8' }
  const refund = (password) =>
    ask('POST /v1/refunds?api_key=PLANTED9', { token: writer, body: body(password), headers })
  const held = await refund('PLANTED1')
  const shown = await decide(page, held)
  expect(shown.call.arguments.body).toMatchObject({
    sku: 'plain',
    sha,
    max_tokens: 64,
    config: { auth: { kind: 'basic' } },
  })
  await vi.waitFor(() => expect(hook.messages).toHaveLength(1))
  expect([(await refund('PLANTED0')).status, (await refund('PLANTED1')).status]).toEqual([403, 200])
  await vi.waitFor(() => {
    const files = readdirSync(path('state'), { recursive: true }).map((name) => join(path('state'), name))
    const stored = files.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file, 'utf8'))
    expect(stored.join()).toContain('plain')
    const everything = JSON.stringify([shown, hook.messages, stored])
    expect(everything).not.toMatch(/PLANTED|7654321|sha256:/)
    expect(everything).not.toMatch(partOf(writer))
  })
})

testDamage(
  'a folder',
  async () => {
    const gateway = await holding()
    const folder = gateway.path('state/held-calls')
    const find = () => {
      const version = readdirSync(folder).find((name) => name.length > 64)
      return { place: join(folder, version.slice(0, 32)), file: join(folder, version) }
    }
    return { gateway, find, remove: ({ place }) => rmSync(place, { recursive: true }) }
  },
  {
    'is cut short': ({ file }) => truncateSync(file, 40),
    'is changed': ({ file }) => writeFileSync(file, readFileSync(file, 'utf8').replace('"waiting"', '"approved"')),
    'has lost its text': ({ file }) => rmSync(file),
    'has a stray file': ({ place }) => writeFileSync(join(place, 'stray'), ''),
    'is no folder': ({ place }) => {
      rmSync(place, { recursive: true })
      writeFileSync(place, '')
    },
  },
)

test('in any order of events, and with a store that falls back to a snapshot, no approval passes twice', async () => {
  const step = fc.tuple(
    fc.constantFrom('call', 'call', 'approve', 'decline', 'snapshot', 'restore'),
    fc.constantFrom('a', 'b'),
  )
  const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 40 }), async (steps) => {
    const { heldCalls: records } = memoryStore()
    let { usedApprovals } = memoryStore()
    const open = () => heldCalls({ records, seconds: 60, hasWebhook: false, usedApprovals })
    const unused = { a: 0, b: 0 }
    let snapshot = null
    for (const [action, digest] of steps) {
      const { waiting, decided } = await open().list()
      const entry = [...waiting, ...decided].find((one) => one.digest === digest)
      const key = entry?.id.slice(16)
      if (action === 'call') {
        const { entry } = await open().present('agent', digest, () => ({ aliases: ['agent'] }))
        if (entry.state === 'used') expect(--unused[digest]).toBeGreaterThanOrEqual(0)
      } else if (action === 'snapshot') snapshot = key && { key, ...(await records.read(key)) }
      else if (action === 'restore' && snapshot) {
        await records.replace(snapshot.key, (await records.read(snapshot.key)).version, snapshot.text, 60)
        usedApprovals = memoryStore().usedApprovals
      } else if (entry && action !== 'restore') {
        const { state } = await open().decide(entry.id, `${action}d`, { name: 'ada', aliases: ['ada'] })
        if (state) unused[digest] = state === 'approved' ? 1 : 0
      }
    }
  })
  await fc.assert(property, { seed: 16, numRuns: 300 })
})

test('an approval that is given back passes again', async () => {
  const { heldCalls: records, usedApprovals } = memoryStore()
  const calls = heldCalls({ records, seconds: 60, hasWebhook: false, usedApprovals })
  const present = () => calls.present('agent', 'a', () => ({ aliases: [] }))
  const { id } = (await present()).entry
  await calls.decide(id, 'approved', { name: 'ada', aliases: [] })
  for (const _ of [1, 2]) {
    expect((await present()).entry).toMatchObject({ id, state: 'used' })
    await calls.giveBack(id)
  }
})

test('an approval does not pass if its scope ends just as it is used', async () => {
  const { heldCalls: records, usedApprovals } = memoryStore()
  const calls = heldCalls({ records, seconds: 60, hasWebhook: false, usedApprovals })
  const [{ policy }, caller] = [(await holding()).core.current, { id: 'agent', grants: ['*'] }]
  const decision = policy.decideCall({ tool: 'deleteOrder', arguments: { id: '7' } }, caller)
  const hold = () => holder(calls, String)({ policy, caller, decision })
  await calls.decide((await hold()).approval.id, 'approved', { name: 'ada', aliases: [] })
  usedApprovals.spend = memoryStore().usedApprovals.spend
  expect((await hold()).code).toBe('approval-stale')
})

test("the webhook gets each call once, with a caller's text inert, and a failure loses nothing", async () => {
  const hook = await chat()
  const { remove, page, events, close } = await holding({ webhook: hook.url })
  const token = await tokenFor('<!channel> `x` <https://evil.test|ok>\n&', ['*'])
  const { approval } = await remove('value', { token })
  await remove('value', { token })
  await vi.waitFor(() => expect(hook.messages).toHaveLength(1))
  expect(hook.messages[0].text.split('\n')).toEqual([
    "`&lt;!channel&gt; 'x' &lt;https[:]//evil.test|ok&gt;\\u{a}&amp;` asks for approval on Orders: deleteOrder",
    '`deleteOrder` `DELETE /orders/{id}`',
    `<${approval.url}|Review the call>`,
  ])

  hook.status = 500
  const unheard = await remove()
  await vi.waitFor(() => expect(hook.messages).toHaveLength(3), 10_000)
  hook.status = 200
  later(61)
  await remove('value', { token })
  await remove()
  await vi.waitFor(() => expect(hook.messages).toHaveLength(4))
  expect(hook.messages[3].text).toContain(unheard.approval.url)
  expect((await decide(page, unheard)).state).toBe('approved')
  await close()
  await vi.waitFor(() => expect(events).toMatchObject([{ code: 'webhook-failed' }]))
  expect(events[0].message).toContain('status 500')
  expect(events[0].message).not.toContain('hook-secret')
})

test('many callers cannot flood the webhook', async () => {
  const hook = await chat()
  const { remove, events } = await holding({ webhook: hook.url })
  for (const caller of 'abcd') {
    const token = await tokenFor(caller, ['*'])
    await Promise.all(Array.from({ length: 16 }, (_, id) => remove(id, { token })))
  }
  await vi.waitFor(() => expect(hook.messages).toHaveLength(60), 10_000)
  expect(events).toMatchObject([{ code: 'webhook-failed' }])
})

test("the page says which rule or budget asks, and hides what a secret's own operation or a private key holds", async () => {
  const schema = {
    type: 'object',
    properties: { data: { type: 'string' }, note: { type: 'string' }, count: { type: 'integer' } },
  }
  const put = { operationId: 'putSecret', requestBody: { content: { 'application/json': { schema } } }, responses: {} }
  const approve_when = { properties: { body: { required: ['note'] } } }
  const rules = [{ match: { names: ['putSecret'] }, approve_when, budget: { calls: 1, per: '1h', over: 'approve' } }]
  const { manifest } = await compile(describeApi({ '/secrets': { put } }), { rules })
  const place = await site()
  await writeSealed(place.folder, manifest)
  const { ask, page } = await holding({}, {}, place)
  const token = await tokenFor('agent', ['*'], { aud: manifest.api.id })
  const attempt = (body) => ask('PUT /secrets', { token, body })
  const body = { data: 'PLANTED', note: `Key:\n${keys.audit.privateKey}Done` }
  const { call } = await decide(page, await attempt(body))
  expect(call.why.join()).toContain('"required":["note"]')
  expect(call.arguments.body).toEqual({
    data: '[redacted]',
    note: 'Key:\n-----BEGIN PRIVATE KEY-----[redacted]\n-----END PRIVATE KEY-----\nDone',
  })
  expect((await attempt(body)).status).toBe(200)
  expect((await decide(page, await attempt({}))).call.why.join()).toContain('budget of 1 call')
  expect([(await attempt({})).status, (await attempt({})).status]).toEqual([200, 403])
})

test('the list holds no values and a bounded number of calls, and counts the waiting ones that it leaves out', async () => {
  const calls = heldCalls({ records: memoryStore().heldCalls, seconds: 60, hasWebhook: false })
  const call = { aliases: [], arguments: { text: 'PLANTED' }, carried: { 'header a': 'PLANTED' } }
  for (let index = 0; index < 2125; index++) {
    const { entry } = await calls.present(`caller-${index % 200}`, `d${index}`, () => call)
    if (index < 120) await calls.decide(entry.id, 'declined', { name: 'ann', aliases: [] })
  }
  const listed = await calls.list()
  expect([listed.waiting.length, listed.decided.length, listed.unlisted]).toEqual([2000, 100, 5])
  expect(JSON.stringify(listed)).not.toContain('PLANTED')
})
