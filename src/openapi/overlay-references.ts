import type { JSONPathQuery, JSONValue } from 'json-p3'
import { ToolsealError } from '../base/errors.js'
import { isObject, type JsonObject } from '../base/json.js'
import { PATH_SECTIONS } from './paths.js'
import { isReference } from './references.js'

/** A section of paths, a path item and an operation. */
const ROUTE_LEVELS = 3
const ROUTE_POINTER = new RegExp(`^/(${PATH_SECTIONS.join('|')})(/[^/]*){0,${ROUTE_LEVELS - 1}}$`)

/** Whether the query looks into a path item or an operation that is only a `$ref`, and so may miss what it is for. */
export function looksIntoReference(root: JsonObject, query: JSONPathQuery): boolean {
  if (query.singularQuery()) return false
  let looked = false
  const watcher: ProxyHandler<JsonObject> = {
    getOwnPropertyDescriptor(reference, key) {
      // A key that is written beside the `$ref` is the one that counts.
      looked ||= key === '$ref' || !Object.hasOwn(reference, key)
      return Reflect.getOwnPropertyDescriptor(reference, key)
    },
  }
  const watch = (value: unknown, levels: number): unknown => {
    if (!isObject(value) || levels === 0) return value
    if (isReference(value)) return new Proxy(value, watcher)
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, watch(part, levels - 1)]))
  }
  const watched = { ...root }
  for (const section of PATH_SECTIONS) if (section in root) watched[section] = watch(root[section], ROUTE_LEVELS)
  query.query(watched as JSONValue)
  return looked
}

/** An object or a list beside a `$ref` replaces the one behind it, with its policy and parameters, and is not merged. */
export function refuseShadowing(present: JsonObject, content: JsonObject, pointer: string): void {
  if (!isReference(present) || !ROUTE_POINTER.test(pointer)) return
  const key = Object.keys(content).find(
    (name) => typeof content[name] === 'object' && !name.startsWith('x-') && !Object.hasOwn(present, name),
  )
  if (key === undefined) return
  const message = `#${pointer} is a $ref, so "${key}" would replace what is behind it. Target the place that it refers to, or use a rule.`
  throw new ToolsealError('overlay-stops-at-ref', message)
}
