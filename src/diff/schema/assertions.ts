// The keywords that hold no schema: for each, the gap that keeps the facts from implying it, if there is one.

import { canonicalText } from '../../base/canonical.js'
import type { SchemaObject } from '../../manifest/types.js'
import { admitsType, KEYWORDS_BY_TYPE, requiredOf, SIZE_KEYWORDS } from '../../schema/keywords.js'
import type { Facts } from './facts.js'
import type { Gap } from './gap.js'

/** A keyword says nothing about a value of any other type. */
const TYPE_OF_KEYWORD = new Map<string, string | string[]>([
  ...Object.entries(KEYWORDS_BY_TYPE).flatMap(([type, keywords]) => keywords.map((key) => [key, type] as const)),
  ...Object.entries({ contentEncoding: 'string', contentMediaType: 'string', format: ['string', 'number'] }),
])

export function isConstrainedBy({ types }: Facts, keyword: string): boolean {
  return types.some((type) => admitsType({ type: TYPE_OF_KEYWORD.get(keyword) }, type))
}

export function gapIn({ parts }: Facts, wide: SchemaObject, keyword: string): Gap {
  const stated = parts.find((part) => Object.hasOwn(part, keyword))
  return { before: { [keyword]: wide[keyword] }, after: stated && { [keyword]: stated[keyword] } }
}

type Assertion = (facts: Facts, wide: SchemaObject, keyword: string) => Gap | undefined

function gapUnless(test: (facts: Facts, value: never, keyword: string, wide: SchemaObject) => boolean): Assertion {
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
  const known = new Set(facts.parts.flatMap(requiredOf))
  const lifted = requiredOf(wide).filter((name) => !known.has(name))
  return lifted.length > 0 ? { before: { required: lifted } } : undefined
}

const size = gapUnless(({ parts }, limit: number, keyword) =>
  keyword.startsWith('min')
    ? limit === 0 || parts.some((part) => (part[keyword] as number) >= limit)
    : parts.some((part) => (part[keyword] as number) <= limit),
)

/** `sign` turns an upper bound into a lower one. */
function bound(inclusive: string, exclusive: string, sign: 1 | -1): [string, Assertion][] {
  const assertion = gapUnless(({ parts, values }, limit: number, keyword) => {
    const margin = (value: unknown): number => sign * ((value as number) - limit)
    const passes = (value: unknown): boolean => (keyword === exclusive ? margin(value) > 0 : margin(value) >= 0)
    if (values && [...values.values()].every((value) => typeof value !== 'number' || passes(value))) return true
    return parts.some((part) => passes(part[inclusive]) || margin(part[exclusive]) >= 0)
  })
  return [inclusive, exclusive].map((keyword) => [keyword, assertion])
}

const multiple = gapUnless(({ parts }, divisor: number) =>
  parts.some(
    ({ multipleOf: step }) =>
      step === divisor || (Number.isInteger(divisor) && Number.isInteger(step) && (step as number) % divisor === 0),
  ),
)

export const ASSERTIONS: ReadonlyMap<string, Assertion> = new Map([
  ['type', gapUnless(({ types }, _, __, wide) => types.every((type) => admitsType(wide, type)))],
  ['enum', listed],
  ['const', listed],
  ['required', required],
  ['multipleOf', multiple],
  [
    'uniqueItems',
    gapUnless(({ parts }, unique: boolean) => !unique || parts.some((part) => part.uniqueItems === true)),
  ],
  ...SIZE_KEYWORDS.map((keyword) => [keyword, size] as const),
  ...bound('minimum', 'exclusiveMinimum', 1),
  ...bound('maximum', 'exclusiveMaximum', -1),
])
