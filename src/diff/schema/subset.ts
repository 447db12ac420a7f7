import { isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { COMPOSITION_KEYWORDS, declaredNames, TEXT_KEYWORDS } from '../../schema/keywords.js'
import { type Defs, definition, partsOf } from '../../schema/subschemas.js'
import { APPLICATORS, type Prover } from './applicators.js'
import { ASSERTIONS, gapIn, isConstrainedBy } from './assertions.js'
import { changedDefaults } from './defaults.js'
import { type Facts, factsOf, isLeafWithout, openUnion } from './facts.js'
import { type FindFailure, Fixpoint } from './fixpoint.js'
import { type CollectGaps, everyGap, firstGap, type Gap } from './gap.js'
import { SchemaEquality } from './same.js'

/** Past these limits a proof counts as failed. The depth also ends a cycle of bare references. */
const MOST_STEPS_FOR_A_VALUE = 20_000
const MOST_STEPS_IN_ALL = 2_000_000
const DEEPEST = 100

interface ProofState {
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
  readonly same: SchemaEquality
  readonly reversed: Prover
  readonly collect: CollectGaps
  readonly gapBetween: FindFailure<Gap>
  readonly changedDefaults: FindFailure<Gap>
  readonly #state: ProofState

  static between(narrow: Defs, wide: Defs, declaredFields: boolean): Prover {
    const state = { fixpoint: new Fixpoint<Gap>(), declaredFields, steps: 0, stepsLeft: 0, depth: 0 }
    return new SubsetProver([narrow, wide], state)
  }

  private constructor(defs: readonly [Defs, Defs], state: ProofState, reversed?: Prover) {
    this.defs = defs
    this.#state = state
    this.same = new SchemaEquality(...defs)
    this.changedDefaults = changedDefaults(defs)
    this.collect = reversed ? firstGap : everyGap
    this.reversed = reversed ?? new SubsetProver([defs[1], defs[0]], state, this)
    const claim = state.fixpoint.relation((narrow, wide) => {
      if (this.same.schemas(narrow, wide)) return undefined
      const { stepsLeft, depth } = state
      Object.assign(state, { stepsLeft: MOST_STEPS_FOR_A_VALUE, depth: 0 })
      const declared = state.declaredFields ? newDeclarations(narrow, wide, defs) : undefined
      const gap = everyGap([declared, this.gapFromFacts(factsOf([narrow], defs[0]), wide)], (found) => found)
      Object.assign(state, { stepsLeft, depth })
      return gap
    })
    this.gapBetween = (narrow, wide) => claim(dereference(narrow, defs[0]), dereference(wide, defs[1]))
  }

  gapFromFacts(facts: Facts, wide: JsonSchema): Gap | undefined {
    if (wide === true || facts.types.length === 0) return undefined
    const state = this.#state
    const isSpent = ++state.steps > MOST_STEPS_IN_ALL || --state.stepsLeft < 0 || state.depth > DEEPEST
    if (!isObject(wide) || isSpent) return { before: wide }
    if (facts.parts.some((part) => this.same.schemas(part, wide))) return undefined
    state.depth++
    const gap = this.collect(Object.keys(wide), (keyword) => this.#gapInKeyword(facts, wide, keyword))
    const remaining = gap && this.#gapByCases(facts, wide, gap)
    state.depth--
    return remaining
  }

  #gapInKeyword(facts: Facts, wide: SchemaObject, keyword: string): Gap | undefined {
    if (TEXT_KEYWORDS.has(keyword) || !isConstrainedBy(facts, keyword)) return undefined
    const assertion = ASSERTIONS.get(keyword)
    if (assertion) return assertion(facts, wide, keyword)
    const applicator = APPLICATORS.get(keyword)
    if (applicator) return applicator(facts, wide, this)
    // `unevaluated…` depends on all that stands beside it, so only a schema that is the same throughout proves it.
    const isStated =
      !keyword.startsWith('unevaluated') && facts.parts.some((part) => this.same.keyword(part, wide, keyword))
    return isStated ? undefined : gapIn(facts, wide, keyword)
  }

  /** The value fits some branch of each union that it satisfies, so a proof for every branch of one will do. */
  #gapByCases(facts: Facts, wide: SchemaObject, gap: Gap): Gap | undefined {
    const { parts, types } = facts
    const union = openUnion(facts)
    if (union) {
      return firstGap(union, (branch) => {
        const known = factsOf([...parts, branch], this.defs[0])
        return this.gapFromFacts({ ...known, types: known.types.filter((type) => types.includes(type)) }, wide)
      })
    }
    if (types.length === 1 || !('anyOf' in wide || 'oneOf' in wide)) return gap
    return firstGap(types, (type) => this.gapFromFacts({ ...facts, types: [type] }, wide)) && gap
  }
}

/** The definition, for a schema that is only a reference to one. */
function dereference(schema: JsonSchema, defs: Defs): JsonSchema {
  const isBare = isObject(schema) && Object.keys(schema).every((key) => key === '$ref' || TEXT_KEYWORDS.has(key))
  return isBare ? (definition(defs, schema.$ref) ?? schema) : schema
}

/**
 * What matters although it makes no value valid: a model is offered the fields that a schema declares, and a string
 * declared as base64 is sent as other bytes.
 */
function newDeclarations(narrow: JsonSchema, wide: JsonSchema, defs: readonly [Defs, Defs]): Gap | undefined {
  if (isLeafWithout('contentEncoding', narrow)) return undefined
  const [own, oldOwn] = [declarationsOf(narrow, {}), declarationsOf(wide, {})]
  // A definition that both use is compared by itself.
  if (!own.encoding && [...added(own.refs, oldOwn.refs), ...added(own.fields, oldOwn.fields)].length === 0)
    return undefined
  const [now, earlier] = [declarationsOf(narrow, defs[0]), declarationsOf(wide, defs[1])]
  if (now.encoding && !earlier.encoding) return { after: { contentEncoding: now.encoding } }
  if (earlier.fields.size === 0) return undefined
  return everyGap(added(now.fields, earlier.fields), (name) => ({ step: `.${name}`, inner: { field: 'added' } }))
}

function declarationsOf(
  schema: JsonSchema,
  defs: Defs,
): { refs: Set<unknown>; fields: Set<string>; encoding: unknown } {
  const parts = partsOf([schema], defs, COMPOSITION_KEYWORDS)
  const encoding = parts.find((part) => part.contentEncoding)?.contentEncoding
  return { refs: new Set(parts.flatMap(({ $ref }) => $ref ?? [])), fields: declaredNames(parts), encoding }
}

function added<Item>(now: Set<Item>, earlier: Set<Item>): Item[] {
  return [...now].filter((item) => !earlier.has(item))
}
