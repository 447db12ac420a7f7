import { deny, quote } from '../base/denial.js'
import { getOwn, type JsonObject } from '../base/json.js'
import { didYouMean } from '../base/suggest.js'
import type { InputSchema } from '../manifest/types.js'
import { explain } from './explain.js'
import type { Validator } from './validator.js'

const MOST_REASONS = 10

/**
 * Checks each argument by itself, so that a denial names all the faulty ones and only those given are compiled.
 * One that fails is judged again by its `meaningOf`, which is nothing for a value that counts as left out.
 */
export function checkArguments(
  validator: Validator,
  { properties, required = [] }: InputSchema,
  args: JsonObject,
  meaningOf = (name: string): unknown => args[name],
): void {
  const reasons: string[] = []
  for (const name of required) if (!Object.hasOwn(args, name)) reasons.push(`${quote(name)} is required.`)
  for (const name of Object.keys(args)) {
    if (reasons.length >= MOST_REASONS) break
    const schema = getOwn(properties, name)
    if (schema === undefined) {
      reasons.push(`${quote(name)} is not an argument of this tool.${didYouMean(name, Object.keys(properties))}`)
      continue
    }
    const errors = validator.check(schema, args[name])
    if (errors.length === 0) continue
    const meant = meaningOf(name)
    if (meant === undefined && !required.includes(name)) continue
    const left = meant === undefined || meant === args[name] ? errors : validator.check(schema, meant)
    if (left.length > 0) reasons.push(explain(left, [name]))
  }
  if (reasons.length > 0) deny('invalid-arguments', ...reasons)
}
