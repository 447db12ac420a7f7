// Makes the items of a list smaller, by giving up first what tells a reader least.
import { isObject, type JsonObject } from '../../base/json.js'
import { copyMember } from '../../upstream/exact-json.js'
import { namingRank } from './fields.js'

type Entry = [key: string, value: unknown]
type Filter = (entries: Entry[]) => Entry[]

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

const isNested = (value: unknown): value is object => typeof value === 'object' && value !== null
export const isEmpty = (value: unknown): boolean =>
  value === null || value === '' || (Array.isArray(value) && !value.length)
const isLink = ([key, value]: Entry): boolean =>
  key === '_links' || (typeof value === 'string' && /^https?:\/\/\S*$/.test(value))
const isName = ([key, value]: Entry): boolean => !isNested(value) && namingRank(key) !== -1

const all: Filter = (entries) => entries
const telling: Filter = (entries) => entries.filter((entry) => !isEmpty(entry[1]) && !isLink(entry))
/** Those that pass, or the first few where none does. */
const only =
  (passes: (entry: Entry) => boolean): Filter =>
  (entries) => {
    const passing = telling(entries).filter(passes)
    return passing.length > 0 ? passing : entries.slice(0, 3)
  }
const names = only(isName)
const namesAndObjects = only((entry) => isName(entry) || isNested(entry[1]))
const namesAndShort = only((entry) => isName(entry) || typeof entry[1] !== 'string' || entry[1].length <= LONGEST_DATE)
const bestName: Filter = (entries) => {
  const [best] = entries.filter(isName).sort(([a], [b]) => namingRank(a) - namingRank(b))
  return best ? [best] : names(entries)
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
  const { room, levels } = folding
  if (typeof value === 'string') return value.length <= room + 20 ? value : shortText(value, room)
  if (!isNested(value)) return value
  const isList = Array.isArray(value)
  const keys = Object.keys(isList ? value.slice(0, room / 10) : value)
  const size = isList ? value.length : keys.length
  const entries = keys.slice(0, room * 10).map((key): Entry => [key, (value as JsonObject)[key]])
  const filter = isList || entries.length <= MOST_NARROW ? all : level === 0 ? folding.item : folding.inner
  const holdsObjects = ([, member]: Entry): boolean => isObject(Array.isArray(member) ? member[0] : member)
  const shallow = isList || level < levels ? entries : entries.filter((entry) => !holdsObjects(entry))
  const kept = filter(shallow).slice(0, room)
  const folded = isList ? ([] as unknown[]) : {}
  let isSame = kept.length === size
  for (const [key, member] of kept) {
    const short = fold(member, folding, isList ? level : level + 1)
    isSame &&= short === member
    copyMember(value, key, folded, short)
  }
  if (Array.isArray(folded) && kept.length < size) folded.push(`…[${size - kept.length} more]`)
  return isSame ? value : folded
}

function shortText(text: string, length: number): string {
  const start = startOf(text, length)
  return `${start}…[${text.length - start.length} more]`
}

/** It never ends in half a character. */
export function startOf(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, '')
}
