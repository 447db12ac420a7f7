import { isObject, type JsonObject } from '../base/json.js'
import type { JsonSchema } from '../manifest/types.js'
import { foldCase } from '../router/fold.js'
import type { Call } from './call.js'
import { deny, quote, quotePath } from './denial.js'
import { explain } from './validate/explain.js'
import type { Validator } from './validate/validator.js'
import type { Field } from './wire/field.js'
import { mapMembers } from './wire/layout.js'
import { Shape } from './wire/shape.js'
import { delimiterOf } from './wire/styles.js'
import { isContainer, writeText } from './wire/text.js'

/** Denies a call that breaks a rule of its tool, and tells whether a condition asks for an approval. */
export function applyRules(call: Call, validator: Validator): boolean {
  const { name, policy } = call.layout.tool
  const { require = [], approveWhen = [], bodyFields } = policy
  if (require.length + approveWhen.length === 0) return false
  if (call.isPathAmbiguous)
    deny(
      'ambiguous-value',
      `A rule of ${name} cannot be checked: the path could be divided between its values in more than one way. Write any ";" in a value as %3B.`,
    )
  if (bodyFields && call.isBodyUnchecked)
    deny('unchecked-body', `A rule of ${name} reads the body, which this host cannot see.`)
  if (bodyFields)
    denyLookalikes(
      call.layout.bodyOf(call.args),
      call.layout.bodyShape,
      new Map(bodyFields.map((field) => [foldCase(field), field])),
      bodyFields,
    )
  for (const condition of require) {
    for (const reading of readingsFor(condition, call, validator)) {
      const errors = validator.check(condition, reading)
      if (errors.length > 0) deny('rule-violated', `A rule of ${name} is not met: ${explain(errors, [])}`)
    }
  }
  return approveWhen.some((condition) =>
    readingsFor(condition, call, validator).some((reading) => validator.accepts(condition, reading)),
  )
}

/** Go and .NET bind `Refund` to the field `refund`, which a rule on `refund` would not see. */
function denyLookalikes(value: unknown, shape: Shape, byFolded: Map<string, string>, fields: string[]): void {
  if (Array.isArray(value)) {
    const item = shape.item()
    for (const member of value) denyLookalikes(member, item, byFolded, fields)
  } else if (isObject(value)) {
    for (const [key, member] of Object.entries(value)) {
      const field = byFolded.get(foldCase(key))
      const isSpelledRight =
        field === undefined ||
        shape.declares(key) ||
        (fields.includes(key) && !shape.names.some((name) => foldCase(name) === foldCase(key)))
      if (!isSpelledRight)
        deny('ambiguous-value', `${quote(key)} could pass for ${quote(field)}, which a rule reads. Use that spelling.`)
      if (isContainer(member)) denyLookalikes(member, shape.member(key), byFolded, fields)
    }
  }
}

/**
 * The arguments as a condition has to see them. Outside JSON, `1` and `"1"` are one request, and so are `"a"` and
 * `["a"]`, so each such value takes the type that the condition speaks of. Where it speaks of both, there are two readings.
 */
function readingsFor(condition: JsonSchema, { layout, args, format }: Call, validator: Validator): JsonObject[] {
  const root = Shape.ofCondition(validator, condition)
  return [true, false].map((prefersTyped) =>
    layout.mapText(args, format, (value, field, path) => {
      const spoken = path.reduce((shape, key) => shape.member(key), root)
      if (!spoken.isMentioned) return value
      denyDelimiters(value, field, path)
      return retype(value, spoken, prefersTyped, path)
    }),
  )
}

/** An escaped comma is data to some backends, and divides items for the many that decode first. */
function denyDelimiters(value: unknown, field: Field, path: string[]): void {
  const isPairs =
    field.style === 'deepObject' || (field.explode && !['simple', 'label', 'matrix'].includes(field.style))
  if (isPairs || !(isContainer(value) || field.shape.types.has('array') || field.shape.types.has('object'))) return
  const items = isObject(value) ? Object.entries(value).flat() : [value].flat()
  if (!items.some((item) => writeText(item, field.name).includes(delimiterOf(field)))) return
  deny('ambiguous-value', `A rule reads ${quotePath(path)}, so its items cannot hold ${quote(delimiterOf(field))}.`)
}

function retype(value: unknown, spoken: Shape, prefersTyped: boolean, path: string[]): unknown {
  if (isObject(value)) return mapMembers(value, (member, key) => retype(member, spoken.member(key), prefersTyped, path))
  if (spoken.types.size === 0 || value === null) return value
  const speaksOfText = spoken.types.has('string') || spoken.types.has('boolean') || spoken.isNumeric
  const items = [value].flat()
  if (spoken.types.has('array') && (Array.isArray(value) || !speaksOfText)) {
    const item = spoken.item()
    return items.map((member) => retype(member, item, prefersTyped, path))
  }
  if (!speaksOfText) return value
  if (items.length !== 1) deny('ambiguous-value', `A rule reads ${quotePath(path)} as one value. Give only one.`)
  return isContainer(items[0]) ? value : retypeText(String(items[0]), spoken, prefersTyped)
}

function retypeText(text: string, spoken: Shape, prefersTyped: boolean): unknown {
  const isBoolean = spoken.types.has('boolean') && /^(true|false)$/i.test(text)
  // Lenient parsers take "007" and "7 apples" for 7.
  const number = spoken.isNumeric ? Number(text) || Number.parseFloat(text) : Number.NaN
  const typed = isBoolean ? text.toLowerCase() === 'true' : Number.isFinite(number) ? number : text
  const isExact = String(typed) === text
  if (isExact && (!spoken.types.has('string') || spoken.lists(typed))) return typed
  return prefersTyped && !spoken.lists(text) ? typed : text
}
