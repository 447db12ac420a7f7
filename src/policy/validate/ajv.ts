import { _, Ajv2020, type KeywordDefinition, type ValidateFunction } from 'ajv/dist/2020.js'
import { callRef } from 'ajv/dist/vocabularies/core/ref.js'
import { canonicalText } from '../../base/canonical.js'
import { spend } from '../limits.js'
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
  // Only `unevaluatedProperties` and `unevaluatedItems` need this tracking, and Ajv's code for it can throw on valid values.
  ajv.opts.unevaluated = tracksEvaluated
  const keywords: KeywordDefinition[] = [
    // Ajv's own would compile all that a schema can reach, recursively, before the first answer.
    {
      keyword: '$ref',
      before: 'type',
      code(context) {
        const inScope = (ref: unknown) => context.gen.scopeValue('validate', { ref })
        // Ajv copies its list of errors at each reference that fails, and under `contains` that list grows.
        context.gen.code(_`${inScope(spend)}(errors >> 4)`)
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
  return ajv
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
