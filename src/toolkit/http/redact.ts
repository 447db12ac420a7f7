import { LRUCache } from 'lru-cache'

export const REDACTED = '[redacted]'

/** Anything shorter would match all over a response. */
const SHORTEST_SECRET = 4
/** A secret shorter than this is removed only as a whole word, so that the password "pass" leaves "passed" alone. */
const SHORTEST_INSIDE_A_WORD = 8
/** The most bytes that one byte of a secret takes in any spelling below. */
const LONGEST_SPELLING = 8
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&apos;' }

/** Removes known secrets from what an API sent back. */
export interface Redactor {
  /** How many bytes to read past a cut, to see the whole of a secret that spans it. */
  overlap: number
  /** For text that was read a byte to a character, as headers are. */
  text(text: string): string
  /** The first `limit` bytes, without secrets. */
  bytes(bytes: Buffer, limit: number): Buffer
}

const NOTHING: Redactor = { overlap: 0, text: (text) => text, bytes: (bytes, limit) => bytes.subarray(0, limit) }
const recent = new LRUCache<string, Redactor>({ max: 200 })

export function redactorFor(secrets: string[]): Redactor {
  if (secrets.length === 0) return NOTHING
  const key = secrets.join('\n')
  const redactor = recent.get(key) ?? createRedactor(secrets)
  recent.set(key, redactor)
  return redactor
}

function createRedactor(secrets: string[]): Redactor {
  const forms = [...new Set(secrets.filter(isDistinctive).flatMap(formsOf))].sort((a, b) => b.length - a.length)
  if (!forms[0]) return NOTHING
  const pattern = new RegExp(forms.map(patternOf).join('|'), 'g')

  const redact = (text: string, limit = text.length): string => {
    let result = ''
    let position = 0
    for (const { 0: found, index } of text.matchAll(pattern)) {
      if (index >= limit) break
      result += text.slice(position, index) + (found.includes('\0') ? spread(REDACTED) : REDACTED)
      position = index + found.length
    }
    return result + text.slice(position, limit)
  }
  return {
    overlap: Buffer.byteLength(forms[0]) * LONGEST_SPELLING,
    text: (text) => redact(text),
    bytes: (bytes, limit) => Buffer.from(redact(bytes.toString('latin1'), limit), 'latin1'),
  }
}

function isDistinctive(secret: string): boolean {
  return secret.length >= SHORTEST_SECRET && !/^(true|false|null)$/.test(secret)
}

/** The secret itself, as UTF-16, and as base64 at each of the three offsets that it can have in longer text. */
function formsOf(secret: string): string[] {
  if (secret.length < SHORTEST_INSIDE_A_WORD) return [secret]
  const bytes = Buffer.from(secret)
  const encoded = [0, 1, 2].flatMap((offset) => {
    const whole = bytes.subarray(offset, bytes.length - ((bytes.length - offset) % 3))
    return [whole.toString('base64'), whole.toString('base64url')]
  })
  return [secret, spread(secret), ...encoded.filter((form) => form.length >= SHORTEST_INSIDE_A_WORD)]
}

function spread(text: string): string {
  return [...text].join('\0')
}

function patternOf(form: string): string {
  const pattern = Array.from(form, spellingsOf).join('')
  return form.length < SHORTEST_INSIDE_A_WORD ? `(?<=^|[^A-Za-z0-9]|%[0-9A-Fa-f]{2})${pattern}(?![A-Za-z0-9])` : pattern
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
    point > 0x7f && point <= 0xff && `\\x${point.toString(16)}`,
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
