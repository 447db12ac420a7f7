import { isObject, setOwn } from '../../base/json.js'
import type { JsonSchema, Manifest, SchemaObject } from '../../manifest/types.js'
import { DEFS_PREFIX, definition, IN_PLACE } from '../../schema/subschemas.js'
import { conjoin } from './conjoin.js'
import { type Cycle, createCycleFinder } from './cycles.js'
import { type Properties, typesOf } from './keywords.js'
import { isPortablePattern } from './patterns.js'
import { copyPlainKeywords, type Detail, type Inlined, LOSS } from './plain.js'
import { inlineUnion } from './unions.js'

/** Keeps a chain of thousands of references from overflowing the stack. */
const DEEPEST_REFERENCE = 100

/** A larger cycle is a graph of entities that link to one another, and a call sends one entity, not its neighbours. */
const LARGEST_FOLLOWED = 40
const TYPE_ONLY: Detail = { depth: 0, hops: 0, prose: 0 }

interface Scope {
  detail: Detail
  /** How many more levels of fields are shown. */
  depth: number
  /** The cycle of the definition being inlined, and how many more times it may be followed into a part. */
  cycle: Cycle | undefined
  hops: number
  /** Whether this is a part of the definition's value, not the value itself. */
  isPart: boolean
}

/**
 * Writes a manifest's schemas without references. Every change either keeps what a schema accepts or widens it and
 * says so in `loss`; a keyword that would turn that widening into a narrowing (`not`, `oneOf`, `if`) gives way.
 * A definition's result depends on nothing but its scope, so tools share it.
 */
export class Inliner {
  readonly #$defs: Manifest['$defs']
  readonly #cycleOf: (ref: string) => Cycle
  readonly #results = new Map<string, Inlined>()
  #openReferences = 0

  constructor($defs: Manifest['$defs']) {
    this.#$defs = $defs
    this.#cycleOf = createCycleFinder($defs)
  }

  inline(schema: JsonSchema, detail: Detail): Inlined {
    return this.#schema(schema, { detail, depth: detail.depth, cycle: undefined, hops: 0, isPart: false })
  }

