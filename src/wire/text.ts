import { deny, quote } from '../base/denial.js'
import { replaceMetered } from '../base/request-limits.js'
import { parseJson } from './json.js'
import { wouldBeRounded } from './numbers.js'
import type { Shape } from './shape.js'
import { percentDecode } from './target.js'

/** How one place escapes text. */
export interface Codec {
  escape(text: string, name: string): string
  unescape(raw: string): string
}

const INTEGER = /^(0|-?[1-9]\d*)$/
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/

const percentEncode = (text: string): string =>
  replaceMetered(
    encodeURIComponent(text),
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  )

/** Percent-encoding that leaves the given characters as they are. */
function percentCodec(kept: string, isForm: boolean): Codec {
  const restore = (escaped: string): string =>
    kept.includes(percentDecode(escaped)) ? percentDecode(escaped) : escaped
  return {
    // To `qs`, an `=` after a `]` ends the key, so that one stays escaped.
    escape: (text) =>
      kept ? replaceMetered(percentEncode(text), /%5D%3D|%[2-5][0-9A-F]/g, restore) : percentEncode(text),
    unescape: (raw) => percentDecode(isForm && raw.includes('+') ? replaceMetered(raw, /\+/g, () => ' ') : raw),
  }
}

/** Text that goes as it is, if it can. */
function verbatimCodec(sendable: RegExp, rule: string): Codec {
  return {
    escape: (text, name) =>
      sendable.test(text) && text === text.trim() ? text : deny('invalid-arguments', `${quote(name)} ${rule}.`),
    unescape: (raw) => raw.trim(),
  }
}

/** Go drops a cookie that holds any other character, and only some parsers take quotes off. */
const COOKIE_TEXT = /^[ !#-:<-[\]-~]*$/

/** Express's cookie parser takes what follows `j:` for JSON, escaped or not. */
function cookieCodec({ escape: write, unescape: read }: Codec): Codec {
  const plain = (text: string): string =>
    text.startsWith('j:') ? deny('ambiguous-value', 'A cookie that starts with "j:" could pass for JSON.') : text
  return {
    escape: (text, name) => write(plain(text), name),
    unescape: (raw) =>
      COOKIE_TEXT.test(raw) && raw[0] !== ' '
        ? plain(read(raw))
        : deny('invalid-arguments', 'A cookie must be printable ASCII, with no quote, backslash or leading space.'),
  }
}

// `allowReserved` never spares a character that would end the value or change it: # % & ; and, in a query, +.
export const CODECS = {
  form: percentCodec('', true),
  reservedForm: percentCodec(':/?@!$()*,=', true),
  path: percentCodec('', false),
  reservedPath: percentCodec(":@!$&'()*+,=", false),
  header: verbatimCodec(/^[ -~]*$/, 'goes in a header, so it must be printable ASCII with no space at either end'),
  cookie: cookieCodec(
    verbatimCodec(
      COOKIE_TEXT,
      'goes in a cookie as it is, so it must be printable ASCII with no quote, semicolon or backslash',
    ),
  ),
  formCookie: cookieCodec(percentCodec('', false)),
  part: { escape: (text) => text, unescape: (raw) => raw },
} satisfies Record<string, Codec>

export const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null

/** A value nested deeper than its style can express is written as JSON. */
export function writeText(value: unknown, name: string): string {
  if (value === null) deny('invalid-arguments', `${quote(name)} cannot hold a null, which has no form on the wire.`)
  return isContainer(value) ? JSON.stringify(value) : String(value)
}

/** Gives text the type that its schema asks for. What fits no type stays text, for validation to refuse. */
export function readText(text: string, shape: Shape, name: string): unknown {
  const { types } = shape
  const isNested = (text[0] === '{' && types.has('object')) || (text[0] === '[' && types.has('array'))
  if (isNested && !types.has('string')) return parseJson(text, quote(name), 'invalid-arguments')
  const typed = typedReading(text, shape)
  if (typed === undefined) return text
  return !types.has('string') || (String(typed) === text && shape.accepts(typed)) ? typed : text
}

function typedReading(text: string, { types }: Shape): number | boolean | undefined {
  if (text === 'true' || text === 'false') return types.has('boolean') ? text === 'true' : undefined
  // "1e3" is 1 to a backend that reads integers, so only a number may be written that way.
  const isNumber = types.has('number') ? NUMBER.test(text) : types.has('integer') && INTEGER.test(text)
  return isNumber && !isLongInteger(text) && !wouldBeRounded(text) ? Number(text) : undefined
}

/** Digits that a number could not hold exactly. They stay text from the caller to the wire. */
export function isLongInteger(value: unknown): value is string {
  return typeof value === 'string' && value.length > 15 && INTEGER.test(value) && !Number.isSafeInteger(Number(value))
}
