import { compareText } from '../base/json.js'
import { counted, listSome, shorten } from '../base/text.js'
import { visible } from '../base/visible.js'

const MOST_CALLERS = 1000
const NAMED_CALLERS = 5

/** How often something was seen, and from whom. */
export class Tally {
  count = 0
  readonly #callers = new Set<string>()

  add(caller: string): void {
    this.count++
    if (caller && this.#callers.size < MOST_CALLERS) this.#callers.add(caller)
  }

  get callers(): string[] {
    return [...this.#callers].sort(compareText)
  }

  toString(): string {
    const names = this.callers.map((caller) => visible(shorten(caller, 64)))
    return `${counted(this.count, 'request')} from ${listSome(names, NAMED_CALLERS)}`
  }
}
