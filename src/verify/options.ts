import { ToolsealError } from '../base/errors.js'
import type { VerifyOptions } from './types.js'

export const VERIFY_OPTIONS: (keyof VerifyOptions)[] = ['trust', 'threshold', 'minSerial', 'api', 'now']

export function refuseOption(message: string): never {
  throw new ToolsealError('option-invalid', message)
}

/** A misspelt `minSerial` or `expires` would switch its check off without a word. */
export function refuseUnknownOptions(options: object | undefined, known: string[]): void {
  for (const name of Object.keys(options ?? {})) {
    if (!known.includes(name)) refuseOption(`There is no option "${name}". The options are ${known.join(', ')}.`)
  }
}
