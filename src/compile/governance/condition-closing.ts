import { isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { SUBSCHEMA_KEYWORDS, typeOf, valuesOf } from '../../schema/subschemas.js'
import { COMMENTS, TYPED_KEYWORDS } from './condition-syntax.js'

/**
 * In JSON Schema, `properties: { amount: { maximum: 100 } }` holds when `amount` is absent, null or a string. This
 * rewrites a condition so that such a gap never works in the caller's favour. `helps` says whether satisfying the
 * schema helps the caller, as it does in `require` and under a `not` in `approve_when`. Only there is it narrowed.
 */
export function closeCondition(schema: JsonSchema, helps: boolean): JsonSchema {
  if (!isObject(schema)) return schema
  const closed: SchemaObject = {}
  for (const [keyword, held] of Object.entries(schema)) {
    if (!COMMENTS.includes(keyword)) closed[keyword] = closeKeyword(schema, keyword, held, helps)
  }
  const also = closeBranches(schema, helps)
  if (helps) also.push(...fillGaps(schema, closed))
  if (also.length > 0) closed.allOf = [...((closed.allOf as JsonSchema[]) ?? []), ...also]
  return closed
}

function closeKeyword(schema: SchemaObject, keyword: string, held: unknown, helps: boolean): unknown {
  const shape = SUBSCHEMA_KEYWORDS.get(keyword)
  // Narrowing these could widen the whole, so they stay as written.
  if (!shape || keyword === 'if' || keyword === 'oneOf' || (keyword === 'contains' && 'maxContains' in schema))
    return held
  const close = (inner: unknown): JsonSchema => closeCondition(inner as JsonSchema, keyword === 'not' ? !helps : helps)
  if (shape === 'one') return close(held)
  if (shape === 'list') return (held as unknown[]).map(close)
  return Object.fromEntries(Object.entries(held as object).map(([name, inner]) => [name, close(inner)]))
}

/** A gap must not choose the easier branch: `else` binds unless `if` holds with no gap, and so does a `oneOf`. */
function closeBranches(schema: SchemaObject, helps: boolean): JsonSchema[] {
  if (!helps) return []
  const alternatives = [schema.oneOf, 'else' in schema && [schema.if, schema.else]].filter(Array.isArray)
  return alternatives.map((branches) => ({ anyOf: branches.map((branch) => closeCondition(branch, true)) }))
}

/** Adds `type`, `required` and `minItems` to `closed`, and returns what else must hold. */
function fillGaps(schema: SchemaObject, closed: SchemaObject): JsonSchema[] {
  const types = impliedTypes(schema)
  if (types.length > 0 && !pinsType(schema)) closed.type = types.length === 1 ? types[0] : types
  // An empty list is sent as no parameter at all.
  if (types.includes('array') && schema.maxItems !== 0)
    closed.minItems ??= (schema.prefixItems as JsonSchema[] | undefined)?.length ?? 1
  const properties = new Map(Object.entries((closed.properties ?? {}) as Record<string, JsonSchema>))
  const constrained = [...properties].filter(([, inner]) => constrains(inner)).map(([name]) => name)
  const required = [...new Set([...((schema.required as string[]) ?? []), ...constrained])].sort()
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

/** The types that a schema's keywords speak of. */
export function impliedTypes(schema: SchemaObject): string[] {
  const types = Object.keys(TYPED_KEYWORDS).filter((type) => TYPED_KEYWORDS[type]?.some((keyword) => keyword in schema))
  const excluded = isObject(schema.not) ? (valuesOf(schema.not) ?? []) : []
  return [...new Set([...types, ...excluded.filter((value) => value !== null).map(broadTypeOf)])]
}

/** A whole number counts as any number. */
export function broadTypeOf(value: unknown): string {
  return typeof value === 'number' ? 'number' : typeOf(value)
}
