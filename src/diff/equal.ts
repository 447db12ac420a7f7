import { getOwn, type JsonObject } from '../base/json.js'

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
