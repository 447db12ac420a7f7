// The keywords that hold no schema: for each, whether the facts imply it.
import { canonicalText } from '../../base/canonical.js'
import type { SchemaObject } from '../../manifest/types.js'
import { admitsType, type Facts, requiredOf } from './facts.js'
import type { Gap } from './gap.js'

/** A keyword says nothing about a value of any other type. */
const TYPES_OF_KEYWORD = new Map(
  Object.entries({
    'integer number': 'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf',
    string: 'minLength maxLength pattern contentEncoding contentMediaType',
    'string integer number': 'format',
    array: 'minItems maxItems uniqueItems items prefixItems contains minContains maxContains unevaluatedItems',
    object: `minProperties maxProperties required properties patternProperties additionalProperties propertyNames
      dependentRequired dependentSchemas unevaluatedProperties`,
  }).flatMap(([types, keywords]) => keywords.split(/\s+/).map((keyword) => [keyword, types.split(' ')] as const)),
)

export function appliesTo({ types }: Facts, keyword: string): boolean {
  return TYPES_OF_KEYWORD.get(keyword)?.some((type) => types.includes(type)) ?? true
}

export function gapIn({ parts }: Facts, wide: SchemaObject, keyword: string): Gap {
  const stated = parts.find((part) => Object.hasOwn(part, keyword))
  return { before: { [keyword]: wide[keyword] }, after: stated && { [keyword]: stated[keyword] } }
}

type Assertion = (facts: Facts, wide: SchemaObject, keyword: string) => Gap | undefined

function holdsIf(test: (facts: Facts, value: never, keyword: string, wide: SchemaObject) => boolean): Assertion {
  return (facts, wide, keyword) =>
    test(facts, wide[keyword] as never, keyword, wide) ? undefined : gapIn(facts, wide, keyword)
}

const listed: Assertion = (facts, wide, keyword) => {
  if (!facts.values) return gapIn(facts, wide, keyword)
  const allowed = new Set((keyword === 'enum' ? (wide.enum as unknown[]) : [wide.const]).map(canonicalText))
  const alsoAccepts = [...facts.values].filter(([text]) => !allowed.has(text)).map(([, value]) => value)
  return alsoAccepts.length > 0 ? { before: { [keyword]: wide[keyword] }, after: { alsoAccepts } } : undefined
}

const required: Assertion = (facts, wide) => {
  const known = requiredOf(facts)
  const lifted = (wide.required as string[]).filter((name) => !known.has(name))
  return lifted.length > 0 ? { before: { required: lifted } } : undefined
}

const size = holdsIf(({ parts }, limit: number, keyword) =>
  keyword.startsWith('min')
    ? limit === 0 || parts.some((part) => (part[keyword] as number) >= limit)
    : parts.some((part) => (part[keyword] as number) <= limit),
)

/** `sign` turns an upper bound into a lower one. */
function bound(inclusive: string, exclusive: string, sign: 1 | -1): [string, Assertion][] {
  const assertion = holdsIf(({ parts, values }, limit: number, keyword) => {
    const margin = (value: unknown): number => sign * ((value as number) - limit)
    const passes = (value: unknown): boolean => (keyword === exclusive ? margin(value) > 0 : margin(value) >= 0)
    if (values && [...values.values()].every((value) => typeof value !== 'number' || passes(value))) return true
    return parts.some((part) => passes(part[inclusive]) || margin(part[exclusive]) >= 0)
  })
  return [inclusive, exclusive].map((keyword) => [keyword, assertion])
}

const multiple = holdsIf(({ parts }, divisor: number) =>
  parts.some(
    ({ multipleOf: step }) =>
      step === divisor || (Number.isInteger(divisor) && Number.isInteger(step) && (step as number) % divisor === 0),
  ),
)

export const ASSERTIONS: ReadonlyMap<string, Assertion> = new Map([
  ['type', holdsIf(({ types }, _, __, wide) => types.every((type) => admitsType(wide, type)))],
  ['enum', listed],
  ['const', listed],
  ['required', required],
  ['multipleOf', multiple],
  ['uniqueItems', holdsIf(({ parts }, unique: boolean) => !unique || parts.some((part) => part.uniqueItems === true))],
  ...['Length', 'Items', 'Properties'].flatMap((noun) => [`min${noun}`, `max${noun}`].map((k) => [k, size] as const)),
  ...bound('minimum', 'exclusiveMinimum', 1),
  ...bound('maximum', 'exclusiveMaximum', -1),
])
