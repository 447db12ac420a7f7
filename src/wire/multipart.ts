import { createHash } from 'node:crypto'
import { deny, quote } from '../base/denial.js'
import { isObject, type JsonObject } from '../base/json.js'
import { groupBy } from '../base/maps.js'
import { essenceOf, isJsonType, isUtf8, parametersOf } from '../base/media-type.js'
import { checkLimit, LIMITS } from '../base/request-limits.js'
import { fromBase64, percentDecode, toBuffer, toText } from './encoding.js'
import type { Field } from './field.js'
import type { FieldSet } from './field-set.js'
import type { Pair } from './pairs.js'

const CRLF = '\r\n'
export const BYTES = 'application/octet-stream'
const LONGEST_HEAD = 8192

/** What an uploaded file's part says of it. */
export interface FileHead {
  /** The part's name. */
  name: string
  /** Its `filename` and `filename*` parameters, as they are written after the name. */
  filename: string
  type?: string
}

export function writeMultipart(
  object: JsonObject,
  fields: FieldSet,
  files: FileHead[] = [],
): { boundary: string; bytes: Uint8Array } {
  const heads = groupBy(files, ({ name }) => name)
  const parts = Object.entries(object).flatMap(([name, value]) => {
    const field = fields.field(name)
    return fields.write(field, value).map((pair) => writePart(pair, field, value, heads.get(pair[0])?.shift()))
  })
  checkLimit('fields', parts.length, 'fields')
  // No content can hold its own hash, and the same call always gives the same bytes.
  const hash = createHash('sha256')
  for (const part of parts) hash.update(part)
  const boundary = `toolseal-${hash.digest('hex').slice(0, 40)}`
  return { boundary, bytes: joinParts(parts, boundary, `--${boundary}--${CRLF}`) }
}

/** Puts fields of text before the parts of a body that `writeMultipart` wrote. */
export function prependParts(fields: Pair[], body: string | Uint8Array, boundary: string): Uint8Array {
  const parts = fields.map(([name, text]) => toBuffer(writeHead({ name, filename: '' }) + text))
  return joinParts(parts, boundary, body)
}

function joinParts(parts: Buffer[], boundary: string, rest: string | Uint8Array): Uint8Array {
  const pieces = [...parts.flatMap((part) => [`--${boundary}${CRLF}`, part, CRLF]), rest]
  return new Uint8Array(Buffer.concat(pieces.map(toBuffer)))
}

function writeHead({ name, filename, type }: FileHead): string {
  const disposition = `form-data; name="${name.replace(/["\r\n]/g, encodeURIComponent)}"${filename}`
  return `Content-Disposition: ${disposition}${CRLF}${type ? `Content-Type: ${type}${CRLF}` : ''}${CRLF}`
}

