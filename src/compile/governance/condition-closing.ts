import { isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import {
  broadTypeOf,
  COMMENT_KEYWORDS,
  constrainedTypes,
  propertiesOf,
  requiredOf,
  typeKeyword,
  valuesOf,
} from '../../schema/keywords.js'
import { mapSubschemas, subschemasAt } from '../../schema/subschemas.js'

/**
 * In JSON Schema, `properties: { amount: { maximum: 100 } }` holds when `amount` is absent, null or a string. This
 * rewrites a condition so that such a gap never works in the caller's favour. `helps` says whether satisfying the
 * schema helps the caller, as it does in `require` and under a `not` in `approve_when`. Only there is it narrowed.
 */
export function closeCondition(schema: JsonSchema, helps: boolean): JsonSchema {
  if (!isObject(schema)) return schema
  const closed = mapSubschemas(schema, COMMENT_KEYWORDS, (inner, keyword) => {
    // Narrowing these could widen the whole, so they stay as written.
    if (keyword === 'if' || keyword === 'oneOf' || (keyword === 'contains' && 'maxContains' in schema)) return inner
    return closeCondition(inner, keyword === 'not' ? !helps : helps)
  })
  const also = helps ? [...closeBranches(schema), ...fillGaps(schema, closed)] : []
  if (also.length > 0) closed.allOf = [...subschemasAt(closed, ['allOf']), ...also]
  return closed
}

/** A gap must not choose the easier branch: `else` binds unless `if` holds with no gap, and so does a `oneOf`. */
function closeBranches(schema: SchemaObject): JsonSchema[] {
  const alternatives = [schema.oneOf, 'else' in schema && [schema.if, schema.else]].filter(Array.isArray)
  return alternatives.map((branches) => ({ anyOf: branches.map((branch) => closeCondition(branch, true)) }))
}

/** Adds `type`, `required` and `minItems` to `closed`, and returns what else must hold. */
function fillGaps(schema: SchemaObject, closed: SchemaObject): JsonSchema[] {
  const excluded = isObject(schema.not) ? (valuesOf(schema.not) ?? []) : []
  const types = [...constrainedTypes(schema), ...excluded.filter((value) => value !== null).map(broadTypeOf)]
  if (types.length > 0 && !pinsType(schema)) closed.type = typeKeyword(types)
  // An empty list is sent as no parameter at all.
  if (types.includes('array') && schema.maxItems !== 0)
    closed.minItems ??= (schema.prefixItems as JsonSchema[] | undefined)?.length ?? 1
  const properties = new Map(Object.entries(propertiesOf(closed)))
  const constrained = [...properties].filter(([, inner]) => constrains(inner)).map(([name]) => name)
  const required = [...new Set([...requiredOf(schema), ...constrained])].sort()
  if (required.length === 0) return []
  closed.required = required
  const open = required.filter((name) => !decidesNull(properties.get(name)))
  return open.length > 0
    ? [{ properties: Object.fromEntries(open.map((name) => [name, { not: { type: 'null' } }])) }]
    : []
}

/** False for a schema that takes anything or nothing: naming a field to permit or to forbid it does not demand it. */
function constrains(schema: unknown): boolean {
  if (!isObject(schema) || Object.keys(schema).length === 0) return false
  return !(schema.not === true || (isObject(schema.not) && Object.keys(schema.not).length === 0))
}

function pinsType(schema: SchemaObject): boolean {
  return 'type' in schema || 'const' in schema || 'enum' in schema
}

function decidesNull(schema: unknown): boolean {
  if (!isObject(schema)) return false
  const every = (list: unknown): boolean => Array.isArray(list) && list.every(decidesNull)
  const some = Array.isArray(schema.allOf) && schema.allOf.some(decidesNull)
  return pinsType(schema) || some || every(schema.anyOf) || every(schema.oneOf)
}
