import { isObject, setOwn } from '../base/json.js'
import type { JsonSchema, Manifest, SchemaObject } from '../manifest/types.js'

export const DEFS_PREFIX = '#/$defs/'

/** The keywords that hold schemas, by how they hold them. */
export const SUBSCHEMA_KEYWORDS: ReadonlyMap<string, 'one' | 'list' | 'map'> = new Map([
  ...[
    'items',
    'contains',
    'additionalProperties',
    'propertyNames',
    'unevaluatedItems',
    'unevaluatedProperties',
    'not',
    'if',
    'then',
    'else',
  ].map((keyword) => [keyword, 'one'] as const),
  ...['allOf', 'anyOf', 'oneOf', 'prefixItems'].map((keyword) => [keyword, 'list'] as const),
  ...['properties', 'patternProperties', 'dependentSchemas'].map((keyword) => [keyword, 'map'] as const),
])

/** The keywords whose schemas apply to the same value as the schema that holds them. */
export const IN_PLACE: ReadonlySet<string> = new Set([
  'allOf',
  'anyOf',
  'oneOf',
  'not',
  'if',
  'then',
  'else',
  'dependentSchemas',
])

export type JsonType = 'string' | 'number' | 'integer' | 'boolean' | 'null' | 'array' | 'object'

/** The narrowest `type` that a value has. */
export function typeOf(value: unknown): JsonType {
  if (value === null) return 'null'
  if (Number.isInteger(value)) return 'integer'
  return Array.isArray(value) ? 'array' : (typeof value as JsonType)
}

/** The keywords that constrain a number. */
export const NUMBER_KEYWORDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf']

/** The values that a schema lists, if it does. */
export function valuesOf(schema: SchemaObject): unknown[] | undefined {
  return 'const' in schema ? [schema.const] : (schema.enum as unknown[] | undefined)
}

/** The `$defs` entry that a manifest's `$ref` names. */
export function definition($defs: Manifest['$defs'], ref: string): JsonSchema | undefined {
  const name = ref.slice(DEFS_PREFIX.length)
  return Object.hasOwn($defs, name) ? $defs[name] : undefined
}

/** Calls `visit` on each schema directly inside this one. It does not follow `$ref`. */
export function eachSubschema(schema: SchemaObject, visit: (subschema: JsonSchema, keyword: string) => void): void {
  for (const keyword in schema) {
    const shape = SUBSCHEMA_KEYWORDS.get(keyword)
    if (shape === 'one') visit(schema[keyword] as JsonSchema, keyword)
    else if (shape) for (const subschema of Object.values(schema[keyword] as object)) visit(subschema, keyword)
  }
}

/** The part of `$defs` that these schemas reach, which makes them stand alone. */
export function reachableDefs($defs: Manifest['$defs'], schemas: JsonSchema[]): Manifest['$defs'] {
  const reached: Manifest['$defs'] = {}
  const pending = [...schemas]
  for (let schema = pending.pop(); schema !== undefined; schema = pending.pop()) {
    if (!isObject(schema)) continue
    eachSubschema(schema, (subschema) => pending.push(subschema))
    if (typeof schema.$ref !== 'string') continue
    const name = schema.$ref.slice(DEFS_PREFIX.length)
    const target = definition($defs, schema.$ref)
    if (target === undefined || Object.hasOwn(reached, name)) continue
    setOwn(reached, name, target)
    pending.push(target)
  }
  return reached
}
