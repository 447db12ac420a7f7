import { ToolsealError } from '../base/errors.js'

/** The manifest is not verified. A plain `ToolsealError` means that the keys or options given could not be used. */
export class VerificationError extends ToolsealError {
  override name = 'VerificationError'
}
