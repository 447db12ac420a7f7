import { deny, quotePath } from '../base/denial.js'
import { isObject } from '../base/json.js'
import { mapMembers } from '../wire/layout.js'
import type { Shape } from '../wire/shape.js'
import { isContainer } from '../wire/text.js'

/** Gives a value that travels as text the type that a condition speaks of. `prefersTyped` decides where two would do. */
export function retype(value: unknown, spoken: Shape, prefersTyped: boolean, path: string[]): unknown {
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
