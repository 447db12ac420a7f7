import { Ajv2020 } from 'ajv/dist/2020.js'
import { isObject, pointerTo } from '../../base/json.js'
import { didYouMean } from '../../base/suggest.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { COMMENT_KEYWORDS, KEYWORDS_BY_TYPE, SUBSCHEMA_KEYWORDS } from '../../schema/keywords.js'
import { eachSubschema } from '../../schema/subschemas.js'

const KEYWORDS = new Set([
  ...Object.values(KEYWORDS_BY_TYPE).flat(),
  ...SUBSCHEMA_KEYWORDS.keys(),
  ...COMMENT_KEYWORDS,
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

type Fault = [pointer: string, message: string]

let ajv: Ajv2020 | undefined

/** JSON Schema ignores what it does not know, which would turn a typo into no condition at all. */
export function syntaxFaults(condition: SchemaObject, pointer: string): Fault[] {
  ajv ??= new Ajv2020({ code: { optimize: false } })
  if (ajv.validate('https://json-schema.org/draft/2020-12/schema', condition)) return keywordFaults(condition, pointer)
  const { instancePath = '', message = '' } = ajv.errors?.[0] ?? {}
  return [[pointer + instancePath, `This is not JSON Schema 2020-12: the value ${message}.`]]
}

function keywordFaults(schema: JsonSchema, pointer: string, faults: Fault[] = []): Fault[] {
  if (!isObject(schema)) return faults
  for (const keyword of Object.keys(schema)) {
    const message = faultOf(schema, keyword)
    if (message) faults.push([pointerTo(pointer, keyword), message])
  }
  eachSubschema(schema, (inner, ...keys) => keywordFaults(inner, pointerTo(pointer, ...keys), faults))
  return faults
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
