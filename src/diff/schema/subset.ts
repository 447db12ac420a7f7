import { isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { APPLICATORS, firstGap, type Prover } from './applicators.js'
import { ASSERTIONS, appliesTo, type Gap, gapIn } from './assertions.js'
import { type Facts, factsOf, gather, listAt, mapAt } from './facts.js'
import { type Check, Fixpoint } from './fixpoint.js'
import { type Defs, Sameness, TEXT_KEYWORDS } from './same.js'

/** Limits on the proof for one value, past which it counts as failed. They also end a cycle of bare references. */
const MOST_STEPS = 20_000
const DEEPEST = 100

interface Shared {
  fixpoint: Fixpoint<Gap>
  /** Whether declaring another field counts as widening, although an open object accepted that field before. */
  declaredFields: boolean
  steps: number
  depth: number
}

/** Proves that one schema accepts nothing that another refuses. It may fail to prove a truth, and proves no falsehood. */
export class SubsetProver implements Prover {
  readonly defs: readonly [Defs, Defs]
  readonly same: Sameness
  readonly reversed: Prover
  readonly within: Check<Gap>
  readonly #shared: Shared

  static between(narrow: Defs, wide: Defs, declaredFields: boolean): Prover {
    return new SubsetProver([narrow, wide], { fixpoint: new Fixpoint(), declaredFields, steps: 0, depth: 0 })
  }

  private constructor(defs: readonly [Defs, Defs], shared: Shared, reversed?: Prover) {
    this.defs = defs
    this.#shared = shared
    this.same = new Sameness(...defs)
    this.reversed = reversed ?? new SubsetProver([defs[1], defs[0]], shared, this)
    this.within = shared.fixpoint.relation((narrow, wide) => {
      if (this.same.schemas(narrow, wide)) return undefined
      shared.steps = 0
      const gap = shared.declaredFields ? this.#newDeclaration(narrow, wide) : undefined
      return gap ?? this.implies(factsOf([narrow], defs[0]), wide)
    })
  }

  implies(facts: Facts, wide: JsonSchema): Gap | undefined {
    if (wide === true || facts.types.length === 0) return undefined
    const shared = this.#shared
    if (!isObject(wide) || ++shared.steps > MOST_STEPS || shared.depth > DEEPEST) return { before: wide }
    if (facts.parts.some((part) => this.same.schemas(part, wide))) return undefined
    shared.depth++
    const gap = firstGap(Object.keys(wide), (keyword) => this.#keyword(facts, wide, keyword))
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
    const unions = parts.flatMap((part) => [listAt(part, 'anyOf'), listAt(part, 'oneOf')])
    const isOpen = (union: JsonSchema[]): boolean =>
      union.length > 0 && !union.some((branch) => branch === true || parts.includes(branch as SchemaObject))
    const union = unions.find(isOpen)
    if (union) {
      return firstGap(union, (branch) => {
        const known = factsOf([...parts, branch], this.defs[0])
        return this.implies({ ...known, types: known.types.filter((type) => types.includes(type)) }, wide)
      })
    }
    if (types.length === 1 || !('anyOf' in wide || 'oneOf' in wide)) return gap
    return firstGap(types, (type) => this.implies({ ...facts, types: [type] }, wide)) && gap
  }

  /** A model is offered the fields that a schema declares, and a string declared as base64 is sent as other bytes. */
  #newDeclaration(narrow: JsonSchema, wide: JsonSchema): Gap | undefined {
    const [now, earlier] = [declarationsOf(narrow, this.defs[0]), declarationsOf(wide, this.defs[1])]
    if (now.encoded && !earlier.encoded) return { after: { contentEncoding: now.encoded } }
    const added = earlier.fields.size > 0 ? [...now.fields].find((name) => !earlier.fields.has(name)) : undefined
    return added === undefined ? undefined : { step: `.${added}`, inner: { newField: true } }
  }
}

function declarationsOf(schema: JsonSchema, defs: Defs): { fields: Set<string>; encoded: unknown } {
  const parts = gather([schema], defs, ['allOf', 'anyOf', 'oneOf']).filter(isObject)
  return {
    fields: new Set(parts.flatMap((part) => Object.keys(mapAt(part, 'properties')))),
    encoded: parts.find((part) => part.contentEncoding)?.contentEncoding,
  }
}
