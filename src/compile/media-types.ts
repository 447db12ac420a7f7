import { compareText, type JsonObject } from '../base/json.js'
import { essenceOf, isJsonType } from '../base/media-type.js'
import type { BodyFormat } from '../manifest/types.js'
import type { Content } from '../openapi/types.js'
import { TEXT_KEYWORDS } from '../schema/keywords.js'
import { isBinary, TEXT_TYPE } from './schema/assertions.js'
import type { Fields } from './schema/fields.js'

const BINARY_TYPE =
  /^(image|audio|video|font|message|binary)\/|[/+-](octet-stream|pdf|zip|gzip|tar|protobuf|cbor|msgpack)$/
const PREFERENCE: BodyFormat['encoding'][] = ['json', 'form', 'multipart', 'text', 'binary']

export const NAMING_A_FILE = 'To name a file, write data:TYPE;name=NAME;base64,DATA.'

export type Shape = 'binary' | 'string' | 'structured' | 'unknown'

export function shapeOf({ schema }: Content, fields: Fields): Shape {
  const parts = schema ? fields.parts(schema).map(({ value }) => value) : []
  if (parts.some((part) => isBinary(part) && part.type !== 'array')) return 'binary'
  if (parts.some(isText)) return 'string'
  return parts.some((part) => part.type ?? part.properties ?? part.items ?? part.oneOf ?? part.anyOf)
    ? 'structured'
    : 'unknown'
}

/** Whether the schema takes any object, and says nothing of its fields. */
export function isAnyObject({ schema }: Content, fields: Fields): boolean {
  const isIdle = ([keyword, value]: [string, unknown]): boolean =>
    keyword === 'type' ? value === 'object' : /^(\$ref|x-.*|example)$/.test(keyword) || TEXT_KEYWORDS.has(keyword)
  return (schema ? fields.parts(schema) : []).every(({ value }) => Object.entries(value).every(isIdle))
}

function isText({ type, enum: values }: JsonObject): boolean {
  if (type === undefined) return Array.isArray(values) && values.every((value) => typeof value === 'string')
  return (
    type === 'string' ||
    (Array.isArray(type) && type.includes('string') && type.every((one) => one === 'string' || one === 'null'))
  )
}

/** How a body of this media type is made from an argument of this shape. */
export function encodingOf(mediaType: string, shape: Shape): BodyFormat['encoding'] {
  const essence = essenceOf(mediaType)
  if (essence === 'multipart/form-data') return 'multipart'
  if (shape === 'binary') return 'binary'
  if (isJsonType(essence)) return 'json'
  if (essence === 'application/x-www-form-urlencoded') return shape === 'string' ? 'text' : 'form'
  if (essence === '*/*' || essence === 'application/*')
    return ({ structured: 'json', string: 'text', unknown: 'binary' } as const)[shape]
  return TEXT_TYPE.test(essence) || (shape === 'string' && !BINARY_TYPE.test(essence)) ? 'text' : 'binary'
}

/** A range such as `*` `/` `*` cannot be sent, so it stands for the usual type of its encoding. */
export function concreteType({ mediaType, encoding }: BodyFormat): string {
  if (encoding === 'multipart') return 'multipart/form-data'
  if (/^[\w.+-]+\/[\w.+-]+(\s*;[ -~]*)?$/.test(mediaType)) return mediaType
  return encoding === 'json' ? 'application/json' : encoding === 'text' ? 'text/plain' : 'application/octet-stream'
}

/** Orders formats from the one that a model handles best. */
export function compareFormats(a: BodyFormat, b: BodyFormat): number {
  const rank = ({ mediaType, encoding }: BodyFormat): number => {
    const essence = essenceOf(mediaType)
    // Generators list JSON Patch beside types whose schema is a plain object.
    const oddness = /^(application\/(json|octet-stream)|text\/plain)$/.test(essence)
      ? 0
      : /\*|json-patch/.test(essence)
        ? 3
        : /merge-patch/.test(essence)
          ? 1
          : 2
    return PREFERENCE.indexOf(encoding) * 4 + oddness
  }
  return rank(a) - rank(b) || compareText(a.mediaType, b.mediaType)
}
