import { setTimeout as sleep } from 'node:timers/promises'
import type { FailureCode } from '../base/codes.js'
import { ToolsealError } from '../base/errors.js'

/** How far a request got. */
export interface Progress {
  sent?: boolean
  status?: number
}

/** Why an allowed request got no whole response. Its message holds no credential. */
export class ExchangeFailure extends ToolsealError {
  declare readonly code: FailureCode
  /** The API may have received the request. */
  readonly sent: boolean
  /** The status, if the failure came after it. */
  readonly status?: number

  constructor(code: FailureCode, message: string, { sent = false, status }: Progress = {}) {
    super(code, message)
    this.sent = sent
    this.status = status
  }
}

export function cancelled(progress?: Progress): ExchangeFailure {
  return new ExchangeFailure('cancelled', 'The call was cancelled.', progress)
}

/** Waits, unless the call is cancelled. */
export async function pause(ms: number, signal: AbortSignal | undefined, sent = false): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => Promise.reject(cancelled({ sent })))
}

/** Names an error of the host's own code without its message, which may quote a credential that we have not seen. */
export function kindOf(error: unknown): string {
  return error instanceof Error ? error.name : typeof error
}
