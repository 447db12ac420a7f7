import { canonicalText } from '../../base/canonical.js'
import { isObject } from '../../base/json.js'
import { didYouMean } from '../../base/suggest.js'
import type { JsonSchema, Manifest, SchemaObject } from '../../manifest/types.js'
import { definition, valuesOf } from '../../schema/subschemas.js'
import { broadTypeOf, impliedTypes } from './condition-closing.js'

/** The schemas and everything that they refer to or are composed of. */
export function facetsOf(schemas: JsonSchema[], $defs: Manifest['$defs']): SchemaObject[] {
  const facets = new Set(schemas.filter(isObject))
  for (const facet of facets) {
    const target = typeof facet.$ref === 'string' ? definition($defs, facet.$ref) : undefined
    const parts = [
      target,
      facet.allOf,
      facet.anyOf,
      facet.oneOf,
      facet.then,
      facet.else,
      Object.values(facet.dependentSchemas ?? {}),
    ]
    for (const part of parts.flat()) if (isObject(part)) facets.add(part)
  }
  return [...facets]
}

export function itemsOf(facets: SchemaObject[]): JsonSchema[] {
  return facets.flatMap(({ items = [], prefixItems = [] }) => [items, prefixItems].flat() as JsonSchema[])
}

export function anyFieldOf(facets: SchemaObject[]): JsonSchema[] {
  return facets.flatMap(({ properties = {}, patternProperties = {}, additionalProperties = [] }) => [
    ...Object.values(properties as object),
    ...Object.values(patternProperties as object),
    ...[additionalProperties].flat(),
  ])
}

/** A condition on a type or value that the tool never takes is a slip, and as a trigger it would never fire. */
export function mismatchOf(
  condition: SchemaObject,
  schemas: JsonSchema[],
  $defs: Manifest['$defs'],
): string | undefined {
  const takes = (test: (schema: SchemaObject) => boolean): boolean =>
    schemas.length === 0 || schemas.some((schema) => mayHold(schema, test, $defs, new Map()))
  const values = valuesOf(condition)
  // Speaking of a null that cannot come is caution, and no slip.
  if (condition.type === 'null' || values?.every((value) => value === null)) return undefined
  if (values) {
    const typed = values.filter((value) => value !== null && takes((schema) => hasType(schema, broadTypeOf(value))))
    // One misspelled value among right ones would slip through as well.
    const wrong = typed.length === 0 ? values : typed.filter((value) => !takes((schema) => allows(schema, value)))
    if (wrong.length === 0) return undefined
    const known = facetsOf(schemas, $defs).flatMap((facet) => valuesOf(facet) ?? [])
    const advice = didYouMean(String(wrong[0]), known.map(String)) || ' Check its type.'
    return `can never be ${wrong.map((value) => JSON.stringify(value)).join(' or ')}.${advice}`
  }
  const types = condition.type ? ([condition.type].flat() as string[]) : impliedTypes({ ...condition, not: false })
  if (types.length === 0 || types.some((type) => takes((schema) => hasType(schema, type)))) return undefined
  return `is never of the type ${types.join(' or ')}, which this condition speaks of.`
}

function hasType({ type }: SchemaObject, wanted: string): boolean {
  const widen = (name: unknown): unknown => (name === 'integer' ? 'number' : name)
  return type === undefined || [type].flat().map(widen).includes(widen(wanted))
}

function allows(schema: SchemaObject, value: unknown): boolean {
  const isListed = valuesOf(schema)?.some((listed) => canonicalText(listed) === canonicalText(value)) ?? true
  return isListed && hasType(schema, broadTypeOf(value))
}

/** Whether some reading of the schema, through its references and unions, passes the test throughout. */
function mayHold(
  schema: unknown,
  test: (schema: SchemaObject) => boolean,
  $defs: Manifest['$defs'],
  seen: Map<object, boolean>,
): boolean {
  if (!isObject(schema)) return schema !== false
  const known = seen.get(schema)
  if (known !== undefined) return known
  seen.set(schema, true)
  const holds = (inner: unknown): boolean => mayHold(inner, test, $defs, seen)
  const { $ref, allOf = [], anyOf = [true], oneOf = [true] } = schema as { $ref?: string } & Record<string, unknown[]>
  const result =
    test(schema) &&
    holds($ref && definition($defs, $ref)) &&
    allOf.every(holds) &&
    anyOf.some(holds) &&
    oneOf.some(holds)
  seen.set(schema, result)
  return result
}
