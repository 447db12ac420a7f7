// One pass over valid JSON text, for what `JSON.parse` does not tell: each number's digits, and each repeated key.
import { endOfString } from '../base/json.js'
import { DEEPEST_JSON } from '../policy/secrets/mask.js'
import type { Key } from './spellings.js'

/** An object or a list that the pass is in, and how far it has got there. The whole text is the one item of a list. */
export interface Level {
  outer: Level | undefined
  depth: number
  isList: boolean
  index: number
  /** Where the current member's key and value start in the text. */
  keyStart: number
  valueStart: number
  /** For the visitor: the parsed object or list, and the text of each member so far. */
  parsed: object | undefined
  members: Map<Key, string> | undefined
}

interface Visitor {
  /** Sees every number but the integers that surely print as they are written. */
  number?(written: string, level: Level): void
  /** Sees each member of an object at its end. */
  member?(end: number, level: Level): void
}

const [QUOTE, COMMA, COLON, MINUS, ZERO, NINE] = [0x22, 0x2c, 0x3a, 0x2d, 0x30, 0x39]
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d]
/** A double holds any number of this many digits. */
export const SAFE_DIGITS = 15

const isDigit = (code: number): boolean => code >= ZERO && code <= NINE
const isInNumber = (code: number): boolean =>
  isDigit(code) || code === 0x2e || code === 0x65 || code === 0x45 || code === 0x2b || code === MINUS

function levelIn(outer: Level | undefined, isList: boolean): Level {
  const depth = outer ? outer.depth + 1 : -1
  return { outer, depth, isList, index: 0, keyStart: 0, valueStart: 0, parsed: undefined, members: undefined }
}

/** Gives the number of object members that are written, or nothing if the text nests too deep. */
export function scanJson(text: string, visitor: Visitor): number | undefined {
  let level = levelIn(undefined, true)
  let members = 0
  let lastString = 0
  for (let next = 0; next < text.length; ) {
    const start = next++
    const code = text.charCodeAt(start)
    if (code === QUOTE) {
      lastString = start
      next = endOfString(text, start)
    } else if (code === COLON) {
      members++
      level.keyStart = lastString
      level.valueStart = next
    } else if (code === COMMA || code === CLOSE_LIST || code === CLOSE_OBJECT) {
      if (level.valueStart > 0) visitor.member?.(start, level)
      if (code === COMMA) level.index++
      else level = level.outer as Level
    } else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      level = levelIn(level, code === OPEN_LIST)
      if (level.depth > DEEPEST_JSON) return undefined
    } else if (code === MINUS || isDigit(code)) {
      while (isDigit(text.charCodeAt(next))) next++
      const isMinusZero = code === MINUS && text.charCodeAt(start + 1) === ZERO
      if (next - start <= SAFE_DIGITS && !isMinusZero && !isInNumber(text.charCodeAt(next))) continue
      while (isInNumber(text.charCodeAt(next))) next++
      visitor.number?.(text.slice(start, next), level)
    }
  }
  return members
}

export function keyAt(text: string, { isList, index, keyStart }: Level): Key {
  if (isList) return index
  const quoted = text.slice(keyStart, endOfString(text, keyStart))
  return quoted.includes('\\') ? JSON.parse(quoted) : quoted.slice(1, -1)
}
