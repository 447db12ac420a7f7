import type { RateLimiterRes } from 'rate-limiter-flexible'
import { ExchangeFailure, pause } from '../failure.js'
import type { Middleware } from '../types.js'

export interface RateLimitOptions {
  /** How many requests may go to the API in each period, for all callers together. @minimum 1 */
  requests: number
  /** Default: 1,000. @minimum 1 */
  perMs?: number
  /** How long a request may wait for its turn before it is refused. Default: 10,000. */
  maxWaitMs?: number
}

export function rateLimit({ requests, perMs = 1000, maxWaitMs = 10_000 }: RateLimitOptions): Middleware {
  const limiter = import('rate-limiter-flexible').then(
    ({ RateLimiterMemory }) => new RateLimiterMemory({ points: requests, duration: perMs / 1000 }),
  )
  const msBeforeTurn = async (): Promise<number> =>
    (await limiter).consume('api').then(
      () => 0,
      ({ msBeforeNext }: RateLimiterRes) => Math.max(1, msBeforeNext),
    )

  return async (exchange, next) => {
    const deadline = Date.now() + maxWaitMs
    for (let wait = await msBeforeTurn(); wait > 0; wait = await msBeforeTurn()) {
      if (Date.now() + wait > deadline)
        throw new ExchangeFailure('rate-limited', `Too many requests. Try again in ${Math.ceil(wait / 1000)} s.`)
      await pause(wait, exchange.signal)
    }
    return next(exchange)
  }
}
