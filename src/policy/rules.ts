import type { ErrorObject } from 'ajv/dist/2020.js'
import { deny } from '../base/denial.js'
import type { JsonObject } from '../base/json.js'
import type { JsonSchema } from '../manifest/types.js'
import { explain } from '../validate/explain.js'
import { Shape } from '../wire/shape.js'
import { withBooleans } from '../wire/spellings.js'
import { denyLookalikes } from './binding.js'
import type { ValidCall } from './call.js'
import { namesakesOf } from './namesakes.js'
import { typedReadings } from './retype.js'
import { withSubstitutes } from './substitutes.js'

const FORBIDDING = new Set(['false schema', 'not', 'propertyNames'])

/** Denies a call that breaks a rule of its tool, and tells whether a condition asks for an approval. */
export function applyRules(call: ValidCall): boolean {
  const { tool, validator } = call.layout
  const { name } = tool
  const { require = [], approveWhen = [], bodyFields } = tool.policy
  if (require.length + approveWhen.length === 0) return false
  if (call.isPathAmbiguous)
    deny(
      'ambiguous-value',
      `A rule of ${name} cannot be checked: the path could be divided between its values in more than one way. Write any ";" in a value as %3B.`,
    )
  if (bodyFields && call.isBodyUnchecked)
    deny('unchecked-body', `A rule of ${name} reads the body, which this host cannot see.`)
  for (const condition of require) {
    for (const [args, isAsGiven] of readingsFor(condition, call)) {
      const errors = validator.check(condition, args)
      if (errors.length > 0)
        deny(
          'rule-violated',
          `A rule of ${name} is not met: ${explain(errors, [])}`,
          ...(isAsGiven ? [] : adviceOn(errors, call)),
        )
    }
  }
  // Every condition is looked at, since one that cannot be judged denies where another would only ask.
  const asks = (condition: JsonSchema): boolean =>
    [...readingsFor(condition, call)].some(([args]) => validator.accepts(condition, args))
  return approveWhen.filter(asks).length > 0
}

/** The arguments as given, and then with each value that a backend could use in the place of one that is read. */
function* readingsFor(schema: JsonSchema, call: ValidCall): Generator<[args: JsonObject, isAsGiven: boolean]> {
  const { layout, format, parsed, written, hasUnseenFields } = call
  const condition = Shape.ofCondition(layout.validator, schema)
  const declared = Shape.of(layout.validator, layout.tool.inputSchema)
  // A backend may take `True` or `0` for either boolean or for none, just as it may an empty value.
  const blanked = written && withBooleans(written, () => '')
  const substituted = [call, parsed ?? [], blanked ?? []].flat().flatMap((reading) => {
    denyLookalikes(reading, declared, condition)
    return withSubstitutes(reading, declared, condition, namesakesOf(reading, condition, hasUnseenFields))
  })
  for (const [index, args] of substituted.entries())
    for (const typed of typedReadings({ layout, args, format }, condition)) yield [typed, index === 0]
}

function adviceOn(errors: ErrorObject[], { written }: ValidCall): string[] {
  const advice = [
    'The rule also judges what the API could use instead: the default of a value that is left out, null or empty, or a value of the same name elsewhere in the request. Give one that meets the rule, the same in each place.',
  ]
  if (written) advice.push('Backends differ on `True`, `1` and the like. Write a boolean as true or false.')
  if (errors.some(({ keyword }) => FORBIDDING.has(keyword))) {
    advice.push(
      'A rule that forbids a field with a default lets no call pass. Its owner should name the harmless value instead, as in `{ const: false }`.',
    )
  }
  return advice
}
