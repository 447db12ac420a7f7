// What a result shows of a response.
import { MIMEType, TextDecoder } from 'node:util'
import { isJsonType } from '../base/media-type.js'
import { fieldMatcher, maskedFields } from '../manifest/response-fields.js'
import type { Tool } from '../manifest/types.js'
import { readJson } from './exact-json.js'
import type { ApiResponse } from './types.js'

export interface Content {
  mediaType?: string
  body?: unknown
  notes: string[]
}

const TELLING_HEADER =
  /^(link|etag|last-modified|retry-after|allow|deprecation|sunset|content-(range|disposition))$|location$|rate-?limit|\b(total|count|pages?|pagination|cursor|continuation|id)\b/
const PRIVATE_HEADER =
  /cookie|authorization|session|secret|(?<!(page|continuation|next)-)token|api-?key|private-?key|passw|credential|jwt/
const BINARY = /^(image|audio|video|font)\/|^application\/(octet-stream|pdf|g?zip)$/

/** Whether a result shows this response header. The headers are all that HEAD and OPTIONS return. */
export function isShownHeader(name: string, tool: Tool): boolean {
  if (PRIVATE_HEADER.test(name)) return false
  if (tool.http.method === 'HEAD' || tool.http.method === 'OPTIONS' || TELLING_HEADER.test(name)) return true
  return tool.responseHeaders?.includes(name) === true && !fieldMatcher(maskedFields(tool))([name])
}

/** The body as parsed JSON, as text, or as its bytes. What cannot be read one way is kept whole in the next. */
export function readContent({ headers, body: bytes, truncated }: ApiResponse): Content {
  const type = unlessItThrows(() => new MIMEType(headers['content-type'] ?? ''))
  const mediaType = type?.essence
  if (bytes.length === 0) return { notes: [] }
  const text = BINARY.test(mediaType ?? '') ? undefined : textOf(bytes, type?.params.get('charset'), truncated)
  if (text === undefined)
    return { mediaType: mediaType ?? 'application/octet-stream', body: new Uint8Array(bytes), notes: [] }
  if (truncated || !isJsonType(mediaType ?? '')) return { mediaType, body: text, notes: [] }
  return { mediaType, ...readJson(text) }
}

export function textOf(bytes: Uint8Array, charset: string | null | undefined, truncated = false): string | undefined {
  // With `stream`, a character that the size cap cut in two is dropped rather than refused.
  return unlessItThrows(() => new TextDecoder(charset ?? 'utf-8', { fatal: true }).decode(bytes, { stream: truncated }))
}

function unlessItThrows<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}
