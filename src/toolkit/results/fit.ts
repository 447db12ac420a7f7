// Fits a body into a number of tokens, and says what is missing from it and how to get that.
import { quote } from '../../base/denial.js'
import { isObject, type JsonObject } from '../../base/json.js'
import { listSome, shorten } from '../../base/text.js'
import { visible } from '../../base/visible.js'
import { copyMember, writeJson } from '../../upstream/exact-json.js'
import type { ResultView } from '../types.js'
import { FOLDINGS, type Folding, fold, isEmpty, startOf } from './fold.js'
import { passagesWith, patternFor } from './passages.js'
import { estimateTokens, fitsIn, MOST_CHARACTERS_A_TOKEN } from './tokens.js'

/** Kept free for the notes. */
const NOTE_TOKENS = 250
const LEAST_TOKENS = 100
/** How far down the bulk of a body is looked for. */
const DEEPEST = 5
/** Where not all items fit, they are folded only until this many do. */
const ENOUGH_ITEMS = 20
const MOST_NAMED = 16

/** What is missing from what is shown. */
interface Losses {
  leftOut: Set<string>
  shortened: Set<string>
  /** The part that is shown of a text, a list or an object. */
  range?: { unit: string; path: string[]; start: number; end: number; total: number }
}

export function fitBody(body: unknown, tokens: number, view: ResultView): { body: unknown; notes: string[] } {
  const isDivisible = typeof body === 'string' || (typeof body === 'object' && body !== null)
  if (!isDivisible || (!view.offset && !view.find && fitsIn(tokens, writeJson(body)))) return { body, notes: [] }
  const losses: Losses = { leftOut: new Set(), shortened: new Set() }
  const shown = fitValue(body, Math.max(tokens - NOTE_TOKENS, LEAST_TOKENS), [], view, losses)
  return { body: shown, notes: notesOn(losses, view) }
}

/** Goes down to the text or list that is the bulk of a value. What stands around that gets a quarter of the room. */
function fitValue(value: string | object, tokens: number, path: string[], view: ResultView, losses: Losses): unknown {
  if (typeof value === 'string') return fitText(value, tokens, path, view, losses)
  const bulk = path.length < DEEPEST && !(view.find && Array.isArray(value)) ? bulkOf(value) : undefined
  if (bulk === undefined) return fitItems(value, Object.keys(value), tokens, path, view, losses)
  const inner = (value as JsonObject)[bulk] as string | object
  const keys = Object.keys(value)
  const others = keys.filter((key) => key !== bulk)
  const spare = view.offset || view.find ? 0 : tokens - estimateTokens(writeJson(inner))
  const around = fitItems(value, others, Math.max(tokens / 4, spare), path, {}, { ...losses }) as JsonObject
  const left = tokens - estimateTokens(writeJson(around) + bulk) - 2
  const shown = Array.isArray(value) ? [] : {}
  for (const key of keys) {
    if (key === bulk)
      copyMember(value, key, shown, fitValue(inner, left, isObject(value) ? [...path, key] : path, view, losses))
    else if (Object.hasOwn(around, key)) copyMember(value, key, shown, around[key])
    else losses.leftOut.add([...path, key].join('.'))
  }
  return shown
}

/** The member that is at least half of an object, or the only item of a list. */
function bulkOf(value: object): string | undefined {
  if (Array.isArray(value)) return value.length === 1 && isObject(value[0]) ? '0' : undefined
  const half = JSON.stringify(value).length / 2
  const isBulk = (member: unknown): boolean =>
    (typeof member === 'string' || member instanceof Object) && JSON.stringify(member).length >= half
  return Object.entries(value).find(([, member]) => isBulk(member))?.[0]
}

function fitText(text: string, tokens: number, path: string[], view: ResultView, losses: Losses): string {
  const { offset = 0, find } = view
  const { shown, end } = find ? passagesWith(find, text, offset, tokens) : textFrom(offset, text, tokens)
  losses.range = { unit: 'characters', path, start: offset, end, total: text.length }
  return shown
}

function textFrom(offset: number, text: string, tokens: number): { shown: string; end: number } {
  const rest = text.slice(offset)
  const most = Math.min(rest.length, tokens * MOST_CHARACTERS_A_TOKEN)
  const length = largest(2, most, (tried) => fitsIn(tokens, JSON.stringify(rest.slice(0, tried))))
  const lineEnd = length < rest.length ? rest.lastIndexOf('\n', length - 1) + 1 : 0
  const shown = startOf(rest, lineEnd > length * 0.9 ? lineEnd : length)
  return { shown, end: offset + shown.length }
}

