import { isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { gather, mapAt } from './facts.js'
import { everyGap, type Gap } from './gap.js'
import type { Defs } from './same.js'

/**
 * What matters although it makes no value valid: a model is offered the fields that a schema declares, and a string
 * declared as base64 is sent as other bytes.
 */
export function newDeclarations(narrow: JsonSchema, wide: JsonSchema, defs: readonly [Defs, Defs]): Gap | undefined {
  const [own, oldOwn] = [partsOf(narrow, {}), partsOf(wide, {})]
  // A definition that both use is compared by itself.
  const isNothingNew = [refsOf, fieldsOf].every((namesOf) => added(namesOf(own), namesOf(oldOwn)).length === 0)
  if (isNothingNew && !encodingOf(own)) return undefined
  const [now, earlier] = [partsOf(narrow, defs[0]), partsOf(wide, defs[1])]
  if (encodingOf(now) && !encodingOf(earlier)) return { after: { contentEncoding: encodingOf(now) } }
  const oldFields = fieldsOf(earlier)
  if (oldFields.length === 0) return undefined
  return everyGap(added(fieldsOf(now), oldFields), (name) => ({ step: `.${name}`, inner: { field: 'added' } }))
}

function partsOf(schema: JsonSchema, defs: Defs): SchemaObject[] {
  return gather([schema], defs, ['allOf', 'anyOf', 'oneOf']).filter(isObject)
}

const refsOf = (parts: SchemaObject[]): string[] => parts.flatMap(({ $ref }) => (typeof $ref === 'string' ? $ref : []))
const encodingOf = (parts: SchemaObject[]): unknown => parts.find((part) => part.contentEncoding)?.contentEncoding

function fieldsOf(parts: SchemaObject[]): string[] {
  return parts.flatMap((part) => Object.keys(mapAt(part, 'properties')))
}

function added(now: string[], earlier: string[]): string[] {
  const known = new Set(earlier)
  return now.filter((name) => !known.has(name))
}
