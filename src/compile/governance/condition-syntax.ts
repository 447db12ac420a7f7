import { Ajv2020 } from 'ajv/dist/2020.js'
import { isObject, pointerTo } from '../../base/json.js'
import { didYouMean } from '../../base/suggest.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { SUBSCHEMA_KEYWORDS } from '../../schema/subschemas.js'

export type Complain = (pointer: string, message: string) => void

/** The keywords that constrain values of one type, and pass every other. */
export const TYPED_KEYWORDS: Record<string, string[]> = {
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  string: ['minLength', 'maxLength', 'pattern'],
  array: 'items prefixItems contains minContains maxContains minItems maxItems uniqueItems unevaluatedItems'.split(' '),
  object: `properties patternProperties additionalProperties unevaluatedProperties propertyNames required
    dependentRequired dependentSchemas minProperties maxProperties`.split(/\s+/),
}

export const COMMENTS = ['title', 'description', '$comment']

const KEYWORDS = new Set([
  ...Object.values(TYPED_KEYWORDS).flat(),
  ...SUBSCHEMA_KEYWORDS.keys(),
  ...COMMENTS,
  ...['type', 'const', 'enum'],
])

/** Keywords that are ignored when the one they serve is absent. */
const COMPANIONS = new Map([
  ['then', ['if']],
  ['else', ['if']],
  ['if', ['then', 'else']],
  ['minContains', ['contains']],
  ['maxContains', ['contains']],
])

interface Subschema {
  keyword: string
  /** Its key in the keyword's list or map. */
  key: string
  subschema: JsonSchema
  pointer: string
}

export function subschemasOf(schema: SchemaObject, pointer: string): Subschema[] {
  return Object.entries(schema).flatMap(([keyword, held]) => {
    const shape = SUBSCHEMA_KEYWORDS.get(keyword)
    const at = pointerTo(pointer, keyword)
    const entries = shape === 'one' ? [['', held] as const] : shape ? Object.entries(held as object) : []
    return entries.map(([key, subschema]) => ({
      keyword,
      key,
      subschema: subschema as JsonSchema,
      pointer: shape === 'one' ? at : pointerTo(at, key),
    }))
  })
}

/** JSON Schema ignores what it does not know, which would turn a typo into no condition at all. */
export function createSyntaxCheck(): (condition: SchemaObject, pointer: string, complain: Complain) => void {
  const ajv = new Ajv2020({ code: { optimize: false } })
  return (condition, pointer, complain) => {
    if (ajv.validate('https://json-schema.org/draft/2020-12/schema', condition)) {
      checkKeywords(condition, pointer, complain)
      return
    }
    const { instancePath = '', message = '' } = ajv.errors?.[0] ?? {}
    complain(pointer + instancePath, `This is not JSON Schema 2020-12: the value ${message}.`)
  }
}

function checkKeywords(schema: JsonSchema, pointer: string, complain: Complain): void {
  if (!isObject(schema)) return
  for (const keyword of Object.keys(schema)) {
    const fault = faultOf(schema, keyword)
    if (fault) complain(pointerTo(pointer, keyword), fault)
  }
  for (const inner of subschemasOf(schema, pointer)) checkKeywords(inner.subschema, inner.pointer, complain)
}

function faultOf(schema: SchemaObject, keyword: string): string | undefined {
  const value = schema[keyword]
  if (keyword.startsWith('$') && !KEYWORDS.has(keyword)) {
    return `A condition stands alone, so it cannot have ${keyword}. To share a schema, use a YAML anchor.`
  }
  if (keyword === 'format') return '`format` is not enforced. Use `pattern`.'
  if (!KEYWORDS.has(keyword)) {
    return `"${keyword}" is not a keyword of a condition; an argument's name goes under \`properties\`.${didYouMean(keyword, KEYWORDS)}`
  }
  const companions = COMPANIONS.get(keyword)
  if (companions && !companions.some((other) => other in schema)) {
    return `\`${keyword}\` does nothing without \`${companions.join('` or `')}\`.`
  }
  if (keyword === 'enum' && (value as unknown[]).length === 0) return '`enum` needs at least one value.'
  if (SUBSCHEMA_KEYWORDS.get(keyword) === 'map' && Object.hasOwn(value as object, '__proto__')) {
    return 'The validator skips a property named __proto__. Use `patternProperties` with ^__proto__$.'
  }
  const patterns = keyword === 'pattern' ? [value] : keyword === 'patternProperties' ? Object.keys(value as object) : []
  try {
    for (const pattern of patterns) new RegExp(pattern as string, 'u')
    return undefined
  } catch (error) {
    return `${(error as Error).message}.`
  }
}
