import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { dirname } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { toolseal } from '../support/cli.js'
import { ANY_PORT, authz, reader, send, site } from './support.js'

afterEach(() => vi.useRealTimers())

async function running(prepare = () => {}) {
  const place = await site()
  mkdirSync(place.path('logs'))
  const file = place.path('logs/audit.jsonl')
  prepare(file, place)
  const gateway = await authz({ ...place.options, audit: { ...place.audit, file } }, { adminListen: ANY_PORT })
  const read = async () => (await gateway.ask('GET /v1/orders/7', { token: reader })).status
  const readiness = async () => (await send(gateway.adminUrl, 'GET /readyz')).text.trim()
  const audit = (...args) => toolseal(place.folder, 'audit', ...args, '--trust', 'audit.pub')
  const report = async (...files) => JSON.parse((await audit(...files, '--json')).stdout)
  await read()
  await read()
  return { ...place, ...gateway, file, read, readiness, audit, report }
}

function replace(file, text) {
  writeFileSync(`${file}.new`, text)
  renameSync(`${file}.new`, file)
}

test.each([
  ['deleted', (file) => rmSync(file)],
  ['deleted with its folder', (file) => rmSync(dirname(file), { recursive: true })],
  ['replaced by an empty file', (file) => replace(file, '')],
  ['replaced by an earlier copy', (file) => replace(file, readFileSync(file, 'utf8').split('\n', 4).join('\n'))],
])('a log that is %s is written back, and that is told', async (_, harm) => {
  const { file, read, readiness, audit, report, events } = await running()
  const before = readFileSync(file, 'utf8')
  harm(file)
  expect([await readiness(), await read()]).toEqual(['audit-deleted', 200])
  expect(events).toEqual([{ code: 'audit-deleted', message: expect.stringContaining('6 records have been written') }])
  expect(readFileSync(file, 'utf8').slice(0, before.length)).toBe(before)
  const whole = { verified: true, decisions: 3, checkpoint: expect.any(Object) }
  expect(await report(file)).toEqual({ ...whole, restored: [expect.any(String)] })
  expect(await audit(file)).toMatchObject({ status: 0, stderr: expect.stringContaining('[audit-deleted]') })
  await expect.poll(() => existsSync(`${file}.lock`), { timeout: 20_000 }).toBe(true)
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 10_000 })
  expect(await readiness()).toBe('ok')
})

test("the file that took the log's place is kept, and a deletion just before the end is found", async () => {
  const { file, path, core, report } = await running()
  replace(file, 'my notes\n')
  await core.close()
  const kept = readdirSync(path('logs')).find((name) => name.includes('.replaced-'))
  expect(readFileSync(path(`logs/${kept}`), 'utf8')).toBe('my notes\n')
  expect(await report(file)).toMatchObject({ verified: true, decisions: 2 })
})

test('a log behind a symbolic link is written back where it was', async () => {
  const { path, read, report } = await running((file, { path }) => symlinkSync(path('real.jsonl'), file))
  rmSync(path('real.jsonl'))
  await read()
  expect(await report('real.jsonl')).toMatchObject({ verified: true, decisions: 3 })
})

test('records that cannot be saved are a recorded fault, unless a whole copy is given', async () => {
  const { file, path, read, readiness, audit, report, events } = await running()
  copyFileSync(file, path('copy.jsonl'))
  truncateSync(file, 10)
  expect(await readiness()).toBe('audit-unavailable')
  rmSync(file)
  expect([await read(), await readiness()]).toEqual([200, 'audit-deleted'])
  expect(events[1]).toEqual({ code: 'audit-deleted', message: expect.stringContaining('are lost') })
  expect(await report(file)).toMatchObject({ verified: false, decisions: 1, fault: { code: 'audit-deleted', line: 1 } })
  expect(await audit(file)).toMatchObject({ status: 1, stdout: expect.stringMatching(/^Not verified.*6 records/) })
  expect(await report('copy.jsonl', file)).toMatchObject({ verified: true, decisions: 3 })
  writeFileSync(path('copy.jsonl'), `${readFileSync(path('copy.jsonl'), 'utf8').split('\n', 4).join('\n')}\n`)
  expect((await report('copy.jsonl', file)).fault.code).toBe('audit-deleted')
})

test('a rename is no fault, and the new file alone is said to be a part', async () => {
  const { file, path, read, readiness, audit, report, events } = await running()
  renameSync(file, path('old.jsonl'))
  expect([await read(), await readiness(), events]).toEqual([200, 'ok', []])
  expect(await report(file)).toMatchObject({ verified: true, follows: { file, seq: 6 } })
  const { status, stdout } = await audit(file)
  expect([status, stdout]).toEqual([0, expect.stringMatching(/^Only part.*follows 6 records that were not given/)])
  expect(stdout).not.toMatch(/verified/i)
  expect(await report('old.jsonl', file)).toEqual({ verified: true, decisions: 3, checkpoint: expect.any(Object) })
})

test('a rotation onto an earlier copy does not hide the records between them', async () => {
  const { file, path, read, report } = await running()
  copyFileSync(file, path('copy.jsonl'))
  await read()
  renameSync(file, path('old.jsonl'))
  renameSync(path('copy.jsonl'), file)
  await read()
  expect(await report(file)).toMatchObject({ decisions: 3, follows: { seq: 8 } })
})
