import type { FailureCode } from '../base/codes.js'
import { ToolsealError } from '../base/errors.js'

/** Why an allowed request got no whole response. Its message holds no credential. */
export class ExchangeFailure extends ToolsealError {
  declare readonly code: FailureCode
  /** The API may have received the request. */
  readonly sent: boolean
  /** The status, if the failure came after it. */
  readonly status?: number

  constructor(code: FailureCode, message: string, { sent = false, status }: { sent?: boolean; status?: number } = {}) {
    super(code, message)
    this.sent = sent
    this.status = status
  }
}

export function cancelled(progress?: { sent?: boolean; status?: number }): ExchangeFailure {
  return new ExchangeFailure('cancelled', 'The call was cancelled.', progress)
}

/** Names an error of the host's own code without its message, which may quote a credential that we have not seen. */
export function kindOf(error: unknown): string {
  return error instanceof Error ? error.name : typeof error
}
