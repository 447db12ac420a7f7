import { execFileSync } from 'node:child_process'
import { readFileSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { describe, expect, onTestFinished, test } from 'vitest'
import { createGateway, verifyAuditLog } from '../../src/gateway/index.js'
import {
  approve,
  keys,
  listening,
  manifest,
  reader,
  send,
  site,
  subrequest,
  tokenFor,
  writer,
} from '../gateway/support.js'
import { writeSealed } from '../support/seal.js'
import { startGateway } from './gateway-support.js'

describe.each(['express', 'express4'])('in %s', (name) => {
  const express = createRequire(new URL('../../.interop/express/', import.meta.url))(name)

  test('a mounted middleware enforces the manifest and leaves the body to express.json()', async () => {
    const gateway = await createGateway((await site()).options)
    const arrived = []
    const app = express()
    app.use('/v1', gateway.middleware, express.json({ limit: '1mb' }), (request, response) => {
      arrived.push([request.method, request.get('toolseal-caller'), request.get('toolseal-token'), request.body?.sku])
      response.send('done')
    })
    const { url, close } = await listening(app)
    onTestFinished(close)
    onTestFinished(gateway.close)

    const sku = 'a'.repeat(300_000)
    await send(url, 'GET /v1/orders/7', { token: reader })
    await send(url, 'POST /v1/orders', { token: writer, body: { sku: 'a' } })
    await send(url, 'POST /v1/orders', { token: writer, body: { sku }, chunked: true })
    await send(url, 'POST /v1/orders/7/cancel', {
      token: writer,
      chunked: true,
      headers: { 'content-type': 'application/json' },
    })
    for (const line of ['GET /v1/orders/dump', 'GET /v1/orders/DUMP', 'GET /V1/orders/dump', 'GET /v1/orders/dump/']) {
      expect((await send(url, line, { token: writer })).status).toBe(403)
    }
    expect((await send(url, 'POST /v1/orders', { token: reader, body: { sku: 'a' } })).status).toBe(403)
    const approval = await approve((await send(url, 'DELETE /v1/orders/7', { token: writer })).challenge)
    for (const _ of [1, 2]) await send(url, 'DELETE /v1/orders/7', { token: writer, approval })
    expect(arrived).toEqual([
      ['GET', 'reader', undefined, undefined],
      ['POST', 'writer', undefined, 'a'],
      ['POST', 'writer', undefined, sku],
      ['POST', 'writer', undefined, undefined],
      ['DELETE', 'writer', undefined, undefined],
    ])
  })
})

describe('the command', () => {
  async function audited(place, prefix) {
    const flags = [...place.flags, '--proxy', 'envoy', '--audit', place.audit.file, '--audit-key', place.audit.key]
    const gateway = await startGateway(flags, prefix)
    onTestFinished(() => gateway.stop())
    return { ...gateway, read: () => subrequest(gateway.url, 'GET /v1/orders/7', { token: reader }) }
  }
  const verify = ({ audit }) => verifyAuditLog(audit.file, { trust: [keys.audit.publicKey] })

  test('refuses a log that another process writes', async () => {
    const place = await site()
    const first = await audited(place)
    await expect(audited(place)).rejects.toThrow(/exited with 2[\s\S]*audit-in-use/)
    expect((await first.read()).status).toBe(200)
    expect(await verify(place)).toMatchObject({ verified: true, decisions: 1 })
  })

  test('has logged every allow when it is killed under load, and restarts on that log', async () => {
    const place = await site()
    const first = await audited(place)
    const receipts = []
    const client = async () => {
      while (receipts.length < 300) receipts.push((await first.read()).headers['toolseal-receipt'])
      await first.stop('SIGKILL')
    }
    await Promise.allSettled(Array.from({ length: 20 }, client))
    expect(receipts.length).toBeGreaterThanOrEqual(300)
    expect((await (await audited(place)).read()).status).toBe(200)
    const log = readFileSync(place.audit.file, 'utf8')
    expect(receipts.filter((receipt) => !log.includes(receipt))).toEqual([])
    expect((await verify(place)).verified).toBe(true)
  })

  test('denies once the log can grow no more, and leaves it whole', async () => {
    const place = await site()
    const gateway = await audited(place, ['bash', '-c', 'ulimit -f 8 && exec "$@"', 'bash'])
    const codes = []
    for (let count = 0; count < 30; count++) codes.push((await gateway.read()).code ?? 'allowed')
    const allowed = codes.indexOf('audit-unavailable')
    expect(allowed).toBeGreaterThan(0)
    expect(codes.slice(allowed)).not.toContain('allowed')
    expect(await verify(place)).toEqual({ verified: true, decisions: allowed, checkpoint: expect.any(Object) })
  })

  test('goes on, with the loss recorded, when a log is deleted that there is no room to copy', async () => {
    const place = await site()
    const gateway = await audited(place)
    for (let count = 0; count < 30; count++) await gateway.read()
    execFileSync('prlimit', ['--pid', String(gateway.child.pid), '--fsize=8192'])
    rmSync(place.audit.file)
    expect((await gateway.read()).status).toBe(200)
    expect(await verify(place)).toMatchObject({ decisions: 1, fault: { code: 'audit-deleted' } })
  })

  test('serves its callers through a flood that would have filled the disk', async () => {
    const place = await site()
    const gateway = await audited(place, ['bash', '-c', 'ulimit -f 64 && exec "$@"', 'bash'])
    const stranger = async (_, index) => {
      for (let count = 0; count < 100; count++) await send(gateway.url, `GET /${count}`, { token: 'x'.repeat(index) })
    }
    await Promise.all(Array.from({ length: 20 }, stranger))
    expect([(await gateway.read()).status, await gateway.stop()]).toEqual([200, 0])
    expect(await verify(place)).toMatchObject({
      decisions: 21,
      counted: { 'token-missing': 90, 'token-invalid': 1890 },
    })
    expect(gateway.output()).not.toContain('toolseal [')
  })

  test('refuses an older manifest after kill -9, whichever of several processes on the folder wrote last', async () => {
    const state = (await site()).options.state
    const startOn = async (serial) => {
      const { folder, flags } = await site()
      await writeSealed(folder, manifest, { serial })
      const gateway = await startGateway([...flags.slice(0, -1), state, '--proxy', 'envoy'])
      await gateway.stop('SIGKILL')
    }
    const results = await Promise.allSettled([24, 21, 23, 22].map(startOn))
    expect(results[0].status).toBe('fulfilled')
    for (const { reason } of results) if (reason) expect(reason.message).toContain('manifest-not-newer')
    await expect(startOn(23)).rejects.toThrow(/exited with 1[\s\S]*above 24/)
    await startOn(25)
  })

  test('takes a token for each --audience', async () => {
    const gateway = await startGateway([
      ...(await site()).flags,
      '--proxy',
      'envoy',
      '--audience',
      'a',
      '--audience',
      'b',
    ])
    onTestFinished(() => gateway.stop())
    const read = async (aud) => subrequest(gateway.url, 'GET /v1/orders/7', { token: await tokenFor('x', [], { aud }) })
    expect((await Promise.all(['a', 'b', 'orders'].map(read))).map(({ code }) => code === 'token-invalid')).toEqual([
      false,
      false,
      true,
    ])
  })

  test('survives SIGHUP, tells of a refused manifest and exits cleanly on SIGINT', async () => {
    const place = await site()
    const gateway = await audited(place)
    await writeSealed(place.folder, manifest, { serial: 1 })
    gateway.child.kill('SIGHUP')
    await expect.poll(gateway.output, { timeout: 10_000 }).toContain('[reload-refused]')
    expect([(await gateway.read()).status, await gateway.stop('SIGINT')]).toEqual([200, 0])
  })
})
