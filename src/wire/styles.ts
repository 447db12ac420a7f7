import { deny, quote } from '../base/denial.js'
import { isObject, type JsonObject, setOwn } from '../base/json.js'
import { checkLimit, LIMITS, replaceMetered } from '../base/request-limits.js'
import type { Style } from '../manifest/types.js'
import { CODECS } from './encoding.js'
import type { Field } from './field.js'
import { parseJson } from './json.js'
import { isContainer, readText, writeText } from './text.js'

const ESCAPED_DELIMITERS: Partial<Record<Style, string>> = {
  spaceDelimited: ' ',
  pipeDelimited: '|',
  tabDelimited: '\t',
}

interface Punctuation {
  prefix: string
  delimiter: string
  /** Members are `key=value`, not `key` and `value` as two items. */
  isKeyed: boolean
}

/** What stands between the items of a value that is written as one text. */
export function delimiterOf({ style, explode }: Field): string {
  if (explode && (style === 'label' || style === 'matrix')) return style === 'label' ? '.' : ';'
  return ESCAPED_DELIMITERS[style] ?? ','
}

function punctuation(field: Field, isForObject: boolean): Punctuation {
  const isKeyed = isForObject && field.explode
  const delimiter = delimiterOf(field)
  if (field.style !== 'matrix') return { prefix: field.style === 'label' ? '.' : '', delimiter, isKeyed }
  const prefix = isKeyed ? ';' : `;${field.codec.escape(field.name, field.name)}=`
  return { prefix, delimiter: field.explode ? prefix : delimiter, isKeyed }
}

/** Writes a value as one text: a path value, a header, or the value of a pair that is not exploded. */
export function writeStyled(value: unknown, field: Field): string {
  const { name, codec } = field
  if (field.isJson) return codec.escape(codec === CODECS.header ? asciiJson(value) : JSON.stringify(value), name)
  const { prefix, delimiter, isKeyed } = punctuation(field, isObject(value))
  if (value === '' && field.style === 'matrix') return prefix.slice(0, -1)
  if (!isContainer(value) || (isObject(value) && !field.stylesObjects))
    return prefix + codec.escape(writeText(value, name), name)
  const written =
    field.style in ESCAPED_DELIMITERS && codec !== CODECS.header ? codec.escape(delimiter, name) : delimiter
  const item = (member: unknown): string => {
    const text = codec.escape(writeText(member, name), name)
    if (text.includes(written))
      deny('invalid-arguments', `An item of ${quote(name)} cannot hold ${quote(delimiter)}, which divides the items.`)
    return text
  }
  if (Array.isArray(value)) return prefix + value.map(item).join(written)
  if (isKeyed && Object.keys(value).some((key) => key.includes('=')))
    deny('invalid-arguments', `A key of ${quote(name)} cannot hold "=".`)
  return (
    prefix +
    Object.entries(value)
      .map((member) => member.map(item).join(isKeyed ? '=' : written))
      .join(written)
  )
}

function asciiJson(value: unknown): string {
  return replaceMetered(
    JSON.stringify(value),
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

export function readStyled(raw: string, field: Field): unknown {
  const { name, codec, shape } = field
  if (field.isJson) return parseJson(codec.unescape(raw), quote(name), 'invalid-arguments')
  if (raw === '' && shape.isOnly('object')) return raw
  const canBeObject = shape.types.has('object') && field.stylesObjects
  if (field.style === 'simple' && !canBeObject && !shape.types.has('array'))
    return readText(codec.unescape(raw), shape, name)
  const isForObject =
    canBeObject &&
    (shape.isOnly('object') ||
      (field.explode ? raw.includes('=') : !shape.types.has('array') && raw.includes(delimiterOf(field))))
  const { prefix, delimiter, isKeyed } = punctuation(field, isForObject)
  if (!`${raw}=`.startsWith(prefix)) deny('invalid-arguments', `${quote(name)} must start with ${quote(prefix)}.`)
  const rest = raw.slice(prefix.length)
  const text = codec.unescape(rest)
  if (!isForObject && !shape.types.has('array')) return readText(text, shape, name)
  // Many clients escape the commas between items. One that leaves any bare means the escaped ones as data.
  const isBare = rest.includes(delimiter) && !(field.style in ESCAPED_DELIMITERS)
  const pieces = !isBare && text[0] === '{' ? [text] : (isBare ? rest : text).split(delimiter, LIMITS.values + 1)
  checkLimit('values', pieces.length, 'values in the arguments')
  const items = isBare ? pieces.map(codec.unescape) : pieces
  return isForObject ? readMembers(items, isKeyed, field) : readItems(items, field)
}

/** Reads texts as an array, or one text as a plain value where the schema allows that. */
export function readItems(texts: string[], { name, shape }: Pick<Field, 'name' | 'shape'>): unknown {
  const [first = ''] = texts
  if (!shape.types.has('array')) {
    if (texts.length === 1) return readText(first, shape, name)
    return shape.types.size === 0 ? texts : deny('repeated-parameter', `${quote(name)} takes one value. Give it once.`)
  }
  if (texts.length === 1 && !shape.isOnly('array') && first[0] !== '[') {
    const single = readText(first, shape, name)
    if (shape.accepts(single)) return single
  }
  const item = shape.item()
  if (texts.length === 1 && first === '' && item.isMentioned && !item.accepts(first)) return first
  return texts.map((text) => readText(text, item, name))
}

function readMembers(items: string[], isKeyed: boolean, { name, shape }: Field): JsonObject {
  const flat = isKeyed ? items.flatMap((item) => /^([^=]*)=(.*)$/s.exec(item)?.slice(1) ?? [item, '']) : items
  if (flat.length % 2 === 1) deny('invalid-arguments', `${quote(name)} must list keys and values in pairs.`)
  const object: JsonObject = {}
  for (let index = 0; index < flat.length; index += 2) {
    const [key, text] = flat.slice(index, index + 2) as [string, string]
    if (Object.hasOwn(object, key)) deny('repeated-parameter', `${quote(name)} repeats the key ${quote(key)}.`)
    setOwn(object, key, readText(text, shape.member(key), name))
  }
  return object
}
