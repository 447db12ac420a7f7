import { getOwn, isObject, type JsonObject, setOwn } from '../base/json.js'
import { spend } from '../base/request-limits.js'
import { isEmptyDefault } from '../schema/keywords.js'
import type { Shape } from '../wire/shape.js'
import { isText } from './binding.js'
import type { Call } from './call.js'
import type { Twin } from './twins.js'

const MOST_COMBINATIONS = 64
const STEPS_PER_MEMBER = 5
const STEPS_PER_PLACE = 30

/** One place in the arguments. */
interface Place {
  declared: Shape
  /** What the condition says of it. */
  spoken: Shape
  /** Those at or below it, with their paths from here. */
  twins: Twin[]
  isText(key: string): boolean
}

/** The values that a backend could find at one place, the given one first. `undefined` is a value left out. */
type Options = unknown[]

/**
 * The arguments, and then each copy in which a backend has used something else for a value that the condition reads:
 * a declared default, nothing for a null, or a twin. A backend may do so or not, so a rule judges them all.
 */
export function withStandIns(
  { layout, args, format }: Call,
  declared: Shape,
  spoken: Shape,
  twins: Twin[],
): JsonObject[] {
  const root: Place = { declared, spoken, twins, isText: (argument) => isText(layout, argument, format) }
  return ofObject(args, root)
}

function optionsAt(given: unknown, place: Place): Options {
  const { declared, spoken, twins } = place
  const values = [given, ...twins.flatMap(({ path, values }) => (path.length === 0 ? values : []))]
  const blanks = values.filter((value) => value == null || (value === '' && place.isText('')))
  // An empty default switches nothing on, so a condition that only asks whether the field is there passes it over.
  if (blanks.length > 0)
    values.push(...declared.defaults.filter((value) => spoken.speaksOfValue || !isEmptyDefault(value)))
  if (blanks.some((blank) => !(blank === null ? spoken.types.has('null') : spoken.lists(blank)))) values.push(undefined)
  return [...new Set(values)].flatMap((value) => within(value, place))
}

function within(value: unknown, place: Place): Options {
  if (!place.spoken.isMentioned) return [value]
  if (value === undefined) return [value, ...ofObject({}, place).slice(1)]
  if (isObject(value)) return ofObject(value, place)
  if (!Array.isArray(value)) return [value]
  const item = { ...place, declared: place.declared.narrowTo(value).item(), spoken: place.spoken.item(), twins: [] }
  const items = value.map((member) => within(member, item))
  spend(items.length * STEPS_PER_MEMBER)
  return inStep(items)
}

function ofObject(object: JsonObject, place: Place): JsonObject[] {
  const { spoken, twins } = place
  const declared = Object.keys(object).length > 0 ? place.declared.narrowTo(object) : place.declared
  const unnamed = spoken.readsAnyKey ? [...Object.keys(object), ...declared.names] : []
  const keys = [...new Set([...spoken.mentioned, ...unnamed])]
  spend(keys.length * STEPS_PER_PLACE)
  const optionsOf = (key: string): Options =>
    optionsAt(getOwn(object, key), {
      declared: declared.member(key),
      spoken: spoken.member(key),
      twins: twins.filter(({ path }) => path[0] === key).map(({ path, values }) => ({ path: path.slice(1), values })),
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
function combinations(places: Options[]): unknown[][] {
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
function inStep(places: Options[]): unknown[][] {
  const length = places.reduce((most, options) => Math.max(most, options.length), 1)
  spend(length * places.length)
  return Array.from({ length }, (_, index) => places.map((options) => options[Math.min(index, options.length - 1)]))
}
