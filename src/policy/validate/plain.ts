import { type JsonObject, setOwn } from '../../base/json.js'
import { deny, quotePath } from '../denial.js'
import { checkLimit } from '../limits.js'

/**
 * Copies arguments as plain JSON within the limits. Everything after works on the copy, so no getter, `toJSON` or later
 * change can make what is sent differ from what was checked.
 */
export function plainCopy(args: unknown): unknown {
  const path: (string | number)[] = []
  let values = 0
  let characters = 0
  const refuse = (problem: string): never => deny('invalid-arguments', `${quotePath(path)} ${problem}.`)

  function copyText(text: string): string {
    characters += text.length
    checkLimit('argumentCharacters', characters, 'characters in the arguments')
    return text.isWellFormed() ? text : refuse('holds half of a surrogate pair, which cannot be sent')
  }

  function copyNumber(value: number): number {
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value === 0 ? 0 : value
    return refuse(
      `must be a number within ±${Number.MAX_SAFE_INTEGER}, since a larger one may have been rounded. A parameter takes a larger integer as a string of digits`,
    )
  }

  function copyMember(key: string | number, value: unknown): unknown {
    checkLimit('depth', path.push(key), 'levels of nesting')
    const copied = copy(value)
    path.pop()
    return copied
  }

  function copy(value: unknown): unknown {
    checkLimit('values', ++values, 'values in the arguments')
    if (typeof value === 'string') return copyText(value)
    if (typeof value === 'number') return copyNumber(value)
    if (typeof value === 'boolean' || value === null) return value
    if (Array.isArray(value)) return Array.from(value, (item, index) => copyMember(index, item))
    if (Object.prototype.toString.call(value) !== '[object Object]') return refuse('must be a JSON value')
    const object: JsonObject = {}
    for (const [key, member] of Object.entries(value as object)) {
      if (member !== undefined) setOwn(object, copyText(key), copyMember(key, member))
    }
    return object
  }

  return copy(args)
}
