// The ways from a schema to the schemas inside it and behind its `$ref`.
import { getOwn, isObject } from '../base/json.js'
import type { JsonSchema, Manifest, SchemaObject } from '../manifest/types.js'
import { SUBSCHEMA_KEYWORDS } from './keywords.js'

export type Defs = Manifest['$defs']

export const DEFS_PREFIX = '#/$defs/'

/** The `$defs` entry that a manifest's `$ref` names. */
export function definition($defs: Defs, ref: unknown): JsonSchema | undefined {
  return typeof ref === 'string' ? getOwn($defs, ref.slice(DEFS_PREFIX.length)) : undefined
}

/** The schemas that these keywords hold. */
export function subschemasAt(schema: SchemaObject, keywords: readonly string[]): JsonSchema[] {
  const subschemas: JsonSchema[] = []
  for (const keyword of keywords) {
    const held = schema[keyword]
    if (held === undefined) continue
    if (SUBSCHEMA_KEYWORDS.get(keyword) === 'one') subschemas.push(held as JsonSchema)
    else for (const subschema of Object.values(held as object)) subschemas.push(subschema)
  }
  return subschemas
}

/** It is given the way to a subschema: the keyword, and the key or index if that holds several. */
type Visitor<Result> = (subschema: JsonSchema, keyword: string, ...key: string[]) => Result

/** Visits each schema directly inside this one. */
export function eachSubschema(schema: SchemaObject, visit: Visitor<void>): void {
  for (const keyword in schema) {
    const holds = SUBSCHEMA_KEYWORDS.get(keyword)
    if (holds === 'one') visit(schema[keyword] as JsonSchema, keyword)
    else if (holds) for (const [key, inner] of Object.entries(schema[keyword] as object)) visit(inner, keyword, key)
  }
}

/** A copy with each schema directly inside it changed, and without the keywords in `omitted`. */
export function mapSubschemas(
  schema: SchemaObject,
  omitted: ReadonlySet<string>,
  change: Visitor<JsonSchema>,
): SchemaObject {
  const copy: SchemaObject = {}
  for (const [keyword, held] of Object.entries(schema)) {
    const holds = SUBSCHEMA_KEYWORDS.get(keyword)
    if (holds === 'one') copy[keyword] = change(held as JsonSchema, keyword)
    else if (holds) {
      const changed = Object.entries(held as object).map(([key, inner]) => [key, change(inner, keyword, key)])
      copy[keyword] = holds === 'map' ? Object.fromEntries(changed) : changed.map(([, inner]) => inner)
    } else if (!omitted.has(keyword)) copy[keyword] = held
  }
  return copy
}

/** These schemas and all that they lead to through `$ref` and the keywords, each once, the nearest first. */
export function* reachable(
  roots: JsonSchema[],
  $defs: Defs,
  keywords: readonly string[],
  skipped?: ReadonlySet<JsonSchema>,
): Generator<JsonSchema> {
  const reached = new Set(roots)
  for (const schema of reached) {
    yield schema
    if (!isObject(schema)) continue
    const target = definition($defs, schema.$ref)
    if (target !== undefined) reached.add(target)
    for (const subschema of subschemasAt(schema, keywords)) if (!skipped?.has(subschema)) reached.add(subschema)
  }
}

/** What is `reachable`, without `true` and `false`. With empty `$defs`, no reference is followed. */
export function partsOf(...walk: Parameters<typeof reachable>): SchemaObject[] {
  return [...reachable(...walk)].filter(isObject)
}

/** The part of `$defs` that these schemas reach, which makes them stand alone. */
export function reachableDefs($defs: Defs, schemas: JsonSchema[]): Defs {
  const refs = new Set(partsOf(schemas, $defs, [...SUBSCHEMA_KEYWORDS.keys()]).map(({ $ref }) => $ref))
  return Object.fromEntries(Object.entries($defs).filter(([name]) => refs.has(DEFS_PREFIX + name)))
}
