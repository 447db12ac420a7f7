import { compareText, getOwn, isObject, setOwn } from '../base/json.js'
import type { JsonSchema, Manifest, SchemaObject, Tool } from '../manifest/types.js'
import { definition } from '../schema/subschemas.js'
import { nameArguments } from './names.js'

/** What an object may say and still be nothing but its fields. Its `propertyNames` may only refuse read-only ones. */
const PLAIN_KEYWORDS = new Set([
  '$ref',
  'allOf',
  'type',
  'properties',
  'required',
  'additionalProperties',
  'propertyNames',
  'title',
  'description',
  'deprecated',
])

/** Makes the fields of a plain object body top-level arguments. Any other body stays as it is. */
export function flattenBody({ inputSchema, http }: Tool, $defs: Manifest['$defs']): void {
  if (!http.body || http.body.encoding === 'text' || http.body.encoding === 'binary') return
  const parts = plainParts(inputSchema.properties.body, $defs)
  if (!parts) return
  const fields = new Map<string, JsonSchema[]>()
  for (const part of parts) {
    for (const [name, schema] of Object.entries((part.properties ?? {}) as Record<string, JsonSchema>)) {
      fields.set(name, [...(fields.get(name) ?? []), schema])
    }
  }
  const required = new Set(parts.flatMap((part) => (part.required ?? []) as string[]))
  const refuses = (part: SchemaObject, name: string): boolean =>
    part.additionalProperties === false
      ? getOwn((part.properties ?? {}) as SchemaObject, name) === undefined
      : refusedNames(part)?.includes(name) === true
  const isFaithful =
    [...required].every((name) => fields.has(name)) &&
    !parts.some((part) => [...fields.keys()].some((name) => refuses(part, name)))
  // "These are required, unless there is no body at all" cannot be said of top-level arguments.
  if (fields.size === 0 || !isFaithful || (required.size > 0 && !http.body.required)) return

  delete inputSchema.properties.body
  delete http.arguments.body
  const places = [...fields.keys()].map((name) => ({ in: 'body', name }) as const)
  const names = nameArguments(places, Object.keys(http.arguments))
  const requiredNames = (inputSchema.required ?? []).filter((name) => name !== 'body')
  for (const [index, place] of places.entries()) {
    const name = names[index] as string
    const schemas = fields.get(place.name) as JsonSchema[]
    setOwn(inputSchema.properties, name, schemas.length === 1 ? (schemas[0] as JsonSchema) : { allOf: schemas })
    setOwn(http.arguments, name, place)
    if (required.has(place.name)) requiredNames.push(name)
  }
  if (requiredNames.length > 0) inputSchema.required = requiredNames.sort(compareText)
  else delete inputSchema.required
}

function plainParts(body: JsonSchema | undefined, $defs: Manifest['$defs']): SchemaObject[] | undefined {
  const parts = new Set([body])
  for (const part of parts) {
    if (!isObject(part) || !Object.keys(part).every((keyword) => PLAIN_KEYWORDS.has(keyword))) return undefined
    if (
      (part.type ?? 'object') !== 'object' ||
      part.additionalProperties ||
      (part.propertyNames !== undefined && !refusedNames(part))
    )
      return undefined
    if (typeof part.$ref === 'string') parts.add(definition($defs, part.$ref))
    for (const member of (part.allOf ?? []) as JsonSchema[]) parts.add(member)
  }
  return [...parts] as SchemaObject[]
}

function refusedNames({ propertyNames }: SchemaObject): unknown[] | undefined {
  if (!isObject(propertyNames) || Object.keys(propertyNames).length !== 1 || !isObject(propertyNames.not))
    return undefined
  return Object.keys(propertyNames.not).length === 1 ? (propertyNames.not.enum as unknown[] | undefined) : undefined
}
