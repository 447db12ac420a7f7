import { getOwn, isObject } from '../../base/json.js'
import type { SchemaObject } from '../../manifest/types.js'
import { valuesOf } from '../../schema/subschemas.js'
import { conjoin } from '../schema/conjoin.js'
import { isScalar, propertiesOf, requiredOf, typesOf } from '../schema/keywords.js'
import type { Position } from './position.js'

const MOST_ALTERNATIVES = 200

/** The schema as alternatives that each have one type and no union, which is all that strict modes can say. */
export function alternativesOf(schema: SchemaObject, position: Position): SchemaObject[] {
  if (isObject(schema.not) && Object.keys(schema.not).length === 0) return []
  const keyword = schema.oneOf ? 'oneOf' : 'anyOf'
  const { [keyword]: union, ...base } = schema
  if (!union) return splitByType(schema, position)
  const branches = union as SchemaObject[]
  // A union that only says which of the fields must come together is left to the policy.
  if (base.properties && !branches.some((branch) => addsInputs(branch, base))) return alternativesOf(base, position)
  delete base.description
  const alternatives: SchemaObject[] = []
  for (const branch of branches) {
    const more = alternativesOf(conjoin(base, branch), position)
    if (keyword === 'anyOf' && more.some((added) => alternatives.some((earlier) => canMix(added, earlier)))) {
      position.refuse('may mix the fields of several alternatives')
    }
    if (alternatives.push(...more) > MOST_ALTERNATIVES) position.refuse('has too many alternatives')
  }
  return alternatives
}

function splitByType(schema: SchemaObject, position: Position): SchemaObject[] {
  const conditional = [schema.allOf, schema.then, schema.else, Object.values(schema.dependentSchemas ?? {})].flat()
  if (conditional.some((part) => isObject(part) && addsInputs(part, schema))) {
    position.refuse('has fields that depend on a condition')
  }
  const values = valuesOf(schema)
  if (values && !values.every(isScalar)) position.refuse('lists objects or arrays as its values')
  const types = typesOf(schema) ?? impliedTypes(schema) ?? position.refuse('takes a value of any type')
  return types.flatMap((type) => {
    const own = values?.filter(
      (value) => typeOfScalar(value) === type || (type === 'integer' && Number.isInteger(value)),
    )
    if (own?.length === 0) return []
    return [{ ...schema, type, enum: own }]
  })
}

function impliedTypes(schema: SchemaObject): string[] | undefined {
  const values = valuesOf(schema)
  if (values) return [...new Set(values.map(typeOfScalar))]
  if (schema.properties) return ['object']
  return schema.items ? ['array'] : undefined
}

function typeOfScalar(value: unknown): string {
  return value === null ? 'null' : typeof value
}

/** Whether closing `base` without `part` could shut out a field that `part` declares, at any depth. */
function addsInputs(part: SchemaObject, base: SchemaObject): boolean {
  const declared = propertiesOf(base)
  if (part.patternProperties || part.additionalProperties || part.prefixItems) return true
  if (requiredOf(part).some((name) => !Object.hasOwn(declared, name))) return true
  if (isObject(part.items) && addsInputs(part.items, (base.items ?? {}) as SchemaObject)) return true
  const inPlace = [part.allOf, part.anyOf, part.oneOf, part.then, part.else, Object.values(part.dependentSchemas ?? {})]
  if (inPlace.flat().some((inner) => isObject(inner) && addsInputs(inner, base))) return true
  return Object.entries(propertiesOf(part)).some(([name, field]) => {
    const known = getOwn(declared, name)
    return !known || Object.keys(known).every((keyword) => keyword === 'description') || addsInputs(field, known)
  })
}

/** Whether a value could rightly hold fields of both, which it no longer can once each is closed. */
function canMix(a: SchemaObject, b: SchemaObject): boolean {
  if (a.type !== 'object' || b.type !== 'object') return false
  if (a.additionalProperties === false && b.additionalProperties === false) return false
  const [ofA, ofB] = [propertiesOf(a), propertiesOf(b)]
  const hasMore = (one: object, other: object): boolean => Object.keys(one).some((name) => !Object.hasOwn(other, name))
  const isTag = (name: string): boolean => {
    const [inA, inB] = [valuesOf(getOwn(ofA, name) ?? {}), valuesOf(getOwn(ofB, name) ?? {})]
    return inA !== undefined && inB !== undefined && !inA.some((value) => inB.includes(value))
  }
  return hasMore(ofA, ofB) && hasMore(ofB, ofA) && !Object.keys(ofA).some(isTag)
}
