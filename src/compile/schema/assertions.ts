import { canonicalText } from '../../base/canonical.js'
import type { WarningCode } from '../../base/codes.js'
import { type JsonObject, textOf } from '../../base/json.js'
import type { SchemaObject } from '../../manifest/types.js'
import { isTrue } from '../../openapi/node.js'
import { portablePattern } from './pattern.js'

// The keywords that hold no schema, restated in JSON Schema 2020-12.

/** Where a keyword's problems go. A slip is harmless; a fault means that the keyword's meaning is lost. */
export interface Problems {
  slip(code: WarningCode, message: string, keyword: string): void
  fault(message: string, keyword: string): void
}

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'])
const TYPE_SYNONYMS = new Map(
  Object.entries({
    string: ['str', 'text', 'date', 'datetime', 'date-time', 'uuid', 'file', 'binary'],
    integer: ['int', 'int32', 'int64', 'long'],
    number: ['float', 'double', 'decimal'],
    boolean: ['bool'],
    array: ['list'],
  }).flatMap(([type, synonyms]) => synonyms.map((synonym) => [synonym, type] as const)),
)
const NUMERIC_TEXT = /^-?\d+(\.\d+)?([eE][+-]?\d{1,2})?$/
export const TEXT_TYPE =
  /^text\/|[/+-](json|xml|yaml|ndjson|jsonl|jsonlines|json-seq|graphql|sql|jwt|jose|javascript|csv|toml)\s*(;|$)/i

export function convertType(value: unknown, problems: Problems): unknown {
  if (TYPES.has(value as string) || value === 'file') return value === 'file' ? 'string' : value
  const types = new Set<string>()
  for (const written of [value].flat()) {
    const lower = textOf(written).trim().toLowerCase()
    const type = TYPES.has(lower) ? lower : TYPE_SYNONYMS.get(lower)
    if (type !== written && written !== null && (type || lower === 'any' || lower === '')) {
      problems.slip(
        'schema-slip',
        `"${textOf(written)}" is not a JSON Schema type, and is read as ${type ?? 'any value'}.`,
        'type',
      )
    } else if (!type) problems.fault(`${JSON.stringify(written)} is not a type.`, 'type')
    if (!type) return undefined
    types.add(type)
  }
  return types.size > 1 ? [...types] : [...types][0]
}

export function convertNumber(keyword: string, value: unknown, problems: Problems): number | undefined {
  const number = typeof value === 'string' && NUMERIC_TEXT.test(value) ? Number(value) : value
  if (typeof number !== 'number') return void problems.fault(`\`${keyword}\` must be a number.`, keyword)
  const isCount = /(Length|Items|Properties|Contains)$/.test(keyword)
  if (isCount ? Number.isInteger(number) && number >= 0 : keyword !== 'multipleOf' || number > 0) return number
  return void problems.slip('schema-slip', `\`${keyword}\` cannot be ${number}, and is ignored.`, keyword)
}

export function convertPattern(value: unknown, keyword: string, problems: Problems): string | undefined {
  const pattern = typeof value === 'object' ? undefined : portablePattern(String(value))
  if (pattern === undefined) problems.fault(`${JSON.stringify(value)} is not a regular expression.`, keyword)
  return pattern
}

/** Older dialects say `exclusiveMinimum: true` beside `minimum`. */
export function applyExclusiveFlags(source: JsonObject, schema: SchemaObject): void {
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (source[flag] !== true || schema[bound] === undefined) continue
    schema[flag] = schema[bound]
    delete schema[bound]
  }
}

/** Sets `enum` once `type` and `items` are known, since real ones often disagree with the type. */
export function applyEnum(values: unknown, schema: SchemaObject, problems: Problems): void {
  if (!Array.isArray(values)) {
    problems.fault('`enum` must be a list.', 'enum')
    return
  }
  if (values.length === 0) {
    problems.slip('schema-slip', 'An empty `enum` is ignored.', 'enum')
    return
  }
  let holder = schema
  if (schema.type === 'array' && !values.some((value) => typeof value === 'object')) {
    problems.slip('schema-slip', "This `enum` on an array is read as its items' values.", 'enum')
    if (typeof schema.items !== 'object') schema.items = {}
    holder = schema.items as SchemaObject
  }
  const typed = values.map((value) => retyped(value, holder.type))
  const distinct = new Map(
    typed.map((value) => [typeof value === 'string' ? `"${value}` : canonicalText(value), value]),
  )
  if (typed.some((value, index) => value !== values[index])) {
    problems.slip(
      'schema-slip',
      `Some values of this \`enum\` are not of type ${holder.type}, and are read as if they were.`,
      'enum',
    )
  } else if (distinct.size < values.length) problems.slip('schema-slip', 'This `enum` repeats a value.', 'enum')
  holder.enum ??= [...distinct.values()]
}

/** YAML reads an unquoted `1` or `true` as no string, and people quote numbers. */
export function retyped(value: unknown, type: unknown): unknown {
  if (type === 'string') return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value
  if (typeof value !== 'string') return value
  if (type === 'boolean') return /^(true|false)$/i.test(value) ? isTrue(value) : value
  return (type === 'integer' || type === 'number') && NUMERIC_TEXT.test(value) ? Number(value) : value
}

export function isBinary({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean {
  if (type === 'file' || format === 'binary' || format === 'file') return true
  return typeof contentMediaType === 'string' && contentEncoding === undefined && !TEXT_TYPE.test(contentMediaType)
}

/** An argument cannot hold raw bytes, so it holds their base64, whose length is a third more. */
export function applyBase64(schema: SchemaObject): void {
  if (schema.type === 'array') {
    delete schema.format
    schema.items = { type: 'string', contentEncoding: 'base64' }
    return
  }
  if (!Array.isArray(schema.type)) schema.type = 'string'
  schema.contentEncoding = 'base64'
  delete schema.format
  delete schema.pattern
  if (typeof schema.maxLength === 'number')
    schema.maxLength = Math.min(4 * Math.ceil(schema.maxLength / 3), Number.MAX_VALUE)
}

const COMPOSITION = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'if', 'const']

/** `nullable` means that null is welcome, whatever `enum` or a composition beside it says. */
export function withNull(schema: SchemaObject): SchemaObject {
  if (COMPOSITION.some((keyword) => keyword in schema)) {
    const { description } = schema
    delete schema.description
    return { anyOf: [schema, { type: 'null' }], ...(description !== undefined && { description }) }
  }
  if (typeof schema.type === 'string' && schema.type !== 'null') schema.type = [schema.type, 'null']
  else if (Array.isArray(schema.type) && !schema.type.includes('null')) schema.type.push('null')
  if (Array.isArray(schema.enum) && !schema.enum.includes(null)) schema.enum.push(null)
  return schema
}
