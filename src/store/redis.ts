import { randomUUID } from 'node:crypto'
import { ToolsealError } from '../base/errors.js'
import type { RedisConnection } from './connection.js'
import { digestOf, type Records, type Versioned, visitEach } from './records.js'
import type { OfferedLinks, SealRecord, Seals, Store, UsedApprovals } from './store.js'
import { LINK_KEPT_SECONDS, readSealRecord, USE_KEPT_SECONDS, writeSealRecord } from './store.js'

export function redisStore(redis: RedisConnection): Store {
  return {
    seals: redisSeals(redis),
    usedApprovals: redisUsedApprovals(redis),
    offeredLinks: redisOfferedLinks(redis),
    budgets: redisRecords(redis, 'budgets'),
    heldCalls: redisRecords(redis, 'held-calls'),
    signIns: redisRecords(redis, 'sign-ins'),
  }
}

/** A sorted set for each API and key, scored by serial. */
function redisSeals({ client, run }: RedisConnection): Seals {
  const keyOf = (api: string, keyId: string): string => `toolseal:seals:${encodeURIComponent(api)}:${keyId}`

  async function recordsAt(key: string): Promise<SealRecord[]> {
    const records = (await run(client.zrangebyscore(key, '-inf', '+inf'))).map(readSealRecord)
    if (records.every((record) => record !== undefined)) return records
    const message = `The record of the newest seal, the Redis key ${key}, is damaged. Check that the manifest is the newest, and then delete the key.`
    throw new ToolsealError('state-unavailable', message)
  }

  return {
    read: async (api, keyIds) => (await Promise.all(keyIds.map((keyId) => recordsAt(keyOf(api, keyId))))).flat(),
    async add(record) {
      const key = keyOf(record.api, record.keyId)
      await run(client.zadd(key, record.serial, writeSealRecord(record)))
      await run(client.zremrangebyscore(key, '-inf', `(${record.serial}`))
    },
  }
}

const APPROVALS_KEY = 'toolseal:approvals'

// The scope is kept in the same key as the used ids, so a flush or an eviction takes both. It starts with the
// server's run id, so an older snapshot or a promoted replica cannot bring it back without them.
const FIND_SCOPE = `
  local run = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
  local scope = redis.call('ZRANGEBYSCORE', KEYS[1], '+inf', '+inf')[1]
  if not scope or string.sub(scope, 1, #run) ~= run then
    scope = run .. ARGV[1]
    redis.call('DEL', KEYS[1])
    redis.call('ZADD', KEYS[1], '+inf', scope)
  end`

const SPEND = `${FIND_SCOPE}
  if scope ~= ARGV[2] then return 'approval-stale' end
  local now = tonumber(redis.call('TIME')[1])
  redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - ${USE_KEPT_SECONDS})
  return redis.call('ZADD', KEYS[1], 'NX', now, ARGV[3]) == 1 and 'spent' or 'approval-used'`

function redisUsedApprovals({ client, run }: RedisConnection): UsedApprovals {
  const evaluate = <T>(script: string, ...args: string[]): Promise<T> =>
    run(client.eval(script, 1, APPROVALS_KEY, randomUUID(), ...args) as Promise<T>)
  return {
    scope: () => evaluate(`${FIND_SCOPE} return scope`),
    spend: (id, scope) => evaluate(SPEND, scope, id),
    giveBack: async (id) => void (await run(client.zrem(APPROVALS_KEY, id))),
  }
}

/** `run` has reported a fault by the time that it rejects. A damaged link is lost, until the API gives it again. */
function redisOfferedLinks({ client, run }: RedisConnection): OfferedLinks {
  const keyOf = (key: string): string => `toolseal:links:${key}`
  return {
    async add(key, offer) {
      await run(client.set(keyOf(key), `${digestOf(offer)} ${offer}`, 'EX', LINK_KEPT_SECONDS)).catch(() => {})
    },
    async find(key) {
      // Unlike GET, this takes a key of another type for an absent one.
      const [stored] = await run(client.mget(keyOf(key))).catch(() => [])
      const [digest, offer = ''] = stored?.split(/ (.*)/s) ?? []
      return digest === digestOf(offer) ? offer : undefined
    },
  }
}

const REPLACE = `
  if (redis.call('HGET', KEYS[1], 'version') or '') ~= ARGV[1] then return 0 end
  redis.call('HSET', KEYS[1], 'version', ARGV[2], 'text', ARGV[3])
  redis.call('PEXPIRE', KEYS[1], ARGV[4])
  local now = tonumber(redis.call('TIME')[1])
  redis.call('ZREMRANGEBYSCORE', KEYS[2], 0, now)
  redis.call('ZADD', KEYS[2], now + math.ceil(ARGV[4] / 1000) + 1, KEYS[1])
  if redis.call('PTTL', KEYS[2]) < tonumber(ARGV[4]) then redis.call('PEXPIRE', KEYS[2], ARGV[4]) end
  return 1`

/**
 * A hash for each record, and a sorted set of their keys by expiry, so that listing never scans a Redis that others use.
 * A version is a nonce and the text's digest.
 */
function redisRecords({ client, run }: RedisConnection, name: string): Records {
  const index = `toolseal:${name}`

  async function readAt(key: string): Promise<Versioned | undefined> {
    const fields = await run(client.hgetall(key).catch(unlessWrongType))
    if (fields && Object.keys(fields).length === 0) return undefined
    const { version, text } = fields ?? {}
    if (text !== undefined && version?.endsWith(`.${digestOf(text)}`)) return { version, text }
    throw new ToolsealError('state-unavailable', `The Redis key ${key} is damaged. Delete it to start it afresh.`)
  }

  return {
    read: (key) => readAt(`${index}:${key}`),
    async replace(key, version, text, keptSeconds) {
      const values = [version ?? '', `${randomUUID()}.${digestOf(text)}`, text, Math.ceil(keptSeconds * 1000)]
      return (await run(client.eval(REPLACE, 2, `${index}:${key}`, index, ...values))) === 1
    },
    async now() {
      const [seconds, microseconds] = await run(client.time())
      return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000)
    },
    async each(visit) {
      const keys = await run(client.zrangebyscore(index, '-inf', '+inf'))
      return visitEach(keys, readAt, visit, (error) => !(error instanceof ToolsealError))
    },
  }
}

/** A key of another type is one damaged record, and no fault of Redis. */
function unlessWrongType(error: Error): undefined {
  if (!error.message.startsWith('WRONGTYPE')) throw error
}
