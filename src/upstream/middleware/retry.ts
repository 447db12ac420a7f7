import type { Tool } from '../../manifest/types.js'
import { ExchangeFailure } from '../failure.js'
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

type Outcome = ApiResponse | ExchangeFailure

const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504])
const PASSING_FAILURES = new Set(['network-error', 'response-unreadable'])
const READING_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'QUERY'])

export function retry({ retries = 2, delayMs = 250, maxDelayMs = 10_000 }: RetryOptions): Middleware {
  return async (exchange, next) => {
    const { tool, signal } = exchange
    let mayHaveActed = false
    for (let attempt = 0; ; attempt++) {
      const outcome = await next(exchange).catch((error) =>
        error instanceof ExchangeFailure ? error : Promise.reject(error),
      )
      const wait = retryAfterMs(outcome) ?? Math.min(maxDelayMs, delayMs * 2 ** attempt * (1 - Math.random() / 2))
      const goesOn = attempt < retries && mayRepeat(tool) && isPassing(outcome, tool) && wait <= maxDelayMs
      if (!goesOn) return conclude(outcome, mayHaveActed)
      mayHaveActed ||= outcome instanceof ExchangeFailure ? outcome.sent : outcome.status >= 500
      await pause(wait, signal, mayHaveActed)
    }
  }
}

/** A GET is idempotent because it changes nothing. Of one that has side effects, its method promises nothing. */
function mayRepeat({ annotations: { idempotent, readOnly }, http }: Tool): boolean {
  return idempotent && (readOnly || !READING_METHODS.has(http.method))
}

function isPassing(outcome: Outcome, { annotations }: Tool): boolean {
  if (!(outcome instanceof ExchangeFailure)) return PASSING_STATUSES.has(outcome.status)
  // A write that the API confirmed is done, whatever became of the body.
  const isDone = !annotations.readOnly && outcome.status !== undefined && outcome.status < 400
  return PASSING_FAILURES.has(outcome.code) && !isDone
}

/** The last attempt can fail just because an earlier one worked, as a second DELETE gets 404. */
function conclude(outcome: Outcome, mayHaveActed: boolean): ApiResponse {
  if (!(outcome instanceof ExchangeFailure)) return mayHaveActed ? { ...outcome, repeated: true } : outcome
  const { code, message, sent, status } = outcome
  throw new ExchangeFailure(code, message, { sent: sent || mayHaveActed, status })
}

/** `Retry-After` is a number of seconds or a date (RFC 9110, 10.2.3). */
function retryAfterMs(outcome: Outcome): number | undefined {
  const value = outcome instanceof ExchangeFailure ? undefined : outcome.headers['retry-after']?.trim()
  if (!value) return undefined
  const wait = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()
  return Number.isNaN(wait) ? undefined : Math.max(0, wait)
}
