import { MIMEType, TextDecoder } from 'node:util'
import { readJson } from './exact-json.js'
import type { ApiResponse } from './types.js'

export interface Content {
  mediaType?: string
  body?: unknown
  notes: string[]
}

const BINARY = /^(image|audio|video|font)\/|^application\/(octet-stream|pdf|g?zip)$/
export const JSON_TYPE = /[/+]json$|^application\/x-(amz-)?json(-[\d.]+)?$/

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

function attempt<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}
