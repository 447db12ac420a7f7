import { deny, quote } from '../base/denial.js'
import { isObject, type JsonObject } from '../base/json.js'
import { essenceOf, isFormType, isJsonType, isUtf8 } from '../base/media-type.js'
import { checkLimit } from '../base/request-limits.js'
import type { Body, BodyFormat } from '../manifest/types.js'
import { fromBase64, toBuffer, toText } from './encoding.js'
import type { FieldSet } from './field-set.js'
import { parseJson } from './json.js'
import { type Layout, mapMembers } from './layout.js'
import { type FileHead, readMultipart, writeMultipart } from './multipart.js'
import { formatForm, parseForm } from './pairs.js'
import { writeText } from './text.js'

export function writeBody(
  layout: Layout,
  value: unknown,
  { encoding, mediaType }: BodyFormat,
  files?: FileHead[],
): { contentType: string; body: string | Uint8Array } {
  const name = layout.bodyArgument ?? 'body'
  if (encoding === 'json') return { contentType: mediaType, body: JSON.stringify(value) }
  if (encoding === 'text') return { contentType: mediaType, body: writeText(value, name) }
  if (encoding === 'binary') return { contentType: mediaType, body: fromBase64(value, name) }
  if (!isObject(value)) return deny('invalid-arguments', `${quote(name)} is sent as a form, so it must be an object.`)
  if (encoding === 'form') return { contentType: mediaType, body: writeForm(value, layout.form(encoding)) }
  const { boundary, bytes } = writeMultipart(value, layout.form(encoding), files)
  return { contentType: `${essenceOf(mediaType)}; boundary=${boundary}`, body: bytes }
}

export function writeForm(object: JsonObject, fields: FieldSet): string {
  return formatForm(Object.entries(object).flatMap(([name, value]) => fields.write(fields.field(name), value)))
}

export function checkBodySize(body: string | Uint8Array): void {
  checkLimit('bodyBytes', Buffer.byteLength(body), 'bytes in a body')
}

/** The declared format that a request's `Content-Type` names. */
export function matchFormat(declared: Body, contentType = ''): BodyFormat {
  const essence = essenceOf(contentType)
  const formats = [declared, ...(declared.alternatives ?? [])]
  const format =
    formats.find(({ mediaType }) => essenceOf(mediaType) === essence) ??
    formats.find((range) => isInRange(essence, range))
  if (!format) {
    const expected = formats.map(({ mediaType }) => mediaType).join(' or ')
    return deny('unsupported-media-type', `The Content-Type must be ${expected}.`)
  }
  if (format.encoding !== 'binary' && !isUtf8(contentType) && contentType !== format.mediaType) {
    deny('unsupported-media-type', 'The Content-Type must be well formed, and name no charset but UTF-8.')
  }
  return { encoding: format.encoding, mediaType: format.mediaType.includes('*') ? essence : format.mediaType }
}

/** A range admits no type that a backend would parse in another way than we do. */
function isInRange(essence: string, { mediaType, encoding }: BodyFormat): boolean {
  const [start = '', end] = essenceOf(mediaType).replace('*/*', '*').split('*')
  if (
    end === undefined ||
    !/^[\w.+-]+\/[\w.+-]+$/.test(essence) ||
    !essence.startsWith(start) ||
    !essence.endsWith(end)
  )
    return false
  return encoding === 'json'
    ? isJsonType(essence)
    : (encoding === 'text' || encoding === 'binary') && !isFormType(essence)
}

/** The body as a value, without credentials. */
export function readBody(
  layout: Layout,
  body: string | Uint8Array,
  { encoding }: BodyFormat,
  contentType: string,
): unknown {
  if (encoding === 'binary') return toBuffer(body).toString('base64')
  if (encoding === 'text') return toText(body, contentType)
  const credentials = layout.credentials('body')
  if (encoding === 'json') {
    const value = parseJson(toText(body, contentType).replace(/^\uFEFF/, ''), 'The body', 'invalid-body')
    if (credentials.length === 0 || !isObject(value)) return value
    return mapMembers(value, (member, key) => (credentials.includes(key) ? undefined : member))
  }
  const fields = layout.form(encoding)
  const pairs =
    encoding === 'form' ? parseForm(toText(body, contentType)) : readMultipart(toBuffer(body), contentType, fields)
  if (encoding === 'form') fields.checkSemicolons(pairs)
  return Object.fromEntries(fields.read(pairs.filter(([key]) => !credentials.includes(key))))
}
