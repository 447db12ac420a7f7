import { ExchangeFailure } from '../http/failure.js'
import type { ApiResponse, Middleware } from '../types.js'
import { pause } from './pause.js'

export interface RetryOptions {
  /** Further attempts after the first. Default: 2. */
  retries?: number
  /** The first pause, which doubles each time, less up to a half at random. Default: 250. */
  delayMs?: number
  /** The longest pause. A response whose `Retry-After` asks for more is returned at once. Default: 10,000. */
  maxDelayMs?: number
}

const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504])
const PASSING_FAILURES = new Set(['network-error', 'response-unreadable'])

export function retry({ retries = 2, delayMs = 250, maxDelayMs = 10_000 }: RetryOptions): Middleware {
  return async (exchange, next) => {
    const allowed = exchange.tool.annotations.idempotent ? retries : 0
    for (let attempt = 0; attempt < allowed; attempt++) {
      let wait = Math.min(maxDelayMs, delayMs * 2 ** attempt * (1 - Math.random() / 2))
      try {
        const response = await next(exchange)
        if (!PASSING_STATUSES.has(response.status)) return response
        wait = retryAfterMs(response) ?? wait
        if (wait > maxDelayMs) return response
      } catch (error) {
        if (!(error instanceof ExchangeFailure) || !PASSING_FAILURES.has(error.code)) throw error
        // A write that the API confirmed is done, whatever became of the body.
        if (!exchange.tool.annotations.readOnly && error.status !== undefined && error.status < 400) throw error
      }
      await pause(wait, exchange.signal, true)
    }
    return next(exchange)
  }
}

/** `Retry-After` is a number of seconds or a date (RFC 9110, 10.2.3). */
function retryAfterMs({ headers }: ApiResponse): number | undefined {
  const value = headers['retry-after']?.trim()
  if (!value) return undefined
  const wait = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()
  return Number.isNaN(wait) ? undefined : Math.max(0, wait)
}
