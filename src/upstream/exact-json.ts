// JSON that is read, joined and written again without a number or a member being lost.
import { isDeepStrictEqual } from 'node:util'
import { countMembers, getOwn, isObject, type JsonObject, setOwn } from '../base/json.js'
import { DEEPEST_JSON, parseWhole } from '../policy/secrets/mask.js'
import { keyAt, type Level, SAFE_DIGITS, scanJson } from './json-scan.js'
import { copyMember, hasSpellings, isNested, type Key, keysOf, memberAt, setSpelling, spellingOf } from './spellings.js'

const NOT_JSON = 'The body is not valid JSON, so it is given as text.'
const TOO_DEEP = `The body nests deeper than ${DEEPEST_JSON} levels, so it is given as text.`
const REPEATS_KEY = 'The body gives a key two values, so it is given as text.'
const AS_STRINGS = 'Numbers that would be rounded are given as strings of their digits.'
const AS_DOUBLES = 'Some numbers are doubles written with more digits than they need. Once parsed, they print shorter.'

/** The limit of `toPrecision`. */
const MOST_DIGITS = 100
/** Values that are written differently are parsed to be compared, and may lie within one another at every level. */
const MOST_REREADINGS = 4

/** The parsed value, or else the text, and a note on each change of form. */
export function readJson(text: string): { body: unknown; notes: string[] } {
  const whole = [parseWhole(text)]
  if (whole[0] === undefined) return { body: text, notes: [NOT_JSON] }
  const members = countMembers(whole[0], DEEPEST_JSON)
  if (members === undefined) return { body: text, notes: [TOO_DEEP] }
  const { notes, writtenMembers } = keepDigits(text, whole)
  if (writtenMembers !== members && givesTwoValues(text)) return { body: text, notes: [REPEATS_KEY] }
  // A number that is the whole body has no holder to keep its spelling.
  const spelling = spellingOf(whole, 0, whole[0])
  if (spelling) notes.add(`The API wrote the number as ${spelling.slice(0, 200)}.`)
  return { body: whole[0], notes: [...notes] }
}

/** Gives the numbers of the parsed value, the one item of `whole`, their digits. Node 20's parser does not show them. */
function keepDigits(text: string, whole: unknown[]): { notes: Set<string>; writtenMembers: number | undefined } {
  const notes = new Set<string>()

  function keep(written: string, level: Level): void {
    const number = Number(written)
    if (String(number) === written && !isLongInteger(written)) return
    const [holder, key] = [parsedAt(level), keyAt(text, level)]
    const note = noteOnNumber(written, number)
    if (note) notes.add(note)
    if (note === AS_STRINGS) setOwn(holder as JsonObject, key as string, written)
    else setSpelling(holder, key, written)
  }

  function parsedAt(level: Level): object {
    if (!level.outer) return whole
    if (level.parsed) return level.parsed
    const value = getOwn(parsedAt(level.outer) as JsonObject, keyAt(text, level.outer) as string)
    // The earlier value of a repeated key may have no counterpart, and then gets one that is thrown away.
    level.parsed = isNested(value) && Array.isArray(value) === level.isList ? value : {}
    return level.parsed
  }

  return { notes, writtenMembers: scanJson(text, { number: keep }) }
}

/** Whether some key is repeated with another value. */
function givesTwoValues(text: string): boolean {
  let differs = false
  let toReread = MOST_REREADINGS * text.length

  function isSameValue(one: string, other: string): boolean {
    if (one === other) return true
    toReread -= one.length + other.length
    return toReread >= 0 && isDeepStrictEqual(exactValue(one), exactValue(other))
  }

  const members = scanJson(text, {
    member(end, level) {
      const [key, value] = [keyAt(text, level), text.slice(level.valueStart, end).trim()]
      level.members ??= new Map()
      differs ||= !isSameValue(level.members.get(key) ?? value, value)
      level.members.set(key, value)
    },
  })
  // The parsed value is not too deep, so only an earlier one can be.
  return differs || members === undefined
}

function exactValue(text: string): unknown {
  const whole = [JSON.parse(text)]
  keepDigits(text, whole)
  return whole[0]
}

/** A rounded id would name another object in the model's next call. */
function isLongInteger(written: string): boolean {
  return written.length > SAFE_DIGITS && /^-?\d+$/.test(written) && !Number.isSafeInteger(Number(written))
}

/** For a number that does not print as it is written. Nothing if it has the same digits all the same. */
function noteOnNumber(written: string, number: number): string | undefined {
  if (written.length <= SAFE_DIGITS && !/e/i.test(written)) return undefined
  if (!Number.isFinite(number) || isLongInteger(written)) return AS_STRINGS
  const digits = significantDigits(written)
  if (digits.length > MOST_DIGITS) return AS_STRINGS
  if (significantDigits(String(number)) === digits) return undefined
  // C's `%.17g` writes 0.1 as 0.10000000000000001.
  return significantDigits(number.toPrecision(digits.length)) === digits ? AS_DOUBLES : AS_STRINGS
}

function significantDigits(written: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(written.replace(/[eE].*|\D/g, ''))?.[0] ?? ''
}

/** Adds a later page to an earlier one: lists in order, and other fields from the later. */
export function joinJson(earlier: unknown, later: unknown): unknown {
  const areLists = Array.isArray(earlier) && Array.isArray(later)
  if (!areLists && !(isObject(earlier) && isObject(later)))
    return holdsList(earlier) && isEmpty(later) ? earlier : later
  for (const key of keysOf(later as object)) {
    const value = memberAt(later as object, key)
    const joined = areLists ? value : joinJson(getOwn(earlier as JsonObject, key as string), value)
    copyMember(later as object, key, earlier as object, joined)
  }
  return earlier
}

/** An API may write an empty last page's list as `null`, `{}` or `""`. */
function isEmpty(value: unknown): boolean {
  return !value || (isNested(value) && (Array.isArray(value) ? value : Object.keys(value)).length === 0)
}

function holdsList(value: unknown): boolean {
  return Array.isArray(value) || (isObject(value) && Object.values(value).some(holdsList))
}

/** `JSON.stringify`, with each number that `readJson` read as the API wrote it. */
export function writeJson(value: unknown): string {
  return withSpellings(value) ?? JSON.stringify(value)
}

/** The same for one member of an object or a list. */
export function writeMember(holder: object, key: Key): string {
  const value = memberAt(holder, key)
  return spellingOf(holder, key, value) ?? writeJson(value)
}

/** Nothing if `JSON.stringify` will do. */
function withSpellings(holder: unknown): string | undefined {
  if (!isNested(holder)) return undefined
  const isList = Array.isArray(holder)
  const members: unknown[] = isList ? holder : Object.values(holder)
  let inner: string[] | undefined
  for (let index = 0; index < members.length; index++) {
    const text = withSpellings(members[index])
    if (text === undefined) continue
    inner ??= []
    inner[index] = text
  }
  if (!inner && !hasSpellings(holder)) return undefined
  const keys = isList ? undefined : Object.keys(holder)
  // Unlike `join`, adding does not copy the text again at each level.
  let written = ''
  for (const [index, value] of members.entries()) {
    const key = keys?.[index] ?? index
    const text: string | undefined = spellingOf(holder, key, value) ?? inner?.[index] ?? JSON.stringify(value)
    const member = isList ? (text ?? 'null') : text && `${JSON.stringify(key)}:${text}`
    if (member) written += written ? `,${member}` : member
  }
  return isList ? `[${written}]` : `{${written}}`
}
