// The keywords of JSON Schema 2020-12 that a manifest may hold, and how to read them from one schema.
import { isObject } from '../base/json.js'
import type { JsonSchema, SchemaObject } from '../manifest/types.js'

export type JsonType = 'string' | 'number' | 'integer' | 'boolean' | 'null' | 'array' | 'object'

export const COMPOSITION_KEYWORDS = ['allOf', 'anyOf', 'oneOf']
/** Their schemas may describe the value itself. */
export const BRANCH_KEYWORDS = [...COMPOSITION_KEYWORDS, 'then', 'else', 'dependentSchemas']
/** Their schemas apply to the value itself, be it only to test it. */
export const IN_PLACE_KEYWORDS = [...BRANCH_KEYWORDS, 'not', 'if']
/** Their schemas apply to an array's items. */
export const ITEM_KEYWORDS = ['prefixItems', 'items', 'contains', 'unevaluatedItems']
/** Their schemas apply to fields that `properties` need not name. */
export const OTHER_FIELD_KEYWORDS = ['patternProperties', 'additionalProperties', 'unevaluatedProperties']

const LISTS = [...COMPOSITION_KEYWORDS, 'prefixItems']
const MAPS = ['properties', 'patternProperties', 'dependentSchemas']

/** The keywords that hold schemas, by how they hold them. */
export const SUBSCHEMA_KEYWORDS: ReadonlyMap<string, 'one' | 'list' | 'map'> = new Map(
  [...IN_PLACE_KEYWORDS, ...ITEM_KEYWORDS, ...OTHER_FIELD_KEYWORDS, 'properties', 'propertyNames'].map((keyword) => [
    keyword,
    LISTS.includes(keyword) ? 'list' : MAPS.includes(keyword) ? 'map' : 'one',
  ]),
)

/** The keywords that constrain values of one type, and pass every other. */
export const KEYWORDS_BY_TYPE = {
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  string: ['minLength', 'maxLength', 'pattern'],
  array: [...ITEM_KEYWORDS, 'minContains', 'maxContains', 'minItems', 'maxItems', 'uniqueItems'],
  object: [
    ...['properties', ...OTHER_FIELD_KEYWORDS, 'propertyNames', 'minProperties', 'maxProperties'],
    ...['required', 'dependentRequired', 'dependentSchemas'],
  ],
}

/** They limit how many characters, items or fields a value has. */
export const SIZE_KEYWORDS = ['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties']

export const COMMENT_KEYWORDS: ReadonlySet<string> = new Set(['title', 'description', '$comment'])
/** They speak only to a model. */
export const TEXT_KEYWORDS: ReadonlySet<string> = new Set([...COMMENT_KEYWORDS, 'examples', 'default', 'deprecated'])
/** They refuse no value. The policy does not assert `format`. */
export const ANNOTATION_KEYWORDS: ReadonlySet<string> = new Set([
  ...TEXT_KEYWORDS,
  ...['readOnly', 'writeOnly', 'format', 'contentEncoding', 'contentMediaType'],
])

/** The narrowest `type` that a value has. */
export function typeOf(value: unknown): JsonType {
  return Number.isInteger(value) ? 'integer' : broadTypeOf(value)
}

/** An integer counts as any number. */
export function broadTypeOf(value: unknown): JsonType {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : (typeof value as JsonType)
}

export function typesOf({ type }: SchemaObject): JsonType[] | undefined {
  return (typeof type === 'string' ? [type] : type) as JsonType[] | undefined
}

/** The value of `type` that names these types. */
export function typeKeyword(types: Iterable<string>): string | string[] {
  const distinct = [...new Set(types)]
  return distinct.length === 1 ? (distinct[0] as string) : distinct
}

/** Whether `type` lets every value of this type pass. */
export function admitsType(schema: SchemaObject, type: JsonType): boolean {
  return typesOf(schema)?.some((named) => named === type || (named === 'number' && type === 'integer')) ?? true
}

/** The types that a schema has keywords for, whatever its `type` says. */
export function constrainedTypes(schema: SchemaObject, ignored: string[] = []): JsonType[] {
  return Object.entries(KEYWORDS_BY_TYPE).flatMap(([type, keywords]) =>
    keywords.some((keyword) => keyword in schema && !ignored.includes(keyword)) ? (type as JsonType) : [],
  )
}

/** The values that a schema lists, if it does. */
export function valuesOf(schema: SchemaObject): unknown[] | undefined {
  return 'const' in schema ? [schema.const] : (schema.enum as unknown[] | undefined)
}

export function propertiesOf<Schema extends JsonSchema = JsonSchema>(schema: SchemaObject): Record<string, Schema> {
  return (schema.properties ?? {}) as Record<string, Schema>
}

/** The names under any of these schemas' `properties`. */
export function declaredNames(schemas: SchemaObject[]): Set<string> {
  return new Set(schemas.flatMap((schema) => Object.keys(propertiesOf(schema))))
}

export function requiredOf(schema: SchemaObject): string[] {
  return (schema.required ?? []) as string[]
}

/** The names under `propertyNames: { not: { enum } }`, which is how a manifest refuses read-only fields. */
export function refusedNames({ propertyNames }: SchemaObject): unknown[] | undefined {
  const refused = isObject(propertyNames) && propertyNames.not
  return isObject(refused) && Object.keys(refused).length === 1 ? (refused.enum as unknown[] | undefined) : undefined
}

/** Whether a default switches nothing on: false, zero, null, or an empty text, list or object. */
export function isEmptyDefault(value: unknown): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0)
}
