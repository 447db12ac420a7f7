import { deny, quotePath } from '../base/denial.js'
import { isObject, type JsonObject, setOwn } from '../base/json.js'
import { checkLimit } from '../base/request-limits.js'
import { denyLongInteger, looksRounded } from '../wire/numbers.js'

/**
 * Copies arguments as plain JSON within the limits. Everything after works on the copy, so no getter, `toJSON` or later
 * change can make what is sent differ from what was checked.
 */
export function plainCopy(args: unknown): JsonObject {
  const path: (string | number)[] = []
  let values = 0
  let characters = 0
  const denyValue = (problem: string): never => deny('invalid-arguments', `${quotePath(path)} ${problem}.`)

  function copy(value: unknown): unknown {
    checkLimit('values', ++values, 'values in the arguments')
    if (typeof value === 'string') return copyText(value)
    if (typeof value === 'number') return copyNumber(value)
    if (typeof value === 'boolean' || value === null) return value
    if (Array.isArray(value)) return copyItems(value)
    if (Object.prototype.toString.call(value) !== '[object Object]') return denyValue('must be a JSON value')
    const object: JsonObject = {}
    for (const key of Object.keys(value as object)) {
      const member = (value as JsonObject)[key]
      if (member !== undefined) setOwn(object, copyText(key), copyMember(member, key))
    }
    return object
  }

  function copyItems(items: unknown[]): unknown[] {
    const copies: unknown[] = []
    for (const item of items) copies.push(copyMember(item, copies.length))
    return copies
  }

  function copyMember(value: unknown, key: string | number): unknown {
    checkLimit('depth', path.push(key), 'levels of nesting')
    const copied = copy(value)
    path.pop()
    return copied
  }

  function copyText(text: string): string {
    characters += text.length
    checkLimit('argumentCharacters', characters, 'characters in the arguments')
    return text.isWellFormed() ? text : denyValue('holds half of a surrogate pair, which cannot be sent')
  }

  function copyNumber(value: number): number {
    if (!Number.isFinite(value)) denyValue('must be a finite number that JSON can carry without rounding it')
    if (looksRounded(value)) denyLongInteger(path)
    return value === 0 ? 0 : value
  }

  const copied = copy(args)
  return isObject(copied) ? copied : denyValue('must be an object')
}
