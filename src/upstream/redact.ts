import { LRUCache } from 'lru-cache'
import { latin1Of } from '../policy/secrets/json-bytes.js'
import { REDACTED } from '../policy/secrets/mask.js'

/** Anything shorter would match all over a response. */
const SHORTEST_VALUE = 4
/** A value shorter than this is removed only as a whole word, so that the password "pass" leaves "passed" alone. */
const SHORTEST_INSIDE_A_WORD = 8
/** A word also starts after an escape of a URL or of JSON, which ends in a letter or a digit. */
const WORD_START = /(?<=^|[^A-Za-z0-9]|%(?:25)?[\dA-Fa-f]{2}|\\[bfnrt]|\\u[\dA-Fa-f]{4})/.source
/** The most bytes that one byte of a value takes in any spelling below. */
const LONGEST_SPELLING = 8
/** One expression for a whole token of some kilobytes would be too large to compile. */
const PIECE = /.{1,48}/gsu
/** What the other spellings of a character start with. */
const ESCAPES = '%\\&+'
const WINDOW = 65_536
/** It starts at the backslash, since in JSON a search for anything that starts with a quote or a letter is slow. */
const BREAK_IN_BASE64 = /\\[nr](?<=[\w+/\\]{32})/
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&apos;' }

/** Removes known values, such as credentials, from what an API sent back, however they are spelt. */
export interface Redactor {
  /** How many bytes to read past a cut, to see the whole of a value that spans it. */
  overlap: number
  /** For text, and for bytes that were read one to a character. */
  text(text: string): string
  /** The same, with as many characters as before. */
  inPlace(text: string): string
  /** How much of the text is safe to pass on, since no value can start in it and end in text that is yet to come. */
  settledLength(text: string): number
  /** The first `limit` bytes, without the values. */
  bytes(bytes: Uint8Array, limit: number): Uint8Array
}

const NOTHING: Redactor = {
  overlap: 0,
  text: (text) => text,
  inPlace: (text) => text,
  settledLength: (text) => text.length,
  bytes: (bytes, limit) => bytes.subarray(0, limit),
}
/** Compiling a redactor takes about 0.15 ms, and most requests carry the same credentials. */
const recent = new LRUCache<string, Redactor>({ max: 200 })

export function redactorFor(values: string[]): Redactor {
  if (values.length === 0) return NOTHING
  const key = values.join('\n')
  const redactor = recent.get(key) ?? createRedactor(values)
  recent.set(key, redactor)
  return redactor
}

export function createRedactor(values: string[]): Redactor {
  const forms = [...new Set(values.filter(isDistinctive).flatMap(formsOf))].sort((a, b) => b.length - a.length)
  if (!forms[0]) return NOTHING
  const piecesOf = forms.map((form) => form.match(PIECE) as string[])
  const anyStart = new RegExp(piecesOf.map(([start]) => startPatternOf(start as string)).join('|'), 'g')
  const matchers = piecesOf.map(createMatcher)

  const redact = (text: string, limit = text.length, keepsLength = false): string => {
    let result = ''
    let position = 0
    anyStart.lastIndex = 0
    for (let found = anyStart.exec(text); found && found.index < limit; found = anyStart.exec(text)) {
      const { index } = found
      const end = Math.max(...matchers.map((endOfMatch) => endOfMatch(text, index)))
      anyStart.lastIndex = Math.max(end, index + 1)
      if (end === -1) continue
      const mark = found[0].includes('\0') ? spread(REDACTED) : REDACTED
      result += text.slice(position, index) + (keepsLength ? mark.padEnd(end - index, '*').slice(0, end - index) : mark)
      position = end
    }
    return result + text.slice(position, limit)
  }
  const overlap = Buffer.byteLength(forms[0]) * LONGEST_SPELLING
  const firstBytes = new Set(forms.flatMap((form) => [form[0], Buffer.from(form).toString('latin1', 0, 1), ...ESCAPES]))
  const mayHoldValue = (text: string): boolean => text.search(anyStart) !== -1 || mayBeWrapped(text)
  return {
    overlap,
    settledLength(text) {
      let settled = text.length
      for (let at = settled - 1; at >= Math.max(text.length - overlap, 0) && !isInNoValue(text.charCodeAt(at)); at--)
        if (firstBytes.has(text[at])) settled = at
      return settled
    },
    text: (text) => redact(text),
    inPlace: (text) => redact(text, text.length, true),
    bytes(bytes, limit) {
      if (!inSomeWindow(bytes, 2 * overlap, mayHoldValue)) return bytes.subarray(0, limit)
      const text = latin1Of(bytes)
      const pastCut = text.slice(limit)
      // Lines come first, since a mask in one would hide that they are base64.
      const shown = redactWrapped(text.slice(0, limit), pastCut, redact)
      const clean = redact(shown + pastCut, shown.length)
      return clean === text ? bytes : Buffer.from(clean, 'latin1')
    },
  }
}

