import { getOrCreate } from '../../base/maps.js'
import type { JsonSchema } from '../../manifest/types.js'

/** Says why a relation between two schemas is not proved, or nothing when it is. */
export type FindFailure<Failure> = (a: JsonSchema, b: JsonSchema) => Failure | undefined

interface Claim<Failure> {
  check(): Failure | undefined
  failure?: Failure
  dependents: Set<Claim<Failure>>
}

/** A new claim is checked at once, to this depth, so that a plainly false one is never assumed. */
const DEEPEST_NESTING = 3

/**
 * Decides relations between schemas that may be recursive. A claim about a pair is taken as true until its check
 * fails, and then the claims that leaned on it are checked again. A chain of references takes little stack.
 */
export class Fixpoint<Failure> {
  #pending = new Set<Claim<Failure>>()
  readonly #checking: Claim<Failure>[] = []

  /** The relation that `check` defines. Asked from inside a check it may assume; from outside its answer is final. */
  relation(check: FindFailure<Failure>): FindFailure<Failure> {
    const claims = new Map<JsonSchema, Map<JsonSchema, Claim<Failure>>>()
    return (a, b) => {
      const row = getOrCreate(claims, a, () => new Map())
      let claim = row.get(b)
      if (!claim) {
        claim = { check: () => check(a, b), dependents: new Set() }
        row.set(b, claim)
        if (this.#checking.length < DEEPEST_NESTING) this.#check(claim)
        else this.#pending.add(claim)
      }
      const asker = this.#checking.at(-1)
      if (!asker) this.#settle()
      else if (claim.failure === undefined) claim.dependents.add(asker)
      return claim.failure
    }
  }

  #settle(): void {
    for (const claim of this.#pending) {
      this.#pending.delete(claim)
      if (claim.failure === undefined) this.#check(claim)
    }
  }

  #check(claim: Claim<Failure>): void {
    this.#checking.push(claim)
    claim.failure = claim.check()
    this.#checking.pop()
    if (claim.failure !== undefined) for (const dependent of claim.dependents) this.#pending.add(dependent)
  }
}
