// Makes the items of a list smaller, by giving up first what tells a reader least.
import { isObject, type JsonObject } from '../../base/json.js'
import { copyMember, isNested } from '../../upstream/spellings.js'
import { namingRank } from './fields.js'
import { cutMark, MARK_LENGTH } from './marks.js'

type Test = (key: string, value: unknown) => boolean
type Filter = (object: JsonObject, keys: string[]) => string[]

export interface Folding {
  /** The most characters of a text. An inner list keeps a tenth as many items. */
  room: number
  /** How many levels of objects stay below an item. */
  levels: number
  /** Which fields stay in a wide item, and in a wide object below it. */
  item: Filter
  inner: Filter
}

/** An object with no more fields has no bulk but its values. */
const MOST_NARROW = 6
const LONGEST_DATE = 30

export const isEmpty = (value: unknown): boolean =>
  value === null || value === '' || (Array.isArray(value) && !value.length)
const isLink: Test = (key, value) => key === '_links' || (typeof value === 'string' && /^https?:\/\/\S*$/.test(value))
const isName: Test = (key, value) => !isNested(value) && namingRank(key) !== -1
const isTelling: Test = (key, value) => !isEmpty(value) && !isLink(key, value)

const all: Filter = (_, keys) => keys
const telling: Filter = (object, keys) => keys.filter((key) => isTelling(key, object[key]))
/** Those that pass, or the first few where none does. */
const only =
  (passes: Test): Filter =>
  (object, keys) => {
    const passing = keys.filter((key) => passes(key, object[key]) && isTelling(key, object[key]))
    return passing.length > 0 ? passing : keys.slice(0, 3)
  }
const names = only(isName)
const namesAndObjects = only((key, value) => isNested(value) || isName(key, value))
const namesAndShort = only(
  (key, value) => typeof value !== 'string' || value.length <= LONGEST_DATE || isName(key, value),
)
const bestName: Filter = (object, keys) => {
  const [best] = keys.filter((key) => isName(key, object[key])).sort((a, b) => namingRank(a) - namingRank(b))
  return best === undefined ? keys.slice(0, 3) : [best]
}

/** From the lightest to the hardest. */
export const FOLDINGS: Folding[] = [
  { room: 400, levels: Number.POSITIVE_INFINITY, item: all, inner: all },
  { room: 400, levels: 6, item: telling, inner: telling },
  { room: 200, levels: 2, item: telling, inner: namesAndObjects },
  { room: 100, levels: 1, item: telling, inner: bestName },
  { room: 100, levels: 1, item: namesAndShort, inner: bestName },
  { room: 100, levels: 1, item: namesAndObjects, inner: bestName },
  { room: 100, levels: 1, item: names, inner: bestName },
]

/** The value itself if nothing was taken from it. */
export function fold(value: unknown, folding: Folding, level = 0): unknown {
  if (typeof value === 'string') return shortText(value, folding.room).shown
  if (Array.isArray(value)) return foldList(value, folding, level)
  return isObject(value) ? foldObject(value, folding, level) : value
}

function foldList(list: unknown[], folding: Folding, level: number): unknown[] {
  const kept = list.length <= folding.room / 10 ? list : list.slice(0, folding.room / 10)
  const items = kept.map((item) => fold(item, folding, level))
  if (kept === list && items.every((item, index) => item === list[index])) return list
  const folded: unknown[] = []
  for (const [index, item] of items.entries()) copyMember(list, index, folded, item)
  if (kept !== list) folded.push(cutMark(list.length - kept.length))
  return folded
}

function foldObject(object: JsonObject, folding: Folding, level: number): JsonObject {
  const { room, levels } = folding
  const own = Object.keys(object)
  const keys = own.slice(0, room * 10)
  const filter = keys.length <= MOST_NARROW ? all : level === 0 ? folding.item : folding.inner
  const holdsObjects = (member: unknown): boolean => isObject(Array.isArray(member) ? member[0] : member)
  const shallow = level < levels ? keys : keys.filter((key) => !holdsObjects(object[key]))
  const kept = filter(object, shallow).slice(0, room)
  const members = kept.map((key) => fold(object[key], folding, level + 1))
  if (kept.length === own.length && kept.every((key, index) => members[index] === object[key])) return object
  const folded = {}
  for (const [index, key] of kept.entries()) copyMember(object, key, folded, members[index])
  return folded
}

/** `kept` is how many of the text's characters are shown. */
export function shortText(text: string, length: number): { shown: string; kept: number } {
  if (text.length <= length + MARK_LENGTH) return { shown: text, kept: text.length }
  const start = startOf(text, length)
  return { shown: start + cutMark(text.length - start.length), kept: start.length }
}

/** It never ends in half a character. */
export function startOf(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, '')
}
