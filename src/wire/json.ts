import type { DenialCode } from '../base/codes.js'
import { deny } from '../base/denial.js'
import { countMembers, countWrittenMembers } from '../base/json.js'
import { checkLimit, LIMITS } from '../base/request-limits.js'
import { looksRounded, wouldBeRounded } from './numbers.js'

/** Parses JSON from a request. A repeated key is denied, since parsers disagree on which one counts. */
export function parseJson(text: string, subject: string, code: DenialCode): unknown {
  if (text.length > LIMITS.values) checkSize(text)
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch {
    return deny(code, `${subject} must be valid JSON.`)
  }
  if (MAY_BE_ROUNDED.test(text)) denyRounding(text, subject, code)
  return countMembers(value) === countWrittenMembers(text)
    ? value
    : deny(code, `${subject} repeats a key. Give each once.`)
}

/** A double holds any number that has neither so many digits nor so long an exponent. */
const MAY_BE_ROUNDED = /[\d.]{16}|\d[eE][+-]?\d{3}/

function denyRounding(text: string, subject: string, code: DenialCode): void {
  const numbers = text
    .replace(/\\./g, '')
    .replace(/"[^"]*"/g, '')
    .match(/\d[\d.eE+-]+/g)
  // The check of the arguments denies a long integer and an infinity, and names their place.
  const isRounded = (number: string): boolean =>
    wouldBeRounded(number) && Number.isFinite(Number(number)) && !looksRounded(Number(number))
  if (numbers?.some(isRounded))
    deny(code, `${subject} holds a number that would be rounded: it has too many digits, or is too near zero.`)
}

/** Refuses too many values before the parser spends seconds on making them. Each has at most one comma and one bracket. */
function checkSize(text: string): void {
  let marks = 0
  let isInString = false
  for (let index = 0; index < text.length; index++) {
    const character = text[index]
    if (character === '\\') index++
    else if (character === '"') isInString = !isInString
    else if (!isInString && (character === ',' || character === '[' || character === '{')) {
      checkLimit('values', ++marks / 2, 'values in the arguments')
    }
  }
}
