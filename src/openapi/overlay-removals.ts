import { getOwn, isObject, type JsonObject, setOwn } from '../base/json.js'
import { METHODS, PATH_SECTIONS } from './paths.js'

const UNPUBLISHED = { 'x-tool-publish': false }

/**
 * Puts each operation that the overlays removed back as an unpublished one. The API still serves it, so its route must
 * stay known, or its requests would fall through to a template beside it.
 */
export function withholdRemoved(original: JsonObject, overlaid: JsonObject): JsonObject {
  for (const section of PATH_SECTIONS) {
    const paths = isObject(overlaid[section]) ? overlaid[section] : {}
    const remaining = new Set(itemsOf(paths).flatMap(([path, item]) => routesOf(item).map((key) => routeId(path, key))))
    for (const [path, item] of itemsOf(original[section])) {
      for (const key of routesOf(item)) {
        if (remaining.has(routeId(path, key))) continue
        const present = getOwn(paths, path)
        // An overlay that replaces a reference with operations of its own has said what the path holds.
        if (key === '$ref' && isObject(present) && routesOf(present).length > 0) continue
        setOwn(paths, path, restore(isObject(present) ? present : routing(item), item, key))
        overlaid[section] = paths
      }
    }
  }
  return overlaid
}

function restore(present: JsonObject, item: JsonObject, key: string): JsonObject {
  if (key === '$ref') return { ...present, ...structuredClone(item), ...UNPUBLISHED }
  const additional = getOwn(additionalOf(item), key)
  const operation = { [key]: { ...routing(additional ?? item[key]), ...UNPUBLISHED } }
  return {
    ...present,
    ...(additional ? { additionalOperations: { ...additionalOf(present), ...operation } } : operation),
  }
}

function additionalOf({ additionalOperations }: JsonObject): JsonObject {
  return isObject(additionalOperations) ? additionalOperations : {}
}

function itemsOf(paths: unknown): [path: string, item: JsonObject][] {
  const entries = Object.entries(isObject(paths) ? paths : {})
  return entries.filter((entry): entry is [string, JsonObject] => !entry[0].startsWith('x-') && isObject(entry[1]))
}

function routesOf(item: JsonObject): string[] {
  const fixed = Object.keys(item).filter((key) => key === '$ref' || METHODS.includes(key.toLowerCase()))
  return [...fixed, ...Object.keys(additionalOf(item))]
}

/** The same for a path that an overlay only respelled. */
function routeId(path: string, method: string): string {
  return `${method} ${path.replace(/\{[^{}]*\}|\/$/g, (part) => (part === '/' ? '' : '{}'))}`.toLowerCase()
}

/** The fields that say which requests are an operation's. */
function routing(object: unknown): JsonObject {
  const fields = Object.entries(isObject(object) ? object : {})
  return structuredClone(Object.fromEntries(fields.filter(([key]) => ['$ref', 'servers', 'parameters'].includes(key))))
}
