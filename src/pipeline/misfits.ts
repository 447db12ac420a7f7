// Every place at which a value does not fit its schema. The validator stops at the first.
import { getOwn, isObject, type JsonObject } from '../base/json.js'
import { getOrCreate } from '../base/maps.js'
import { spend } from '../base/request-limits.js'
import type { JsonSchema, SchemaObject } from '../manifest/types.js'
import {
  ANNOTATION_KEYWORDS,
  type JsonType,
  propertiesOf,
  refusedNames,
  requiredOf,
  typeOf,
} from '../schema/keywords.js'
import { partsOf } from '../schema/subschemas.js'
import type { Validator } from '../validate/validator.js'
import type { Shape } from '../wire/shape.js'

/** Stands in a place for any item of a list, and for any key of a map, since such a key is data. */
export const ANY = '*'

export interface Misfit {
  at: string[]
  /** The keyword that refuses the value, or `spelling`. */
  keyword: string
  /** Absent where a value is missing. */
  type?: JsonType
}

const MOST_MISFITS = 128
const DEEPEST = 32
const STEPS_PER_VALUE = 100
/** The branches of nested unions multiply, so a few thousand values that do not fit end the search. */
const STEPS_PER_MISFIT = 5000
const WALKED = new Set(
  '$ref allOf anyOf oneOf properties patternProperties additionalProperties required prefixItems items then else'.split(
    ' ',
  ),
)

export function misfitsOf(validator: Validator, schema: JsonSchema, value: unknown, at: string[] = []): Misfit[] {
  spend(STEPS_PER_VALUE)
  if (at.length > DEEPEST || validator.accepts(schema, value)) return []
  spend(STEPS_PER_MISFIT)
  const found = new Map<string, Misfit>()
  for (const misfit of walk(validator, schema, value, at)) {
    if (found.set(JSON.stringify(misfit), misfit).size === MOST_MISFITS) break
  }
  return found.size > 0 ? [...found.values()] : [{ at, keyword: 'not', type: typeOf(value) }]
}

/** The keys that are another spelling of a declared field, such as `text` for `Text`. */
export function* misspeltFields(value: unknown, shape: Shape, at: string[] = []): Generator<Misfit> {
  if (typeof value !== 'object' || value === null || !shape.isMentioned || at.length > DEEPEST) return
  for (const [key, member] of Object.entries(value)) {
    spend(STEPS_PER_VALUE)
    if (Array.isArray(value)) yield* misspeltFields(member, shape.item(), [...at, ANY])
    else if (!shape.declares(key) && shape.spellingsOf(key).some((name) => shape.declares(name))) {
      spend(STEPS_PER_MISFIT)
      yield { at: [...at, key], keyword: 'spelling', type: typeOf(member) }
    } else yield* misspeltFields(member, shape.member(key), [...at, shape.declares(key) ? key : ANY])
  }
}

function* walk(validator: Validator, schema: JsonSchema, value: unknown, at: string[]): Generator<Misfit> {
  const type = typeOf(value)
  for (const part of partsOf([schema], validator.$defs, ['allOf'])) {
    for (const [keyword, alone] of assertionsOf(part)) if (!validator.accepts(alone, value)) yield { at, keyword, type }
    for (const keyword of ['anyOf', 'oneOf']) {
      const branches = part[keyword]
      if (Array.isArray(branches)) yield* inUnion(validator, keyword, branches, value, at)
    }
    if (isObject(value)) yield* inFields(validator, part, value, at)
    for (const [index, item] of Array.isArray(value) ? value.entries() : []) {
      const own = (part.prefixItems as JsonSchema[] | undefined)?.[index] ?? (part.items as JsonSchema | undefined)
      if (own !== undefined) yield* misfitsOf(validator, own, item, [...at, ANY])
    }
  }
}

/** They are kept, since a validator compiles each new schema and never forgets it. */
const assertions = new WeakMap<SchemaObject, [keyword: string, alone: SchemaObject][]>()

/** Each keyword that is judged whole, as a schema by itself. */
function assertionsOf(part: SchemaObject): [keyword: string, alone: SchemaObject][] {
  const isWhole = (keyword: string): boolean =>
    !WALKED.has(keyword) &&
    !ANNOTATION_KEYWORDS.has(keyword) &&
    !keyword.startsWith('unevaluated') &&
    !(keyword === 'propertyNames' && refusedNames(part))
  const alone = (keyword: string): SchemaObject =>
    Object.fromEntries(
      Object.entries(part).filter(([key]) => key === keyword || (keyword === 'if' && /^(?:then|else)$/.test(key))),
    )
  return getOrCreate(assertions, part, () =>
    Object.keys(part)
      .filter(isWhole)
      .map((keyword): [string, SchemaObject] => [keyword, alone(keyword)]),
  )
}

/** The misfits in the branch that the value comes nearest to. */
function inUnion(
  validator: Validator,
  keyword: string,
  branches: JsonSchema[],
  value: unknown,
  at: string[],
): Misfit[] {
  const fitting = branches.filter((branch) => validator.accepts(branch, value)).length
  if (fitting > 0) return fitting > 1 && keyword === 'oneOf' ? [{ at, keyword, type: typeOf(value) }] : []
  // A wrong type or a wrong constant says that another branch was meant.
  const weight = (misfit: Misfit): number =>
    misfit.keyword === 'type' && misfit.at.length === at.length
      ? 1000
      : /^(?:const|enum)$/.test(misfit.keyword)
        ? 10
        : 1
  const distance = (misfits: Misfit[]): number => misfits.reduce((sum, misfit) => sum + weight(misfit), 0)
  const each = branches.map((branch) => misfitsOf(validator, branch, value, at))
  return each.sort((a, b) => distance(a) - distance(b))[0] ?? []
}

function* inFields(validator: Validator, part: SchemaObject, value: JsonObject, at: string[]): Generator<Misfit> {
  for (const name of requiredOf(part)) if (!Object.hasOwn(value, name)) yield { at: [...at, name], keyword: 'required' }
  for (const [name, member] of Object.entries(value)) {
    const here = { at: [...at, name], type: typeOf(member) }
    const own = getOwn(propertiesOf(part), name)
    const others = part.patternProperties ? undefined : (part.additionalProperties as JsonSchema | undefined)
    if (refusedNames(part)?.includes(name)) yield { ...here, keyword: 'readOnly' }
    else if (own !== undefined) yield* misfitsOf(validator, own, member, here.at)
    else if (others === false) yield { ...here, keyword: 'additionalProperties' }
    else if (others !== undefined) yield* misfitsOf(validator, others, member, [...at, ANY])
  }
}
