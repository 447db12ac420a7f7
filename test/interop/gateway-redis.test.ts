import { execFileSync } from 'node:child_process'
import { expect, onTestFinished, test } from 'vitest'
import { approve, reader, send, site, subrequest, writer } from '../gateway/support.js'
import { freePort, start, startGateway, whenListening } from './gateway-support.js'

const DELETE = 'DELETE /v1/orders/7'
const SOON = { timeout: 20_000 }

/** Two real gateway processes on one real Redis. */
async function replicas(...flags) {
  const place = await site()
  const port = await freePort()
  const startRedis = () => {
    const redis = start('redis-server', ['--bind', '127.0.0.1', '--port', String(port), '--dir', place.folder])
    onTestFinished(() => redis.stop('SIGKILL'))
    return whenListening(redis, port)
  }
  const startReplica = async () => {
    const all = [...place.flags, '--proxy', 'envoy', '--redis', `redis://127.0.0.1:${port}`, ...flags]
    const gateway = await startGateway(all)
    onTestFinished(() => gateway.stop())
    const ask = (line, options) => subrequest(gateway.url, line, { token: writer, ...options })
    return { ...gateway, ask, readiness: async () => (await send(gateway.adminUrl, 'GET /readyz')).status }
  }
  const cli = (...args) => execFileSync('redis-cli', ['-h', '127.0.0.1', '-p', String(port), ...args])
  const redis = await startRedis()
  return { redis, startRedis, startReplica, cli, a: await startReplica(), b: await startReplica() }
}

test('two replicas, raced with one approval, let exactly one request through', async () => {
  const { a, b } = await replicas()
  for (let round = 0; round < 25; round++) {
    const [first, second] = round % 2 ? [a, b] : [b, a]
    const approval = await approve((await a.ask(DELETE)).challenge)
    const racers = Array.from({ length: 20 }, (_, index) => (index % 2 ? first : second).ask(DELETE, { approval }))
    const codes = (await Promise.all(racers)).map(({ status, code }) => (status === 200 ? 'allowed' : code))
    expect(codes.sort()).toEqual(['allowed', ...Array(19).fill('approval-used')])
  }
})

test('an approval outlives the replica that asked for it, and so does its use', async () => {
  const { a, b, startReplica } = await replicas()
  const approval = await approve((await a.ask(DELETE)).challenge)
  await a.stop()
  expect((await b.ask(DELETE, { approval })).status).toBe(200)
  expect((await (await startReplica()).ask(DELETE, { approval })).code).toBe('approval-used')
})

test('a Redis that forgets a use, by a flush or an older snapshot, cannot replay it', async () => {
  const { a, redis, startRedis, cli } = await replicas()
  const flushed = await approve((await a.ask(DELETE)).challenge)
  expect((await a.ask(DELETE, { approval: flushed })).status).toBe(200)
  cli('flushall')
  expect((await a.ask(DELETE, { approval: flushed })).code).toBe('approval-stale')

  const approval = await approve((await a.ask(DELETE)).challenge)
  cli('save')
  expect((await a.ask(DELETE, { approval })).status).toBe(200)
  await redis.stop('SIGKILL')
  await startRedis()
  await expect.poll(async () => (await a.ask(DELETE, { approval })).code, SOON).not.toBe('redis-unavailable')
  expect((await a.ask(DELETE, { approval })).code).toBe('approval-stale')
})

test('while Redis hangs or is down, what needs it is denied and the rest goes on', async () => {
  const { a, redis, startReplica } = await replicas()
  const approval = await approve((await a.ask(DELETE)).challenge)
  for (const signal of ['SIGSTOP', 'SIGKILL']) {
    redis.child.kill(signal)
    for (const replica of [a, await startReplica()]) {
      expect(await replica.ask(DELETE, { approval })).toMatchObject({ status: 403, code: 'redis-unavailable' })
      expect((await replica.ask(DELETE)).code).toBe('redis-unavailable')
      expect([(await replica.ask('GET /v1/orders/7')).status, await replica.readiness()]).toEqual([200, 200])
    }
  }
  expect(await a.stop()).toBe(0)
})

test('replicas share a rate limit, and with one they are not ready without Redis', async () => {
  const { a, b, redis, startRedis } = await replicas('--rate-limit', '10/h')
  const read = (replica, token = reader) => replica.ask('GET /v1/orders/7', { token })
  const answers = await Promise.all(Array.from({ length: 30 }, (_, index) => read(index % 2 ? a : b)))
  expect(answers.map(({ status }) => status).sort()).toEqual([...Array(10).fill(200), ...Array(20).fill(429)])
  expect((await read(a, writer)).status).toBe(200)
  await redis.stop('SIGKILL')
  expect([(await read(a, writer)).code, await a.readiness()]).toEqual(['redis-unavailable', 503])
  await startRedis()
  await expect.poll(a.readiness, SOON).toBe(200)
  expect((await read(a, writer)).status).toBe(200)
})
