// Writes the `allOf`, `anyOf` and `oneOf` of inlined schemas as plainly as their meaning allows.

import { getOwn, isObject, setOwn } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import {
  ANNOTATION_KEYWORDS,
  admitsType,
  declaredNames,
  IN_PLACE_KEYWORDS,
  type JsonType,
  propertiesOf,
  typeKeyword,
  typesOf,
} from '../../schema/keywords.js'
import { subschemasAt } from '../../schema/subschemas.js'
import { type Detail, type Inlined, jsonSize, LOSS } from './detail.js'

/** Merging copies what two schemas share with others, so parts larger than this stay side by side. */
const LARGEST_MERGED = 50_000
const LONG_UNION = 4000

const FIELDS = ['properties', 'additionalProperties', 'patternProperties']

/** Keywords that mean something only together. */
const GROUPS = new Map(
  [FIELDS, ['items', 'prefixItems'], ['contains', 'minContains', 'maxContains'], ['if', 'then', 'else']].flatMap(
    (group) => group.map((keyword) => [keyword, group] as const),
  ),
)

/**
 * One inlined schema that accepts exactly what both do, since models read one object better than an `allOf`. What
 * cannot be merged stays in an `allOf`. The first schema's annotations win. Neither argument is changed.
 */
export function conjoin(first: SchemaObject, second: SchemaObject): SchemaObject {
  const merged = { ...first }
  const apart: SchemaObject = {}
  const done = new Set<string[]>()
  for (const keyword in second) {
    const group = GROUPS.get(keyword)
    const value = second[keyword]
    if (group?.some((member) => member in first)) {
      if (done.has(group)) continue
      const together = mergeGroup(group, first, second)
      if (!together) apart[keyword] = value
      else done.add(group)
      Object.assign(merged, together)
    } else if (!(keyword in first)) merged[keyword] = value
    else if (first[keyword] !== value && !ANNOTATION_KEYWORDS.has(keyword)) {
      const both = mergeKeyword(keyword, first, second)
      if (both === undefined) apart[keyword] = value
      else if (Array.isArray(both) && both.length === 0 && keyword !== 'required') return { not: {} }
      else merged[keyword] = both
    }
  }
  if (Object.keys(apart).length > 0) merged.allOf = [...subschemasAt(merged, ['allOf']), apart]
  return merged
}

function mergeKeyword(keyword: string, first: SchemaObject, second: SchemaObject): unknown {
  const [a, b] = [first[keyword], second[keyword]]
  if (keyword === 'type') return typeKeyword([...admittedTypes(first, second), ...admittedTypes(second, first)])
  if (/^(min|exclusiveMin)/.test(keyword)) return Math.max(a as number, b as number)
  if (/^(max|exclusiveMax)/.test(keyword)) return Math.min(a as number, b as number)
  if (!Array.isArray(a) || !Array.isArray(b)) return undefined
  if (keyword === 'required' || keyword === 'allOf') return [...new Set([...a, ...b])]
  if (keyword !== 'enum' || a.some((value) => isObject(value) || Array.isArray(value))) return undefined
  const allowed = new Set(b)
  return a.filter((value) => allowed.has(value))
}

function admittedTypes(schema: SchemaObject, by: SchemaObject): JsonType[] {
  return typesOf(schema)?.filter((type) => admitsType(by, type)) ?? []
}

function mergeGroup(group: string[], first: SchemaObject, second: SchemaObject): SchemaObject | undefined {
  const eitherHas = (keyword: string): boolean => keyword in first || keyword in second
  if (group === FIELDS) return eitherHas('patternProperties') ? undefined : mergeFields(first, second)
  if (group[0] !== 'items' || eitherHas('prefixItems')) return undefined
  return { items: conjoinParts(first.items as SchemaObject, second.items as SchemaObject) }
}

function mergeFields(first: SchemaObject, second: SchemaObject): SchemaObject {
  const properties: SchemaObject = {}
  const schemaOfField = (schema: SchemaObject, name: string): JsonSchema | undefined =>
    getOwn(propertiesOf(schema), name) ?? (schema.additionalProperties as JsonSchema | undefined)
  for (const name of declaredNames([first, second])) {
    const field = conjoinParts(schemaOfField(first, name), schemaOfField(second, name))
    // Only a closed object gives `false`, and the merged one is then closed too.
    if (field) setOwn(properties, name, field)
  }
  const others = conjoinParts(first.additionalProperties as JsonSchema, second.additionalProperties as JsonSchema)
  return others === undefined ? { properties } : { properties, additionalProperties: others }
}

function conjoinParts(a: JsonSchema | undefined, b: JsonSchema | undefined): JsonSchema | undefined {
  if (a === false || b === false) return false
  if (a === undefined || a === true || a === b) return b ?? a
  if (b === undefined || b === true) return a
  return jsonSize(a) + jsonSize(b) > LARGEST_MERGED ? { allOf: [a, b] } : conjoin(a, b)
}

export function inlineUnion(keyword: 'anyOf' | 'oneOf', parts: Inlined[], detail: Detail): Inlined {
  const loss = parts.reduce((bits, part) => bits | part.loss, 0)
  // A value may fit two widened branches where it fitted one before.
  const schema = unionOf(
    loss ? 'anyOf' : keyword,
    parts.map((part) => part.schema),
  )
  if (detail.longUnions !== false || jsonSize(schema.anyOf ?? schema.oneOf ?? []) <= LONG_UNION) return { schema, loss }
  return { schema: schema.type ? { type: schema.type } : {}, loss: loss | LOSS.size }
}

/** The plainest schema that accepts exactly what this union of inlined schemas does. */
function unionOf(keyword: 'anyOf' | 'oneOf', branches: SchemaObject[]): SchemaObject {
  if (branches.length === 1) return branches[0] as SchemaObject
  const isPlain = keyword === 'anyOf' && branches.every(saysOnlyType)
  if (!branches.every((branch) => branch.type)) return isPlain ? commonDescription(branches) : { [keyword]: branches }
  const types = new Set(branches.flatMap((branch) => typesOf(branch) ?? []))
  const type = typeKeyword(types)
  if (isPlain) return { ...commonDescription(branches), type }
  if (keyword === 'anyOf') {
    const [sole, ...others] = branches.filter((branch) => branch.type !== 'null' || !saysOnlyType(branch))
    if (sole && others.length === 0 && onlyTypeRefusesNull(sole)) return { ...sole, type }
  }
  types.delete('null')
  // Shown no type, a model tends to send an object or an array as JSON text.
  const isObjectOrArray = types.size === 1 && (types.has('object') || types.has('array'))
  return isObjectOrArray ? { type, [keyword]: branches } : { [keyword]: branches }
}

function saysOnlyType(schema: SchemaObject): boolean {
  for (const keyword in schema) if (keyword !== 'type' && keyword !== 'description' && keyword !== 'title') return false
  return true
}

function commonDescription(branches: SchemaObject[]): SchemaObject {
  const descriptions = new Set(branches.flatMap(({ description }) => description ?? []))
  return descriptions.size === 0 ? {} : { description: [...descriptions].join(' Or: ') }
}

function onlyTypeRefusesNull(schema: SchemaObject): boolean {
  return !Object.keys(schema).some(
    (keyword) => keyword === 'enum' || keyword === 'const' || IN_PLACE_KEYWORDS.includes(keyword),
  )
}
