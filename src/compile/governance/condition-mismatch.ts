import { canonicalText } from '../../base/canonical.js'
import { isObject } from '../../base/json.js'
import { didYouMean } from '../../base/suggest.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import {
  admitsType,
  BRANCH_KEYWORDS,
  broadTypeOf,
  constrainedTypes,
  type JsonType,
  typesOf,
  valuesOf,
} from '../../schema/keywords.js'
import { type Defs, definition, partsOf } from '../../schema/subschemas.js'

/** A condition on a type or value that the tool never takes is a mistake, and as a trigger it would never fire. */
export function mismatchOf(condition: SchemaObject, schemas: JsonSchema[], $defs: Defs): string | undefined {
  const takes = (test: (schema: SchemaObject) => boolean): boolean =>
    schemas.length === 0 || schemas.some((schema) => mayHold(schema, test, $defs, new Map()))
  const values = valuesOf(condition)
  // Speaking of a null that cannot come is caution, and no mistake.
  if (condition.type === 'null' || values?.every((value) => value === null)) return undefined
  if (values) {
    const typed = values.filter((value) => value !== null && takes((schema) => hasType(schema, broadTypeOf(value))))
    // One misspelled value among right ones would slip through as well.
    const wrong = typed.length === 0 ? values : typed.filter((value) => !takes((schema) => allows(schema, value)))
    if (wrong.length === 0) return undefined
    const known = partsOf(schemas, $defs, BRANCH_KEYWORDS).flatMap((part) => valuesOf(part) ?? [])
    const advice = didYouMean(String(wrong[0]), known.map(String)) || ' Check its type.'
    return `can never be ${wrong.map((value) => JSON.stringify(value)).join(' or ')}.${advice}`
  }
  const types = typesOf(condition) ?? constrainedTypes(condition)
  if (types.length === 0 || types.some((type) => takes((schema) => hasType(schema, type)))) return undefined
  return `is never of the type ${types.join(' or ')}, which this condition speaks of.`
}

/** A condition on numbers speaks of integers too. */
function hasType(schema: SchemaObject, type: JsonType): boolean {
  return admitsType(schema, type === 'number' ? 'integer' : type)
}

function allows(schema: SchemaObject, value: unknown): boolean {
  const isListed = valuesOf(schema)?.some((listed) => canonicalText(listed) === canonicalText(value)) ?? true
  return isListed && hasType(schema, broadTypeOf(value))
}

/** Whether some reading of the schema, through its references and unions, passes the test throughout. */
function mayHold(
  schema: unknown,
  test: (schema: SchemaObject) => boolean,
  $defs: Defs,
  seen: Map<object, boolean>,
): boolean {
  if (!isObject(schema)) return schema !== false
  const known = seen.get(schema)
  if (known !== undefined) return known
  seen.set(schema, true)
  const holds = (inner: unknown): boolean => mayHold(inner, test, $defs, seen)
  const { allOf = [], anyOf = [true], oneOf = [true] } = schema as Record<string, unknown[]>
  const result =
    test(schema) &&
    holds(definition($defs, schema.$ref)) &&
    allOf.every(holds) &&
    anyOf.some(holds) &&
    oneOf.some(holds)
  seen.set(schema, result)
  return result
}
