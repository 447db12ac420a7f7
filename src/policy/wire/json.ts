import { countWrittenMembers } from '../../base/json.js'
import { deny } from '../denial.js'
import { checkLimit, LIMITS } from '../limits.js'
import type { DenialCode } from '../types.js'

/** Parses JSON from a request. A repeated key is denied, since parsers disagree on which one counts. */
export function parseJson(text: string, subject: string, code: DenialCode): unknown {
  if (text.length > LIMITS.values) checkSize(text)
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch {
    return deny(code, `${subject} must be valid JSON.`)
  }
  if (MANY_DIGITS.test(text)) denyRounding(text, subject, code)
  return countMembers(value) === countWrittenMembers(text)
    ? value
    : deny(code, `${subject} repeats a key. Give each once.`)
}

const MANY_DIGITS = /[\d.]{18}/

function denyRounding(text: string, subject: string, code: DenialCode): void {
  const numbers = text
    .replace(/\\./g, '')
    .replace(/"[^"]*"/g, '')
    .match(/[\d.]{18,}/g)
  if (numbers?.some(wouldBeRounded))
    deny(code, `${subject} holds a number of over 17 significant digits, which would be rounded.`)
}

/** Whether a number is written with more digits than a double can hold. */
export function wouldBeRounded(number: string): boolean {
  if (number.length <= 17) return false
  const digits = number.replace(/[eE].*|\D/g, '')
  const first = digits.search(/[1-9]/)
  return first !== -1 && /[1-9]/.test(digits.slice(first + 17))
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

function countMembers(root: unknown): number {
  let members = 0
  const values = [root]
  for (const value of values) {
    if (typeof value !== 'object' || value === null) continue
    const inner = Object.values(value)
    if (!Array.isArray(value)) members += inner.length
    for (const member of inner) values.push(member)
  }
  return members
}
