import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test, vi } from 'vitest'
import { callLines } from '../../src/cli/audit-text.js'
import { progressOf } from '../../src/cli/flags/logs.js'
import { joinResults } from '../../src/gateway/audit/join-results.js'
import { toolseal } from '../support/cli.js'
import { coreFor, site } from './support.js'

const DAY = 86_400_000
const allowed = { outcome: 'allow', code: 'allowed', tool: 'getOrder', reasons: [], role: 'clerk' }
const denied = { outcome: 'deny', code: 'grant-required', tool: 'deleteOrder', reasons: [] }

/** A configured folder, and a server whose log a test fills. */
async function logging(serve = {}) {
  const place = await site()
  const { folder, options, audit, path } = place
  writeFileSync(
    path('toolseal.json'),
    JSON.stringify({ serve: { audit: 'audit.jsonl', audit_key: 'audit.key', ...serve } }),
  )
  async function open(file = audit.file) {
    const core = await coreFor({ ...options, audit: { ...audit, file } })
    const record = (caller, decision, id = '7') =>
      core.record({
        ...{ via: 'proxy', cause: 'call', digest: 'd', policy: core.current.policy, caller: { id: caller } },
        request: { method: 'GET', url: `/v1/orders/${id}` },
        decision: { ...decision, arguments: { id, limit: 2 } },
      })
    return { ...core, record }
  }
  const run = (...args) => toolseal(folder, 'audit', ...args)
  const list = async (...args) => (await run(...args, '--json')).stdout.split('\n').filter(Boolean).map(JSON.parse)
  return { ...place, open, core: await open(), run, list }
}

test('in its folder, `audit` needs no flags, and answers from the log of each server', async () => {
  const { core, open, run, list, path } = await logging({ mcp: { audit: 'mcp.jsonl' }, authz: { audit: 'none.jsonl' } })
  const mcp = await open(path('mcp.jsonl'))
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2027-01-01T10:00:00Z') })
  onTestFinished(() => vi.useRealTimers())
  await mcp.record('agent-1', denied)
  vi.setSystemTime(Date.now() + 8 * DAY)
  core.recordResult(await core.record('agent-1', allowed), { status: 404, ms: 12 })
  await core.record('agent-2', allowed)
  await Promise.all([core.close(), mcp.close()])

  expect((await run()).stdout).toMatch(/^Verified .*audit.jsonl: 2 decisions.*\nVerified .*mcp.jsonl: 1 decisions/)
  expect((await run('--caller', 'agent-1')).stdout.split('\n')).toEqual([
    'TIME (UTC)           CALLER   TOOL         DECISION                API           REQUEST',
    '2027-01-01 10:00:00  agent-1  deleteOrder  denied: grant-required  -             DELETE /v1/orders/7',
    '2027-01-09 10:00:00  agent-1  getOrder     allowed: role clerk     404 in 12 ms  GET /v1/orders/7 limit=2',
    '',
  ])
  for (const [flags, count] of [
    ['--since 7d', 2],
    ['--since 2027-01-01', 3],
    ['--since 2027-01-01T10:01', 2],
    ['--since 2027-01-01T10:01+01:00', 3],
    ['--caller agent', 0],
    ['--caller agent-* --tool get*', 2],
    ['--tool getOrder --tool deleteOrder', 3],
    ['--outcome deny', 1],
  ])
    expect(await list(...flags.split(' ')), flags).toHaveLength(count)
  expect(await list('--summary', '--caller', 'agent-1')).toMatchObject([
    { caller: 'agent-1', tool: 'deleteOrder', allowed: 0, denied: 1, failed: 0 },
    { caller: 'agent-1', tool: 'getOrder', allowed: 1, denied: 0, failed: 1, last: '2027-01-09T10:00:00.000Z' },
  ])
  for (const flags of ['--since yesterday', '--since 2027-02-30', '--outcome denied', '--save-checkpoint kept.json'])
    expect((await run(...flags.split(' '))).status, flags).toBe(2)
})