/** Keeps every item if some folding allows it, and otherwise as many as fit. An object's members are its items. */
function fitItems(holder: object, given: string[], tokens: number, path: string[], view: ResultView, losses: Losses) {
  const { offset = 0, find } = view
  const itemAt = (key: string): unknown => (holder as JsonObject)[key]
  const textAt = (key: string, item = itemAt(key)): string =>
    `${Array.isArray(holder) ? '' : `${JSON.stringify(key)}:`}${writeJson(item)},`
  const pattern = find && patternFor(JSON.stringify(find).slice(1, -1))
  const all = pattern ? given.filter((key) => textAt(key).search(pattern) !== -1) : given
  let keys = all.slice(offset)

  function take(folding?: Folding): unknown[] {
    const items: unknown[] = []
    let left = tokens
    for (const key of keys) {
      const item = folding ? fold(itemAt(key), folding) : itemAt(key)
      const text = textAt(key, item)
      if (text.length > left * MOST_CHARACTERS_A_TOKEN) break
      left -= estimateTokens(text)
      if (left < 0) break
      items.push(item)
    }
    return items
  }

  function choose(): unknown[] {
    const whole = take()
    // What was asked for by name comes whole, over as many calls as it takes.
    if (view.isSelected && view.repeatWith) keys = keys.slice(0, whole.length || 1)
    if (whole.length === keys.length) return whole
    const tries = [whole]
    for (const folding of FOLDINGS) {
      if (tries[tries.push(take(folding)) - 1]?.length !== keys.length) continue
      const fitsWith = (room: number): boolean => take({ ...folding, room }).length === keys.length
      return take({ ...folding, room: largest(folding.room, tokens * MOST_CHARACTERS_A_TOKEN, fitsWith) })
    }
    const most = tries.reduce((a, b) => (b.length > a.length ? b : a))
    // Reading on must get past an item that no folding makes small enough.
    return tries.find(({ length }) => length >= ENOUGH_ITEMS) ?? (most.length > 0 || !view.repeatWith ? most : ['…'])
  }

  const items = choose()
  const shown = Array.isArray(holder) ? [] : {}
  const seen = new Set(Array.isArray(holder) ? items.flatMap((item) => (isObject(item) ? Object.keys(item) : [])) : [])
  for (const [index, item] of items.entries()) {
    const key = keys[index] as string
    copyMember(holder, key, shown, item)
    if (item !== itemAt(key)) noteFolded(itemAt(key), item, Array.isArray(holder) ? path : [...path, key], seen, losses)
  }
  const unit = Array.isArray(holder) ? 'items' : 'fields'
  losses.range = { unit, path, start: offset, end: offset + items.length, total: all.length }
  return shown
}

/** `seen` has the fields that some item shows. One that is missing only where it is empty was not left out. */
function noteFolded(
  item: unknown,
  folded: unknown,
  path: string[],
  seen: Set<string>,
  { leftOut, shortened }: Losses,
): void {
  if (!isObject(item) || !isObject(folded)) return void shortened.add(path.join('.') || 'items')
  for (const [key, value] of Object.entries(item)) {
    const isKept = Object.hasOwn(folded, key)
    if (!isKept && isEmpty(value) && seen.has(key)) continue
    if (!isKept || folded[key] !== value) (isKept ? shortened : leftOut).add([...path, key].join('.'))
  }
}

/** The largest number that passes, to within 2%, or else the least. */
function largest(least: number, most: number, passes: (tried: number) => boolean): number {
  let [low, high] = [least, Math.floor(most)]
  if (high <= low || passes(high)) return Math.max(low, high)
  while (high - low > 1 + low / 50) {
    const middle = Math.min(Math.ceil(Math.sqrt(low * high)), high - 1)
    if (passes(middle)) low = middle
    else high = middle
  }
  return low
}

function notesOn({ leftOut, shortened, range }: Losses, { repeatWith, isSelected, find }: ResultView): string[] {
  const named = (fields: Iterable<string>): string => visible(shorten(listSome([...fields], MOST_NAMED), 240))
  const notes: string[] = []
  if (leftOut.size > 0) notes.push(`Left out to fit: ${named(leftOut)}.`)
  if (shortened.size > 0) notes.push(`Shortened to fit, so do not write back: ${named(shortened)}.`)
  if (notes.length > 0 && repeatWith?.select)
    notes.push(
      isSelected
        ? `For the rest, give ${repeatWith.select} one inner field, or ask for one item.`
        : `To get fields whole, repeat the call with ${repeatWith.select}: ["field", …].`,
    )
  if (range && find) {
    const unit = range.unit === 'characters' ? 'passages' : range.unit
    const place = range.path.length > 0 ? ` of ${named([range.path.join('.')])}` : ''
    notes.push(`Only the ${unit}${place} that hold ${quote(find)} are shown.`)
  }
  if (range && (range.start > 0 || range.end < range.total)) {
    const { unit, path, start, end, total } = range
    const whole = `${total} ${unit}${path.length > 0 ? ` of ${named([path.join('.')])}` : ''}`
    const search = repeatWith?.find && !find ? ` To search it, repeat the call with ${repeatWith.find}: "text".` : ''
    const onward =
      end < total && repeatWith ? ` To read on, repeat the call with ${repeatWith.offset}: ${end}.${search}` : ''
    notes.push(
      start < total ? `Shown: ${start} to ${end} of ${whole}.${onward}` : `The offset is past the end of ${whole}.`,
    )
  }
  return notes.length === 0 || repeatWith ? notes : [...notes, 'Do not repeat this call to see the rest.']
}
