// How `secrets`, `mask` and `reveal` name the fields of a response.

import type { Tool } from './types.js'

/** The keys that lead from the top of a body to a value. Lists add none. */
export type FieldPath = readonly string[]

const TOP = '$'
const ANY_KEY = '*'

/** The fields that the build marked and those that the owner masks. */
export function maskedFields({ policy: { secrets = [], mask = [] } }: Tool): string[] {
  return [...new Set([...secrets, ...mask])]
}

/** `config.secret` and `$.secret` as their keys, and `$` as none. Nothing for a bare name, which stands at any depth. */
export function pathOf(field: string): FieldPath | undefined {
  const keys = field.split('.')
  if (keys[0] === TOP) return keys.slice(1)
  return keys.length > 1 ? keys : undefined
}

/** The field that names just this place. */
export function fieldAt(path: FieldPath): string {
  return (path.length > 1 ? path : [TOP, ...path]).join('.')
}

/** Whether any of the fields names a place, in any letter case. A key may hold dots, so each is also tried as a name. */
export function fieldMatcher(fields: readonly string[] = []): (path: FieldPath) => boolean {
  const names = new Set(fields.map((field) => field.toLowerCase()))
  if (names.has(ANY_KEY)) return () => true
  const paths = [...names].map(pathOf).filter((keys) => keys !== undefined)
  return (path) => {
    if (names.size === 0) return false
    if (names.has(path.at(-1)?.toLowerCase() ?? TOP)) return true
    return paths.some((keys) => fits(keys, path))
  }
}

function fits(keys: FieldPath, path: FieldPath): boolean {
  let next = 0
  for (const key of path) {
    if (keys[next] === ANY_KEY) next++
    else if (key.split('.').some((part) => part.toLowerCase() !== keys[next++])) return false
  }
  return next === keys.length
}
