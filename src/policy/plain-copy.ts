import { deny, quotePath } from '../base/denial.js'
import { type JsonObject, setOwn } from '../base/json.js'
import { checkLimit } from '../base/request-limits.js'
import { denyLongInteger, looksRounded } from '../wire/numbers.js'

/** Where a copy has got to, and how much it has taken. */
interface Progress {
  path: (string | number)[]
  values: number
  characters: number
}

/**
 * Copies arguments as plain JSON within the limits. Everything after works on the copy, so no getter, `toJSON` or later
 * change can make what is sent differ from what was checked.
 */
export function plainCopy(args: unknown): unknown {
  return copy(args, { path: [], values: 0, characters: 0 })
}

function copy(value: unknown, progress: Progress): unknown {
  checkLimit('values', ++progress.values, 'values in the arguments')
  if (typeof value === 'string') return copyText(value, progress)
  if (typeof value === 'number') return copyNumber(value, progress)
  if (typeof value === 'boolean' || value === null) return value
  if (Array.isArray(value)) return copyItems(value, progress)
  if (Object.prototype.toString.call(value) !== '[object Object]') return refuse('must be a JSON value', progress)
  const object: JsonObject = {}
  for (const key of Object.keys(value as object)) {
    const member = (value as JsonObject)[key]
    if (member !== undefined) setOwn(object, copyText(key, progress), copyMember(key, member, progress))
  }
  return object
}

function copyItems(items: unknown[], progress: Progress): unknown[] {
  const copies: unknown[] = []
  for (const item of items) copies.push(copyMember(copies.length, item, progress))
  return copies
}

function copyMember(key: string | number, value: unknown, progress: Progress): unknown {
  checkLimit('depth', progress.path.push(key), 'levels of nesting')
  const copied = copy(value, progress)
  progress.path.pop()
  return copied
}

function copyText(text: string, progress: Progress): string {
  progress.characters += text.length
  checkLimit('argumentCharacters', progress.characters, 'characters in the arguments')
  return text.isWellFormed() ? text : refuse('holds half of a surrogate pair, which cannot be sent', progress)
}

function copyNumber(value: number, progress: Progress): number {
  if (!Number.isFinite(value)) refuse('must be a finite number that JSON can carry without rounding it', progress)
  if (looksRounded(value)) denyLongInteger(progress.path)
  return value === 0 ? 0 : value
}

function refuse(problem: string, { path }: Progress): never {
  return deny('invalid-arguments', `${quotePath(path)} ${problem}.`)
}
