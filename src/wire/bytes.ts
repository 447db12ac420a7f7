import { isAscii } from 'node:buffer'
import { deny, quote } from '../base/denial.js'

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

export function toBuffer(body: string | Uint8Array): Buffer {
  return typeof body === 'string' ? Buffer.from(body) : Buffer.from(body.buffer, body.byteOffset, body.byteLength)
}

/** A backend that believes a false `charset=us-ascii` reads other text than we do. */
export function toText(body: string | Uint8Array, contentType = ''): string {
  if (/us-ascii/i.test(contentType) && !isAscii(toBuffer(body)))
    deny('invalid-body', 'Text in the body is not ASCII, as its Content-Type says. Name the charset UTF-8.')
  try {
    return typeof body === 'string' ? body : utf8.decode(body)
  } catch {
    return deny('invalid-body', 'Text in the body must be UTF-8.')
  }
}

/** Node skips whatever is not base64, which would send other bytes than the caller meant. */
export function fromBase64(value: unknown, name: string): Uint8Array {
  const bytes = Buffer.from(typeof value === 'string' ? value : '', 'base64')
  const padded = bytes.toString('base64')
  if (value === padded || value === padded.replace(/==?$/, '')) return new Uint8Array(bytes)
  return deny('invalid-arguments', `${quote(name)} stands for bytes, so it must be base64.`)
}
