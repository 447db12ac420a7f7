import { canonicalText } from '../../base/canonical.js'
import { getOwn, isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { definition, typeOf } from '../../schema/subschemas.js'
import type { Defs } from './same.js'

/** What is known of every value that a schema accepts. It may say too little, and never too much. */
export interface Facts {
  /** Schemas that the value satisfies: the schema itself, its `$ref` and its `allOf`, at any depth. */
  parts: SchemaObject[]
  /** Its possible types, where `number` is one that is not an integer. None when nothing is accepted. */
  types: string[]
  /** Its possible values, where they are listed, by their canonical text. */
  values?: Map<string, unknown>
}

const ALL_TYPES = ['null', 'boolean', 'integer', 'number', 'string', 'array', 'object']
const DEEPEST_DISCRIMINATOR = 2

export function listAt<Item = JsonSchema>(schema: SchemaObject, keyword: string): Item[] {
  return Array.isArray(schema[keyword]) ? schema[keyword] : []
}

export function mapAt(schema: SchemaObject, keyword: string): Defs {
  return (schema[keyword] ?? {}) as Defs
}

export function admitsType({ type }: SchemaObject, name: string): boolean {
  if (type === undefined || type === name) return true
  if (Array.isArray(type)) return type.includes(name) || (name === 'integer' && type.includes('number'))
  return name === 'integer' && type === 'number'
}

/** These schemas and all that they reach through `$ref` and the given list keywords. */
export function gather(schemas: JsonSchema[], defs: Defs, keywords: string[]): JsonSchema[] {
  const reached = new Set(schemas)
  for (const schema of reached) {
    if (!isObject(schema)) continue
    if (typeof schema.$ref === 'string') reached.add(definition(defs, schema.$ref) ?? true)
    for (const keyword of keywords) for (const member of listAt(schema, keyword)) reached.add(member)
  }
  return [...reached]
}

export function factsOf(schemas: JsonSchema[], defs: Defs): Facts {
  const reached = gather(schemas, defs, ['allOf'])
  const parts = reached.filter(isObject)
  const types = reached.includes(false) ? [] : ALL_TYPES.filter((t) => parts.every((p) => admitsType(p, t)))
  const listing = parts.find((part) => 'const' in part) ?? parts.find((part) => 'enum' in part)
  if (!listing) return { parts, types }
  const listed = 'const' in listing ? [listing.const] : listAt<unknown>(listing, 'enum')
  const values = listed.filter((value) => types.includes(typeOf(value)))
  return {
    parts,
    types: [...new Set(values.map(typeOf))],
    values: new Map(values.map((value) => [canonicalText(value), value])),
  }
}

/** Schemas that a field's value satisfies. No pattern is ever run here, so a field that may match one is unknown. */
export function schemasOfField({ parts }: Facts, name: string): JsonSchema[] {
  const schemas: JsonSchema[] = []
  for (const part of parts) {
    const others = part.patternProperties ? undefined : (part.additionalProperties as JsonSchema | undefined)
    const schema = refusesField(part, name) ? false : (getOwn(mapAt(part, 'properties'), name) ?? others)
    if (schema !== undefined) schemas.push(schema)
  }
  return schemas
}

/** How a manifest refuses read-only fields. */
function refusesField({ propertyNames }: SchemaObject, name: string): boolean {
  const refused = isObject(propertyNames) && propertyNames.not
  return isObject(refused) && Object.keys(refused).length === 1 && listAt<string>(refused, 'enum').includes(name)
}

/** A union that the value satisfies, of which no branch is yet known to hold. */
export function openUnion({ parts }: Facts): JsonSchema[] | undefined {
  const isKnown = (branch: JsonSchema): boolean => branch === true || parts.includes(branch as SchemaObject)
  const isOpen = (union: unknown): union is JsonSchema[] =>
    Array.isArray(union) && union.length > 0 && !union.some(isKnown)
  for (const { anyOf, oneOf } of parts) {
    if (isOpen(anyOf)) return anyOf
    if (isOpen(oneOf)) return oneOf
  }
  return undefined
}

export function requiredOf({ parts }: Facts): Set<string> {
  return new Set(parts.flatMap((part) => listAt<string>(part, 'required')))
}

/** True when no value can be both: by type, by listed values, or by a required field that tells them apart. */
export function areDisjoint(a: Facts, b: Facts, defs: readonly [Defs, Defs], depth = 0): boolean {
  const shared = a.types.filter((type) => b.types.includes(type))
  if (shared.length === 0) return true
  if (a.values && b.values) return ![...a.values.keys()].some((text) => b.values?.has(text))
  if (shared.some((type) => type !== 'object') || depth === DEEPEST_DISCRIMINATOR) return false
  return [...requiredOf(a), ...requiredOf(b)].some((name) =>
    areDisjoint(factsOf(schemasOfField(a, name), defs[0]), factsOf(schemasOfField(b, name), defs[1]), defs, depth + 1),
  )
}
