import type { ErrorObject } from 'ajv/dist/2020.js'
import { deny, quote, quotePath } from '../base/denial.js'
import { isObject, type JsonObject } from '../base/json.js'
import type { JsonSchema } from '../manifest/types.js'
import { explain } from '../validate/explain.js'
import type { Validator } from '../validate/validator.js'
import type { Field } from '../wire/field.js'
import { Shape } from '../wire/shape.js'
import { delimiterOf } from '../wire/styles.js'
import { isContainer, writeText } from '../wire/text.js'
import { denyLookalikes } from './binding.js'
import type { Call } from './call.js'
import { retype } from './retype.js'
import { withStandIns } from './stand-ins.js'
import { twinsOf } from './twins.js'

const FORBIDDING = new Set(['false schema', 'not', 'propertyNames'])

/** Denies a call that breaks a rule of its tool, and tells whether a condition asks for an approval. */
export function applyRules(call: Call, validator: Validator): boolean {
  const { name, policy } = call.layout.tool
  const { require = [], approveWhen = [], bodyFields } = policy
  if (require.length + approveWhen.length === 0) return false
  if (call.isPathAmbiguous)
    deny(
      'ambiguous-value',
      `A rule of ${name} cannot be checked: the path could be divided between its values in more than one way. Write any ";" in a value as %3B.`,
    )
  if (bodyFields && call.isBodyUnchecked)
    deny('unchecked-body', `A rule of ${name} reads the body, which this host cannot see.`)
  for (const condition of require) {
    for (const [index, args] of valuesFor(condition, call, validator).entries()) {
      for (const reading of readingsFor(condition, { ...call, args }, validator)) {
        const errors = validator.check(condition, reading)
        if (errors.length === 0) continue
        const advice = index === 0 ? [] : adviceOn(errors)
        deny('rule-violated', `A rule of ${name} is not met: ${explain(errors, [])}`, ...advice)
      }
    }
  }
  // Every condition is looked at, since one that cannot be judged denies where another would only ask.
  const asked = approveWhen.filter((condition) =>
    valuesFor(condition, call, validator)
      .flatMap((args) => readingsFor(condition, { ...call, args }, validator))
      .some((reading) => validator.accepts(condition, reading)),
  )
  return asked.length > 0
}

/** The arguments as given, and then with each value that a backend could use in the place of one that is read. */
function valuesFor(condition: JsonSchema, call: Call, validator: Validator): JsonObject[] {
  const spoken = Shape.ofCondition(validator, condition)
  const declared = Shape.of(validator, call.layout.tool.inputSchema)
  return (call.parsedArgs ? [call, { ...call, args: call.parsedArgs }] : [call]).flatMap((reading) => {
    denyLookalikes(reading, declared, spoken)
    return withStandIns(reading, declared, spoken, twinsOf(reading, spoken))
  })
}

function adviceOn(errors: ErrorObject[]): string[] {
  const advice = [
    'The rule also judges what the API could use instead: the default of a value that is left out, null or empty, or a value of the same name elsewhere in the request. Give one that meets the rule, the same in each place.',
  ]
  if (errors.some(({ keyword }) => FORBIDDING.has(keyword))) {
    advice.push(
      'A rule that forbids a field with a default lets no call pass. Its owner should name the harmless value instead, as in `{ const: false }`.',
    )
  }
  return advice
}

/**
 * The arguments as a condition has to see them. Outside JSON, `1` and `"1"` are one request, and so are `"a"` and
 * `["a"]`, so each such value takes the type that the condition speaks of. Where it speaks of both, there are two readings.
 */
function readingsFor(condition: JsonSchema, { layout, args, format }: Call, validator: Validator): JsonObject[] {
  const root = Shape.ofCondition(validator, condition)
  let hasTwo = false
  const reading = (prefersTyped: boolean): JsonObject =>
    layout.mapText(args, format, (value, field, path) => {
      const spoken = path.reduce((shape, key) => shape.member(key), root)
      if (!spoken.isMentioned) return value
      denyDelimiters(value, field, path)
      const retyped = retype(value, spoken, prefersTyped, path)
      hasTwo ||= JSON.stringify(retyped) !== JSON.stringify(retype(value, spoken, !prefersTyped, path))
      return retyped
    })
  const typed = reading(true)
  return hasTwo ? [typed, reading(false)] : [typed]
}

/** An escaped comma is data to some backends, and divides items for the many that decode first. */
function denyDelimiters(value: unknown, field: Field, path: string[]): void {
  const isPairs =
    field.style === 'deepObject' || (field.explode && !['simple', 'label', 'matrix'].includes(field.style))
  if (isPairs || !(isContainer(value) || field.shape.types.has('array') || field.shape.types.has('object'))) return
  const items = isObject(value) ? Object.entries(value).flat() : [value].flat()
  if (!items.some((item) => writeText(item, field.name).includes(delimiterOf(field)))) return
  deny('ambiguous-value', `A rule reads ${quotePath(path)}, so its items cannot hold ${quote(delimiterOf(field))}.`)
}
