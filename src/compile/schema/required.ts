import { compareText, isObject, type JsonObject, textOf } from '../../base/json.js'
import type { SchemaObject } from '../../manifest/types.js'
import { isReference } from '../../openapi/node.js'
import type { Problems } from './assertions.js'
import { addToAllOf } from './discriminator.js'

/** Sets `required`, less the hidden fields. It returns the hidden fields that this schema mentions. */
export function applyRequired(
  source: JsonObject,
  schema: SchemaObject,
  hidden: ReadonlySet<string> | undefined,
  problems: Problems,
): string[] {
  const properties = isObject(source.properties) ? source.properties : {}
  const names = new Set(listedNames(source.required, problems))
  const marked: string[] = []
  for (const name in properties) if ((properties[name] as JsonObject | null)?.required === true) marked.push(name)
  for (const name of marked.sort(compareText)) names.add(name)

  const left = hidden
    ? [...hidden].filter((name) => names.delete(name) || Object.hasOwn(properties, name) || isReference(properties))
    : []
  if (names.size > 0) schema.required = [...names]
  return left
}

function listedNames(required: unknown, problems: Problems): string[] {
  if (Array.isArray(required)) return required.map(textOf)
  if (typeof required === 'boolean') {
    problems.slip(
      'required-on-property',
      '`required` belongs on the parent, as a list of names. It is read as meant.',
      'required',
    )
  } else if (isObject(required)) problems.fault('`required` must be a list of names.', 'required')
  return typeof required === 'string' && !/^(true|false)$/.test(required) ? [required] : []
}

/** Refuses these fields in a way that every validator enforces, without offering them as properties. */
export function refuseFields(names: string[], schema: SchemaObject): void {
  const refusal = { not: { enum: names.toSorted(compareText) } }
  if (schema.propertyNames === undefined) schema.propertyNames = refusal
  else addToAllOf(schema, { propertyNames: refusal })
}
