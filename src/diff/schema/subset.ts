import { isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { APPLICATORS, type Prover } from './applicators.js'
import { ASSERTIONS, appliesTo, gapIn } from './assertions.js'
import { newDeclarations } from './declarations.js'
import { changedDefaults } from './defaults.js'
import { type Facts, factsOf, openUnion } from './facts.js'
import { type Check, Fixpoint } from './fixpoint.js'
import { everyGap, firstGap, type Gap, type Search } from './gap.js'
import { unwrap } from './references.js'
import { type Defs, Sameness, TEXT_KEYWORDS } from './same.js'

/** Past these limits a proof counts as failed. The depth also ends a cycle of bare references. */
const MOST_STEPS_FOR_A_VALUE = 20_000
const MOST_STEPS_IN_ALL = 2_000_000
const DEEPEST = 100

interface Shared {
  fixpoint: Fixpoint<Gap>
  /** Whether declaring another field counts as widening, although an open object accepted that field before. */
  declaredFields: boolean
  steps: number
  stepsLeft: number
  depth: number
}

/** Proves that one schema accepts nothing that another refuses. It may fail to prove a truth, and proves no falsehood. */
export class SubsetProver implements Prover {
  readonly defs: readonly [Defs, Defs]
  readonly same: Sameness
  readonly reversed: Prover
  readonly search: Search
  readonly within: Check<Gap>
  readonly changedDefaults: Check<Gap>
  readonly #shared: Shared

  static between(narrow: Defs, wide: Defs, declaredFields: boolean): Prover {
    return new SubsetProver([narrow, wide], {
      fixpoint: new Fixpoint(),
      declaredFields,
      steps: 0,
      stepsLeft: 0,
      depth: 0,
    })
  }

  private constructor(defs: readonly [Defs, Defs], shared: Shared, reversed?: Prover) {
    this.defs = defs
    this.#shared = shared
    this.same = new Sameness(...defs)
    this.changedDefaults = changedDefaults(defs)
    this.search = reversed ? firstGap : everyGap
    this.reversed = reversed ?? new SubsetProver([defs[1], defs[0]], shared, this)
    const claim = shared.fixpoint.relation((narrow, wide) => {
      if (this.same.schemas(narrow, wide)) return undefined
      const { stepsLeft, depth } = shared
      Object.assign(shared, { stepsLeft: MOST_STEPS_FOR_A_VALUE, depth: 0 })
      const declared = shared.declaredFields ? newDeclarations(narrow, wide, defs) : undefined
      const gap = everyGap([declared, this.implies(factsOf([narrow], defs[0]), wide)], (found) => found)
      Object.assign(shared, { stepsLeft, depth })
      return gap
    })
    this.within = (narrow, wide) => claim(unwrap(narrow, defs[0]), unwrap(wide, defs[1]))
  }

  implies(facts: Facts, wide: JsonSchema): Gap | undefined {
    if (wide === true || facts.types.length === 0) return undefined
    const shared = this.#shared
    const isSpent = ++shared.steps > MOST_STEPS_IN_ALL || --shared.stepsLeft < 0 || shared.depth > DEEPEST
    if (!isObject(wide) || isSpent) return { before: wide }
    if (facts.parts.some((part) => this.same.schemas(part, wide))) return undefined
    shared.depth++
    const gap = this.search(Object.keys(wide), (keyword) => this.#keyword(facts, wide, keyword))
    const remaining = gap && this.#byCases(facts, wide, gap)
    shared.depth--
    return remaining
  }

  #keyword(facts: Facts, wide: SchemaObject, keyword: string): Gap | undefined {
    if (TEXT_KEYWORDS.has(keyword) || !appliesTo(facts, keyword)) return undefined
    const assertion = ASSERTIONS.get(keyword)
    if (assertion) return assertion(facts, wide, keyword)
    const applicator = APPLICATORS.get(keyword)
    if (applicator) return applicator(facts, wide, this)
    return facts.parts.some((part) => this.same.keyword(part, wide, keyword)) ? undefined : gapIn(facts, wide, keyword)
  }

  /** The value fits some branch of each union that it satisfies, so a proof for every branch of one will do. */
  #byCases(facts: Facts, wide: SchemaObject, gap: Gap): Gap | undefined {
    const { parts, types } = facts
    const union = openUnion(facts)
    if (union) {
      return firstGap(union, (branch) => {
        const known = factsOf([...parts, branch], this.defs[0])
        return this.implies({ ...known, types: known.types.filter((type) => types.includes(type)) }, wide)
      })
    }
    if (types.length === 1 || !('anyOf' in wide || 'oneOf' in wide)) return gap
    return firstGap(types, (type) => this.implies({ ...facts, types: [type] }, wide)) && gap
  }
}
