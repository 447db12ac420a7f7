// This relies on Ajv's internals, which is why package.json pins its version.
import {
  _,
  Ajv2020,
  type CodeKeywordDefinition,
  type KeywordCxt,
  type KeywordDefinition,
  Name,
  type ValidateFunction,
} from 'ajv/dist/2020.js'
import { callRef } from 'ajv/dist/vocabularies/core/ref.js'
import { canonicalText } from '../base/canonical.js'
import { spend } from '../base/request-limits.js'
import { compilePattern } from './pattern.js'

/** What Ajv calls for a `$ref`. It reads `errors` and `evaluated` from the function afterwards. */
export type Referenced = ((data: unknown, context: { instancePath: string }) => boolean) &
  Pick<ValidateFunction, 'errors' | 'evaluated'>

/** Ajv with every part replaced that a value could stall or slip past. `follow` gives the function behind a `$ref`. */
export function createAjv(follow: (ref: string) => Referenced, tracksEvaluated: boolean): Ajv2020 {
  const regExp = (source: string) => ({ test: compilePattern(source), toString: () => source })
  const ajv = new Ajv2020({
    strict: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    ownProperties: true,
    addUsedSchema: false,
    logger: false,
    code: { optimize: false, regExp: Object.assign(regExp, { code: 'compilePattern' }) },
  })
  // Only `unevaluatedProperties` and `unevaluatedItems` need this tracking.
  ajv.opts.unevaluated = tracksEvaluated
  const keywords: KeywordDefinition[] = [
    // Ajv's own would compile all that a schema can reach, recursively, before the first answer.
    {
      keyword: '$ref',
      before: 'type',
      code(context) {
        const inScope = (ref: unknown) => context.gen.scopeValue('validate', { ref })
        // Ajv copies its list of errors at each reference that fails, and under `contains` that list grows.
        context.gen.code(_`${inScope(spend)}(errors >> 2)`)
        callRef(context, inScope(follow(context.schema)))
      },
    },
    {
      keyword: 'uniqueItems',
      type: 'array',
      errors: false,
      validate: (isWanted: boolean, items: unknown[]) => !isWanted || areUnique(items),
      error: { message: 'must not repeat an item' },
    },
    {
      keyword: 'multipleOf',
      type: 'number',
      errors: false,
      validate: isMultiple,
      error: { message: ({ schema }) => `must be a multiple of ${schema}` },
    },
  ]
  for (const definition of keywords) ajv.removeKeyword(definition.keyword as string).addKeyword(definition)
  mendKeywords(ajv)
  return ajv
}

/** Works round faults in the code that Ajv 8 writes. */
function mendKeywords(ajv: Ajv2020): void {
  const wrap = (keyword: string, around: (context: KeywordCxt, write: () => void) => void): void => {
    const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition
    const { code } = definition
    definition.code = (context, type) => around(context, () => code(context, type))
  }
  // It would skip `contains` and `uniqueItems` for an array that is shorter than the tuple.
  wrap('prefixItems', ({ gen }, write) => gen.block(write))
  // The record of evaluated keys may be unset after a branch, and would hold `constructor` by inheritance.
  for (const keyword of ['patternProperties', 'unevaluatedProperties']) {
    wrap(keyword, ({ gen, it: { props } }, write) => {
      if (props instanceof Name)
        gen.if(_`${props} !== true`, () => gen.assign(props, _`{ __proto__: null, ...${props} }`))
      write()
    })
  }
}

/** Linear, where Ajv's compares every pair. */
function areUnique(items: unknown[]): boolean {
  const texts = items.map(canonicalText)
  for (const text of texts) spend(text.length * 2)
  return new Set(texts).size === items.length
}

/** Exact in decimal, where binary division finds 19.99 no multiple of 0.01. */
function isMultiple(divisor: number, value: number): boolean {
  const [a, b] = [toDecimal(value), toDecimal(divisor)]
  const scaled = ({ digits, exponent }: typeof a): bigint =>
    digits * 10n ** BigInt(exponent - Math.min(a.exponent, b.exponent))
  return scaled(a) % scaled(b) === 0n
}

function toDecimal(value: number): { digits: bigint; exponent: number } {
  const [mantissa = '', exponent] = value.toExponential().split('e')
  const [whole, fraction = ''] = mantissa.split('.')
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length }
}
