import type { ChangeCode } from '../base/codes.js'
import { getOwn, type JsonObject } from '../base/json.js'
import type { Direction, Note } from './types.js'

/** Equality of JSON values. It runs over every tool, where `util.isDeepStrictEqual` takes several times as long. */
export function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false
  if (Array.isArray(a) || Array.isArray(b)) {
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, i) => isEqual(item, b[i]))
  }
  for (const key in a) if (!isEqual((a as JsonObject)[key], getOwn(b as JsonObject, key))) return false
  for (const key in b) if (!Object.hasOwn(a, key) && (b as JsonObject)[key] !== undefined) return false
  return true
}

export function keysOfBoth(a: object, b: object): string[] {
  return [...new Set([...Object.keys(a), ...Object.keys(b)])]
}

/** Makes a function that notes a field of two objects, with both values, if they differ in it. */
export function fieldComparer<Part>(before: Part, after: Part, note: Note, direction: Direction = 'loosened') {
  return (field: keyof Part, code: ChangeCode, message: string): void => {
    if (!isEqual(before[field], after[field]))
      note(direction, { code, message, before: before[field], after: after[field] })
  }
}

/** A field that this version does not understand cannot be proved harmless. */
export function noteUnknownFields(before: object, after: object, known: readonly string[], note: Note): void {
  for (const at of keysOfBoth(before, after)) {
    if (known.includes(at)) continue
    const values = { before: getOwn(before as JsonObject, at), after: getOwn(after as JsonObject, at) }
    if (isEqual(values.before, values.after)) continue
    note('loosened', { code: 'unknown-change', message: 'A field changed to unknown effect.', at, ...values })
  }
}
