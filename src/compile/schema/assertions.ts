import { canonicalText } from '../../base/canonical.js'
import { compareText, isObject, type JsonObject, textOf } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import type { Description } from '../../openapi/description.js'
import { at, isTrue, type Node } from '../../openapi/node.js'
import { portablePattern } from './pattern.js'

// The keywords that hold no schema, restated in JSON Schema 2020-12.

/** Where a keyword's problems go. */
export interface KeywordProblems {
  /** Its meaning is clear all the same. */
  warn: Description['warn']
  /** Its meaning is lost. */
  fail(message: string, keyword: Node<unknown>): void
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

export function convertType(keyword: Node<unknown>, { warn, fail }: KeywordProblems): unknown {
  const { value } = keyword
  if (TYPES.has(value as string) || value === 'file') return value === 'file' ? 'string' : value
  const types = new Set<string>()
  for (const written of [value].flat()) {
    const lower = textOf(written).trim().toLowerCase()
    const type = TYPES.has(lower) ? lower : TYPE_SYNONYMS.get(lower)
    if (type !== written && written !== null && (type || lower === 'any' || lower === '')) {
      const message = `"${textOf(written)}" is not a JSON Schema type, and is read as ${type ?? 'any value'}.`
      warn('schema-slip', message, keyword)
    } else if (!type) fail(`${JSON.stringify(written)} is not a type.`, keyword)
    if (!type) return undefined
    types.add(type)
  }
  return types.size > 1 ? [...types] : [...types][0]
}

export function convertNumber(name: string, keyword: Node<unknown>, problems: KeywordProblems): number | undefined {
  if (typeof keyword.value === 'boolean' && name.startsWith('exclusive')) return undefined
  const number = retyped(keyword.value, 'number')
  if (typeof number !== 'number') return void problems.fail(`\`${name}\` must be a number.`, keyword)
  const isCount = /(Length|Items|Properties|Contains)$/.test(name)
  if (isCount ? Number.isInteger(number) && number >= 0 : name !== 'multipleOf' || number > 0) return number
  return void problems.warn('schema-slip', `\`${name}\` cannot be ${number}, and is ignored.`, keyword)
}

export function convertPattern(keyword: Node<unknown>, { fail }: KeywordProblems): string | undefined {
  const pattern = typeof keyword.value === 'object' ? undefined : portablePattern(String(keyword.value))
  if (pattern === undefined) fail(`${JSON.stringify(keyword.value)} is not a regular expression.`, keyword)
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
export function applyEnum(keyword: Node<unknown>, schema: SchemaObject, problems: KeywordProblems): void {
  const values = keyword.value
  const warn = (message: string): void => problems.warn('schema-slip', message, keyword)
  if (!Array.isArray(values)) problems.fail('`enum` must be a list.', keyword)
  else if (values.length === 0) warn('An empty `enum` is ignored.')
  if (!Array.isArray(values) || values.length === 0) return
  let holder = schema
  if (schema.type === 'array' && !values.some((value) => typeof value === 'object')) {
    warn("This `enum` on an array is read as its items' values.")
    if (typeof schema.items !== 'object') schema.items = {}
    holder = schema.items as SchemaObject
  }
  const typed = values.map((value) => retyped(value, holder.type))
  const distinct = new Map(
    typed.map((value) => [typeof value === 'string' ? `"${value}` : canonicalText(value), value]),
  )
  if (typed.some((value, index) => value !== values[index]))
    warn(`Some values of this \`enum\` are not of type ${holder.type}, and are read as if they were.`)
  else if (distinct.size < values.length) warn('This `enum` repeats a value.')
  holder.enum ??= [...distinct.values()]
}

/** The names under `required`, then the properties that say `required: true` themselves. */
export function requiredNames(schema: Node, { warn, fail }: KeywordProblems): Set<string> {
  const { required, properties } = schema.value
  if (typeof required === 'boolean') {
    const message = '`required` belongs on the parent, as a list of names. It is read as meant.'
    warn('required-on-property', message, at(schema, 'required'))
  } else if (isObject(required)) fail('`required` must be a list of names.', at(schema, 'required'))
  const isOneName = typeof required === 'string' && !/^(true|false)$/.test(required)
  const listed = Array.isArray(required) ? required.map(textOf) : isOneName ? [required] : []
  const fields = (isObject(properties) ? properties : {}) as Record<string, JsonObject | null>
  const marked = Object.keys(fields).filter((name) => fields[name]?.required === true)
  return new Set(listed.concat(marked.sort(compareText)))
}

/** YAML reads an unquoted `1` or `true` as no string, and people quote numbers. */
export function retyped(value: unknown, type: unknown): unknown {
  if (type === 'string') return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value
  if (typeof value !== 'string') return value
  if (type === 'boolean') return /^(true|false)$/i.test(value) ? isTrue(value) : value
  return (type === 'integer' || type === 'number') && NUMERIC_TEXT.test(value) ? Number(value) : value
}

export function isBinary({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean {
  if (type === 'file' || format === 'binary' || format === 'file' || contentEncoding === 'binary') return true
  return typeof contentMediaType === 'string' && contentEncoding === undefined && !TEXT_TYPE.test(contentMediaType)
}

const IS_A_NUMBER = /^[^.]*\brepresentation of an? (\w+ )?number\b/i

/** Swagger 2.0 has no unions, so a value that is a number or text is declared a string, and only a remark says more. */
export function applyNumberOrString(source: JsonObject, schema: SchemaObject): void {
  if (source.type !== 'string' || (source.pattern ?? source.enum ?? source.maxLength) !== undefined) return
  if (source.format === 'int-or-string' || source['x-kubernetes-int-or-string']) schema.type = ['string', 'integer']
  else if (IS_A_NUMBER.test(textOf(source.description))) schema.type = ['string', 'number']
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

const MAY_REFUSE_NULL = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'if', 'const']

/** `nullable` means that null is welcome, whatever `enum` or a composition beside it says. */
export function withNull(schema: SchemaObject): SchemaObject {
  if (MAY_REFUSE_NULL.some((keyword) => keyword in schema)) {
    const { description } = schema
    delete schema.description
    return { anyOf: [schema, { type: 'null' }], ...(description !== undefined && { description }) }
  }
  if (typeof schema.type === 'string' && schema.type !== 'null') schema.type = [schema.type, 'null']
  else if (Array.isArray(schema.type) && !schema.type.includes('null')) schema.type.push('null')
  if (Array.isArray(schema.enum) && !schema.enum.includes(null)) schema.enum.push(null)
  return schema
}

/** Sets a keyword, under `allOf` if the schema has it already. */
export function addKeyword(schema: SchemaObject, keyword: string, value: unknown): void {
  if (schema[keyword] === undefined) schema[keyword] = value
  else addToAllOf(schema, { [keyword]: value })
}

export function addToAllOf(schema: SchemaObject, member: SchemaObject): void {
  schema.allOf = [...((schema.allOf as JsonSchema[] | undefined) ?? []), member]
}
