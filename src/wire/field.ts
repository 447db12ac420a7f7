import { isObject } from '../base/json.js'
import { isJsonType } from '../base/media-type.js'
import type { BodyField, Style } from '../manifest/types.js'
import { CODECS, type Codec } from './encoding.js'
import type { Shape } from './shape.js'
import { isContainer } from './text.js'

type FieldLocation = 'path' | 'query' | 'header' | 'cookie' | 'querystring' | 'form' | 'multipart'

/** A parameter or a field of a form, with OpenAPI's defaults filled in. */
export interface Field {
  /** On the wire. */
  name: string
  shape: Shape
  style: Style
  explode: boolean
  codec: Codec
  /** The whole value is JSON text, and no style applies. */
  isJson: boolean
  /** The style applies to an object too. Otherwise an object is JSON text. */
  stylesObjects: boolean
  mediaType?: string
  file?: true
}

export function toField(place: FieldLocation, name: string, shape: Shape, written: BodyField = {}): Field {
  const { mediaType, file } = written
  const style = written.style ?? (place === 'path' || place === 'header' ? 'simple' : 'form')
  const isPlainPart = place === 'multipart' && written.style === undefined && written.explode === undefined
  const isJson = !file && (mediaType ? isJsonType(mediaType) : isPlainPart && shape.isOnly('object'))
  const explode = written.explode ?? (style === 'form' || style === 'cookie')
  const stylesObjects = !mediaType && !isPlainPart
  return { name, shape, style, explode, codec: codecFor(place, written), isJson, stylesObjects, mediaType, file }
}

function codecFor(place: FieldLocation, { style, allowReserved }: BodyField): Codec {
  if (place === 'header') return CODECS.header
  if (place === 'multipart') return CODECS.part
  if (place === 'cookie') return style === 'cookie' ? CODECS.cookie : CODECS.formCookie
  if (place === 'path') return allowReserved ? CODECS.reservedPath : CODECS.path
  return allowReserved ? CODECS.reservedForm : CODECS.form
}

/** Whether the keys of an object stand on the wire in the place of the field's name. */
export function spreads({ explode, style, stylesObjects, shape }: Field): boolean {
  return explode && stylesObjects && style !== 'deepObject' && shape.types.has('object')
}

/** What is left of a value on the wire, where a null, an empty array and an empty object leave no trace. */
export function withoutEmpty(value: unknown, field: Field): unknown {
  if (field.isJson || (isObject(value) && !field.stylesObjects)) return value
  if (!isContainer(value)) return value ?? undefined
  if (Array.isArray(value)) return value.length > 0 ? value : undefined
  const members = Object.entries(value)
    .map(([key, member]) => [
      key,
      isObject(member) && field.style !== 'deepObject' ? member : withoutEmpty(member, field),
    ])
    .filter(([, member]) => member !== undefined)
  return members.length > 0 ? Object.fromEntries(members) : undefined
}
