import { canonicalText } from '../../base/canonical.js'
import { getOwn, isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import {
  admitsType,
  type JsonType,
  propertiesOf,
  refusedNames,
  requiredOf,
  SUBSCHEMA_KEYWORDS,
  typeOf,
  valuesOf,
} from '../../schema/keywords.js'
import { type Defs, reachable, subschemasAt } from '../../schema/subschemas.js'

/** What is known of every value that a schema accepts. It may say too little, and never too much. */
export interface Facts {
  /** Schemas that the value satisfies: the schema itself, its `$ref` and its `allOf`, at any depth. */
  parts: SchemaObject[]
  /** Its possible types, where `number` is one that is not an integer. None when nothing is accepted. */
  types: JsonType[]
  /** Its possible values, where they are listed, by their canonical text. */
  values?: Map<string, unknown>
}

const ALL_TYPES: JsonType[] = ['null', 'boolean', 'integer', 'number', 'string', 'array', 'object']
const DEEPEST_DISCRIMINATOR = 2

export function factsOf(schemas: JsonSchema[], defs: Defs): Facts {
  const reached = [...reachable(schemas, defs, ['allOf'])]
  const parts = reached.filter(isObject)
  const types = reached.includes(false) ? [] : ALL_TYPES.filter((t) => parts.every((p) => admitsType(p, t)))
  const listing = parts.find((part) => 'const' in part) ?? parts.find((part) => 'enum' in part)
  if (!listing) return { parts, types }
  const values = (valuesOf(listing) ?? []).filter((value) => types.includes(typeOf(value)))
  return {
    parts,
    types: [...new Set(values.map(typeOf))],
    values: new Map(values.map((value) => [canonicalText(value), value])),
  }
}

/** Whether a schema neither has this keyword nor leads to one that could. Most schemas lead nowhere. */
export function isLeafWithout(keyword: string, schema: unknown): boolean {
  return (
    !isObject(schema) ||
    !Object.keys(schema).some((key) => key === keyword || key === '$ref' || SUBSCHEMA_KEYWORDS.has(key))
  )
}

/** Schemas that a field's value satisfies. No pattern is ever run here, so a field that may match one is unknown. */
export function schemasOfField({ parts }: Facts, name: string): JsonSchema[] {
  return parts.flatMap<JsonSchema>((part) => {
    if (refusedNames(part)?.includes(name)) return false
    return (
      getOwn(propertiesOf(part), name) ?? (part.patternProperties ? [] : subschemasAt(part, ['additionalProperties']))
    )
  })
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

/** True when no value can be both: by type, by listed values, or by a required field that tells them apart. */
export function areDisjoint(a: Facts, b: Facts, defs: readonly [Defs, Defs], depth = 0): boolean {
  const shared = a.types.filter((type) => b.types.includes(type))
  if (shared.length === 0) return true
  if (a.values && b.values) return ![...a.values.keys()].some((text) => b.values?.has(text))
  if (shared.some((type) => type !== 'object') || depth === DEEPEST_DISCRIMINATOR) return false
  return [...new Set([...a.parts, ...b.parts].flatMap(requiredOf))].some((name) =>
    areDisjoint(factsOf(schemasOfField(a, name), defs[0]), factsOf(schemasOfField(b, name), defs[1]), defs, depth + 1),
  )
}
