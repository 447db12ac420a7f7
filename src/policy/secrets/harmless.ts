// Nearly all members of a response are plainly no secret, and one expression passes over many of them at once. It takes
// only valid JSON, and in doubt nothing: what it leaves is read value by value. No text can match in two ways, so its
// time is linear.
import { LRUCache } from 'lru-cache'
import { PLAIN_ENDINGS, VARIABLE_ENDINGS } from '../../manifest/secret-names.js'
import { SECRET_WORDS } from './in-text.js'

/** For a text, gives the index past the harmless members that start at `start`, and past the comma after them. */
export type SkipHarmless = (text: string) => (start: number) => number

/** The value of a harmless member is at most a list of flat objects. */
export const HARMLESS_DEPTH = 2
/** A match needs memory in proportion to its length, and a longer string is read faster by itself. */
const LONGEST_RUN = 8192

/** The flag `i` would also take `TRUE`. */
const inAnyCase = (words: string): string => words.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`)
const endingIn = (words: string): string => `(?:${inAnyCase(words)})[^A-Za-z]{0,4}`
/** A string of ASCII with no escape, which therefore reads as it is written. */
const wordNotEnding = (ending: string): string => String.raw`"[ !#-[\]-~]*(?<!${ending})"`

const SPACE = String.raw`[ \t\r\n]*`
/** Any escape but those of `:`, `=` and `@`. */
const ESCAPE = String.raw`\\(?:["\\/bfnrt]|u(?!003[ADad]|0040)[\dA-Fa-f]{4})`
const unescapedWithout = (signs: string): string => String.raw`[^"\\\0-\x1f${signs}]*`
const without = (signs: string): string => `${unescapedWithout(signs)}(?:${ESCAPE}${unescapedWithout(signs)})*`

/** A secret inside a string needs both `:` and `@`, or both `=` and a word that names it. */
const STRINGS = [
  without('=@'),
  `${without('=@:')}@${without('=:')}`,
  `(?![^"]*?(?:${inAnyCase(SECRET_WORDS)}))${unescapedWithout('=@')}=${unescapedWithout('@')}`,
]
const SCALAR = String.raw`"(?:${STRINGS.join('|')})"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null`
const listOf = (item: string): string => String.raw`\[${SPACE}(?:(?:${item})${SPACE}(?:,${SPACE}(?![\s\]])|(?=\])))*\]`
/** A `name` may show the `value` beside it to be secret. */
const TELLING_NAME = `"${inAnyCase('name')}"${SPACE}:(?!${SPACE}${wordNotEnding(endingIn(VARIABLE_ENDINGS))})`

/** Compiling one takes about 4 ms, and most tools mark the same names or none. */
const recent = new LRUCache<string, RegExp>({ max: 500, memoMethod: membersNotEnding })

/** `lastNames` are those of the fields to mask, in lower case. */
export function harmlessBut(lastNames: string[]): SkipHarmless | undefined {
  if (lastNames.includes('*')) return undefined
  // A dot stands for any other character, which only leaves more to be read.
  const names = [...new Set(['kty', ...lastNames])].map((name) => name.replace(/\W/g, '.')).join('|')
  return (text) => {
    const members = recent.memo(names)
    return (start) => {
      members.lastIndex = 0
      return members.test(text.slice(start, start + LONGEST_RUN)) ? start + members.lastIndex : start
    }
  }
}

function membersNotEnding(names: string): RegExp {
  const key = `(?!${TELLING_NAME})${wordNotEnding(`${endingIn(PLAIN_ENDINGS)}|${inAnyCase(names)}`)}`
  const members = (value: string): string =>
    String.raw`(?:${key}${SPACE}:${SPACE}(?:${value})${SPACE}(?:,${SPACE}(?=")|(?=\})))+`
  const item = String.raw`${SCALAR}|\{${SPACE}${members(SCALAR)}\}`
  return new RegExp(members(`${item}|${listOf(item)}`), 'y')
}
