import { canonicalText } from '../../base/canonical.js'
import { isObject } from '../../base/json.js'
import { getOrCreate, identities } from '../../base/maps.js'
import type { SchemaObject } from '../../manifest/types.js'
import {
  IN_PLACE_KEYWORDS,
  ITEM_KEYWORDS,
  OTHER_FIELD_KEYWORDS,
  propertiesOf,
  TEXT_KEYWORDS,
} from '../../schema/keywords.js'
import { type Defs, partsOf, subschemasAt } from '../../schema/subschemas.js'
import { isEqual } from '../equal.js'
import { isLeafWithout } from './facts.js'
import { type FindFailure, Fixpoint } from './fixpoint.js'
import { everyGap, type Gap } from './gap.js'
import { SchemaEquality } from './same.js'

const ALL_BUT_DEFAULT = new Set([...TEXT_KEYWORDS].filter((keyword) => keyword !== 'default'))
const MOST_INTERNED = 200_000

/** The schemas that speak of one place in a value. There are several where a union or an `allOf` leads to it. */
type ValueSchemas = { allOf: SchemaObject[] }

const hasNoDefault = (schema: unknown): boolean => isLeafWithout('default', schema)

/** Makes the check that finds where a new schema and an old one give different defaults. */
export function changedDefaults(defs: readonly [after: Defs, before: Defs]): FindFailure<Gap> {
  const same = new SchemaEquality(...defs, ALL_BUT_DEFAULT)
  const identify = identities()
  const interned = new Map<string, ValueSchemas>()

  /** One object for each list, since a recursive comparison ends where it meets a pair again. */
  function intern(schemas: unknown[]): ValueSchemas {
    const allOf = [...new Set(schemas.filter(isObject))]
    return getOrCreate(interned, allOf.map(identify).join(), () => ({ allOf }))
  }

  function compare(after: ValueSchemas, before: ValueSchemas): Gap | undefined {
    if (same.schemas(after, before)) return undefined
    if (interned.size > MOST_INTERNED) return {}
    const [is, was] = [defaultsOf(after, defs[0]), defaultsOf(before, defs[1])]
    const now = partsOf(after.allOf, defs[0], IN_PLACE_KEYWORDS)
    const earlier = partsOf(before.allOf, defs[1], IN_PLACE_KEYWORDS)
    const below = everyGap(stepsBelow(now, earlier), ([step, ofNow, ofEarlier]) => {
      const inner = changesAt(ofNow, ofEarlier)
      return inner && { step, inner }
    })
    const shown = (defaults: unknown[]): unknown => (defaults.length > 1 ? defaults : defaults[0])
    const own = isEqual(is, was) ? undefined : { before: shown(was), after: shown(is) }
    return everyGap([own, below], (gap) => gap)
  }

  const changesBetween = new Fixpoint<Gap>().relation((after, before) =>
    compare(after as ValueSchemas, before as ValueSchemas),
  )

  function changesAt(after: unknown[], before: unknown[]): Gap | undefined {
    if (after.every(hasNoDefault) && before.every(hasNoDefault)) return undefined
    return changesBetween(intern(after), intern(before))
  }

  return (after, before) => (same.schemas(after, before) ? undefined : changesAt([after], [before]))
}

/** One default if the schemas agree, and else each one's in order, so that branches cannot trade theirs unseen. */
function defaultsOf({ allOf }: ValueSchemas, defs: Defs): unknown[] {
  const each = allOf.map((schema) =>
    partsOf([schema], defs, IN_PLACE_KEYWORDS).flatMap((part) => (part.default == null ? [] : [part.default])),
  )
  if (new Set(each.map(canonicalText)).size <= 1) return each[0] ?? []
  return each.flatMap((defaults) => (defaults.length > 0 ? defaults : [null]))
}

/** A field that comes or goes is reported as that, unless the object declared none. */
function stepsBelow(
  now: SchemaObject[],
  earlier: SchemaObject[],
): [step: string, now: unknown[], earlier: unknown[]][] {
  const [fields, oldFields] = [fieldsOf(now), fieldsOf(earlier)]
  const under = (parts: SchemaObject[], keywords: typeof ITEM_KEYWORDS): unknown[] =>
    parts.flatMap((part) => subschemasAt(part, keywords))
  const kept = [...fields].filter(([name]) => oldFields.size === 0 || oldFields.has(name))
  return [
    ...kept.map(([name, schemas]): [string, unknown[], unknown[]] => [`.${name}`, schemas, oldFields.get(name) ?? []]),
    ['[]', under(now, ITEM_KEYWORDS), under(earlier, ITEM_KEYWORDS)],
    ['.*', under(now, OTHER_FIELD_KEYWORDS), under(earlier, OTHER_FIELD_KEYWORDS)],
  ]
}

/** In one pass, since a union can have a thousand branches and as many names. */
function fieldsOf(parts: SchemaObject[]): Map<string, unknown[]> {
  const fields = new Map<string, unknown[]>()
  for (const part of parts)
    for (const [name, schema] of Object.entries(propertiesOf(part))) getOrCreate(fields, name, () => []).push(schema)
  return fields
}
