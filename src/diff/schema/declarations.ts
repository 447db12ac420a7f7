import { isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import type { Gap } from './assertions.js'
import { gather, mapAt } from './facts.js'
import type { Defs } from './same.js'

/**
 * What matters although it makes no value valid: a model is offered the fields that a schema declares, and a string
 * declared as base64 is sent as other bytes.
 */
export function newDeclaration(narrow: JsonSchema, wide: JsonSchema, defs: readonly [Defs, Defs]): Gap | undefined {
  const [own, oldOwn] = [partsOf(narrow, {}), partsOf(wide, {})]
  // A definition that both use is compared by itself.
  if (!firstNew(refsOf(own), refsOf(oldOwn)) && !firstNew(fieldsOf(own), fieldsOf(oldOwn)) && !encodingOf(own))
    return undefined
  const [now, earlier] = [partsOf(narrow, defs[0]), partsOf(wide, defs[1])]
  if (encodingOf(now) && !encodingOf(earlier)) return { after: { contentEncoding: encodingOf(now) } }
  const oldFields = fieldsOf(earlier)
  const added = oldFields.length > 0 ? firstNew(fieldsOf(now), oldFields) : undefined
  return added === undefined ? undefined : { step: added, inner: { newField: true } }
}

function partsOf(schema: JsonSchema, defs: Defs): SchemaObject[] {
  return gather([schema], defs, ['allOf', 'anyOf', 'oneOf']).filter(isObject)
}

const refsOf = (parts: SchemaObject[]): string[] => parts.flatMap(({ $ref }) => (typeof $ref === 'string' ? $ref : []))
const encodingOf = (parts: SchemaObject[]): unknown => parts.find((part) => part.contentEncoding)?.contentEncoding

function fieldsOf(parts: SchemaObject[]): string[] {
  return parts.flatMap((part) => Object.keys(mapAt(part, 'properties')).map((name) => `.${name}`))
}

function firstNew(now: string[], earlier: string[]): string | undefined {
  const known = new Set(earlier)
  return now.find((name) => !known.has(name))
}
