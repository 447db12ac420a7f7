import { ToolsealError } from './errors.js'

export function refuseOption(message: string): never {
  throw new ToolsealError('option-invalid', message)
}

/** The names of an options type. The type checker refuses a list that leaves one out. */
export function optionNames<Options>(names: Record<keyof Options, 0>): string[] {
  return Object.keys(names)
}

/** A misspelt `minSerial` or `rules` would switch its check off without a word. `prefix` names a nested option. */
export function refuseUnknownOptions(options: unknown, known: string[], prefix = ''): void {
  if (typeof options === 'string' || Array.isArray(options))
    refuseOption(`Give ${prefix ? `"${prefix.slice(0, -1)}"` : 'the options'} as an object with ${known.join(', ')}.`)
  for (const name of Object.keys(options ?? {})) {
    if (!known.includes(name))
      refuseOption(`There is no option "${prefix}${name}". The options are ${known.join(', ')}.`)
  }
}
