import { getOwn, isObject, type JsonObject, setOwn } from '../base/json.js'
import { spend } from '../base/request-limits.js'
import { broadTypeOf, isEmptyDefault, type JsonType } from '../schema/keywords.js'
import { isText, type WireCall } from '../wire/layout.js'
import type { Shape } from '../wire/shape.js'
import { isBlank } from '../wire/spellings.js'
import type { Namesakes } from './namesakes.js'

const MOST_COMBINATIONS = 64
const STEPS_PER_MEMBER = 5
const STEPS_PER_PLACE = 30

/** One place in the arguments. */
interface ArgumentPlace {
  declared: Shape
  /** What the condition says of it. */
  condition: Shape
  /** Those at or below it, with their paths from here. */
  namesakes: Namesakes[]
  isText(key: string): boolean
}

/** The values that a backend could find at one place, the given one first. `undefined` is a value left out. */
type PossibleValues = unknown[]

/**
 * The arguments, and then each copy in which a backend has used something else for a value that the condition reads:
 * a declared default, nothing for a null, or a value of the same name. A backend may do so or not, so a rule judges them all.
 */
export function withSubstitutes(
  call: WireCall,
  declared: Shape,
  condition: Shape,
  namesakes: Namesakes[],
): JsonObject[] {
  return ofObject(call.args, { declared, condition, namesakes, isText: (argument) => isText(call, argument) })
}

function optionsAt(given: unknown, place: ArgumentPlace): PossibleValues {
  const { declared, condition, namesakes } = place
  const values = [given, ...namesakes.flatMap(({ path, values }) => (path.length === 0 ? values : []))]
  const blanks = values.filter(
    (value) => value == null || (value === '' && (place.isText('') || isBlank(value, declared, false))),
  )
  // An empty default switches nothing on, so a condition that only asks whether the field is there passes it over.
  if (blanks.length > 0)
    values.push(...declared.defaults.filter((value) => condition.speaksOfValue || !isEmptyDefault(value)))
  if (blanks.some((blank) => !(blank === null ? condition.types.has('null') : condition.lists(blank))))
    values.push(undefined)
  return [...new Set(values)].flatMap((value) => optionsBelow(value, place))
}

function optionsBelow(value: unknown, place: ArgumentPlace): PossibleValues {
  if (!place.condition.isMentioned) return [value]
  return [value, ...coercionsOf(value, place)].flatMap((option) => optionsInside(option, place))
}

/** What a backend could make of a value that is not of the type that it reads. */
function coercionsOf(value: unknown, { declared, condition }: ArgumentPlace): unknown[] {
  const isRead = (type: JsonType): boolean => (type === 'number' ? condition.isNumeric : condition.types.has(type))
  // A key with no value switches a flag on for some backends, and off for others.
  if (value === '') return [true, false, 0].filter((other) => isRead(broadTypeOf(other)))
  if (isBlank(value, declared, false)) {
    const cleared = Object.fromEntries([...condition.mentioned].map((key) => [key, null]))
    return [false, 0, '', [], cleared].filter((other) => isRead(broadTypeOf(other)))
  }
  if (!declared.isNumeric || !declared.types.has('string') || isRead('string') === isRead('number')) return []
  if (typeof value === 'number' && isRead('string')) return [String(value)]
  return typeof value === 'string' && isRead('number') && Number.isFinite(Number(value)) ? [Number(value)] : []
}

function optionsInside(value: unknown, place: ArgumentPlace): PossibleValues {
  if (value === undefined) return [value, ...ofObject({}, place).slice(1)]
  if (isObject(value)) return ofObject(value, place)
  if (!Array.isArray(value)) return [value]
  const item = {
    ...place,
    declared: place.declared.narrowTo(value).item(),
    condition: place.condition.item(),
    namesakes: [],
  }
  const items = value.map((member) => optionsBelow(member, item))
  spend(items.length * STEPS_PER_MEMBER)
  return inStep(items)
}

function ofObject(object: JsonObject, place: ArgumentPlace): JsonObject[] {
  const { condition, namesakes } = place
  const declared = Object.keys(object).length > 0 ? place.declared.narrowTo(object) : place.declared
  const unnamed = condition.readsAnyKey ? [...Object.keys(object), ...declared.names] : []
  const keys = [...new Set([...condition.mentioned, ...unnamed])]
  spend(keys.length * STEPS_PER_PLACE)
  const optionsOf = (key: string): PossibleValues =>
    optionsAt(getOwn(object, key), {
      declared: declared.member(key),
      condition: condition.member(key),
      namesakes: namesakes
        .filter(({ path }) => path[0] === key)
        .map(({ path, values }) => ({ path: path.slice(1), values })),
      isText: () => place.isText(key),
    })
  const open = keys.map((key) => ({ key, options: optionsOf(key) })).filter(({ options }) => options.length > 1)
  const [, ...choices] = combinations(open.map(({ options }) => options))
  const size = choices.length > 0 ? Object.keys(object).length : 0
  const copies = choices.map((choice) => {
    spend(size * STEPS_PER_MEMBER)
    const copy = { ...object }
    for (const [index, { key }] of open.entries()) {
      if (choice[index] === undefined) delete copy[key]
      else setOwn(copy, key, choice[index])
    }
    return copy
  })
  return [object, ...copies]
}

/** Every way to take one option of each. Where those are too many: all of them changed together, and each alone. */
function combinations(places: PossibleValues[]): unknown[][] {
  if (places.reduce((count, { length }) => count * length, 1) <= MOST_COMBINATIONS) {
    return places.reduce<unknown[][]>(
      (choices, options) => options.flatMap((option) => choices.map((choice) => [...choice, option])),
      [[]],
    )
  }
  const together = inStep(places)
  const alone = places.flatMap(([, ...others], index) => {
    spend(others.length * places.length * STEPS_PER_MEMBER)
    return others.map((option) => (together[0] as unknown[]).with(index, option))
  })
  return [...together, ...alone]
}

/** The first option of each, then the second of each, and so on: a backend treats the items of a list alike. */
function inStep(places: PossibleValues[]): unknown[][] {
  const length = places.reduce((most, options) => Math.max(most, options.length), 1)
  spend(length * places.length)
  return Array.from({ length }, (_, index) => places.map((options) => options[Math.min(index, options.length - 1)]))
}
