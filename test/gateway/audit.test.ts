import { createHash } from 'node:crypto'
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { fileURLToPath } from 'node:url'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { verifyAuditLog } from '../../src/gateway/index.js'
import { runPipeline } from '../../src/pipeline/pipeline.js'
import { writeSealed } from '../support/seal.js'
import { approve, authz, coreFor, keys, manifest, partOf, reader, site, writer } from './support.js'

const sha256 = (text) => createHash('sha256').update(text).digest('hex')
const linesOf = (file) => readFileSync(file, 'utf8').trimEnd().split('\n')
const verify = (file, options = {}) => verifyAuditLog(file, { trust: [keys.audit.publicKey], ...options })
const entry = (id) => ({
  via: 'test',
  digest: 'd',
  caller: { id: `caller-${id}` },
  decision: { outcome: 'allow', code: 'allowed', tool: 'getOrder', reasons: [], arguments: { id } },
})

/** Runs a gateway once, with one write for each size. */
async function run({ options, audit }, ...sizes) {
  const core = await coreFor({ ...options, audit })
  for (const size of sizes) await Promise.all(Array.from({ length: size }, (_, id) => core.record(entry(id))))
  await core.close()
  return linesOf(audit.file)
}

async function written(...sizes) {
  const place = await site()
  const lines = await run(place, ...sizes)
  const check = (changed, options) => {
    writeFileSync(place.path('copy'), typeof changed === 'string' ? changed : `${changed.join('\n')}\n`)
    return verify(place.path('copy'), options)
  }
  return { ...place, file: place.audit.file, lines, check }
}

test('a decision is in the log by the time it is answered, and no secret is', async () => {
  const { options, audit } = await site()
  const { ask, core } = await authz({ ...options, audit })
  const headers = { authorization: 'Bearer SECRET', cookie: 'a=SECRET' }
  const answer = await ask('GET /v1/orders/7?api_key=SECRET', { token: reader, headers })
  expect(JSON.parse(linesOf(audit.file).at(-2))).toMatchObject({
    type: 'decision',
    receipt: answer.headers['toolseal-receipt'],
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    via: 'envoy',
    caller: 'reader',
    tool: 'getOrder',
    outcome: 'allow',
    reasons: expect.any(Array),
    manifest: core.current.policy.digest,
    method: 'GET',
    path: '/v1/orders/7',
    arguments: { id: '7' },
  })
  const approval = await approve(
    (await ask('DELETE /v1/orders/sk_live_SECRET4f9Qx7Lm2Wv8Rt', { token: writer })).challenge,
  )
  await ask('DELETE /v1/orders/sk_live_SECRET4f9Qx7Lm2Wv8Rt', { token: writer, approval })
  expect(JSON.parse(linesOf(audit.file).at(-2))).toMatchObject({
    outcome: 'allow',
    approvedBy: `approver (key ${keys.approver.keyId.slice(0, 8)})`,
  })

  for (const path of [
    '/SECRET4f9Qx7Lm2Wv8Rt',
    '/v1/orders/7?limit=SECRET4f9Qx7Lm2Wv8Rt',
    '/v1/orders/7?other=SECRET',
    '/v1/orders/../SECRET4f9Qx7Lm2Wv8Rt',
  ]) {
    await ask(`GET ${path}`, { token: reader })
  }
  for (const body of [{ sku: ['SECRET'] }, '{"sku": SECRET}']) await ask('POST /v1/orders', { token: writer, body })
  await ask('GET /v1/orders/7', { token: 'SECRET' })
  const log = readFileSync(audit.file, 'utf8')
  expect(log).not.toMatch(/SECRET|toolseal1\./)
  expect(log).not.toMatch(partOf(reader, writer, approval))
  expect(await verify(audit.file)).toMatchObject({ verified: true, decisions: 10 })
})

