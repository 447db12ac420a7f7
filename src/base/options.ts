import { ToolsealError } from './errors.js'

export function refuseOption(message: string): never {
  throw new ToolsealError('option-invalid', message)
}

/** A misspelt `minSerial` or `rules` would switch its check off without a word. `prefix` names a nested option. */
export function refuseUnknownOptions(options: unknown, known: string[], prefix = ''): void {
  for (const name of Object.keys(options ?? {})) {
    if (!known.includes(name))
      refuseOption(`There is no option "${prefix}${name}". The options are ${known.join(', ')}.`)
  }
}