/** Nearly every body holds no value, and making one string of a long body costs more than searching it. */
function inSomeWindow(bytes: Uint8Array, overlap: number, test: (text: string) => boolean): boolean {
  const step = WINDOW + overlap
  for (let start = 0; start < bytes.length; start += step)
    if (test(latin1Of(bytes.subarray(start, start + step + overlap)))) return true
  return false
}

const mayBeWrapped = (json: string): boolean => json.includes('\\') && BREAK_IN_BASE64.test(json)
const unwrapped = (lines: string): string => lines.replace(/(\\\\)|\\[nr]/g, '$1')

/**
 * GitHub gives a file in JSON as lines of base64, so a value in it spans a line break. A model is shown it decoded.
 * `pastCut` is what follows, where the limit on size has cut the JSON.
 */
function redactWrapped(json: string, pastCut: string, redact: (text: string, limit: number) => string): string {
  if (!mayBeWrapped(json + pastCut)) return json
  return json.replace(/"[\w+/=\\]{60}[\w+/=\\]*"|"[\w+/=\\]+$/g, (lines) => {
    const joined = unwrapped(lines.endsWith('"') ? lines : lines + pastCut)
    const { length } = unwrapped(lines)
    const clean = redact(joined, length)
    return clean === joined.slice(0, length) ? lines : clean
  })
}

/** A control character, but for a tab and the zero bytes of UTF-16. */
function isInNoValue(code: number): boolean {
  return code < 0x20 && code !== 0 && code !== 9
}

/** Gives the end of the form if it starts at this index, or -1. A piece is compiled when a text first gets that far. */
function createMatcher(pieces: string[]): (text: string, index: number) => number {
  const patterns: RegExp[] = []
  return (text, index) => {
    let end = index
    for (const [number, piece] of pieces.entries()) {
      patterns[number] ??= new RegExp(number === 0 ? startPatternOf(piece) : patternOf(piece), 'y')
      const pattern = patterns[number]
      pattern.lastIndex = end
      if (!pattern.test(text)) return -1
      end = pattern.lastIndex
    }
    return end
  }
}

export function isDistinctive(value: string): boolean {
  return value.length >= SHORTEST_VALUE && !/^(true|false|null)$/.test(value)
}

/** The value itself, as UTF-16, and as base64 at each of the three offsets that it can have in longer text. */
function formsOf(value: string): string[] {
  if (value.length < SHORTEST_INSIDE_A_WORD) return [value]
  const bytes = Buffer.from(value)
  const encoded = [0, 1, 2].flatMap((offset) => {
    const whole = bytes.subarray(offset, bytes.length - ((bytes.length - offset) % 3))
    return [whole.toString('base64'), whole.toString('base64url')]
  })
  return [value, spread(value), ...encoded.filter((form) => form.length >= SHORTEST_INSIDE_A_WORD)]
}

function spread(text: string): string {
  return [...text].join('\0')
}

function startPatternOf(start: string): string {
  if (start.length >= SHORTEST_INSIDE_A_WORD) return patternOf(start)
  return `${WORD_START}${patternOf(start)}(?![A-Za-z0-9])`
}

function patternOf(piece: string): string {
  return Array.from(piece, spellingsOf).join('')
}

/** One character as it is, and as a URL (once or twice), JSON or HTML would escape it. */
function spellingsOf(character: string): string {
  if (/[A-Za-z0-9\0]/.test(character)) return character
  const bytes = [...Buffer.from(character)]
  const point = character.codePointAt(0) as number
  const units = character.split('').map((unit) => unit.charCodeAt(0))
  const spellings = [
    bytes.map((byte) => `%(?:25)?${anyCaseHex(byte, 2)}`).join(''),
    units.map((unit) => `\\\\{1,2}u${anyCaseHex(unit, 4)}`).join(''),
    `&#(?:0?${point}|x${anyCaseHex(point, 2)});`,
    ENTITIES[character],
    character === ' ' && '\\+',
    point > 0x7f && character,
    (`"/\\`.includes(character) ? '\\\\{0,3}' : '') +
      bytes.map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join(''),
  ]
  return `(?:${spellings.filter(Boolean).join('|')})`
}

function anyCaseHex(value: number, digits: number): string {
  return value
    .toString(16)
    .padStart(digits, '0')
    .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`)
}
