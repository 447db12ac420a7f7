// The keywords that hold schemas: for each, whether the facts imply it.
import { getOwn, isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { definition } from '../../schema/subschemas.js'
import { gapIn } from './assertions.js'
import { areDisjoint, type Facts, factsOf, listAt, mapAt, openUnion, schemasOfField } from './facts.js'
import type { Check } from './fixpoint.js'
import { firstGap, type Gap, type Search } from './gap.js'
import { isCircular } from './references.js'
import type { Defs, Sameness } from './same.js'

/** One direction of a comparison: narrow schemas are of one manifest, and wide schemas of the other. */
export interface Prover {
  readonly defs: readonly [narrow: Defs, wide: Defs]
  readonly same: Sameness
  readonly reversed: Prover
  /** Goes on past the first gap in the direction whose gaps a reviewer must see. */
  readonly search: Search
  /** Where the two give different defaults, which no proof of acceptance sees. */
  readonly changedDefaults: Check<Gap>
  implies(facts: Facts, wide: JsonSchema): Gap | undefined
  /** Remembered. It may assume, so a cycle of these must step into the value. */
  within(narrow: JsonSchema, wide: JsonSchema): Gap | undefined
}

type Applicator = (facts: Facts, wide: SchemaObject, prover: Prover) => Gap | undefined

/** The first item's gap, unless some item has none. There must be an item. */
function gapOfAll<Item>(items: Item[], check: (item: Item) => Gap | undefined): Gap | undefined {
  const gaps: Gap[] = []
  for (const item of items) {
    const gap = check(item)
    if (!gap) return undefined
    gaps.push(gap)
  }
  return gaps[0]
}

/** An inner value satisfies all of `known`, so it is enough that one of them lies within `wide`. */
function inside(step: string, known: unknown[], wide: unknown, prover: Prover): Gap | undefined {
  const stated = known.filter((schema) => schema !== undefined) as JsonSchema[]
  const inner = gapOfAll(stated.length > 0 ? stated : [true], (narrow) => prover.within(narrow, wide as JsonSchema))
  return inner && { step, inner }
}

function accepts(narrow: unknown, wide: unknown, prover: Prover): boolean {
  return !prover.implies(factsOf([(narrow ?? true) as JsonSchema], prover.defs[0]), (wide ?? true) as JsonSchema)
}

function excludes(facts: Facts, other: JsonSchema, { defs }: Prover): boolean {
  return areDisjoint(facts, factsOf([other], defs[1]), defs)
}

const reference: Applicator = (facts, wide, prover) => {
  const [namesake, target] = prover.defs.map((defs) => definition(defs, wide.$ref as string))
  if (target === undefined) return gapIn(facts, wide, '$ref')
  // Comparing the two definitions once serves every place that uses them.
  const isShared = namesake !== undefined && facts.parts.some(({ $ref }) => $ref === wide.$ref)
  return isShared && !isCircular(target, prover.defs[1])
    ? prover.within(namesake, target)
    : prover.implies(facts, target)
}

const allOf: Applicator = (facts, wide, prover) =>
  prover.search(listAt(wide, 'allOf'), (one) => prover.implies(facts, one))

const anyOf: Applicator = (facts, wide, prover) => {
  const branches = listAt(wide, 'anyOf')
  if (namesakes(facts, branches).some((branch) => !prover.implies(facts, branch))) return undefined
  // Each case of the narrow schema may need another branch, so its cases come first.
  if (openUnion(facts)) return gapIn(facts, wide, 'anyOf')
  // A branch that did not change, such as the one for null, spares a long and vain proof against its neighbours.
  if (branches.some((branch) => facts.parts.some((part) => prover.same.schemas(part, branch)))) return undefined
  const possible = branches.filter((branch) => !excludes(facts, branch, prover))
  if (possible.length === 1) return prover.implies(facts, possible[0] as JsonSchema)
  return possible.some((branch) => !prover.implies(facts, branch)) ? undefined : gapIn(facts, wide, 'anyOf')
}

const branchesByRef = new WeakMap<JsonSchema[], Map<unknown, JsonSchema>>()

/** The branches that use a definition which the facts use. Trying them first keeps a union of subtypes linear. */
function namesakes({ parts }: Facts, branches: JsonSchema[]): JsonSchema[] {
  let byRef = branchesByRef.get(branches)
  if (!byRef) {
    const entries = branches
      .filter(isObject)
      .map((branch) => [(listAt<SchemaObject>(branch, 'allOf').at(-1) ?? branch).$ref, branch] as const)
    byRef = new Map(entries)
    branchesByRef.set(branches, byRef)
  }
  return parts.flatMap<JsonSchema>(({ $ref }) => ($ref === undefined ? [] : (byRef.get($ref) ?? [])))
}

/** Narrowing one branch can widen a `oneOf`: a value that two branches refused together may now fit just one. */
const oneOf: Applicator = (facts, wide, prover) => {
  const branches = listAt(wide, 'oneOf')
  if (facts.parts.some((part) => 'oneOf' in part && isReordering(listAt(part, 'oneOf'), branches, prover))) return
  const possible = branches.filter((branch) => !excludes(facts, branch, prover))
  return possible.length === 1 ? prover.implies(facts, possible[0] as JsonSchema) : gapIn(facts, wide, 'oneOf')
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
  facts.parts.some((part) => 'not' in part && accepts(wide.not, part.not, prover.reversed)) ||
  excludes(facts, wide.not as JsonSchema, prover)
    ? undefined
    : gapIn(facts, wide, 'not')

const conditional: Applicator = (facts, wide, prover) => {
  const follows = (part: SchemaObject): boolean =>
    'if' in part &&
    accepts(part.if, wide.if, prover) &&
    accepts(wide.if, part.if, prover.reversed) &&
    accepts(part.then, wide.then, prover) &&
    accepts(part.else, wide.else, prover)
  return facts.parts.some(follows) ? undefined : gapIn(facts, wide, 'if')
}

const properties: Applicator = (facts, wide, prover) =>
  prover.search(Object.entries(mapAt(wide, 'properties')), ([name, schema]) => {
    const [step, known] = [`.${name}`, schemasOfField(facts, name)]
    const gap = inside(step, known, schema, prover)
    return gap && known.length === 0 ? { step, inner: { field: 'unchecked' } } : gap
  })

const patternProperties: Applicator = ({ parts }, wide, prover) =>
  firstGap(Object.entries(mapAt(wide, 'patternProperties')), ([pattern, schema]) => {
    const known = parts.map((part) => getOwn(mapAt(part, 'patternProperties'), pattern))
    return inside(`./${pattern}/`, known, schema, prover)
  })

/** One part must account for every field that the wide schema does not name. */
const additionalProperties: Applicator = ({ parts }, wide, prover) =>
  gapOfAll([...parts.filter((part) => 'additionalProperties' in part), {}], (part: SchemaObject) => {
    const unnamed = ['properties', 'patternProperties'].flatMap((keyword) =>
      Object.entries(mapAt(part, keyword)).filter(([name]) => !Object.hasOwn(mapAt(wide, keyword), name)),
    )
    return firstGap([...unnamed, ['*', part.additionalProperties]], ([name, schema]) =>
      inside(`.${name}`, [schema], wide.additionalProperties, prover),
    )
  })

const propertyNames: Applicator = (facts, wide, prover) => {
  const known = facts.parts.map((part) => part.propertyNames)
  return inside('', known, wide.propertyNames, prover) && gapIn(facts, wide, 'propertyNames')
}

const items: Applicator = ({ parts }, wide, prover) => {
  const itemAt = (schema: SchemaObject, index: number): unknown => listAt(schema, 'prefixItems')[index] ?? schema.items
  const rest = Math.max(...[wide, ...parts].map((schema) => listAt(schema, 'prefixItems').length))
  return firstGap(Array(rest + 1).keys(), (index) => {
    const known = parts.map((part) => itemAt(part, index))
    return inside(index === rest ? '[]' : `[${index}]`, known, itemAt(wide, index) ?? true, prover)
  })
}

const contains: Applicator = (facts, wide, { same }) =>
  facts.parts.some((part) => ['contains', 'minContains', 'maxContains'].every((k) => same.keyword(part, wide, k)))
    ? undefined
    : gapIn(facts, wide, 'contains')

/** These depend on all that stands beside them, so only a schema that is the same throughout proves them. */
function unevaluated(keyword: string): [string, Applicator] {
  return [keyword, (facts, wide) => gapIn(facts, wide, keyword)]
}

const provedWithItsHead: Applicator = () => undefined

export const APPLICATORS: ReadonlyMap<string, Applicator> = new Map([
  ...Object.entries({ allOf, anyOf, oneOf, not, properties, patternProperties, additionalProperties }),
  ...Object.entries({ propertyNames, items, contains, prefixItems: items, $ref: reference, if: conditional }),
  ...['then', 'else', 'minContains', 'maxContains'].map((keyword) => [keyword, provedWithItsHead] as const),
  unevaluated('unevaluatedProperties'),
  unevaluated('unevaluatedItems'),
])
