import { canonicalText } from '../../base/canonical.js'
import { getOwn, isObject } from '../../base/json.js'
import { identities } from '../../base/maps.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { definition, eachSubschema, IN_PLACE } from '../../schema/subschemas.js'
import { isEqual } from '../equal.js'
import { listAt, mapAt } from './facts.js'
import { type Check, Fixpoint } from './fixpoint.js'
import { everyGap, type Gap } from './gap.js'
import { type Defs, Sameness, TEXT_KEYWORDS } from './same.js'

const ALL_BUT_DEFAULT = new Set([...TEXT_KEYWORDS].filter((keyword) => keyword !== 'default'))
const MOST_PLACES = 200_000

/** The schemas that speak of one place in a value. There are several where a union or an `allOf` leads to it. */
type Place = { allOf: SchemaObject[] }
type Pick = (part: SchemaObject) => unknown

/** Makes the check that finds where a new schema and an old one give different defaults. */
export function changedDefaults(defs: readonly [after: Defs, before: Defs]): Check<Gap> {
  const same = new Sameness(...defs, ALL_BUT_DEFAULT)
  const identify = identities()
  const places = new Map<string, Place>()

  /** One object for each list, since a recursive comparison ends where it meets a pair again. */
  function placeOf(schemas: unknown[]): Place {
    const allOf = [...new Set(schemas.filter(isObject))]
    const key = allOf.map(identify).join()
    if (!places.has(key)) places.set(key, { allOf })
    return places.get(key) as Place
  }

  function compare(after: Place, before: Place): Gap | undefined {
    if (same.schemas(after, before)) return undefined
    if (places.size > MOST_PLACES) return {}
    const [is, was] = [defaultsOf(after, defs[0]), defaultsOf(before, defs[1])]
    const [now, earlier] = [partsOf(after.allOf, defs[0]), partsOf(before.allOf, defs[1])]
    const below = everyGap(stepsBelow(now, earlier), ([step, pick]) => {
      const inner = differ(placeOf(now.flatMap(pick)), placeOf(earlier.flatMap(pick)))
      return inner && { step, inner }
    })
    const shown = (defaults: unknown[]): unknown => (defaults.length > 1 ? defaults : defaults[0])
    const own = isEqual(is, was) ? undefined : { before: shown(was), after: shown(is) }
    return everyGap([own, below], (gap) => gap)
  }

  const differ = new Fixpoint<Gap>().relation((after, before) => compare(after as Place, before as Place))
  return (after, before) => (same.schemas(after, before) ? undefined : differ(placeOf([after]), placeOf([before])))
}

/** One default if the schemas agree, and else each one's in order, so that branches cannot trade theirs unseen. */
function defaultsOf({ allOf }: Place, defs: Defs): unknown[] {
  const each = allOf.map((schema) =>
    partsOf([schema], defs).flatMap((part) => (part.default == null ? [] : [part.default])),
  )
  if (new Set(each.map(canonicalText)).size <= 1) return each[0] ?? []
  return each.flatMap((defaults) => (defaults.length > 0 ? defaults : [null]))
}

function partsOf(schemas: JsonSchema[], defs: Defs): SchemaObject[] {
  const parts = new Set(schemas.filter(isObject))
  for (const part of parts) {
    const target = typeof part.$ref === 'string' ? definition(defs, part.$ref) : undefined
    if (isObject(target)) parts.add(target)
    eachSubschema(part, (inner, keyword) => IN_PLACE.has(keyword) && isObject(inner) && parts.add(inner))
  }
  return [...parts]
}

/** A field that comes or goes is reported as that, unless the object declared none. */
function stepsBelow(now: SchemaObject[], earlier: SchemaObject[]): [step: string, pick: Pick][] {
  const namesOf = (parts: SchemaObject[]) => new Set(parts.flatMap((part) => Object.keys(mapAt(part, 'properties'))))
  const oldNames = namesOf(earlier)
  const names = [...namesOf(now)].filter((name) => oldNames.size === 0 || oldNames.has(name))
  return [
    ...names.map((name): [string, Pick] => [`.${name}`, (part) => getOwn(mapAt(part, 'properties'), name)]),
    ['[]', (part) => [...listAt(part, 'prefixItems'), part.items, part.contains, part.unevaluatedItems]],
    [
      '.*',
      (part) => [
        ...Object.values(mapAt(part, 'patternProperties')),
        part.additionalProperties,
        part.unevaluatedProperties,
      ],
    ],
  ]
}
