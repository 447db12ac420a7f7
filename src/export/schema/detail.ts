import { shorten } from '../../base/text.js'
import type { SchemaObject } from '../../manifest/types.js'
import { SUBSCHEMA_KEYWORDS } from '../../schema/keywords.js'

/** How much of a schema is shown. */
export interface Detail {
  /** Levels of fields. When they are limited, so is the length of an `enum`. */
  depth: number
  /** How many times a recursive definition is followed into its fields and items. */
  hops: number
  /** Characters of each description. When they are limited, examples go too. */
  prose: number
  /** `false` opens a long union, such as a base type's hundred subtypes, to save the fields beside it. */
  longUnions?: false
}

/** The ways in which an inlined schema accepts more than its source, as bits. `hops`: more of them may show more. */
export const LOSS = { constraint: 1, recursion: 2, size: 4, hops: 8 }

export interface Inlined {
  schema: SchemaObject
  /** Zero when the schema accepts exactly what its source does. */
  loss: number
}

const LONG_ENUM = 4000
/** Lookaround, named groups, back references, Unicode classes and escapes, and the empty class. */
const NOT_EVERYWHERE = /\(\?(?!:)|\\[pPkc1-9]|\\u(\{|[dD][89a-fA-F])|\[\^?\]/

/** Copies the keywords that hold no schema, and says whether the source has any that do. */
export function copyPlainKeywords(source: SchemaObject, detail: Detail, result: Inlined): boolean {
  const { schema } = result
  let holdsSchemas = false
  for (const keyword in source) {
    const value = source[keyword]
    if (keyword === '$ref' || SUBSCHEMA_KEYWORDS.has(keyword)) holdsSchemas = true
    else if (keyword !== '__proto__') schema[keyword] = Array.isArray(value) ? value.slice() : value
  }
  if (detail.prose < Number.POSITIVE_INFINITY) shortenProse(schema, detail.prose)
  if (typeof schema.pattern === 'string' && !isPortablePattern(schema.pattern)) {
    if (detail.prose > 0) addNote(schema, `pattern: ${schema.pattern}`)
    delete schema.pattern
    result.loss |= LOSS.constraint
  }
  if (detail.depth < Number.POSITIVE_INFINITY && Array.isArray(schema.enum) && jsonSize(schema.enum) > LONG_ENUM) {
    const first = shorten(JSON.stringify(schema.enum.slice(0, 5)), 200)
    if (detail.prose > 0) addNote(schema, `one of ${schema.enum.length} values, such as ${first}`)
    delete schema.enum
    result.loss |= LOSS.size
  }
  return holdsSchemas
}

function shortenProse(schema: SchemaObject, limit: number): void {
  delete schema.examples
  if (limit === 0) for (const keyword of ['description', 'title', 'default']) delete schema[keyword]
  else if (typeof schema.description === 'string') schema.description = shorten(schema.description, limit)
}

/** Tells the model in words what the provider cannot be told in keywords. */
export function addNote(schema: SchemaObject, note: string): void {
  schema.description = schema.description ? `${schema.description} (${note})` : `(${note})`
}

/** Providers compile patterns with other engines, and refuse the whole request over one that theirs cannot read. */
export function isPortablePattern(pattern: string): boolean {
  if (NOT_EVERYWHERE.test(pattern)) return false
  try {
    new RegExp(pattern, 'u')
    return true
  } catch {
    return false
  }
}

const NEEDS_ESCAPE = /[^ !#-[\]-\ud7ff\ue000-\uffff]/
const WORTH_REMEMBERING = 400
const sizes = new WeakMap<object, number>()

/**
 * The length of `JSON.stringify(value)`. Inlined schemas share their parts, and each large part is measured once, so
 * this is quick even where the text would not fit in memory.
 */
export function jsonSize(value: unknown): number {
  if (typeof value === 'string') return NEEDS_ESCAPE.test(value) ? JSON.stringify(value).length : value.length + 2
  if (typeof value !== 'object' || value === null) return String(value).length
  const known = sizes.get(value)
  if (known !== undefined) return known
  let size = 1
  if (Array.isArray(value)) for (const item of value) size += jsonSize(item) + 1
  else for (const key in value) size += jsonSize(key) + jsonSize((value as Record<string, unknown>)[key]) + 2
  if (size > WORTH_REMEMBERING) sizes.set(value, size)
  return Math.max(size, 2)
}
