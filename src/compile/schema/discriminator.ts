import { isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { at, isReference, locationOf, type Node } from '../../openapi/node.js'
import type { Converter, SameValue } from './converter.js'
import { discriminatorOf } from './subtypes.js'

/**
 * States a discriminator as plain JSON Schema: a branch for each subtype, chosen by the property's value. A value that
 * chooses none is held to the schema as it is written.
 */
export function applyDiscriminator(converter: Converter, parent: Node, schema: SchemaObject, same?: SameValue): void {
  const property = discriminatorOf(parent)
  if (property === undefined) return
  const { subtypes, description } = converter.workshop
  const keyword = ['oneOf', 'anyOf'].find((union) => schema[union] !== undefined)
  const chosen: [values: unknown[], branch: JsonSchema][] = []
  const others: JsonSchema[] = []

  if (keyword) {
    const mapped = subtypes.mapped(parent)
    for (const [index, branch] of (schema[keyword] as JsonSchema[]).entries()) {
      const written = at(at(parent, keyword), index)
      const isResolved = isReference(written.value) && isObject(branch) && branch.$ref !== undefined
      const target = isResolved
        ? description.references.target((written.value as { $ref: string }).$ref, written)
        : written
      const values = mapped.get(locationOf(target))?.values
      if (values) chosen.push([withTypedForms(values), branch])
      else others.push(branch)
    }
    delete schema[keyword]
  } else {
    for (const { node, values } of subtypes.all(parent))
      chosen.push([withTypedForms(values), converter.refer({}, node, same, subtypes.choosesAgain(node, property))])
    if (chosen.length === 0) return
  }

  const branches = chosen.map(([values, branch]): JsonSchema => {
    // Beside a union's branches the property may be absent; among subtypes its absence chooses none.
    const choice = { properties: { [property]: { enum: values } }, ...(!keyword && { required: [property] }) }
    // The choice stands first, so that a validator drops the other branches at once.
    return { allOf: [choice, branch] }
  })
  const unchosen = { properties: { [property]: { not: { enum: chosen.flatMap(([values]) => values) } } } }
  if (chosen.length === 0) addUnion(schema, others)
  else if (keyword) addUnion(schema, others.length > 0 ? [...branches, { ...unchosen, anyOf: others }] : branches)
  else addUnion(schema, [...branches, unchosen])
}

/** A mapping's keys are text even when the property is a number or a boolean. */
function withTypedForms(values: string[]): unknown[] {
  return values.flatMap((value) =>
    /^(0|-?[1-9]\d{0,14}|true|false)$/.test(value) ? [value, JSON.parse(value)] : [value],
  )
}

export function addUnion(schema: SchemaObject, branches: JsonSchema[]): void {
  if (schema.anyOf === undefined) schema.anyOf = branches
  else addToAllOf(schema, { anyOf: branches })
}

export function addToAllOf(schema: SchemaObject, member: SchemaObject): void {
  schema.allOf = [...((schema.allOf as JsonSchema[] | undefined) ?? []), member]
}
