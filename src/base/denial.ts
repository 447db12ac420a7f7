import type { DenialCode } from './codes.js'
import { visible } from './visible.js'

const LONGEST_QUOTE = 80

/** Ends a decision from any depth. It is not an `Error`: a denial is ordinary, and a stack trace is slow to take. */
export class Denial {
  readonly code: DenialCode
  readonly reasons: string[]

  constructor(code: DenialCode, reasons: string[]) {
    this.code = code
    this.reasons = reasons
  }
}

export function deny(code: DenialCode, ...reasons: string[]): never {
  throw new Denial(code, reasons)
}

/** A caller's text as a reason may repeat it: short, and on one line. */
export function quote(text: string): string {
  return `"${visible(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text)}"`
}

/** Names a place in the arguments, such as `"body.items.0.sku"`. */
export function quotePath(keys: readonly (string | number)[]): string {
  return keys.length === 0 ? 'The arguments' : quote(keys.join('.'))
}
