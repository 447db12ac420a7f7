import { isObject } from '../../base/json.js'
import type { JsonSchema } from '../../manifest/types.js'
import { definition, eachSubschema, IN_PLACE } from '../../schema/subschemas.js'
import { type Defs, TEXT_KEYWORDS } from './same.js'

/** The definition, for a schema that is only a reference to one. */
export function unwrap(schema: JsonSchema, defs: Defs): JsonSchema {
  if (!isObject(schema) || typeof schema.$ref !== 'string') return schema
  const isBare = Object.keys(schema).every((keyword) => keyword === '$ref' || TEXT_KEYWORDS.has(keyword))
  return isBare ? (definition(defs, schema.$ref) ?? schema) : schema
}

const circularity = new WeakMap<Defs, Map<JsonSchema, boolean>>()

/** Whether a definition leads back to itself for the same value. A proof about it must not assume itself. */
export function isCircular(start: JsonSchema, defs: Defs): boolean {
  const known = circularity.get(defs) ?? new Map<JsonSchema, boolean>()
  if (!known.has(start)) circularity.set(defs, known.set(start, leadsBack(start, defs)))
  return known.get(start) as boolean
}

function leadsBack(start: JsonSchema, defs: Defs): boolean {
  const reached = new Set([start])
  for (const schema of reached) {
    if (!isObject(schema)) continue
    eachSubschema(schema, (inner, keyword) => IN_PLACE.has(keyword) && reached.add(inner))
    const target = typeof schema.$ref === 'string' ? definition(defs, schema.$ref) : undefined
    if (target === start) return true
    if (target !== undefined) reached.add(target)
  }
  return false
}
