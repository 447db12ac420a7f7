// Values that a description does not list, and that have one meaning all the same.

import { quotePath } from '../base/denial.js'
import { getOwn, isObject, type JsonObject } from '../base/json.js'
import { spend } from '../base/request-limits.js'
import { mapMembers, mapText, type WireCall } from './layout.js'
import type { Shape } from './shape.js'
import { isContainer } from './text.js'

const BOOLEAN = /^(true|false|[01])$/i
const STEPS_PER_VALUE = 5
const MOST_NAMED = 10

type Change = (value: unknown, shape: Shape, path: string[]) => unknown

/** Changes a value and those inside it. What holds no change stays the same object. */
function mapDeep(given: unknown, shape: Shape, path: string[], change: Change): unknown {
  const value = change(given, shape, path)
  if (!isContainer(value) || !shape.isMentioned) return value
  const members = Object.entries(value)
  spend(members.length * STEPS_PER_VALUE)
  const changed = members.map(([key, member]) =>
    mapDeep(member, Array.isArray(value) ? shape.item() : shape.member(key), [...path, key], change),
  )
  if (changed.every((member, index) => member === members[index]?.[1])) return value
  return Array.isArray(value) ? changed : Object.fromEntries(members.map(([key], index) => [key, changed[index]]))
}

/** Reads `True`, `1` and their opposites as the booleans that they stand for, or as `read` says. */
export function withBooleans(call: WireCall, read: (text: string, path: string[]) => unknown = toBoolean): WireCall {
  const isWord = (value: unknown): value is string => typeof value === 'string' && BOOLEAN.test(value)
  if (!Object.values(call.args).some((value) => isContainer(value) || isWord(value))) return call
  const change: Change = (value, shape, path) =>
    isWord(value) && shape.types.has('boolean') && !shape.accepts(value) ? read(value, path) : value
  return mapText(call, (value, { shape }, path) => mapDeep(value, shape, path, change))
}

function toBoolean(text: string): boolean {
  return /^(true|1)$/i.test(text)
}

/** A form has no null and no empty list. Where a field's schema lists the empty text, that is what clears it. */
export function withClearing(call: WireCall): WireCall {
  const change: Change = (value, shape) =>
    (value === null || (Array.isArray(value) && value.length === 0)) && shape.lists('') ? '' : value
  return mapText(call, (value, { shape }, path) =>
    call.layout.parameters.has(path[0] as string) ? value : mapDeep(value, shape, path, change),
  )
}

/**
 * Whether a value only says that there is none: a null or an empty text that its schema does not take. In JSON, an
 * empty text says so only in the place of a choice, where it is what Go and web forms send when none was made.
 */
export function isBlank(value: unknown, shape: Shape, isText: boolean): boolean {
  if (value === null) return shape.types.size > 0 && !shape.types.has('null')
  return value === '' && (isText || shape.isChoice) && !shape.accepts('')
}

/** A value as its schema judges it: a blank field counts as left out, so only an optional one passes. */
export function withoutBlanks(value: unknown, shape: Shape, isText: boolean): unknown {
  if (!isContainer(value) || !shape.isMentioned) return value
  spend(Object.keys(value).length * STEPS_PER_VALUE)
  if (Array.isArray(value)) return value.map((item) => withoutBlanks(item, shape.item(), isText))
  return mapMembers(value as JsonObject, (member, key) =>
    isBlank(member, shape.member(key), isText) && shape.takesKey(key)
      ? undefined
      : withoutBlanks(member, shape.member(key), isText),
  )
}

/** The places of the values that were given and are not sent. */
export function unsentPaths(given: unknown, sent: unknown, path: string[] = []): string[][] {
  if (given === sent) return []
  if (sent === undefined) return [path]
  if (!isObject(given) || !isObject(sent)) return []
  return Object.keys(given).flatMap((key) => unsentPaths(given[key], getOwn(sent, key), [...path, key]))
}

export function noteOnUnsent(paths: string[][]): string {
  const more = paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : ''
  return `Not sent, as only JSON can carry a null or an empty list or object: ${paths.slice(0, MOST_NAMED).map(quotePath).join(', ')}${more}. To clear a value, give what the API takes for that, such as "".`
}
