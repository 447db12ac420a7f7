import { getOwn, setOwn } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { ANNOTATIONS, isScalar, type Properties, propertiesOf, typeKeyword, typesOf } from './keywords.js'
import { jsonSize } from './size.js'

/** Merging copies what two schemas share with others, so parts larger than this stay side by side. */
const LARGEST_MERGED = 50_000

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
    else if (first[keyword] !== value && !ANNOTATIONS.has(keyword)) {
      const both = mergeKeyword(keyword, first, second)
      if (both === undefined) apart[keyword] = value
      else if (Array.isArray(both) && both.length === 0 && keyword !== 'required') return { not: {} }
      else merged[keyword] = both
    }
  }
  if (Object.keys(apart).length > 0) merged.allOf = [...((merged.allOf ?? []) as unknown[]), apart]
  return merged
}

function mergeKeyword(keyword: string, first: SchemaObject, second: SchemaObject): unknown {
  const [a, b] = [first[keyword], second[keyword]]
  if (keyword === 'type') return typeKeyword(commonTypes(typesOf(first) ?? [], typesOf(second) ?? []))
  if (/^(min|exclusiveMin)/.test(keyword)) return Math.max(a as number, b as number)
  if (/^(max|exclusiveMax)/.test(keyword)) return Math.min(a as number, b as number)
  if (!Array.isArray(a) || !Array.isArray(b)) return undefined
  if (keyword === 'required' || keyword === 'allOf') return [...new Set([...a, ...b])]
  if (keyword !== 'enum' || !a.every(isScalar)) return undefined
  const allowed = new Set(b)
  return a.filter((value) => allowed.has(value))
}

function commonTypes(a: string[], b: string[]): string[] {
  const within = (types: string[]) => (type: string) =>
    types.includes(type) || (type === 'integer' && types.includes('number'))
  return [...a.filter(within(b)), ...b.filter(within(a))]
}

function mergeGroup(group: string[], first: SchemaObject, second: SchemaObject): SchemaObject | undefined {
  const eitherHas = (keyword: string): boolean => keyword in first || keyword in second
  if (group === FIELDS) return eitherHas('patternProperties') ? undefined : mergeFields(first, second)
  if (group[0] !== 'items' || eitherHas('prefixItems')) return undefined
  return { items: conjoinParts(first.items as SchemaObject, second.items as SchemaObject) }
}

function mergeFields(first: SchemaObject, second: SchemaObject): SchemaObject {
  const properties: Properties = {}
  const ruleFor = (schema: SchemaObject, name: string): JsonSchema | undefined =>
    getOwn(propertiesOf(schema), name) ?? (schema.additionalProperties as JsonSchema | undefined)
  for (const name of new Set([...Object.keys(propertiesOf(first)), ...Object.keys(propertiesOf(second))])) {
    const rule = conjoinParts(ruleFor(first, name), ruleFor(second, name))
    // Only a closed object gives `false`, and the merged one is then closed too.
    if (rule) setOwn(properties, name, rule as SchemaObject)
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
