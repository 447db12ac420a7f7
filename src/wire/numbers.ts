import { deny, quotePath } from '../base/denial.js'

/** From here on JavaScript writes a number with an exponent, and no 64-bit integer comes near. */
const SMALLEST_WITH_EXPONENT = 1e21
const MOST_DIGITS_OF_A_ROUND_NUMBER = 9
const MOST_DIGITS = 17

/** Whether a value is a number beyond those that hold every integer. */
export function isLarge(value: unknown): value is number {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER
}

/** Whether a number looks like a long integer that a parser has rounded, and not like a float such as 2.5e18. */
export function looksRounded(value: number): boolean {
  if (!isLarge(value) || Math.abs(value) >= SMALLEST_WITH_EXPONENT) return false
  return digitsOf(String(value)).length > MOST_DIGITS_OF_A_ROUND_NUMBER
}

export function denyLongInteger(path: readonly (string | number)[]): never {
  return deny(
    'invalid-arguments',
    `${quotePath(path)} must be a number within ±${Number.MAX_SAFE_INTEGER}, since a larger one may have been rounded. A parameter takes a larger integer as a string of digits.`,
  )
}

/** Whether parsing would change a written number. C prints the double 0.1 as 0.10000000000000001, which is no change. */
export function wouldBeRounded(text: string): boolean {
  if (text.length <= 15 && !/e/i.test(text)) return false
  const [value, digits] = [Number(text), digitsOf(text)]
  if (!Number.isFinite(value) || digits.length > MOST_DIGITS) return true
  if (digits === digitsOf(String(value))) return false
  return !/[.e]/i.test(text) || digits !== digitsOf(value.toExponential(digits.length - 1))
}

/** The significant digits. */
function digitsOf(text: string): string {
  const digits = text.replace(/[eE].*|\D/g, '')
  let end = digits.length
  while (digits[end - 1] === '0') end--
  return digits.slice(0, end).replace(/^0+/, '')
}
