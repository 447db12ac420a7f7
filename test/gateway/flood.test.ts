import { appendFileSync, readFileSync, renameSync } from 'node:fs'
import { connect } from 'node:net'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { createGateway, verifyAuditLog } from '../../src/gateway/index.js'
import { serveMcpHttp } from '../../src/mcp/index.js'
import { toolseal } from '../support/cli.js'
import { ANY_PORT, authz, coreFor, keys, listening, reader, send, site, tokenFor } from './support.js'

afterEach(() => vi.useRealTimers())

const READ = 'GET /v1/orders/7'
const recordsOf = ({ file }, type) =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter((record) => record.type === type)
const verify = ({ file }) => verifyAuditLog(file, { trust: [keys.audit.publicKey] })
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)))
const refusal = (code, caller) => ({
  via: 'test',
  digest: 'd',
  caller,
  decision: { outcome: 'deny', code, reasons: [] },
})

test('strangers get ten records of a kind, and a caller gets one for each decision', async () => {
  const { options, audit, folder } = await site()
  const { ask, core, url, close } = await authz({ ...options, audit, metrics: true }, { maxHeaders: 2000 })
  const expired = await tokenFor('a', [], { seconds: -5 })
  const floods = {
    'token-missing': () => ask(READ),
    'token-invalid': (index) => ask(READ, { token: `junk${index}` }),
    'token-expired': () => ask(READ, { token: expired }),
    'headers-too-large': () => ask(READ, { token: 'x'.repeat(3000) }),
    'request-malformed': () => connect(new URL(url).port, '127.0.0.1').end('not HTTP\r\n\r\n').toArray(),
  }
  const answers = []
  for (const [code, flood] of Object.entries(floods)) {
    answers.push(...(await times(25, flood)))
    expect(await core.metrics()).toContain(`code="${code}"} 25\n`)
  }
  const denied = await times(25, () => ask('GET /v1/reports', { token: reader }))
  const written = recordsOf(audit, 'decision').map(({ receipt }) => receipt)
  expect(written).toHaveLength(5 * 10 + 25)
  expect(written).toEqual(expect.arrayContaining(denied.map(({ receipt }) => receipt)))

  await close()
  const [summary, ...others] = recordsOf(audit, 'summary')
  const counted = Object.fromEntries(Object.keys(floods).map((code) => [code, 15]))
  expect([summary.codes, others]).toEqual([counted, []])
  const receipts = answers.flatMap(({ receipt }) => receipt ?? [])
  expect(new Set(receipts.filter((receipt) => !written.includes(receipt)))).toEqual(new Set([summary.receipt]))
  expect(await verify(audit)).toMatchObject({ verified: true, decisions: 75, counted })
  expect((await toolseal(folder, 'audit', audit.file, '--trust', 'audit.pub')).stdout).toContain('15 token-missing')
})

test('the middleware, the Fetch handler and MCP count too', async () => {
  const [first, second] = [await site(), await site()]
  const gateway = await createGateway({ ...first.options, audit: first.audit })
  const server = await listening((request, response) => gateway.middleware(request, response, () => response.end()))
  onTestFinished(server.close)
  const handler = gateway.protect(() => new Response())
  await times(20, () => send(server.url, READ))
  await times(20, () => handler(new Request(`${server.url}/v1/orders/7`)))
  await gateway.close()
  const mcp = await serveMcpHttp({ ...second.options, audit: second.audit, listen: ANY_PORT, baseUrl: server.url })
  await times(40, () => send(mcp.url, 'POST /mcp'))
  await mcp.close()
  for (const { audit } of [first, second]) {
    expect(await verify(audit)).toMatchObject({ decisions: 10, counted: { 'token-missing': 30 } })
  }
})

test('anonymous has one rate limit, its allows are all recorded, and its refusals are counted', async () => {
  const { options, audit } = await site()
  const rateLimit = { requests: 40, seconds: 3600 }
  const { ask, close } = await authz({ ...options, audit, anonymous: true, rateLimit })
  await times(25, (index) => ask(`GET /nowhere/${index}`))
  const statuses = (await times(40, () => ask(READ))).map(({ status }) => status)
  expect(statuses.sort()).toEqual([...Array(15).fill(200), ...Array(25).fill(429)])
  await times(45, () => ask(READ, { token: reader }))
  await close()
  expect(recordsOf(audit, 'decision').filter(({ outcome }) => outcome === 'allow')).toHaveLength(15 + 40)
  expect(recordsOf(audit, 'summary')).toMatchObject([
    { codes: { 'unknown-route': 15, 'rate-limited': 20 }, callers: { anonymous: 30, reader: 5 } },
  ])
})

test('each minute has its own records and summary, which fits a line and waits for a log that fails', async () => {
  const { options, audit, path } = await site()
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  const core = await coreFor({ ...options, audit })
  const flood = () => times(500, (index) => core.record(refusal('rate-limited', { id: `${index}`.padEnd(900, '\0') })))
  for (const _ of [1, 2]) {
    await flood()
    vi.advanceTimersByTime(60_000)
  }
  vi.advanceTimersByTime(60_000)
  expect(recordsOf(audit, 'summary')).toHaveLength(2)
  expect(await verify(audit)).toMatchObject({ verified: true, decisions: 20, counted: { 'rate-limited': 980 } })

  await flood()
  appendFileSync(audit.file, 'from another program\n')
  vi.advanceTimersByTime(60_000)
  renameSync(audit.file, path('old.jsonl'))
  await core.close()
  expect(await verify(audit)).toMatchObject({ verified: true, counted: { 'rate-limited': 490 } })
})

test('events that requests raise are bounded whatever their text, and all are counted', async () => {
  const { options, events } = await site()
  const core = await coreFor({ ...options, metrics: true })
  const flood = () =>
    times(100, (index) => {
      core.notify('gateway-error', `fault ${index}`)
      core.notify('jwks-unavailable', 'down')
    })
  await flood()
  expect(events).toHaveLength(3 + 1)
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 10_000 })
  await flood()
  expect(events).toHaveLength(8)
  expect(await core.metrics()).toContain('{code="gateway-error"} 200')
})
