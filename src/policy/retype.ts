import { deny, quote, quotePath } from '../base/denial.js'
import { isObject, type JsonObject } from '../base/json.js'
import type { Field } from '../wire/field.js'
import { mapMembers, mapText, type WireCall } from '../wire/layout.js'
import type { Shape } from '../wire/shape.js'
import { delimiterOf } from '../wire/styles.js'
import { isContainer, writeText } from '../wire/text.js'

/**
 * The arguments as a condition has to see them. Outside JSON, `1` and `"1"` are one request, and so are `"a"` and
 * `["a"]`, so each such value takes the type that the condition speaks of. Where it speaks of both, there are two readings.
 */
export function typedReadings(call: WireCall, root: Shape): JsonObject[] {
  let hasTwo = false
  const reading = (prefersTyped: boolean): JsonObject =>
    mapText(call, (value, field, path) => {
      const condition = path.reduce((shape, key) => shape.member(key), root)
      if (!condition.isMentioned) return value
      denyDelimiters(value, field, path)
      const retyped = retype(value, condition, prefersTyped, path)
      hasTwo ||= JSON.stringify(retyped) !== JSON.stringify(retype(value, condition, !prefersTyped, path))
      return retyped
    }).args
  const typed = reading(true)
  return hasTwo ? [typed, reading(false)] : [typed]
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

/** Gives a value that travels as text the type that a condition speaks of. `prefersTyped` decides where two would do. */
export function retype(value: unknown, condition: Shape, prefersTyped: boolean, path: string[]): unknown {
  if (isObject(value))
    return mapMembers(value, (member, key) => retype(member, condition.member(key), prefersTyped, path))
  if (condition.types.size === 0 || value === null) return value
  const speaksOfText = condition.types.has('string') || condition.types.has('boolean') || condition.isNumeric
  const items = [value].flat()
  if (condition.types.has('array') && (Array.isArray(value) || !speaksOfText)) {
    const item = condition.item()
    return items.map((member) => retype(member, item, prefersTyped, path))
  }
  if (!speaksOfText) return value
  if (items.length !== 1) deny('ambiguous-value', `A rule reads ${quotePath(path)} as one value. Give only one.`)
  return isContainer(items[0]) ? value : retypeText(String(items[0]), condition, prefersTyped)
}

function retypeText(text: string, condition: Shape, prefersTyped: boolean): unknown {
  const isBoolean = condition.types.has('boolean') && /^(true|false)$/i.test(text)
  // Lenient parsers take "007" and "7 apples" for 7.
  const number = condition.isNumeric ? Number(text) || Number.parseFloat(text) : Number.NaN
  const typed = isBoolean ? text.toLowerCase() === 'true' : Number.isFinite(number) ? number : text
  const isExact = String(typed) === text
  if (isExact && (!condition.types.has('string') || condition.lists(typed))) return typed
  return prefersTyped && !condition.lists(text) ? typed : text
}
