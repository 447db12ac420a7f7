import { randomUUID } from 'node:crypto'
import type { Redis } from 'ioredis'

/** The record of used approvals. Its scope changes whenever it may have forgotten one. */
export interface Ledger {
  scope(): Promise<string>
  spend(id: string, scope: string): Promise<'spent' | 'approval-used' | 'approval-stale'>
}

/** Far longer than an approval lasts, so that clocks need not agree. */
const KEPT_SECONDS = 3600

export function memoryLedger(): Ledger {
  const ownScope = randomUUID()
  const used = new Set<string>()
  return {
    scope: async () => ownScope,
    async spend(id, scope) {
      if (scope !== ownScope) return 'approval-stale'
      if (used.has(id)) return 'approval-used'
      used.add(id)
      setTimeout(() => used.delete(id), KEPT_SECONDS * 1000).unref()
      return 'spent'
    },
  }
}

const KEY = 'toolseal:approvals'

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
  redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - ${KEPT_SECONDS})
  return redis.call('ZADD', KEYS[1], 'NX', now, ARGV[3]) == 1 and 'spent' or 'approval-used'`

export function redisLedger(redis: Redis): Ledger {
  const run = <T>(script: string, ...args: string[]): Promise<T> =>
    redis.eval(script, 1, KEY, randomUUID(), ...args) as Promise<T>
  return { scope: () => run(`${FIND_SCOPE} return scope`), spend: (id, scope) => run(SPEND, scope, id) }
}
