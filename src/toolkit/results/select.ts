// Keeps the fields of a result that a call asks for.
import { quote } from '../../base/denial.js'
import { getOwn, isObject, type JsonObject } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import { didYouMean } from '../../base/suggest.js'
import { listSome } from '../../base/text.js'
import { visible } from '../../base/visible.js'
import { copyMember, isNested, keysOf, memberAt } from '../../upstream/spellings.js'
import { type Fields, USUAL_LIST, wrappedList } from './fields.js'

const ANY = '*'
const MOST_NAMES_TOLD = 100

/** What is left of a dotted field below this key, which may itself hold dots: `''` at its end, and nothing if it leads elsewhere. */
function below(field: string, key: string): string | undefined {
  if (field === key || field === ANY) return ''
  if (field[key.length] === '.' && field.startsWith(key)) return field.slice(key.length + 1)
  return field[0] === ANY && field[1] === '.' ? field.slice(2) : undefined
}

/** How far a field gets in a schema that does not have it. */
interface Miss {
  rest: string
  names: string[]
}

function missOf(field: string, fields: Fields): Miss | undefined {
  if (fields.isOpen || field.split('.')[0] === ANY) return undefined
  const misses = [...fields.names].flatMap((name) => {
    const rest = below(field, name)
    return rest === undefined ? [] : [rest === '' ? undefined : missOf(rest, fields.field(name))]
  })
  return misses.includes(undefined) ? undefined : (misses[0] ?? { rest: field, names: [...fields.names] })
}

/** A sentence for each field that the result cannot have, with those that it can. */
export function wrongFields(selected: string[], output: Fields): string[] {
  const list = output.wrappedList
  const places = list === undefined ? [output] : [output.field(list), output]
  const [reasons, choices] = [[] as string[], new Set<string>()]
  for (const field of selected) {
    const misses = places.map((place) => missOf(field, place))
    if (misses.includes(undefined)) continue
    const { rest, names } = (misses as Miss[]).reduce((a, b) => (b.rest.length < a.rest.length ? b : a))
    const parent = field.slice(0, -rest.length)
    const nearest = didYouMean(rest, names).replace('"', () => `"${parent}`)
    reasons.push(`The result has no field ${quote(field)}.${nearest}`)
    if (names.length > 0) choices.add(`${parent ? quote(parent.slice(0, -1)) : 'It'} has: ${told(names)}.`)
  }
  return [...reasons, ...choices]
}

function told(names: string[]): string {
  return visible(listSome(names, MOST_NAMES_TOLD))
}

/** Where no field is found the body stays whole, since a write's result cannot be asked for again. A cut read's does not. */
export function select(
  body: object,
  selected: string[],
  output: Fields,
  isCutRead = false,
): { body: unknown; notes: string[] } {
  const isList = (name: string): boolean => [(body as JsonObject)[name]].some(isListOfObjects)
  const list = isObject(body)
    ? output.isOpen
      ? wrappedList(Object.keys(body), isList)
      : output.wrappedList
    : undefined
  // `name` in `{ name, tags }` is the object's own, although each tag has one too.
  const isPage = list !== undefined && (USUAL_LIST.test(list) || !selected.every((field) => has(body, field)))
  const items = isPage ? getOwn(body as JsonObject, list) : undefined
  const ofItems = selected.filter(
    (field) => Array.isArray(items) && (has(items, field) || (items.length === 0 && !has(body, field))),
  )
  // The rest of a page stays, for its counts and cursors.
  const around = ofItems.length === 0 ? [] : Object.keys(body).filter((key) => key !== list)
  const fields = [...selected.map((field) => (ofItems.includes(field) ? `${list}.${field}` : field)), ...around]
  const missing = selected.filter((field) => !ofItems.includes(field) && !has(body, field))
  const sample = [items ?? body].map((each) => (Array.isArray(each) ? each.find(isObject) : each)).find(isObject)
  if (!sample || missing.length === 0) return { body: pick(body, fields), notes: [] }
  const absent = `The ${isCutRead ? 'part before the cut' : 'result'} has no ${listSome(missing.map(quote), 10)}`
  if (missing.length === selected.length && !isCutRead) return { body, notes: [`${absent}, so nothing was selected.`] }
  const names = output.isOpen ? ` It has: ${told(Object.keys(sample).map((key) => key.slice(0, 40)))}.` : ''
  return { body: pick(body, fields), notes: [`${absent}.${names}`] }
}

function isListOfObjects(value: unknown): boolean {
  return Array.isArray(value) && value.every(isObject)
}

/** A null or an empty list on the way says that there is none, which is an answer. */
function has(value: unknown, field: string, isTop = true): boolean {
  if (field === '' || (!isTop && (value === null || (Array.isArray(value) && value.length === 0)))) return true
  if (Array.isArray(value)) return value.some((item) => has(item, field))
  if (!isObject(value)) return false
  return Object.keys(value).some((key) => {
    const rest = below(field, key)
    return rest !== undefined && has(value[key], rest, false)
  })
}

/** The items of a list share their keys, so what is left of the fields below each key is worked out once. */
const restsOf = new WeakMap<string[], Map<string, string[]>>()

function pick(value: unknown, fields: string[]): unknown {
  if (!isNested(value) || fields.includes('')) return value
  const picked = Array.isArray(value) ? [] : {}
  const rests = getOrCreate(restsOf, fields, () => new Map<string, string[]>())
  const restBelow = (key: string): string[] => fields.flatMap((field) => below(field, key) ?? [])
  for (const key of keysOf(value)) {
    const member = memberAt(value, key)
    const rest = typeof key === 'number' ? fields : getOrCreate(rests, key, () => restBelow(key))
    // A file's content cannot be read without its encoding.
    const isNeeded = key === 'encoding' && member === 'base64' && fields.includes('content')
    if (rest.length > 0 || isNeeded) copyMember(value, key, picked, pick(member, rest))
  }
  return picked
}
