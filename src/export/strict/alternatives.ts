import { getOwn, isObject } from '../../base/json.js'
import type { SchemaObject } from '../../manifest/types.js'
import {
  admitsType,
  BRANCH_KEYWORDS,
  broadTypeOf,
  propertiesOf,
  requiredOf,
  typeOf,
  typesOf,
  valuesOf,
} from '../../schema/keywords.js'
import { subschemasAt } from '../../schema/subschemas.js'
import { conjoin } from '../schema/composition.js'
import type { InstanceLocation } from './location.js'

const MOST_ALTERNATIVES = 200

/** The schema as alternatives that each have one type and no union, which is all that strict modes can say. */
export function alternativesOf(schema: SchemaObject, location: InstanceLocation): SchemaObject[] {
  if (isObject(schema.not) && Object.keys(schema.not).length === 0) return []
  const keyword = schema.oneOf ? 'oneOf' : 'anyOf'
  const { [keyword]: union, ...base } = schema
  if (!union) return splitByType(schema, location)
  const branches = union as SchemaObject[]
  // A union that only says which of the fields must come together is left to the policy.
  if (base.properties && !branches.some((branch) => addsInputs(branch, base))) return alternativesOf(base, location)
  delete base.description
  const alternatives: SchemaObject[] = []
  for (const branch of branches) {
    const more = alternativesOf(conjoin(base, branch), location)
    if (keyword === 'anyOf' && more.some((added) => alternatives.some((earlier) => canMix(added, earlier)))) {
      location.refuse('may mix the fields of several alternatives')
    }
    if (alternatives.push(...more) > MOST_ALTERNATIVES) location.refuse('has too many alternatives')
  }
  return alternatives
}

function splitByType(schema: SchemaObject, location: InstanceLocation): SchemaObject[] {
  const conditional = subschemasAt(schema, BRANCH_KEYWORDS)
  if (conditional.some((part) => isObject(part) && addsInputs(part, schema))) {
    location.refuse('has fields that depend on a condition')
  }
  const values = valuesOf(schema)
  if (values?.some((value) => isObject(value) || Array.isArray(value)))
    location.refuse('lists objects or arrays as its values')
  const types = typesOf(schema) ?? impliedTypes(schema) ?? location.refuse('takes a value of any type')
  return types.flatMap((type) => {
    const own = values?.filter((value) => admitsType({ type }, typeOf(value)))
    if (own?.length === 0) return []
    return [{ ...schema, type, enum: own }]
  })
}

function impliedTypes(schema: SchemaObject): string[] | undefined {
  const values = valuesOf(schema)
  if (values) return [...new Set(values.map(broadTypeOf))]
  if (schema.properties) return ['object']
  return schema.items ? ['array'] : undefined
}

/** Whether closing `base` without `part` could shut out a field that `part` declares, at any depth. */
function addsInputs(part: SchemaObject, base: SchemaObject): boolean {
  const declared = propertiesOf<SchemaObject>(base)
  if (part.patternProperties || part.additionalProperties || part.prefixItems) return true
  if (requiredOf(part).some((name) => !Object.hasOwn(declared, name))) return true
  if (isObject(part.items) && addsInputs(part.items, (base.items ?? {}) as SchemaObject)) return true
  if (subschemasAt(part, BRANCH_KEYWORDS).some((inner) => isObject(inner) && addsInputs(inner, base))) return true
  return Object.entries(propertiesOf<SchemaObject>(part)).some(([name, field]) => {
    const known = getOwn(declared, name)
    return !known || Object.keys(known).every((keyword) => keyword === 'description') || addsInputs(field, known)
  })
}

/** Whether a value could rightly hold fields of both, which it no longer can once each is closed. */
function canMix(a: SchemaObject, b: SchemaObject): boolean {
  if (a.type !== 'object' || b.type !== 'object') return false
  if (a.additionalProperties === false && b.additionalProperties === false) return false
  const [ofA, ofB] = [propertiesOf<SchemaObject>(a), propertiesOf<SchemaObject>(b)]
  const hasMore = (one: object, other: object): boolean => Object.keys(one).some((name) => !Object.hasOwn(other, name))
  const isTag = (name: string): boolean => {
    const [inA, inB] = [valuesOf(getOwn(ofA, name) ?? {}), valuesOf(getOwn(ofB, name) ?? {})]
    return inA !== undefined && inB !== undefined && !inA.some((value) => inB.includes(value))
  }
  return hasMore(ofA, ofB) && hasMore(ofB, ofA) && !Object.keys(ofA).some(isTag)
}
