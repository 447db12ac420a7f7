// Fits a body into a number of tokens, and says what is missing from it and how to get that.
import { quote } from '../../base/denial.js'
import { isObject, type JsonObject } from '../../base/json.js'
import { listSome, shorten } from '../../base/text.js'
import { visible } from '../../base/visible.js'
import { copyMember, isNested, type Key, memberAt } from '../../upstream/spellings.js'
import type { ResultView } from '../types.js'
import { FOLDINGS, type Folding, fold, isEmpty, shortText } from './fold.js'
import { cutMark } from './marks.js'
import { keysWith, passagesWith } from './passages.js'
import { changed } from './readable.js'
import { JsonTokens, MOST_CHARACTERS_A_TOKEN } from './tokens.js'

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

/** What the steps of one fitting share. */
interface Fitting {
  view: ResultView
  losses: Losses
  count: JsonTokens
}

export function fitBody(body: unknown, tokens: number, view: ResultView): { body: unknown; notes: string[] } {
  const isDivisible = typeof body === 'string' || isNested(body)
  const count = new JsonTokens()
  if (!isDivisible || (!view.offset && !view.find && count.of(body, tokens) <= tokens)) return { body, notes: [] }
  const losses: Losses = { leftOut: new Set(), shortened: new Set() }
  const shown = fitValue(body, Math.max(tokens - NOTE_TOKENS, LEAST_TOKENS), [], { view, losses, count })
  return { body: shown, notes: notesOn(losses, view) }
}

/** Goes down to the text or list that is the bulk of a value. What stands around that gets a quarter of the room. */
function fitValue(value: string | object, tokens: number, path: string[], fitting: Fitting): unknown {
  const { view, losses, count } = fitting
  if (typeof value === 'string') return fitText(value, tokens, path, fitting)
  const keys = Array.isArray(value) ? value.map((_, index) => index) : Object.keys(value)
  const bulk = path.length < DEEPEST && !(view.find && Array.isArray(value)) ? bulkOf(value, keys) : undefined
  if (bulk === undefined) return fitItems(value, keys, tokens, path, fitting)
  const inner = memberAt(value, bulk) as string | object
  const others = keys.filter((key) => key !== bulk)
  const spare = view.offset || view.find ? 0 : tokens - count.of(inner, tokens)
  const around = fitItems(value, others, Math.max(tokens / 4, spare), path, {
    view: {},
    losses: { ...losses },
    count,
  }) as JsonObject
  const left = tokens - count.of(around, tokens) - count.ofMember(value, bulk, '', tokens)
  const shown = Array.isArray(value) ? [] : {}
  for (const key of keys) {
    if (key === bulk) copyMember(value, key, shown, fitValue(inner, left, pathTo(path, key), fitting))
    else if (Object.hasOwn(around, key)) copyMember(value, key, shown, around[key])
    else losses.leftOut.add([...path, key].join('.'))
  }
  return shown
}

/**
 * A selection with only the items that held the words before their fields were selected. Nothing if the bulk of what
 * was selected is no list.
 */
export function withItemsFound(
  words: string,
  selected: unknown,
  whole: object,
  path: string[] = [],
): { body: object; note: string } | undefined {
  if (!isNested(selected)) return undefined
  if (Array.isArray(selected)) {
    const body: unknown[] = []
    for (const key of keysWith(words, whole, [...selected.keys()]))
      copyMember(selected, key, body, memberAt(selected, key))
    return { body, note: noteOnFound('items', path, words) }
  }
  const bulk = bulkOf(whole, Object.keys(selected)) as string | undefined
  if (bulk === undefined) return undefined
  const found = withItemsFound(words, memberAt(selected, bulk), memberAt(whole, bulk) as object, [...path, bulk])
  return found && { ...found, body: changed(selected as JsonObject, { [bulk]: found.body }) }
}

/** A list adds nothing to a path. */
const pathTo = (path: string[], key: Key): string[] => (typeof key === 'string' ? [...path, key] : path)

/** The member that is at least half of an object, or the only item of a list. */
function bulkOf(value: object, keys: Key[]): Key | undefined {
  if (Array.isArray(value)) return value.length === 1 && isObject(value[0]) ? 0 : undefined
  const lengths = keys.map((key) => lengthOf(memberAt(value, key)))
  const half = keys.reduce<number>((sum, key, index) => sum + lengthOf(key) + (lengths[index] as number) + 2, 1) / 2
  const isDivisible = (member: unknown): boolean => typeof member === 'string' || isNested(member)
  return keys.find((key, index) => (lengths[index] as number) >= half && isDivisible(memberAt(value, key)))
}

/** About how many characters a value has as JSON. */
function lengthOf(value: unknown): number {
  if (!isNested(value)) return typeof value === 'string' ? value.length + 2 : 4
  if (Array.isArray(value)) return value.reduce((sum, item) => sum + lengthOf(item) + 1, 1)
  return Object.keys(value).reduce((sum, key) => sum + key.length + lengthOf(memberAt(value, key)) + 4, 1)
}

function fitText(text: string, tokens: number, path: string[], { view, losses, count }: Fitting): string {
  const { offset = 0, find } = view
  const { shown, end } = find ? passagesWith(find, text, offset, tokens) : textFrom(offset, text, tokens, count)
  losses.range = { unit: 'characters', path, start: offset, end, total: text.length }
  return shown
}

