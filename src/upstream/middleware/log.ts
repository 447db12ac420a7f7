import type { FailureCode } from '../../base/codes.js'
import { ExchangeFailure } from '../failure.js'
import type { Middleware } from '../types.js'

/** One request to the API. It has the path's template, and no argument, header or body. */
export interface LogEntry {
  caller: string
  tool: string
  method: string
  path: string
  status?: number
  /** The code of a failure. */
  failure?: FailureCode | 'internal-error'
  durationMs: number
}

export function logging(log: (entry: LogEntry) => void): Middleware {
  return async (exchange, next) => {
    const { caller, tool } = exchange
    const started = performance.now()
    const request = { caller: caller.id, tool: tool.name, method: tool.http.method, path: tool.http.path }
    const write = (end: Pick<LogEntry, 'status' | 'failure'>): void =>
      log({ ...request, ...end, durationMs: Math.round(performance.now() - started) })
    const response = next(exchange)
    response
      .then(
        ({ status }) => write({ status }),
        (error) => write({ failure: error instanceof ExchangeFailure ? error.code : 'internal-error' }),
      )
      // The request has gone, so a faulty logger must not hide what came of it.
      .catch(() => {})
    return response
  }
}