  #schema(source: JsonSchema, scope: Scope): Inlined {
    if (!isObject(source)) return { schema: source ? {} : { not: {} }, loss: 0 }
    const result: Inlined = { schema: {}, loss: 0 }
    if (copyPlainKeywords(source, scope.detail, result)) {
      this.#addFields(source, scope, result)
      this.#addItems(source, scope, result)
      this.#addConditions(source, scope, result)
      this.#addCompositions(source, scope, result)
      this.#addUnevaluated(source, scope, result)
    }
    // OpenAI refuses an array without `items`.
    if (!result.schema.items && typesOf(result.schema)?.includes('array')) result.schema.items = {}
    return result
  }

  #within(source: unknown, scope: Scope, parent: Inlined): SchemaObject {
    const { schema, loss } = this.#schema(source as JsonSchema, scope)
    parent.loss |= loss
    return schema
  }

  #addFields(source: SchemaObject, scope: Scope, result: Inlined): void {
    const { properties, patternProperties, additionalProperties, propertyNames } = source
    if (!properties && !patternProperties && additionalProperties === undefined && !propertyNames) return
    const { schema } = result
    if (scope.depth === 0) {
      delete schema.required
      result.loss |= LOSS.size
      return
    }
    const inner = partOf(scope, 1)
    if (properties) schema.properties = this.#map(properties, inner, result)
    if (listsReadOnlyFields(propertyNames)) result.loss |= LOSS.rule
    else if (propertyNames !== undefined) schema.propertyNames = this.#within(propertyNames, inner, result)
    if (patternProperties && !Object.keys(patternProperties).every(isPortablePattern)) {
      schema.additionalProperties = true
      result.loss |= LOSS.rule
      return
    }
    if (patternProperties) schema.patternProperties = this.#map(patternProperties, inner, result)
    if (additionalProperties !== undefined)
      schema.additionalProperties = this.#others(additionalProperties, inner, result)
  }

  #map(sources: unknown, scope: Scope, parent: Inlined): Properties {
    const schemas: Properties = {}
    for (const name in sources as Properties)
      setOwn(schemas, name, this.#within((sources as Properties)[name], scope, parent))
    return schemas
  }

  #others(source: unknown, scope: Scope, parent: Inlined): JsonSchema {
    return typeof source === 'boolean' ? source : this.#within(source, scope, parent)
  }

  /** An array is no level of its own: a list of strings is shown wherever a string would be. */
  #addItems(source: SchemaObject, scope: Scope, result: Inlined): void {
    const { items, prefixItems, contains } = source
    if (items === undefined && !prefixItems && contains === undefined) return
    const inner = partOf(scope, 0)
    const { schema } = result
    if (Array.isArray(prefixItems)) schema.prefixItems = prefixItems.map((item) => this.#within(item, inner, result))
    if (items !== undefined) schema.items = this.#within(items, inner, result)
    if (contains === undefined) return
    schema.contains = this.#within(contains, inner, result)
    if (result.loss) delete schema.maxContains
  }

  #addConditions(source: SchemaObject, scope: Scope, result: Inlined): void {
    const { schema } = result
    if (source.dependentSchemas) schema.dependentSchemas = this.#map(source.dependentSchemas, scope, result)
    for (const keyword of ['not', 'if']) {
      if (source[keyword] === undefined) continue
      const test = this.#schema(source[keyword] as JsonSchema, scope)
      result.loss |= test.loss
      if (!test.loss) schema[keyword] = test.schema
    }
    if (!schema.if) return
    for (const keyword of ['then', 'else']) {
      if (source[keyword] !== undefined) schema[keyword] = this.#within(source[keyword], scope, result)
    }
  }

  #addCompositions(source: SchemaObject, scope: Scope, result: Inlined): void {
    const add = ({ schema, loss }: Inlined): void => {
      result.schema = conjoin(result.schema, schema)
      result.loss |= loss
    }
    if (typeof source.$ref === 'string') add(this.#reference(source.$ref, scope))
    // The last part is usually the most specific, so its description wins.
    for (const part of ((source.allOf ?? []) as JsonSchema[]).toReversed()) add(this.#schema(part, scope))
    for (const keyword of ['anyOf', 'oneOf'] as const) {
      const branches = (source[keyword] as JsonSchema[] | undefined)?.map((branch) => this.#schema(branch, scope))
      if (branches) add(inlineUnion(keyword, branches, scope.detail))
    }
  }

  /** Once the fields are all in one place, `unevaluatedProperties` is `additionalProperties`. Otherwise it goes. */
  #addUnevaluated(source: SchemaObject, scope: Scope, result: Inlined): void {
    if (source.unevaluatedProperties !== undefined && result.schema.additionalProperties === undefined) {
      const isSpread = source.anyOf || Object.keys(result.schema).some((key) => key !== 'not' && IN_PLACE.has(key))
      const inner = partOf(scope, 1)
      if (result.loss || isSpread || scope.depth === 0) result.loss |= LOSS.rule
      else result.schema.additionalProperties = this.#others(source.unevaluatedProperties, inner, result)
    }
    if (source.unevaluatedItems !== undefined) result.loss |= LOSS.rule
  }

  #reference(ref: string, scope: Scope): Inlined {
    const { detail } = scope
    const cycle = this.#cycleOf(ref)
    if (cycle !== scope.cycle) return this.#enterCycle(ref, cycle, scope)
    if (!scope.isPart) return this.#definition(ref, scope)
    if (scope.hops > 0)
      return this.#definition(ref, { detail, depth: scope.depth, cycle, hops: scope.hops - 1, isPart: false })
    const { type } = this.#definition(ref, { detail: TYPE_ONLY, depth: 0, cycle, hops: -1, isPart: false }).schema
    const schema: SchemaObject = type === undefined ? {} : { type }
    if (detail.prose > 0) schema.description = `${ref.slice(DEFS_PREFIX.length)}, not expanded here.`
    return { schema, loss: cycle.parts.size <= LARGEST_FOLLOWED ? LOSS.recursion | LOSS.hops : LOSS.recursion }
  }

  #enterCycle(ref: string, cycle: Cycle, { detail, depth }: Scope): Inlined {
    if (detail.hops > 0) {
      const shallow = this.#definition(ref, { detail: { ...detail, hops: 0 }, depth, cycle, hops: 0, isPart: false })
      if (!(shallow.loss & LOSS.hops)) return shallow
    }
    // There are no more hops than it takes to show each member of the cycle once.
    const enough = cycle.parts.size > LARGEST_FOLLOWED ? 0 : cycle.parts.size - Number(cycle.parts.has(ref))
    return this.#definition(ref, { detail, depth, cycle, hops: Math.min(detail.hops, enough), isPart: false })
  }

  #definition(ref: string, scope: Scope): Inlined {
    const key = `${ref} ${scope.depth} ${scope.hops} ${scope.detail.hops} ${scope.detail.prose} ${scope.detail.longUnions}`
    const known = this.#results.get(key)
    if (known) return known
    if (this.#openReferences === DEEPEST_REFERENCE) return { schema: {}, loss: LOSS.size }
    // A definition that is one of its own alternatives meets this entry.
    this.#results.set(key, { schema: {}, loss: LOSS.recursion })
    this.#openReferences++
    const result = this.#schema(definition(this.#$defs, ref) ?? true, scope)
    this.#openReferences--
    this.#results.set(key, result)
    return result
  }
}

function partOf({ detail, depth, cycle, hops }: Scope, levels: number): Scope {
  return { detail, depth: depth - levels, cycle, hops, isPart: true }
}

/** The manifest refuses read-only fields by name. Naming them to a model would only suggest them. */
function listsReadOnlyFields(propertyNames: unknown): boolean {
  return isObject(propertyNames) && isObject(propertyNames.not) && 'enum' in propertyNames.not
}
