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
  failure?: string
  durationMs: number
}

export function logging(log: (entry: LogEntry) => void): Middleware {
  return async (exchange, next) => {
    const { caller, tool } = exchange
    const started = performance.now()
    const write = async (end: Pick<LogEntry, 'status' | 'failure'>): Promise<void> => {
      const durationMs = Math.round(performance.now() - started)
      return log({
        caller: caller.id,
        tool: tool.name,
        method: tool.http.method,
        path: tool.http.path,
        ...end,
        durationMs,
      })
    }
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
