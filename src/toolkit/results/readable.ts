// Two kinds of body that a model cannot read as they come.
import { isUtf8 } from 'node:buffer'
import { quote } from '../../base/denial.js'
import { endOfString, isObject, type JsonObject } from '../../base/json.js'
import { DEEPEST_JSON } from '../../policy/secrets/mask.js'
import { readJson } from '../../upstream/exact-json.js'
import { copyMember } from '../../upstream/spellings.js'

/** Above this, base64 that is no text is left out. */
const MOST_BASE64 = 4096
const BASE64 = /^[A-Za-z0-9+/][A-Za-z0-9+/=\r\n]*$/

/**
 * A file that is a JSON body or one of its fields, as GitHub, GitLab and Gitea give one. Its text takes a third of the
 * tokens of its base64.
 */
export function withFileDecoded(body: unknown): { body: unknown; notes: string[] } {
  const notes: string[] = []

  function decode(file: JsonObject, path: string): JsonObject {
    const { encoding, content } = file
    if (encoding !== 'base64' || typeof content !== 'string' || !BASE64.test(content)) return file
    const bytes = Buffer.from(content, 'base64')
    const isText = isUtf8(bytes) && !bytes.includes(0)
    if (!isText && content.length <= MOST_BASE64) return file
    notes.push(
      `${quote(path)} is ${isText ? 'decoded from base64' : `left out: it is ${bytes.length} bytes of binary data`}.`,
    )
    return changed(file, { encoding: undefined, content: isText ? bytes.toString() : undefined })
  }

  if (!isObject(body)) return { body, notes }
  const key = Object.keys(body).find((name) => (body[name] as JsonObject | null)?.encoding === 'base64')
  if (key === undefined) return { body: decode(body, 'content'), notes }
  return { body: changed(body, { [key]: decode(body[key] as JsonObject, `${key}.content`) }), notes }
}

/** A copy in which these members are replaced or, for `undefined`, left out. */
function changed(object: JsonObject, changes: JsonObject): JsonObject {
  const copy = {}
  for (const [key, value] of Object.entries({ ...object, ...changes }))
    if (value !== undefined) copyMember(object, key, copy, value)
  return copy
}

/** JSON text that was cut, up to the last whole item of the outermost list that was open. Nothing if it has none. */
export function wholeItemsOf(text: string): unknown {
  const open: { closer: string; comma?: number }[] = []
  for (let index = 0; index < text.length && open.length <= DEEPEST_JSON + 1; index++) {
    const character = text[index]
    const innermost = open[open.length - 1]
    if (character === '"') index = endOfString(text, index) - 1
    else if (character === '[' || character === '{') open.push({ closer: character === '[' ? ']' : '}' })
    else if (character === ']' || character === '}') open.pop()
    else if (character === ',' && innermost?.closer === ']') innermost.comma = index
  }
  const level = open.findIndex(({ closer }) => closer === ']')
  const end = open[level]?.comma
  if (end === undefined) return undefined
  const closers = open.slice(0, level + 1).map(({ closer }) => closer)
  const { body } = readJson(text.slice(0, end) + closers.reverse().join(''))
  return typeof body === 'string' ? undefined : body
}