test('a log that fails verification gives no answer, even from its good part', async () => {
  const { core, run, audit } = await logging()
  for (const id of ['1', '2']) await core.record('agent', allowed, id)
  await core.close()
  const whole = readFileSync(audit.file, 'utf8')
  const unsigned = whole.slice(0, whole.lastIndexOf('{"seq"'))
  for (const text of [whole.replace('/orders/2', '/orders/3'), unsigned]) {
    writeFileSync(audit.file, text)
    for (const flag of ['--caller=agent', '--summary'])
      expect(await run(flag)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('not verified') })
  }
  appendFileSync(audit.file, '{"seq":')
  const torn = await run('--caller=agent')
  expect([torn.stdout.match(/orders\/\d/g), torn.stderr]).toEqual([['orders/1'], expect.stringContaining('audit-torn')])
})

test("a caller's text cannot command the terminal", async () => {
  const { core, run } = await logging()
  await core.record('a\u001b[2J\n\u202e', allowed, '\u009b\r')
  for (const flags of [['--caller=*'], ['--summary'], ['--caller=*', '--json']]) {
    const { stdout } = await run(...flags)
    expect(stdout).toContain('202e')
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u)
  }
})

test('a long answer is whole, and a slow call keeps its result', async () => {
  const { core, list } = await logging()
  const slow = await core.record('slow', allowed)
  for (let batch = 0; batch < 41; batch++)
    for (const each of await Promise.all(Array.from({ length: 250 }, () => core.record('agent', allowed))))
      core.recordResult(each, { status: 200, ms: 1 })
  core.recordResult(slow, { status: 504, ms: 30_000 })
  await core.close()
  const calls = await list('--caller=*')
  expect(calls.filter(({ status }) => status === 200)).toHaveLength(10_250)
  expect(calls.filter(({ caller }) => caller === 'slow')).toMatchObject([{ status: 504 }])
})

test('a held call shows what became of it', async () => {
  const records = [
    { type: 'decision', receipt: 'a', outcome: 'needs-approval', approval: 'one' },
    { type: 'decision', receipt: 'b', outcome: 'needs-approval', approval: 'two' },
    { type: 'approval', approval: 'one', verdict: 'declined', by: 'ada' },
  ]
  const calls = await Readable.from(joinResults(Readable.from([records]), () => true)).toArray()
  expect(callLines(calls).join('\n')).toMatch(/held, then declined by ada \(one\).*\n.*held \(two\)/)
})

test('a long read shows its progress', () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  const told = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  onTestFinished(() => void [vi.useRealTimers(), told.mockRestore()])
  const onRead = progressOf(['audit.jsonl'])
  onRead(1e6)
  vi.advanceTimersByTime(2000)
  for (const bytes of [2e6, 1e6]) onRead(bytes)
  expect(told.mock.calls).toEqual([[expect.stringContaining('audit.jsonl: 3 MB')]])
})

test.each([1, 2])('a log of format %i answers too', async (version) => {
  const fixture = fileURLToPath(new URL(`../fixtures/formats/audit-${version}`, import.meta.url))
  const { stdout } = await toolseal('.', 'audit', `${fixture}.jsonl`, '--trust', `${fixture}.pub`, '--tool', 'getOrder')
  expect(stdout).toMatch(/reader +getOrder +allowed/)
})

test("a verdict in another server's log is joined to its call, whichever log is read first", async () => {
  const held = (receipt, time) => ({ type: 'decision', receipt, time, outcome: 'needs-approval', approval: 'one' })
  const decided = (verdict, time) => ({ type: 'approval', time, approval: 'one', verdict, by: 'ada' })
  const joined = (...records) => Readable.from(joinResults(Readable.from([records]), () => true)).toArray()
  const verdicts = async (...records) => (await joined(...records)).map(({ verdict }) => verdict)
  expect(await verdicts(decided('approved', '2'), held('a', '1'), held('b', '3'))).toEqual(['approved', undefined])
  expect(await verdicts(decided('declined', '3'), held('a', '1'), decided('approved', '2'))).toEqual(['declined'])
})
