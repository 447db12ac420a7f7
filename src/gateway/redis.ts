import { once } from 'node:events'
import { Redis } from 'ioredis'
import { ToolsealError } from '../base/errors.js'
import type { Notify } from './types.js'

const TIMEOUT_MS = 1000

/** A client whose commands fail at once while Redis is down, and soon if it hangs. It keeps trying to reconnect. */
export async function connectRedis(url: string, notify: Notify): Promise<Redis> {
  // The URL may hold a password, so no message repeats it.
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url)) {
    throw new ToolsealError('usage', 'The Redis address must be a redis:// or rediss:// URL.')
  }
  const redis = new Redis(url, {
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    connectTimeout: 2 * TIMEOUT_MS,
    commandTimeout: TIMEOUT_MS,
    socketTimeout: 2 * TIMEOUT_MS,
    retryStrategy: (attempt) => Math.min(attempt * 100, TIMEOUT_MS),
  })
  let isDown = false
  redis.on('error', (error) => {
    if (!isDown) notify('redis-unavailable', `Cannot use Redis, so what needs it is denied: ${error.message}`)
    isDown = true
  })
  redis.on('ready', () => {
    if (isDown) notify('redis-restored', 'Redis is back.')
    isDown = false
  })
  // A gateway starts without Redis too: most requests do not need it.
  await once(redis, 'ready', { signal: AbortSignal.timeout(3 * TIMEOUT_MS) }).catch(() => {})
  return redis
}
