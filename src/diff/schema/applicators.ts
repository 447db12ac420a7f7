// The keywords that hold schemas: for each, the gap that keeps the facts from implying it, if there is one.

import { getOwn, isObject } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { IN_PLACE_KEYWORDS, propertiesOf } from '../../schema/keywords.js'
import { type Defs, definition, partsOf, subschemasAt } from '../../schema/subschemas.js'
import { gapIn } from './assertions.js'
import { areDisjoint, type Facts, factsOf, openUnion, schemasOfField } from './facts.js'
import { type CollectGaps, firstGap, type Gap } from './gap.js'
import type { SchemaEquality } from './same.js'

/** One direction of a comparison: narrow schemas are of one manifest, and wide schemas of the other. */
export interface Prover {
  readonly defs: readonly [narrow: Defs, wide: Defs]
  readonly same: SchemaEquality
  readonly reversed: Prover
  /** Goes on past the first gap in the direction whose gaps a reviewer must see. */
  readonly collect: CollectGaps
  /** Why the facts are not proved to imply the schema. */
  gapFromFacts(facts: Facts, wide: JsonSchema): Gap | undefined
  /** Why `narrow` is not proved to lie within `wide`. Remembered. It may assume, so a cycle must step into the value. */
  gapBetween(narrow: JsonSchema, wide: JsonSchema): Gap | undefined
  /** Where the two give different defaults, which no proof of acceptance sees. */
  changedDefaults(after: JsonSchema, before: JsonSchema): Gap | undefined
}

type Applicator = (facts: Facts, wide: SchemaObject, prover: Prover) => Gap | undefined

const mapAt = (schema: SchemaObject, keyword: string) => (schema[keyword] ?? {}) as Record<string, JsonSchema>

/** The first item's gap, unless some item has none. There must be an item. */
function gapUnlessAnyHolds<Item>(items: Item[], check: (item: Item) => Gap | undefined): Gap | undefined {
  const gaps: Gap[] = []
  for (const item of items) {
    const gap = check(item)
    if (!gap) return undefined
    gaps.push(gap)
  }
  return gaps[0]
}

/** An inner value satisfies all of `known`, so it is enough that one of them lies within `wide`. */
function gapInside(step: string, known: unknown[], wide: unknown, prover: Prover): Gap | undefined {
  const stated = known.filter((schema) => schema !== undefined) as JsonSchema[]
  const inner = gapUnlessAnyHolds(stated.length > 0 ? stated : [true], (narrow) =>
    prover.gapBetween(narrow, wide as JsonSchema),
  )
  return inner && { step, inner }
}

function isSubset(narrow: unknown, wide: unknown, prover: Prover): boolean {
  return !prover.gapFromFacts(factsOf([(narrow ?? true) as JsonSchema], prover.defs[0]), (wide ?? true) as JsonSchema)
}

function excludes(facts: Facts, other: JsonSchema, { defs }: Prover): boolean {
  return areDisjoint(facts, factsOf([other], defs[1]), defs)
}

const reference: Applicator = (facts, wide, prover) => {
  const [narrowTarget, target] = prover.defs.map((defs) => definition(defs, wide.$ref))
  if (target === undefined) return gapIn(facts, wide, '$ref')
  // Comparing the two definitions once serves every place that uses them.
  const isShared = narrowTarget !== undefined && facts.parts.some(({ $ref }) => $ref === wide.$ref)
  return isShared && !isCircular(target, prover.defs[1])
    ? prover.gapBetween(narrowTarget, target)
    : prover.gapFromFacts(facts, target)
}

const circularity = new WeakMap<Defs, Map<JsonSchema, boolean>>()

/** Whether a definition leads back to itself for the same value. A proof about it must not assume itself. */
function isCircular(start: JsonSchema, defs: Defs): boolean {
  const known = getOrCreate(circularity, defs, () => new Map())
  return getOrCreate(known, start, () =>
    partsOf([start], defs, IN_PLACE_KEYWORDS).some(({ $ref }) => definition(defs, $ref) === start),
  )
}

const allOf: Applicator = (facts, wide, prover) =>
  prover.collect(subschemasAt(wide, ['allOf']), (one) => prover.gapFromFacts(facts, one))

const anyOf: Applicator = (facts, wide, prover) => {
  const branches = wide.anyOf as JsonSchema[]
  if (likelyBranches(facts, wide).some((branch) => !prover.gapFromFacts(facts, branch))) return undefined
  // Each case of the narrow schema may need another branch, so its cases come first.
  if (openUnion(facts)) return gapIn(facts, wide, 'anyOf')
  // A branch that did not change, such as the one for null, spares a long and vain proof against its neighbours.
  if (branches.some((branch) => facts.parts.some((part) => prover.same.schemas(part, branch)))) return undefined
  const possible = branches.filter((branch) => !excludes(facts, branch, prover))
  if (possible.length === 1) return prover.gapFromFacts(facts, possible[0] as JsonSchema)
  return possible.some((branch) => !prover.gapFromFacts(facts, branch)) ? undefined : gapIn(facts, wide, 'anyOf')
}

const branchesByRef = new WeakMap<SchemaObject, Map<unknown, JsonSchema>>()

