import { deny, quote } from '../base/denial.js'
import { parseJson } from './json.js'
import { wouldBeRounded } from './numbers.js'
import type { Shape } from './shape.js'

const INTEGER = /^(0|-?[1-9]\d*)$/
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/

export const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null

/** A value nested deeper than its style can express is written as JSON. */
export function writeText(value: unknown, name: string): string {
  if (value === null) deny('invalid-arguments', `${quote(name)} cannot hold a null, which has no form on the wire.`)
  return isContainer(value) ? JSON.stringify(value) : String(value)
}

/** Gives text the type that its schema asks for. What fits no type stays text, for validation to refuse. */
export function readText(text: string, shape: Shape, name: string): unknown {
  const { types } = shape
  const isNested = (text[0] === '{' && types.has('object')) || (text[0] === '[' && types.has('array'))
  if (isNested && !types.has('string')) return parseJson(text, quote(name), 'invalid-arguments')
  const typed = typedReading(text, shape)
  if (typed === undefined) return text
  return !types.has('string') || (String(typed) === text && shape.accepts(typed)) ? typed : text
}

function typedReading(text: string, { types }: Shape): number | boolean | undefined {
  if (text === 'true' || text === 'false') return types.has('boolean') ? text === 'true' : undefined
  // "1e3" is 1 to a backend that reads integers, so only a number may be written that way.
  const isNumber = types.has('number') ? NUMBER.test(text) : types.has('integer') && INTEGER.test(text)
  return isNumber && !isLongInteger(text) && !wouldBeRounded(text) ? Number(text) : undefined
}

/** Digits that a number could not hold exactly. They stay text from the caller to the wire. */
export function isLongInteger(value: unknown): value is string {
  return typeof value === 'string' && INTEGER.test(value) && !Number.isSafeInteger(Number(value))
}
