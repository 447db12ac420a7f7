import { deny, quote } from '../base/denial.js'
import { isObject, type JsonObject } from '../base/json.js'
import { essenceOf, isFormType, isJsonType, isUtf8, isYamlType } from '../base/media-type.js'
import { checkLimit } from '../base/request-limits.js'
import type { Body, BodyAlternative, BodyFormat } from '../manifest/types.js'
import { fromBase64, toBuffer, toText } from './encoding.js'
import type { FieldSet } from './field-set.js'
import { parseJson } from './json.js'
import { type Layout, mapMembers } from './layout.js'
import { BYTES, type FileHead, isMediaType, readMultipart, writeMultipart } from './multipart.js'
import { formatForm, parseForm } from './pairs.js'
import { writeText } from './text.js'

const YAML_BREAK = /[\u0085\u2028\u2029]|\\u(0085|202[89])/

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

/** The declared format that a request's `Content-Type` names, and the format to send the body on in. */
export function matchFormat(body: Body, contentType = ''): { declared: BodyAlternative; format: BodyFormat } {
  const essence = essenceOf(contentType)
  const formats = [body, ...(body.alternatives ?? [])]
  const exact = formats.find(({ mediaType }) => essenceOf(mediaType) === essence)
  const declared = exact ?? formats.find((range) => isInRange(essence, range, formats))
  if (!declared) {
    const names = formats.map(({ mediaType, encoding }) =>
      encoding === 'json' && mediaType.includes('*') ? `JSON under ${mediaType}` : mediaType,
    )
    return deny('unsupported-media-type', `The Content-Type must be ${names.join(' or ')}.`)
  }
  const { encoding } = declared
  if (encoding !== 'binary' && !isUtf8(contentType) && contentType !== declared.mediaType) {
    deny('unsupported-media-type', 'The Content-Type must be well formed, and name no charset but UTF-8.')
  }
  // Bytes are not decoded, so their charset goes on with them.
  const own = encoding === 'binary' && isMediaType(contentType) ? contentType.trim() : essence
  return { declared, format: { encoding, mediaType: exact && !essence.includes('*') ? exact.mediaType : own } }
}

/** A range admits no type that a backend would parse in another way than we do. Any bytes are a range too. */
function isInRange(essence: string, { mediaType, encoding }: BodyFormat, formats: BodyFormat[]): boolean {
  const range = encoding === 'binary' && essenceOf(mediaType) === BYTES ? '*/*' : essenceOf(mediaType)
  const [start = '', end] = range.replace('*/*', '*').split('*')
  if (
    end === undefined ||
    !/^[\w.+-]+\/[\w.+-]+$/.test(essence) ||
    !essence.startsWith(start) ||
    !essence.endsWith(end)
  )
    return false
  if (encoding === 'json') return isJsonType(essence) || isYamlType(essence)
  // Where fields have a schema, none may pass unread under a neighbouring type.
  const mayHoldFields = /json|xml|yaml/.test(essence) && formats.some((format) => format.encoding === 'json')
  return (encoding === 'text' || encoding === 'binary') && !isFormType(essence) && !mayHoldFields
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
    const text = toText(body, contentType).replace(/^\uFEFF/, '')
    const isYaml = isYamlType(contentType)
    if (isYaml && YAML_BREAK.test(text))
      deny('ambiguous-value', 'YAML folds the line breaks U+0085, U+2028 and U+2029 in a string. Leave them out.')
    const value = parseJson(
      text,
      isYaml ? 'YAML is only read in the form of JSON, so the body' : 'The body',
      'invalid-body',
    )
    if (credentials.length === 0 || !isObject(value)) return value
    return mapMembers(value, (member, key) => (credentials.includes(key) ? undefined : member))
  }
  const fields = layout.form(encoding)
  const pairs =
    encoding === 'form' ? parseForm(toText(body, contentType)) : readMultipart(toBuffer(body), contentType, fields)
  if (encoding === 'form') fields.checkSemicolons(pairs)
  return Object.fromEntries(fields.read(pairs.filter(([key]) => !credentials.includes(key))))
}