/** The branches that use a definition which the facts use. Trying them first keeps a union of subtypes linear. */
function likelyBranches({ parts }: Facts, union: SchemaObject): JsonSchema[] {
  const refOf = (branch: SchemaObject): unknown =>
    ((subschemasAt(branch, ['allOf']).at(-1) ?? branch) as SchemaObject).$ref
  const byRef = getOrCreate(
    branchesByRef,
    union,
    () => new Map((union.anyOf as JsonSchema[]).filter(isObject).map((branch) => [refOf(branch), branch])),
  )
  return parts.flatMap<JsonSchema>(({ $ref }) => ($ref === undefined ? [] : (byRef.get($ref) ?? [])))
}

/** Narrowing one branch can widen a `oneOf`: a value that two branches refused together may now fit just one. */
const oneOf: Applicator = (facts, wide, prover) => {
  const branches = subschemasAt(wide, ['oneOf'])
  if (facts.parts.some((part) => 'oneOf' in part && isReordering(subschemasAt(part, ['oneOf']), branches, prover)))
    return
  const possible = branches.filter((branch) => !excludes(facts, branch, prover))
  return possible.length === 1 ? prover.gapFromFacts(facts, possible[0] as JsonSchema) : gapIn(facts, wide, 'oneOf')
}

function isReordering(narrow: JsonSchema[], wide: JsonSchema[], { same }: Prover): boolean {
  const unmatched = [...wide]
  for (const branch of narrow) {
    const index = unmatched.findIndex((other) => same.schemas(branch, other))
    if (index === -1) return false
    unmatched.splice(index, 1)
  }
  return unmatched.length === 0
}

const not: Applicator = (facts, wide, prover) =>
  facts.parts.some((part) => 'not' in part && isSubset(wide.not, part.not, prover.reversed)) ||
  excludes(facts, wide.not as JsonSchema, prover)
    ? undefined
    : gapIn(facts, wide, 'not')

const conditional: Applicator = (facts, wide, prover) => {
  const follows = (part: SchemaObject): boolean =>
    'if' in part &&
    isSubset(part.if, wide.if, prover) &&
    isSubset(wide.if, part.if, prover.reversed) &&
    isSubset(part.then, wide.then, prover) &&
    isSubset(part.else, wide.else, prover)
  return facts.parts.some(follows) ? undefined : gapIn(facts, wide, 'if')
}

const properties: Applicator = (facts, wide, prover) =>
  prover.collect(Object.entries(propertiesOf(wide)), ([name, schema]) => {
    const [step, known] = [`.${name}`, schemasOfField(facts, name)]
    const gap = gapInside(step, known, schema, prover)
    return gap && known.length === 0 ? { step, inner: { field: 'unchecked' } } : gap
  })

const patternProperties: Applicator = ({ parts }, wide, prover) =>
  firstGap(Object.entries(mapAt(wide, 'patternProperties')), ([pattern, schema]) => {
    const known = parts.map((part) => getOwn(mapAt(part, 'patternProperties'), pattern))
    return gapInside(`./${pattern}/`, known, schema, prover)
  })

/** One part must account for every field that the wide schema does not name. */
const additionalProperties: Applicator = ({ parts }, wide, prover) =>
  gapUnlessAnyHolds([...parts.filter((part) => 'additionalProperties' in part), {}], (part: SchemaObject) => {
    const unnamed = ['properties', 'patternProperties'].flatMap((keyword) =>
      Object.entries(mapAt(part, keyword)).filter(([name]) => !Object.hasOwn(mapAt(wide, keyword), name)),
    )
    return firstGap([...unnamed, ['*', part.additionalProperties]], ([name, schema]) =>
      gapInside(`.${name}`, [schema], wide.additionalProperties, prover),
    )
  })

const propertyNames: Applicator = (facts, wide, prover) => {
  const known = facts.parts.map((part) => part.propertyNames)
  return gapInside('', known, wide.propertyNames, prover) && gapIn(facts, wide, 'propertyNames')
}

const items: Applicator = ({ parts }, wide, prover) => {
  const itemAt = (schema: SchemaObject, index: number): unknown =>
    subschemasAt(schema, ['prefixItems'])[index] ?? schema.items
  const rest = Math.max(...[wide, ...parts].map((schema) => subschemasAt(schema, ['prefixItems']).length))
  return firstGap(Array(rest + 1).keys(), (index) => {
    const known = parts.map((part) => itemAt(part, index))
    return gapInside(index === rest ? '[]' : `[${index}]`, known, itemAt(wide, index) ?? true, prover)
  })
}

const contains: Applicator = (facts, wide, { same }) =>
  facts.parts.some((part) => ['contains', 'minContains', 'maxContains'].every((k) => same.keyword(part, wide, k)))
    ? undefined
    : gapIn(facts, wide, 'contains')

const provedWithItsHead: Applicator = () => undefined

export const APPLICATORS: ReadonlyMap<string, Applicator> = new Map([
  ...Object.entries({ allOf, anyOf, oneOf, not, properties, patternProperties, additionalProperties }),
  ...Object.entries({ propertyNames, items, contains, prefixItems: items, $ref: reference, if: conditional }),
  ...['then', 'else', 'minContains', 'maxContains'].map((keyword) => [keyword, provedWithItsHead] as const),
])
