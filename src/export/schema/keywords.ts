import type { SchemaObject } from '../../manifest/types.js'

/** The keywords that describe a value and refuse none. The policy does not assert `format` either. */
export const ANNOTATIONS = new Set([
  'title',
  'description',
  'default',
  'examples',
  'deprecated',
  'readOnly',
  'writeOnly',
  'format',
  'contentEncoding',
  'contentMediaType',
])

export type Properties = Record<string, SchemaObject>

export function typesOf(schema: SchemaObject): string[] | undefined {
  return typeof schema.type === 'string' ? [schema.type] : (schema.type as string[] | undefined)
}

export function typeKeyword(types: Iterable<string>): string | string[] {
  const distinct = [...new Set(types)]
  return distinct.length === 1 ? (distinct[0] as string) : distinct
}

export function propertiesOf(schema: SchemaObject): Properties {
  return (schema.properties ?? {}) as Properties
}

export function requiredOf(schema: SchemaObject): string[] {
  return (schema.required ?? []) as string[]
}

export function isScalar(value: unknown): boolean {
  return typeof value !== 'object' || value === null
}

/** Tells the model in words what the provider cannot be told in keywords. */
export function addNote(schema: SchemaObject, note: string): void {
  schema.description = schema.description ? `${schema.description} (${note})` : `(${note})`
}