function textFrom(offset: number, text: string, tokens: number, count: JsonTokens): { shown: string; end: number } {
  const rest = text.slice(offset)
  const most = Math.min(rest.length, tokens * MOST_CHARACTERS_A_TOKEN)
  const length = largest(2, most, (tried) => count.of(rest.slice(0, tried), tokens) <= tokens)
  const lineEnd = length < rest.length ? rest.lastIndexOf('\n', length - 1) + 1 : 0
  const { shown, kept } = shortText(rest, lineEnd > length * 0.9 ? lineEnd : length)
  return { shown, end: offset + kept }
}

/** Keeps every item if some folding allows it, and otherwise as many as fit. An object's members are its items. */
function fitItems(holder: object, given: Key[], tokens: number, path: string[], fitting: Fitting) {
  const { view, losses } = fitting
  const { offset = 0, find } = view
  const all = find ? keysWith(find, holder, given) : given
  // No item is less than a token.
  const keys = all.slice(offset, offset + Math.max(tokens, 0) + 1)
  const items = chooseItems(holder, keys, tokens, fitting)
  const shown = Array.isArray(holder) ? [] : {}
  const seen = new Set(Array.isArray(holder) ? items.flatMap((item) => (isObject(item) ? Object.keys(item) : [])) : [])
  for (const [index, item] of items.entries()) {
    const key = keys[index] as Key
    copyMember(holder, key, shown, item)
    if (item !== memberAt(holder, key)) noteFolded(memberAt(holder, key), item, pathTo(path, key), seen, losses)
  }
  const unit = Array.isArray(holder) ? 'items' : 'fields'
  losses.range = { unit, path, start: offset, end: offset + items.length, total: all.length }
  return shown
}

function chooseItems(holder: object, keys: Key[], tokens: number, { view, count }: Fitting): unknown[] {
  const { isSelected, repeatWith } = view

  /** As many as fit. */
  function take(folding?: Folding): unknown[] {
    const items: unknown[] = []
    let left = tokens
    for (const key of keys) {
      const whole = memberAt(holder, key)
      const item = folding ? fold(whole, folding) : whole
      left -= count.ofMember(holder, key, item, left)
      if (left < 0) break
      items.push(item)
    }
    return items
  }

  /** What is left over goes to the texts and lists that were cut. */
  function withMostRoom(folding: Folding, folded: unknown[]): unknown[] {
    let best = folded
    largest(folding.room, tokens * MOST_CHARACTERS_A_TOKEN, (room) => {
      const items = take({ ...folding, room })
      if (items.length === keys.length) best = items
      return items === best
    })
    return best
  }

  const whole = take()
  if (whole.length === keys.length) return whole
  // What was asked for by name comes whole, over as many calls as it takes.
  if (isSelected && repeatWith && whole.length > 0) return whole
  if (isSelected && repeatWith) keys.length = 1
  const tries = [whole]
  for (const folding of FOLDINGS) {
    const items = take(folding)
    if (items.length === keys.length) return withMostRoom(folding, items)
    tries.push(items)
  }
  const most = tries.reduce((a, b) => (b.length > a.length ? b : a))
  // Reading on must get past an item that no folding makes small enough.
  return tries.find(({ length }) => length >= ENOUGH_ITEMS) ?? (most.length > 0 || !repeatWith ? most : [cutMark(1)])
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
  const prefix = path.map((key) => `${key}.`).join('')
  for (const key of Object.keys(item)) {
    const [value, isKept] = [item[key], Object.hasOwn(folded, key)]
    if (!isKept && isEmpty(value) && seen.has(key)) continue
    if (!isKept || folded[key] !== value) (isKept ? shortened : leftOut).add(prefix + key)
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

const named = (fields: Iterable<string>): string => visible(shorten(listSome([...fields], MOST_NAMED), 240))
const placeOf = (path: string[]): string => (path.length > 0 ? ` of ${named([path.join('.')])}` : '')

function noteOnFound(unit: string, path: string[], words: string): string {
  return `Only the ${unit === 'characters' ? 'passages' : unit}${placeOf(path)} that hold ${quote(words)} are shown.`
}

function notesOn({ leftOut, shortened, range }: Losses, { repeatWith, isSelected, find }: ResultView): string[] {
  const notes: string[] = []
  if (leftOut.size > 0) notes.push(`Left out to fit: ${named(leftOut)}.`)
  if (shortened.size > 0) notes.push(`Shortened to fit, so do not write back: ${named(shortened)}.`)
  if (notes.length > 0 && repeatWith?.select)
    notes.push(
      isSelected
        ? `For the rest, give ${repeatWith.select} one inner field, or ask for one item.`
        : `To get fields whole, repeat the call with ${repeatWith.select}: ["field", …].`,
    )
  if (range && find) notes.push(noteOnFound(range.unit, range.path, find))
  if (range && (range.start > 0 || range.end < range.total)) {
    const { unit, path, start, end, total } = range
    const whole = `${total} ${unit}${placeOf(path)}`
    const search = repeatWith?.find && !find ? ` To search it, repeat the call with ${repeatWith.find}: "text".` : ''
    const onward =
      end < total && repeatWith ? ` To read on, repeat the call with ${repeatWith.offset}: ${end}.${search}` : ''
    notes.push(
      start < total ? `Shown: ${start} to ${end} of ${whole}.${onward}` : `The offset is past the end of ${whole}.`,
    )
  }
  return notes.length === 0 || repeatWith ? notes : [...notes, 'Do not repeat this call to see the rest.']
}
