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
  const subject = prefix ? `"${prefix.slice(0, -1)}"` : 'the options'
  if (options instanceof Promise) refuseOption(`Await the promise that is given as ${subject}.`)
  if (typeof options === 'string' || Array.isArray(options))
    refuseOption(`Give ${subject} as an object with ${known.join(', ')}.`)
  for (const name of Object.keys(options ?? {})) {
    if (!known.includes(name))
      refuseOption(`There is no option "${prefix}${name}". The options are ${known.join(', ')}.`)
  }
}

/** Refuses an argument that lacks a member which the right one has, most often because `await` is missing. */
export function expectArgument(value: unknown, member: string, wanted: string): void {
  if (member in Object(value)) return
  refuseOption(`Give ${wanted}.${value instanceof Promise ? ' This is a promise: await it first.' : ''}`)
}