function writePart([name, text]: Pair, field: Field, value: unknown, file?: FileHead): Buffer {
  if (/["\\\p{Cc}]/u.test(name))
    deny('invalid-arguments', `The field name ${quote(name)} cannot hold a quote, a backslash or a line break.`)
  const isJson = field.isJson || (!field.stylesObjects && isObject([value].flat()[0]))
  const declared = field.mediaType?.split(',').find((type) => !type.includes('*'))
  const type = file?.type ?? declared?.trim() ?? (field.file ? BYTES : isJson ? 'application/json' : undefined)
  const head = writeHead({ name, filename: field.file ? file?.filename || `; filename="${name}"` : '', type })
  return Buffer.concat([toBuffer(head), field.file ? fromBase64(text, name) : toBuffer(text)])
}

export function readMultipart(body: Buffer, contentType: string, fields: FieldSet): Pair[] {
  return partsOf(body, contentType).map(([head, content]) =>
    readPart(readHead(head), Buffer.from(content, 'latin1'), fields),
  )
}

/** The name and type of each file in a body that has been read. */
export function readFileHeads(body: Buffer, contentType: string, fields: FieldSet): FileHead[] {
  return partsOf(body, contentType).flatMap(([head]) => {
    const headers = readHead(head)
    const parameters = new Map(parametersOf(headers.get('content-disposition') ?? ''))
    const name = parameters.get('name') as string
    if (!fields.ownerOf(name)?.file) return []
    parameters.delete('name')
    const filename = [...parameters].map(([key, value]) => writeFilename(key, value)).join('')
    const type = headers.get('content-type') || undefined
    if (type && !isMediaType(type)) denyMalformed(`the Content-Type of ${quote(name)} is malformed`)
    return [{ name, filename, type }]
  })
}

export function isSafeFilename(name: string): boolean {
  return !/\p{Cc}|(^|[/\\])\.\.([/\\]|$)/u.test(name)
}

function writeFilename(key: string, value: string): string {
  const isEncoded = key === 'filename*'
  const meant = isEncoded ? percentDecode(value.replace(/^[^']*'[^']*'/, '')) : value
  if (!isSafeFilename(meant) || (isEncoded && /[^!-~]|[;,]/.test(value)))
    denyMalformed('a filename is malformed, or holds a control character or a ".." segment')
  return isEncoded ? `; ${key}=${value}` : `; ${key}="${value}"`
}

export function isMediaType(text: string): boolean {
  return /^[\w.+-]+\/[\w!#$&^.+-]+$/.test(essenceOf(text)) && parametersOf(text) !== undefined && !/\p{Cc}/u.test(text)
}

/** The whole headers of each part that names a file, which reach the API where the original is passed on. */
export function fileHeadsOf(body: Buffer, contentType: string): string[] {
  const heads = partsOf(body, contentType).map(([head]) => head.replaceAll(CRLF, '; '))
  return heads.filter((head) => /filename/i.test(head))
}

/** Takes only the plain form that every parser reads alike: no preamble, no folded header, no transfer encoding. */
function partsOf(body: Buffer, contentType: string): [head: string, content: string][] {
  const boundary = parametersOf(contentType)?.get('boundary')
  if (!boundary || contentType.split(/boundary/i).length > boundary.split(/boundary/i).length + 1)
    denyMalformed('its Content-Type needs one boundary')
  const [preamble, ...pieces] = body.toString('latin1').split(`--${boundary}`, LIMITS.fields + 3)
  checkLimit('fields', pieces.length - 1, 'fields')
  if ((preamble !== '' && preamble !== CRLF) || pieces.pop()?.trimEnd() !== '--')
    denyMalformed('it must start and end with its boundary')
  return pieces.map((piece) => {
    const headEnd = piece.indexOf(CRLF + CRLF)
    const isFramed = piece.startsWith(CRLF) && piece.endsWith(CRLF) && headEnd > 0 && headEnd + 6 <= piece.length
    if (!isFramed || headEnd > LONGEST_HEAD) denyMalformed('a part is not set off by its boundary and a blank line')
    return [toText(Buffer.from(piece.slice(2, headEnd), 'latin1')), piece.slice(headEnd + 4, -2)]
  })
}

function readHead(head: string): Map<string, string> {
  // Some parsers search the whole head for the name, quoted text included.
  if (head.split(/\bname\s*=/i).length > 2) denyMalformed("a part's headers hold more than one name")
  const headers = new Map<string, string>()
  for (const line of head.split(CRLF)) {
    const [, name = '', value = ''] = /^([\w-]+):(.*)$/.exec(line) ?? denyMalformed("a part's header cannot be read")
    if (headers.has(name.toLowerCase())) denyMalformed('a part repeats a header')
    headers.set(name.toLowerCase(), value.trim())
  }
  return headers
}

function readPart(headers: Map<string, string>, content: Buffer, fields: FieldSet): Pair {
  const disposition = headers.get('content-disposition') ?? ''
  const parameters = /^form-data *;/i.test(disposition) ? parametersOf(disposition) : undefined
  const name = parameters?.get('name')
  if (!parameters || name === undefined || [...parameters.keys()].some((key) => !/^(name|filename\*?)$/.test(key))) {
    return denyMalformed('each part needs a Content-Disposition of form-data with one name')
  }
  // PHP takes single quotes off a name, and Java's parsers decode `=?utf-8?q?…?=`.
  if (/^'|=\?/.test(name)) denyMalformed(`the name ${quote(name)} could pass for another`)
  if (!/^(binary|[78]bit)$/i.test(headers.get('content-transfer-encoding') ?? 'binary'))
    denyMalformed('a part has a transfer encoding')
  const field = fields.ownerOf(name)
  if (field?.file) return [name, content.toString('base64')]
  const type = headers.get('content-type') ?? ''
  if (name === '_charset_' || !isUtf8(type)) denyMalformed('its text must be UTF-8')
  const text = toText(content, type)
  if (!field || field.isJson) return [name, text]
  // A backend keeps files apart from fields, so a rule would pass on a value that the backend never finds.
  if (parameters.size > 1 || (essenceOf(type) === BYTES && !field.mediaType?.includes(BYTES)))
    denyMalformed(`${quote(name)} is not a file, so it takes no filename and is not ${BYTES}`)
  // Some backends parse such a part, and others take its text.
  if (isJsonType(type) && (/^\s*(?:"|null)/.test(text) || (/^\s*\[/.test(text) && field.shape.types.has('array'))))
    denyMalformed(`${quote(name)} is not declared as JSON, so send it as plain text`)
  return [name, text]
}

function denyMalformed(cause: string): never {
  return deny('invalid-body', `The multipart body cannot be read: ${cause}.`)
}