test('a denial has the hash of what was sent, without credentials', async () => {
  const { options, audit } = await site()
  const { ask, core } = await authz({ ...options, audit, approvalKeys: [] })
  const cases = [
    ['GET /v1/orders/7?limit=2&api_key=SECRET', {}, 'token-missing', '{"id":"7","limit":2}'],
    ['POST /v1/orders/7/cancel', { token: reader }, 'grant-required', '{"id":"7"}'],
    ['POST /v1/orders', { token: writer, body: '{}' }, 'invalid-arguments', `{"body":"${sha256('{}')}"}`],
    ['POST /v1/refunds', { token: writer, body: { sku: 'a' } }, 'approvals-not-configured', '{"body":{"sku":"a"}}'],
    ['GET /v1/orders/dump?api_key=SECRET', { token: reader }, 'withheld', '{"method":"GET","path":"/v1/orders/dump"}'],
  ]
  for (const [line, request, code, text] of cases) {
    await ask(line, request)
    expect(JSON.parse(linesOf(audit.file).at(-2))).toMatchObject({ code, argumentsHash: sha256(text) })
  }
  await core.record({
    ...entry(1),
    decision: { outcome: 'deny', code: 'odd', reasons: [] },
    sent: () => ({ arguments: '\ud800' }),
  })
  expect(JSON.parse(linesOf(audit.file).at(-2))).toMatchObject({ code: 'odd', argumentsHash: null })
})

test('a body that may hold a credential stays out of the hash of a denial', async () => {
  const { options, audit, folder } = await site()
  await writeSealed(folder, { ...manifest, api: { ...manifest.api, credentials: [{ in: 'body', name: 'token' }] } })
  const { ask } = await authz({ ...options, audit })
  await ask('POST /v1/orders', { token: writer, body: { token: 'SECRET' } })
  expect(JSON.parse(linesOf(audit.file).at(-2))).toMatchObject({ outcome: 'deny', argumentsHash: sha256('{}') })
})

test('concurrent decisions share checkpoints, and restarts continue the chain', async () => {
  const place = await written(600)
  expect(place.lines.filter((line) => line.includes('"checkpoint"'))).toHaveLength(1 + 3)
  await run(place, 256, 1, 256)
  expect(await verify(place.file)).toMatchObject({ verified: true, decisions: 1113 })
})

test('the largest records still verify, however many come at once', async () => {
  const { options, audit } = await site()
  const core = await coreFor({ ...options, audit })
  const records = ['\u0001', '€'].flatMap((character) => {
    const long = character.repeat(50_000)
    const decision = { outcome: 'deny', code: 'c', tool: long, reasons: Array(50).fill(long) }
    return Array(40).fill({ ...entry(1), caller: { id: long }, approval: { approvedBy: long }, decision })
  })
  await Promise.all(records.map(core.record))
  expect(await verify(audit.file)).toMatchObject({ verified: true, decisions: 80 })
})

test('records that wait while the log is moved go to the new file, and those that wait at a close are written', async () => {
  const { options, audit, path } = await site()
  const core = await coreFor({ ...options, audit })
  const callers = ['plain', '"type"', 'é\n😀']
  const verdicts = callers.map((id) => core.record({ ...entry(1), caller: { id } }))
  renameSync(audit.file, path('old.jsonl'))
  await core.close()
  const receipts = (await Promise.all(verdicts)).map(({ receipt, outcome }) => ({ receipt, outcome }))
  const records = linesOf(audit.file)
    .map(JSON.parse)
    .filter(({ type }) => type === 'decision')
  expect(records).toMatchObject(callers.map((caller, index) => ({ caller, ...receipts[index] })))
  expect(await verify(audit.file)).toMatchObject({ verified: true, decisions: 3 })
  expect(await verify(path('old.jsonl'))).toMatchObject({ verified: true, decisions: 0 })
  rmSync(audit.file)
  expect(await core.record(entry(1))).toMatchObject({ outcome: 'deny', code: 'audit-unavailable' })
  expect(existsSync(audit.file)).toBe(false)
})

test('the records of a write that failed never reach the log, and a listener that throws changes no verdict', async () => {
  const { options, audit, path } = await site()
  const told = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  onTestFinished(() => told.mockRestore())
  const onEvent = vi.fn(() => JSON.parse('{')).mockRejectedValueOnce(new Error('The alert was not sent.'))
  const core = await coreFor({ ...options, audit, onEvent })
  appendFileSync(audit.file, 'from another program\n')
  expect((await core.record(entry(1))).code).toBe('audit-unavailable')
  renameSync(audit.file, path('old.jsonl'))
  expect((await core.record(entry(2))).code).toBe('allowed')
  expect(readFileSync(audit.file, 'utf8').match(/caller-\d/g)).toEqual(['caller-2'])
  await vi.waitFor(() => expect(told).toHaveBeenCalledTimes(2))
  expect(told.mock.calls.join()).toMatch(/audit-unavailable.*audit-restored/s)
})

