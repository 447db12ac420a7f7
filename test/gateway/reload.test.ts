import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterEach, expect, test, vi } from 'vitest'
import { compile } from '../../src/index.js'
import { sealed, writeSealed } from '../support/seal.js'
import { authz, description, keys, manifest, reader, site } from './support.js'

afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllEnvs()
})

const config = { operations: { block: ['getOrder'] } }
const { manifest: stricter } = await compile(description, config)

async function running(more = () => ({})) {
  const place = await site()
  const gateway = await authz({ ...place.options, ...(await more(place)) })
  const read = async (path = '/v1/orders/7') => (await gateway.ask(`GET ${path}`, { token: reader })).status
  return { ...place, ...gateway, read }
}

test('a manifest and then its seal take over, with no alarm and no gap', async () => {
  const { options, read, events } = await running()
  const { bytes, seal } = await sealed(stricter, { serial: 11 })
  writeFileSync(options.manifest, bytes)
  expect(await read()).toBe(200)
  writeFileSync(`${options.manifest}.sig`, seal)
  await expect.poll(read, { timeout: 10_000 }).toBe(403)
  expect(events.map(({ code }) => code)).toEqual(['reloaded'])
})

test('a bad, half-written, older or foreign manifest is refused, and the last good one stays', async () => {
  const { core, folder, options, read, events } = await running()
  const changes = [
    ['manifest-not-newer', () => writeSealed(folder, stricter, { serial: 9 })],
    ['manifest-not-newer', () => writeSealed(folder, stricter, { serial: 10, now: Date.now() - 60_000 })],
    ['manifest-other-api', () => writeSealed(folder, { ...stricter, api: { ...stricter.api, id: 'x' } })],
    ['', () => writeSealed(folder, stricter, { key: keys.grants.privateKey })],
    ['', () => writeSealed(folder, stricter).then(() => writeFileSync(options.manifest, '{"api":'))],
    ['file-unreadable', () => rmSync(options.manifest)],
  ]
  for (const [code, change] of changes) {
    await change()
    expect([await core.reload(), await read()]).toEqual([false, 200])
    expect(events.pop()).toEqual({ code: 'reload-refused', message: expect.stringContaining(code) })
  }
  await writeSealed(folder, stricter, { serial: 11 })
  expect([await core.reload(), await read()]).toEqual([true, 403])
})

test('a swapped symbolic link is followed', async () => {
  const { path, read } = await running(async ({ path }) => {
    for (const [name, value, serial] of [
      ['a', manifest, 1],
      ['b', stricter, 2],
    ]) {
      mkdirSync(path(name))
      await writeSealed(path(name), value, { serial })
      symlinkSync(path(name), path(`link-${name}`))
    }
    return { manifest: path('link-a/manifest.json') }
  })
  expect(await read()).toBe(200)
  renameSync(path('link-b'), path('link-a'))
  await expect.poll(read, { timeout: 10_000 }).toBe(403)
})

test('a configuration must stay the one that the manifest was built with', async () => {
  vi.stubEnv('ORDERS_URL', 'http://127.0.0.1/internal')
  const connection = { base_url: `\${ORDERS_URL}`, headers: { Authorization: `\${NOT_SET}` } }
  const { core, folder, path, read, events } = await running(({ path }) => {
    writeFileSync(path('toolseal.json'), JSON.stringify(connection))
    return { config: path('toolseal.json') }
  })
  expect([await read('/internal/orders/7'), await read()]).toEqual([200, 403])
  writeFileSync(path('toolseal.json'), JSON.stringify({ ...connection, ...config }))
  expect(await core.reload()).toBe(false)
  expect(events.pop().message).toContain('config-mismatch')
  await writeSealed(folder, stricter, { serial: 11 })
  expect([await core.reload(), await read('/internal/orders/7')]).toEqual([true, 403])
})

test('a change to the configuration alone takes over only when asked', async () => {
  const { core, path, read } = await running(({ path }) => {
    writeFileSync(path('toolseal.yaml'), 'base_url: http://127.0.0.1/v1\n')
    return { config: path('toolseal.yaml') }
  })
  writeFileSync(path('toolseal.yaml'), 'base_url: http://127.0.0.1/v')
  await sleep(1200)
  expect(await read()).toBe(200)
  expect([await core.reload(), await read('/v/orders/7')]).toEqual([true, 200])
})

test('once the seal expires nothing is allowed, until it is signed again', async () => {
  const { core, folder, read } = await running()
  await writeSealed(folder, manifest, { serial: 11, expires: '1m' })
  await core.reload()
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 })
  expect([await read(), await core.faults()]).toEqual([403, ['seal-expired']])
  await writeSealed(folder, manifest, { serial: 12, expires: '1m' })
  expect([await core.reload(), await read(), await core.faults()]).toEqual([true, 200, []])
})
