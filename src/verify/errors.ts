import type { VerificationCode } from '../base/codes.js'
import { type Place, ToolsealError } from '../base/errors.js'

/** The manifest is not verified. A plain `ToolsealError` means that the keys or options given could not be used. */
export class VerificationError extends ToolsealError {
  override name = 'VerificationError'
  declare readonly code: VerificationCode

  constructor(code: VerificationCode, message: string, place?: Place) {
    super(code, message, place)
  }
}
