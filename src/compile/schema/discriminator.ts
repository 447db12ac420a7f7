import { isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import type { Description } from '../../openapi/description.js'
import { at, locationOf, type Node } from '../../openapi/node.js'
import { addKeyword } from './assertions.js'
import { discriminatorOf, type Subtypes } from './subtypes.js'

/**
 * States a discriminator as plain JSON Schema: a branch for each subtype, chosen by the property's value. A value that
 * chooses none is held to the schema as it is written.
 */
export function applyDiscriminator(
  parent: Node,
  schema: SchemaObject,
  { subtypes, description }: { subtypes: Subtypes; description: Description },
  referTo: (subtype: Node<unknown>, isBase: boolean) => JsonSchema,
): void {
  const property = discriminatorOf(parent)
  if (property === undefined) return
  const keyword = ['oneOf', 'anyOf'].find((union) => schema[union] !== undefined)
  const chosen: [values: unknown[], branch: JsonSchema][] = []
  const others: JsonSchema[] = []

  if (keyword) {
    const mapped = subtypes.mapped(parent)
    for (const [index, branch] of (schema[keyword] as JsonSchema[]).entries()) {
      const written = at(at(parent, keyword), index)
      const target =
        isObject(branch) && branch.$ref !== undefined
          ? description.references.targetIfAny(at(written, '$ref').value, written)
          : undefined
      const values = mapped.get(locationOf(target ?? written))?.values
      if (values) chosen.push([withTypedForms(values), branch])
      else others.push(branch)
    }
    delete schema[keyword]
  } else {
    for (const { node, values } of subtypes.all(parent))
      chosen.push([withTypedForms(values), referTo(node, subtypes.choosesAgain(node, property))])
    if (chosen.length === 0) return
  }

  const branches = chosen.map(([values, branch]): JsonSchema => {
    // Beside a union's branches the property may be absent; among subtypes its absence chooses none.
    const choice = { properties: { [property]: { enum: values } }, ...(!keyword && { required: [property] }) }
    // The choice stands first, so that a validator drops the other branches at once.
    return { allOf: [choice, branch] }
  })
  const unchosen = { properties: { [property]: { not: { enum: chosen.flatMap(([values]) => values) } } } }
  const rest = !keyword ? [unchosen] : others.length > 0 ? [{ ...unchosen, anyOf: others }] : []
  addKeyword(schema, 'anyOf', chosen.length === 0 ? others : [...branches, ...rest])
}

/** A mapping's keys are text even when the property is a number or a boolean. */
function withTypedForms(values: string[]): unknown[] {
  return values.flatMap((value) =>
    /^(0|-?[1-9]\d{0,14}|true|false)$/.test(value) ? [value, JSON.parse(value)] : [value],
  )
}
