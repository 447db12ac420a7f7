import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { propertiesOf, typesOf } from '../../schema/keywords.js'
import { type Detail, type Inlined, jsonSize, LOSS } from './detail.js'
import type { Inliner } from './inline.js'

export const DEFAULT_SCHEMA_LIMIT = 32_000

const ALL = Number.POSITIVE_INFINITY
/** The arguments and the body's own fields. */
const TOP_LEVELS = 2
const MOST_LEVELS = 16
const MOST_HOPS = 4
/** Following recursion is never finished, so it may use only this much of the limit. */
const RECURSION_SHARE = 0.25

type Reduction = Pick<Detail, 'prose' | 'longUnions'>

/** What gives way, in this order, until the top levels fit. */
const REDUCTIONS: Reduction[] = [
  { prose: ALL },
  { prose: 200 },
  { prose: 0 },
  { prose: 200, longUnions: false },
  { prose: 0, longUnions: false },
]

/** Inlines as much of a schema as fits in `limit` characters. Whole levels go, the deepest first. */
export function fitSchema(inliner: Inliner, source: JsonSchema, limit: number): Inlined {
  const whole = inliner.inline(source, { depth: ALL, hops: 0, prose: ALL })
  if (jsonSize(whole.schema) <= limit) {
    return whole.loss & LOSS.hops ? followRecursion(inliner, source, whole, limit * RECURSION_SHARE) : whole
  }
  for (const reduction of REDUCTIONS) {
    const cut = deepestFit(inliner, source, reduction, limit)
    if (cut) return { schema: cut.schema, loss: cut.loss | LOSS.size }
  }
  const names = inliner.inline(source, { depth: 1, hops: 0, prose: 0 }).schema
  return { schema: jsonSize(names) <= limit ? names : outline(names), loss: LOSS.size }
}

function followRecursion(inliner: Inliner, source: JsonSchema, shallow: Inlined, limit: number): Inlined {
  let best = shallow
  for (let hops = 1; hops <= MOST_HOPS && jsonSize(best.schema) < limit; hops++) {
    const next = inliner.inline(source, { depth: ALL, hops, prose: ALL })
    const size = jsonSize(next.schema)
    if (size > limit || size === jsonSize(best.schema)) break
    best = next
  }
  return best
}

function deepestFit(inliner: Inliner, source: JsonSchema, reduction: Reduction, limit: number): Inlined | undefined {
  let best: Inlined | undefined
  for (let depth = TOP_LEVELS; depth <= MOST_LEVELS; depth++) {
    const next = inliner.inline(source, { ...reduction, depth, hops: 0 })
    const size = jsonSize(next.schema)
    if (size > limit || (best && size === jsonSize(best.schema))) break
    best = next
  }
  return best
}

/** The least that makes a tool callable: each argument's name and type. It is given even past the limit. */
function outline(schema: SchemaObject): SchemaObject {
  if (!schema.properties) return typeOnly(schema)
  const properties = Object.entries(propertiesOf<SchemaObject>(schema)).map(([name, property]) => [
    name,
    typeOnly(property),
  ])
  return {
    ...typeOnly(schema),
    properties: Object.fromEntries(properties),
    ...(schema.required !== undefined && { required: schema.required }),
    ...(schema.additionalProperties === false && !schema.patternProperties && { additionalProperties: false }),
  }
}

function typeOnly(schema: SchemaObject): SchemaObject {
  const types = typesOf(schema)
  return { ...(types && { type: schema.type }), ...(types?.includes('array') && { items: {} }) }
}
