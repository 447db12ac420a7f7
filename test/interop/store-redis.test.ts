import { expect, onTestFinished, test } from 'vitest'
import { connectRedis } from '../../src/store/connection.js'
import { redisStore } from '../../src/store/redis.js'
import { testDamage } from '../approvals/damage.js'
import { holding } from '../approvals/support.js'
import { testRecords } from '../store/contract.js'
import { redisServer } from './gateway-support.js'

async function twoStores(redis, notify = () => {}) {
  await redis.startRedis()
  const connections = await Promise.all([0, 1].map(() => connectRedis(redis.url, notify)))
  for (const { close } of connections) onTestFinished(close)
  return connections.map(redisStore)
}

testRecords('Redis', async () => twoStores(await redisServer()))

const textAt = (cli, key) => String(cli('HGET', key, 'text')).trim()
const DAMAGES = {
  'is cut short': ({ cli, place }) => cli('HSET', place, 'text', textAt(cli, place).slice(0, -3)),
  'is changed': ({ cli, place }) => cli('HSET', place, 'text', textAt(cli, place).replace('waiting', 'approved')),
  'is emptied': ({ cli, place }) => cli('HSET', place, 'text', '[]'),
  'has lost its text': ({ cli, place }) => cli('HDEL', place, 'text'),
  'has lost its version': ({ cli, place }) => cli('HDEL', place, 'version'),
  'is no hash': ({ cli, place }) => cli('SET', place, '[]'),
}

testDamage(
  'Redis',
  async () => {
    const { url, cli, startRedis } = await redisServer()
    await startRedis()
    const find = () => ({ cli, place: String(cli('KEYS', 'toolseal:held-calls:*')).trim() })
    return { gateway: await holding({}, { redis: url }), find, remove: ({ place }) => cli('DEL', place) }
  },
  DAMAGES,
)

test.for(Object.keys(DAMAGES))('a budget that %s is an error that names it, and never absent', async (name) => {
  const [redis, events] = [await redisServer(), []]
  const [{ budgets }] = await twoStores(redis, (code) => events.push(code))
  for (const key of ['a', 'b']) await budgets.replace(key, undefined, 'waiting', 60)
  DAMAGES[name]({ cli: redis.cli, place: 'toolseal:budgets:a' })
  await expect(budgets.read('a')).rejects.toThrow('toolseal:budgets:a is damaged')
  expect([(await budgets.read('b')).text, events]).toEqual(['waiting', []])
})

test('an outage during a listing fails it, and is no damage', async () => {
  const redis = await redisServer()
  const [{ heldCalls }] = await twoStores(redis)
  for (const key of ['a', 'b']) await heldCalls.replace(key, undefined, key, 60)
  await expect(heldCalls.each(() => redis.cli('SHUTDOWN', 'NOSAVE'))).rejects.toThrow()
})

test.for([
  ['is changed', ['APPEND', '0']],
  ['is replaced', ['SET', '/orders /admin']],
  ['is no string', ['DEL'], ['SADD', 'member']],
])('a link that %s is lost, alone, until it is offered again', async ([, ...commands]) => {
  const [redis, events, offer] = [await redisServer(), [], '/orders /orders?page=2']
  const [{ offeredLinks: links }] = await twoStores(redis, (code) => events.push(code))
  for (const key of ['a', 'b']) await links.add(key, offer)
  for (const [command, ...values] of commands) redis.cli(command, 'toolseal:links:a', ...values)
  expect([await links.find('a'), await links.find('b'), events]).toEqual([undefined, offer, []])
  await links.add('a', offer)
  expect(await links.find('a')).toBe(offer)
})