test('a fault while deciding, or while seeking an approval, is a recorded denial', async () => {
  const { options, audit, events } = await site()
  const core = await coreFor({ ...options, audit })
  const withoutCanonicalForm = { outcome: 'needs-approval', tool: 'refund', reasons: [], arguments: { a: Number.NaN } }
  for (const decide of [() => JSON.parse('{'), () => withoutCanonicalForm]) {
    const way = { via: 'test', current: () => core.current, identify: () => ({ caller: { id: 'a' } }), decide }
    const { decision: verdict } = await runPipeline(core, { ...way, askApproval: core.askApproval })
    expect(verdict).toMatchObject({ outcome: 'deny', code: 'gateway-error' })
    expect(JSON.parse(linesOf(audit.file).at(-2))).toMatchObject({ code: 'gateway-error', receipt: verdict.receipt })
  }
  expect(events.map(({ code }) => code)).toEqual(['gateway-error', 'gateway-error'])
})

describe('verification finds', () => {
  test('any changed character', async () => {
    const { lines, check } = await written(2, 1)
    const text = `${lines.join('\n')}\n`
    const property = fc.asyncProperty(fc.nat(text.length - 2), fc.constantFrom(...'aB1 "\n'), async (at, character) => {
      fc.pre(text[at] !== character)
      expect((await check(text.slice(0, at) + character + text.slice(at + 1))).verified).toBe(false)
    })
    await fc.assert(property, { seed: 7, numRuns: 200 })
  })

  test('any removed, repeated or swapped line', async () => {
    const { lines, check } = await written(2, 1)
    for (let index = 0; index < lines.length - 1; index++) {
      const [line, next] = lines.slice(index)
      for (const replacement of [[next], [line, line, next], [next, line]]) {
        expect((await check(lines.toSpliced(index, 2, ...replacement))).fault.code).toBe('audit-out-of-order')
      }
    }
  })

  test('an edit whose hashes were all made again, with or without the checkpoints', async () => {
    const { lines, check } = await written(2, 1)
    const rechain = (records) =>
      records.reduce((done, record) => {
        const prev = done.length ? sha256(done.at(-1)) : null
        return done.concat(JSON.stringify({ ...JSON.parse(record), seq: done.length + 1, prev }))
      }, [])
    const edited = lines.with(2, lines[2].replace('caller-0', 'caller-9'))
    expect((await check(rechain(lines))).verified).toBe(true)
    expect((await check(rechain(edited))).fault).toMatchObject({ code: 'audit-edited', line: 5 })
    const stripped = edited.filter((line, index) => index < 2 || !line.includes('"checkpoint"'))
    expect((await check(rechain(stripped))).fault).toMatchObject({ code: 'audit-unsigned', line: 3 })
  })

  test('a cut tail, given a checkpoint kept elsewhere, even after the log went on', async () => {
    const place = await written(1, 1)
    const checkpoint = place.lines.at(-1)
    expect((await verify(place.file, { checkpoint })).verified).toBe(true)
    writeFileSync(place.file, `${place.lines.slice(0, -2).join('\n')}\n`)
    expect((await verify(place.file)).verified).toBe(true)
    expect((await verify(place.file, { checkpoint })).fault.code).toBe('audit-cut')
    await run(place, 5)
    expect(await verify(place.file, { checkpoint })).toMatchObject({
      fault: { code: 'audit-cut', line: 6 },
      decisions: 1,
    })
    const forged = checkpoint.replace('"seq":6', '"seq":4')
    await expect(verify(place.file, { checkpoint: forged })).rejects.toMatchObject({ code: 'checkpoint-invalid' })
  })

  test('a format that this version does not know, and a checkpoint of another shape', async () => {
    const { lines, check } = await written(1)
    const later = lines.with(0, JSON.stringify({ ...JSON.parse(lines[0]), format: 'toolseal.audit/99' }))
    expect((await check(later)).fault).toMatchObject({ code: 'audit-malformed', line: 1 })
    const last = lines.at(-1)
    for (const edited of [last.replace(/}$/, ',"note":"all was approved"}'), last.replace(/"key":"[^"]*"/, '"key":7')])
      expect((await check(lines.with(-1, edited))).fault).toMatchObject({ code: 'audit-edited', line: lines.length })
  })

  test('more unsigned records than one write has, even if they end as a torn write would', async () => {
    const { lines, check } = await written(1)
    const withTornWrite = (records) => {
      const all = [...lines]
      while (all.length < lines.length + records)
        all.push(JSON.stringify({ seq: all.length + 1, prev: sha256(all.at(-1)), type: 'decision' }))
      return check(`${all.join('\n')}\n{"seq":`)
    }
    expect(await withTornWrite(256)).toMatchObject({ verified: true, tornFrom: 5 })
    expect(await withTornWrite(257)).toMatchObject({ verified: false, fault: { code: 'audit-unsigned', line: 5 } })
  })

  test('a wrong signature anywhere in a log of many reads, before the faults that follow from it', async () => {
    const { lines, check } = await written(...Array(400).fill(1))
    expect(await check(lines)).toMatchObject({ verified: true, decisions: 400 })
    const { sig } = JSON.parse(lines[1])
    for (const line of [4, 200, 402, 600, 802]) {
      const forged = lines.with(line - 1, JSON.stringify({ ...JSON.parse(lines[line - 1]), sig }))
      const fault = { line, message: expect.stringContaining('The signature is wrong') }
      expect(await check(forged)).toMatchObject({ fault, decisions: line / 2 - 2, checkpoint: { seq: line - 2 } })
    }
  })

  test('another key, an empty file and an endless line', async () => {
    const { lines, check } = await written(1)
    expect((await check(lines, { trust: [keys.grants.publicKey] })).fault.code).toBe('audit-untrusted')
    expect((await check('')).fault.code).toBe('audit-unsigned')
    expect((await check([...lines, 'x'.repeat(1e6)])).fault).toMatchObject({ code: 'audit-malformed', line: 5 })
  })
})

test('the files of a rotated log verify only whole and in order', async () => {
  const { options, audit, path } = await site()
  const core = await coreFor({ ...options, audit })
  const [first, second, third] = ['1', '2', '3'].map(path)
  for (const file of [first, second, third]) {
    await core.record(entry(1))
    await core.record(entry(2))
    renameSync(audit.file, file)
  }
  await core.close()
  const checkpoint = [first, third].map((file) => linesOf(file).at(-1))
  expect(await verify([first, second, third, audit.file], { checkpoint })).toMatchObject({
    verified: true,
    decisions: 6,
  })
  expect((await verify([second, third], { checkpoint })).fault.code).toBe('audit-cut')
  for (const files of [
    [first, third],
    [second, first],
    [second, second],
  ]) {
    expect(await verify(files)).toMatchObject({
      verified: false,
      decisions: 2,
      fault: { code: 'audit-gap', file: files[1], line: 1 },
    })
  }
  appendFileSync(second, '{"seq":7')
  expect((await verify([second, third])).fault).toMatchObject({ code: 'audit-unsigned', file: second, line: 7 })
  writeFileSync(first, `${linesOf(first).slice(0, -2).join('\n')}\n`)
  expect((await verify([first, second])).fault.code).toBe('audit-gap')
})

test('an idle log that is rotated gets its next file', async () => {
  const { options, audit, path } = await site()
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  onTestFinished(() => vi.useRealTimers())
  await coreFor({ ...options, audit })
  renameSync(audit.file, path('old.jsonl'))
  vi.advanceTimersByTime(1000)
  expect((await verify([path('old.jsonl'), audit.file])).verified).toBe(true)
})

test('a log in a folder that does not exist says so', async () => {
  const { options, audit, path } = await site()
  const opening = coreFor({ ...options, audit: { ...audit, file: path('no/audit.jsonl') } })
  await expect(opening).rejects.toThrow('its folder does not exist')
})

test('a log verifies, and goes on, as an editor saved it', async () => {
  const place = await written(1)
  const { lines, file } = place
  for (const text of [`\ufeff${lines.join('\r\n')}\r\n`, lines.join('\n'), `${lines.join('\n')}\n\n`]) {
    writeFileSync(file, text)
    expect(await verify(file)).toMatchObject({ verified: true, decisions: 1 })
    await run(place, 1)
    expect(await verify(file)).toMatchObject({ verified: true, decisions: 2 })
  }
})

describe('after a crash', () => {
  test('a torn write is reported, then set aside and never signed', async () => {
    const place = await written(1, 2)
    const whole = readFileSync(place.file, 'utf8')
    const lastWrite = whole.indexOf(place.lines[4])
    for (const size of [lastWrite + 1, lastWrite + place.lines[4].length + 20, whole.length - 2]) {
      writeFileSync(place.file, whole.slice(0, size))
      rmSync(`${place.file}.torn`, { force: true })
      expect(await verify(place.file)).toMatchObject({ verified: true, decisions: 1, tornFrom: 5 })
      const torn = whole.slice(lastWrite, size)
      expect(JSON.parse((await run(place, 1))[4]).torn).toEqual({ bytes: torn.length, hash: sha256(torn) })
      expect(readFileSync(`${place.file}.torn`, 'utf8')).toBe(`${torn}\n`)
      expect(await verify(place.file)).toEqual({ verified: true, decisions: 2, checkpoint: expect.any(Object) })
    }
  })

  test('a log whose very first write was torn starts again', async () => {
    const place = await written()
    for (const size of [place.lines[0].length + 10, 10]) {
      truncateSync(place.file, size)
      await run(place, 1)
      expect(await verify(place.file)).toMatchObject({ verified: true, decisions: 1 })
    }
  })
})

test('a file that is no log, or has a long unsigned tail, is refused and left as it is', async () => {
  const place = await written()
  for (const text of ['my notes\n', `${place.lines.join('\n')}\n${'{}\n'.repeat(300)}`]) {
    writeFileSync(place.file, text)
    await expect(run(place)).rejects.toMatchObject({ code: 'audit-unavailable' })
    expect(readFileSync(place.file, 'utf8')).toBe(text)
  }
})

test('while the log cannot be written requests are denied, and a moved log starts a new file', async () => {
  const { options, audit, path, events } = await site()
  const { ask, core } = await authz({ ...options, audit })
  const read = () => ask('GET /v1/orders/7', { token: reader })
  await read()
  renameSync(audit.file, path('old.jsonl'))
  mkdirSync(audit.file)
  expect(await read()).toMatchObject({ status: 403, code: 'audit-unavailable' })
  expect(await core.faults()).toEqual(['audit-unavailable'])
  rmSync(audit.file, { recursive: true })
  expect(await core.faults()).toEqual([])
  expect((await read()).status).toBe(200)
  expect(events.map(({ code }) => code)).toEqual(['audit-unavailable', 'audit-restored'])
  for (const file of [audit.file, path('old.jsonl')]) {
    expect(await verify(file)).toMatchObject({ verified: true, decisions: 1 })
  }
  expect(JSON.parse(linesOf(audit.file)[0]).follows).toEqual({ seq: 4, hash: sha256(linesOf(path('old.jsonl'))[3]) })

  appendFileSync(audit.file, 'from another program\n')
  expect((await read()).code).toBe('audit-unavailable')
})

test.each([1, 2])('every version opens a log of format %i, and can go on with it', async (version) => {
  const fixture = (name) => fileURLToPath(new URL(`../fixtures/formats/audit-${version}${name}`, import.meta.url))
  const options = {
    trust: [fixture('.pub'), keys.audit.publicKey],
    checkpoint: readFileSync(fixture('.checkpoint.json'), 'utf8'),
  }
  expect(await verify(fixture('.jsonl'), options)).toMatchObject({ verified: true, decisions: 6 })
  const place = await site()
  writeFileSync(place.audit.file, readFileSync(fixture('.jsonl')))
  await run(place, 1)
  expect(await verify(place.audit.file, options)).toMatchObject({ verified: true, decisions: 7 })
})
