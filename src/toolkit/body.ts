import { MIMEType, TextDecoder } from 'node:util'
import type { ApiResponse } from './types.js'

export interface Content {
  mediaType?: string
  body?: unknown
  notes: string[]
}

const BINARY = /^(image|audio|video|font)\/|^application\/(octet-stream|pdf|g?zip)$/
const JSON_TYPE = /[/+]json$|^application\/x-amz-json/
/** Far below the depth at which `JSON.stringify` overflows the stack. */
const DEEPEST_JSON = 256
const JSON_STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g

/** The body as parsed JSON, as text, or as its bytes. What cannot be read one way is kept whole in the next. */
export function readContent({ headers, body: bytes, truncated }: ApiResponse): Content {
  const type = attempt(() => new MIMEType(headers['content-type'] ?? ''))
  const mediaType = type?.essence
  if (bytes.length === 0) return { notes: [] }
  const text = BINARY.test(mediaType ?? '') ? undefined : textOf(bytes, type?.params.get('charset'), truncated)
  if (text === undefined)
    return { mediaType: mediaType ?? 'application/octet-stream', body: new Uint8Array(bytes), notes: [] }
  if (truncated || !JSON_TYPE.test(mediaType ?? '')) return { mediaType, body: text, notes: [] }
  return { mediaType, ...readJson(text) }
}

function textOf(bytes: Uint8Array, charset: string | null | undefined, truncated = false): string | undefined {
  // With `stream`, a character that the size cap cut in two is dropped rather than refused.
  return attempt(() => new TextDecoder(charset ?? 'utf-8', { fatal: true }).decode(bytes, { stream: truncated }))
}

function readJson(text: string): Omit<Content, 'mediaType'> {
  const value = attempt((): unknown => JSON.parse(text))
  if (value === undefined) return { body: text, notes: ['The body is not valid JSON, so it is given as text.'] }
  const { tooDeep, rounded } = survey(value)
  if (tooDeep)
    return { body: text, notes: [`The body nests deeper than ${DEEPEST_JSON} levels, so it is given as text.`] }
  if (!rounded) return { body: value, notes: [] }
  // A rounded id would name another object in the model's next call.
  const exact = text.replace(JSON_STRING_OR_NUMBER, (token) => (isRounded(token) ? `"${token}"` : token))
  if (exact === text) return { body: value, notes: [] }
  return {
    body: JSON.parse(exact),
    notes: ['Integers too large for a JSON number are given as strings of their digits.'],
  }
}

function isRounded(token: string): boolean {
  return /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token))
}

function survey(value: unknown, depth = 0, found = { tooDeep: false, rounded: false }): typeof found {
  if (typeof value === 'number') found.rounded ||= Math.abs(value) > Number.MAX_SAFE_INTEGER
  else if (depth > DEEPEST_JSON) found.tooDeep = true
  else if (typeof value === 'object' && value !== null)
    for (const member of Object.values(value)) survey(member, depth + 1, found)
  return found
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}
