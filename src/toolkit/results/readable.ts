// Two kinds of body that a model cannot read as they come.
import { isUtf8 } from 'node:buffer'
import { quote } from '../../base/denial.js'
import { endOfString, isObject, type JsonObject } from '../../base/json.js'
import { DEEPEST_JSON } from '../../policy/secrets/mask.js'
import { textOf } from '../../upstream/content.js'
import { readJson } from '../../upstream/exact-json.js'
import { copyMember } from '../../upstream/spellings.js'
import type { ResultView } from '../types.js'

/** Above this, base64 that is no text is left out. */
const MOST_BASE64 = 4096
export const BASE64 = /^[A-Za-z0-9+/][A-Za-z0-9+/=\r\n]*$/
const CUT_ESCAPE = /(?<!\\)\\+(u[\da-f]{0,3})?$/i

/**
 * A file that is a JSON body or one of its fields, as GitHub, GitLab and Gitea give one. Its text takes a third of the
 * tokens of its base64.
 */
export function withFileDecoded(
  body: unknown,
  { find, offset }: ResultView,
  isCut = false,
): { body: unknown; notes: string[]; isUndecoded: boolean } {
  const notes: string[] = []
  let isUndecoded = false

  function decode(file: JsonObject, path: string): JsonObject {
    const { encoding, content } = file
    if (typeof content !== 'string') return file
    const isLong = content.length > MOST_BASE64
    // The encoding may have stood after the cut.
    const isBase64 = encoding === 'base64' || (encoding === undefined && isCut && isLong && BASE64.test(content))
    if (!isBase64 || content === '') return file
    const withText = (text: string | undefined, what: string): JsonObject => {
      notes.push(`${quote(path)} is ${what}.`)
      return changed(file, { encoding: undefined, content: text })
    }
    // The mask of a credential is no base64.
    if (!BASE64.test(content)) {
      isUndecoded = true
      return isCut || find ? withText(undefined, 'left out: its base64 is masked or broken') : file
    }
    const bytes = Buffer.from(content, 'base64')
    if (!bytes.includes(0)) {
      const text = isUtf8(bytes) ? bytes.toString() : isCut ? textOf(bytes, 'utf-8', true) : undefined
      if (text !== undefined) return withText(text, 'decoded from base64')
      // A guess will do to search a text and read around a match, but not to edit it.
      if (find || offset)
        return withText(bytes.toString('latin1'), 'not UTF-8 and is read as Latin-1, so only ASCII is sure to be found')
    }
    isUndecoded = true
    return isLong ? withText(undefined, `left out: it is ${bytes.length} bytes of binary data`) : file
  }

  if (!isObject(body)) return { body, notes, isUndecoded }
  const key = Object.keys(body).find((name) => (body[name] as JsonObject | null)?.encoding === 'base64')
  const decoded =
    key === undefined
      ? decode(body, 'content')
      : changed(body, { [key]: decode(body[key] as JsonObject, `${key}.content`) })
  return { body: decoded, notes, isUndecoded }
}

/** A copy in which these members are replaced or, for `undefined`, left out. */
export function changed(object: JsonObject, changes: JsonObject): JsonObject {
  const copy = {}
  for (const [key, value] of Object.entries({ ...object, ...changes }))
    if (value !== undefined) copyMember(object, key, copy, value)
  return copy
}

/**
 * JSON text that was cut, up to the last whole item of the outermost list that was open. If there is none, up to the cut
 * in a text, or else to the last whole member.
 */
export function readCutJson(text: string): unknown {
  const open: { closer: string; comma?: number }[] = []
  for (let index = 0; index < text.length && open.length <= DEEPEST_JSON + 1; index++) {
    const character = text[index]
    const innermost = open[open.length - 1]
    if (character === '"') index = endOfString(text, index) - 1
    else if (character === '[' || character === '{') open.push({ closer: character === '[' ? ']' : '}' })
    else if (character === ']' || character === '}') open.pop()
    else if (character === ',' && innermost) innermost.comma = index
  }

  function closed(start: string, depth: number): unknown {
    const closers = open.slice(0, depth).map(({ closer }) => closer)
    const { body } = readJson(start + closers.reverse().join(''))
    return typeof body === 'string' ? undefined : body
  }
  function upToComma(level: number): unknown {
    const end = open[level]?.comma
    return end === undefined ? undefined : closed(text.slice(0, end), level + 1)
  }

  return (
    upToComma(open.findIndex(({ closer }) => closer === ']')) ??
    closed(`${text.replace(CUT_ESCAPE, '')}"`, open.length) ??
    upToComma(open.findLastIndex(({ comma }) => comma !== undefined))
  )
}
