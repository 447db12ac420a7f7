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

/** The longest wait that a timer can hold. */
const LARGEST = 2 ** 31 - 1

/** No size is over a limit of `NaN` or `"1mb"`, so either would switch the limit off. */
export function checkNumbers(prefix: string, least: number, numbers: Record<string, number | undefined>): void {
  for (const [name, value] of Object.entries(numbers)) {
    if (value === undefined || (Number.isInteger(value) && value >= least && value <= LARGEST)) continue
    refuseOption(`\`${prefix}${name}\` must be a whole number from ${least} to ${LARGEST}.`)
  }
}

/** The text "false", as an environment variable gives it, would count as true. */
export function checkSwitches<Options>(options: Options, names: (keyof Options & string)[]): void {
  for (const name of names) {
    if (typeof (options?.[name] ?? false) !== 'boolean') refuseOption(`\`${name}\` must be true or false.`)
  }
}

/** Refuses an argument that lacks a member which the right one has, most often because `await` is missing. */
export function expectArgument(value: unknown, member: string, wanted: string): void {
  if (member in Object(value)) return
  refuseOption(`Give ${wanted}.${value instanceof Promise ? ' This is a promise: await it first.' : ''}`)
}
