import { compareText, getOwn, isObject, setOwn } from '../base/json.js'
import { groupBy } from '../base/maps.js'
import type { JsonSchema, SchemaObject, Tool } from '../manifest/types.js'
import { propertiesOf, refusedNames, requiredOf } from '../schema/keywords.js'
import { type Defs, reachable } from '../schema/subschemas.js'
import { NAMING_A_FILE } from './media-types.js'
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
export function flattenBody({ inputSchema, http }: Tool, $defs: Defs): void {
  if (!http.body || http.body.encoding === 'text' || http.body.encoding === 'binary') return
  const parts = [...reachable([inputSchema.properties.body ?? true], $defs, ['allOf'])]
  if (!parts.every(isPlainObject)) return
  const fields = groupBy(
    parts.flatMap((part) => Object.entries(propertiesOf(part))),
    ([name]) => name,
  )
  const required = new Set(parts.flatMap(requiredOf))
  const refuses = (part: SchemaObject, name: string): boolean =>
    part.additionalProperties === false
      ? !Object.hasOwn(propertiesOf(part), name)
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
    const schemas = fields.get(place.name)?.map(([, schema]) => schema) ?? []
    const schema = schemas.length === 1 ? (schemas[0] as JsonSchema) : { allOf: schemas }
    const isFile = http.body.encoding === 'multipart' && getOwn(http.body.fields ?? {}, place.name)?.file
    setOwn(inputSchema.properties, name, isFile ? withNamingAdvice(schema) : schema)
    setOwn(http.arguments, name, place)
    if (required.has(place.name)) requiredNames.push(name)
  }
  if (requiredNames.length > 0) inputSchema.required = requiredNames.sort(compareText)
  else delete inputSchema.required
}

/** The body's description, which had it, is gone. */
function withNamingAdvice(schema: JsonSchema): JsonSchema {
  return isObject(schema) ? { ...schema, description: `${schema.description ?? ''} ${NAMING_A_FILE}`.trim() } : schema
}

function isPlainObject(part: JsonSchema): part is SchemaObject {
  if (!isObject(part) || !Object.keys(part).every((keyword) => PLAIN_KEYWORDS.has(keyword))) return false
  const { type = 'object', additionalProperties, propertyNames } = part
  const onlyRefusesNames = refusedNames(part) !== undefined && Object.keys(propertyNames as object).length === 1
  return type === 'object' && !additionalProperties && (propertyNames === undefined || onlyRefusesNames)
}
