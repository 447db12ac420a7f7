// How `secrets`, `mask` and `reveal` name the fields of a response.

import type { Tool } from './types.js'

/** The keys that lead from the top of a body to a value. Lists add none. */
export type FieldPath = readonly string[]

/** The key of the whole body. */
export const TOP = '$'
export const ANY_KEY = '*'
/** As a field's first key, it stands for any keys or none. */
export const ANY_DEPTH = '**'

/** The fields that the build marked and those that the owner masks. */
export function maskedFields({ policy: { secrets = [], mask = [] } }: Tool): string[] {
  return [...new Set([...secrets, ...mask])]
}

/** The keys of `config.secret`, `$.secret` or `**.card.number`. A bare name has those of `**.name`, and `$` has none. */
export function pathOf(field: string): FieldPath {
  const keys = field.split('.')
  if (keys[0] === TOP) return keys.slice(1)
  return keys.length > 1 ? keys : [ANY_DEPTH, field]
}

/** The field that has these keys. */
export function fieldAt(path: FieldPath): string {
  if (path.length === 2 && path[0] === ANY_DEPTH) return path[1] as string
  return (path.length > 1 && path[0] !== TOP ? path : [TOP, ...path]).join('.')
}

/** Whether any of the fields names a place, in any letter case. A key may hold dots, so each is also tried as a name. */
export function fieldMatcher(fields: readonly string[] = []): (path: FieldPath) => boolean {
  const names = new Set(fields.map((field) => field.toLowerCase()))
  if (names.has(ANY_KEY)) return () => true
  const paths = [...names].map(pathOf)
  return (path) => {
    if (names.size === 0) return false
    return names.has(path.at(-1)?.toLowerCase() ?? TOP) || paths.some((keys) => fits(keys, path))
  }
}

/** Compares from the end, so that the depth of a value costs nothing. */
function fits(keys: FieldPath, path: FieldPath): boolean {
  let left = keys.length
  const isOpen = (): boolean => left === 1 && keys[0] === ANY_DEPTH
  for (let index = path.length - 1; index >= 0 && !isOpen(); index--) {
    const parts = keys[left - 1] === ANY_KEY ? [ANY_KEY] : (path[index] as string).toLowerCase().split('.')
    while (parts.length > 0 && !isOpen()) if (parts.pop() !== keys[--left]) return false
  }
  return left === 0 || isOpen()
}

/** Whether one of the fields names every place that another names. */
export function coveredBy(fields: readonly string[] = []): (field: string) => boolean {
  const atOwnDepth = fieldMatcher(fields)
  const atAnyDepth = fieldMatcher(fields.filter((field) => pathOf(field)[0] === ANY_DEPTH))
  return (field) => {
    const path = pathOf(field)
    return path[0] === ANY_DEPTH ? atAnyDepth(path.slice(1)) : atOwnDepth(path)
  }
}

/** The field for the places that both name, if there are any: `env.token` for `env.*` and `token`. */
export function overlapOf(one: string, other: string): string | undefined {
  if (coveredBy([other])(one)) return one
  const [ours, theirs] = [[...pathOf(one)], [...pathOf(other)]]
  const shared: string[] = []
  while (ours.length + theirs.length > 0) {
    if (ours.at(-1) === ANY_DEPTH) return fieldAt([...theirs, ...shared])
    if (theirs.at(-1) === ANY_DEPTH) return fieldAt([...ours, ...shared])
    const [our, their] = [ours.pop(), theirs.pop()]
    if (our === undefined || their === undefined) return undefined
    if (our !== ANY_KEY && their !== ANY_KEY && our.toLowerCase() !== their.toLowerCase()) return undefined
    shared.unshift(our === ANY_KEY ? their : our)
  }
  return fieldAt(shared)
}
