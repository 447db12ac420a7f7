import { isObject, setOwn } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { IN_PLACE_KEYWORDS, refusedNames, typesOf } from '../../schema/keywords.js'
import { DEFS_PREFIX, type Defs, definition } from '../../schema/subschemas.js'
import { conjoin, inlineUnion } from './composition.js'
import { type Cycle, createCycleFinder } from './cycles.js'
import { copyPlainKeywords, type Detail, type Inlined, isPortablePattern, LOSS } from './detail.js'

/** Keeps a chain of thousands of references from overflowing the stack. */
const DEEPEST_REFERENCE = 100

/** A larger cycle is a graph of entities that link to one another, and a call sends one entity, not its neighbours. */
const LARGEST_FOLLOWED = 40
const TYPE_ONLY: Detail = { depth: 0, hops: 0, prose: 0 }

interface Scope {
  detail: Detail
  /** How many more levels of fields are shown. */
  depth: number
  /** The cycle of the definition being inlined, and how many more times it may be followed into a field or an item. */
  cycle: Cycle | undefined
  hops: number
  /** Whether this is inside the definition's value, not the value itself. */
  isNested: boolean
}

/**
 * Writes a manifest's schemas without references. Every change either keeps what a schema accepts or widens it and
 * says so in `loss`; a keyword that would turn that widening into a narrowing (`not`, `oneOf`, `if`) gives way.
 * A definition's result depends on nothing but its scope, so tools share it.
 */
export class Inliner {
  readonly #$defs: Defs
  readonly #cycleOf: (ref: string) => Cycle
  readonly #results = new Map<string, Inlined>()
  #openReferences = 0

  constructor($defs: Defs) {
    this.#$defs = $defs
    this.#cycleOf = createCycleFinder($defs)
  }

  inline(schema: JsonSchema, detail: Detail): Inlined {
    return this.#schema(schema, { detail, depth: detail.depth, cycle: undefined, hops: 0, isNested: false })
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

  #subschema(source: unknown, scope: Scope, parent: Inlined): SchemaObject {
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
    const inner = scopeInside(scope, 1)
    if (properties) schema.properties = this.#subschemaMap(properties, inner, result)
    // Naming the read-only fields to a model would only suggest them.
    if (refusedNames(source)) result.loss |= LOSS.constraint
    else if (propertyNames !== undefined) schema.propertyNames = this.#subschema(propertyNames, inner, result)
    if (patternProperties && !Object.keys(patternProperties).every(isPortablePattern)) {
      schema.additionalProperties = true
      result.loss |= LOSS.constraint
      return
    }
    if (patternProperties) schema.patternProperties = this.#subschemaMap(patternProperties, inner, result)
    if (additionalProperties !== undefined)
      schema.additionalProperties = this.#otherFields(additionalProperties, inner, result)
  }

  #subschemaMap(sources: unknown, scope: Scope, parent: Inlined): SchemaObject {
    const schemas: SchemaObject = {}
    for (const name in sources as SchemaObject)
      setOwn(schemas, name, this.#subschema((sources as SchemaObject)[name], scope, parent))
    return schemas
  }

  #otherFields(source: unknown, scope: Scope, parent: Inlined): JsonSchema {
    return typeof source === 'boolean' ? source : this.#subschema(source, scope, parent)
  }

  /** An array is no level of its own: a list of strings is shown wherever a string would be. */
  #addItems(source: SchemaObject, scope: Scope, result: Inlined): void {
    const { items, prefixItems, contains } = source
    if (items === undefined && !prefixItems && contains === undefined) return
    const inner = scopeInside(scope, 0)
    const { schema } = result
    if (Array.isArray(prefixItems)) schema.prefixItems = prefixItems.map((item) => this.#subschema(item, inner, result))
    if (items !== undefined) schema.items = this.#subschema(items, inner, result)
    if (contains === undefined) return
    schema.contains = this.#subschema(contains, inner, result)
    if (result.loss) delete schema.maxContains
  }

  #addConditions(source: SchemaObject, scope: Scope, result: Inlined): void {
    const { schema } = result
    if (source.dependentSchemas) schema.dependentSchemas = this.#subschemaMap(source.dependentSchemas, scope, result)
    for (const keyword of ['not', 'if']) {
      if (source[keyword] === undefined) continue
      const test = this.#schema(source[keyword] as JsonSchema, scope)
      result.loss |= test.loss
      if (!test.loss) schema[keyword] = test.schema
    }
    if (!schema.if) return
    for (const keyword of ['then', 'else']) {
      if (source[keyword] !== undefined) schema[keyword] = this.#subschema(source[keyword], scope, result)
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
      const isSpread =
        source.anyOf || Object.keys(result.schema).some((key) => key !== 'not' && IN_PLACE_KEYWORDS.includes(key))
      const inner = scopeInside(scope, 1)
      if (result.loss || isSpread || scope.depth === 0) result.loss |= LOSS.constraint
      else result.schema.additionalProperties = this.#otherFields(source.unevaluatedProperties, inner, result)
    }
    if (source.unevaluatedItems !== undefined) result.loss |= LOSS.constraint
  }

  #reference(ref: string, scope: Scope): Inlined {
    const { detail } = scope
    const cycle = this.#cycleOf(ref)
    if (cycle !== scope.cycle) return this.#enterCycle(ref, cycle, scope)
    if (!scope.isNested) return this.#definition(ref, scope)
    if (scope.hops > 0)
      return this.#definition(ref, { detail, depth: scope.depth, cycle, hops: scope.hops - 1, isNested: false })
    const { type } = this.#definition(ref, { detail: TYPE_ONLY, depth: 0, cycle, hops: -1, isNested: false }).schema
    const schema: SchemaObject = type === undefined ? {} : { type }
    if (detail.prose > 0) schema.description = `${ref.slice(DEFS_PREFIX.length)}, not expanded here.`
    return { schema, loss: cycle.nestedRefs.size <= LARGEST_FOLLOWED ? LOSS.recursion | LOSS.hops : LOSS.recursion }
  }

  #enterCycle(ref: string, cycle: Cycle, { detail, depth }: Scope): Inlined {
    if (detail.hops > 0) {
      const shallow = this.#definition(ref, { detail: { ...detail, hops: 0 }, depth, cycle, hops: 0, isNested: false })
      if (!(shallow.loss & LOSS.hops)) return shallow
    }
    // There are no more hops than it takes to show each member of the cycle once.
    const enough =
      cycle.nestedRefs.size > LARGEST_FOLLOWED ? 0 : cycle.nestedRefs.size - Number(cycle.nestedRefs.has(ref))
    return this.#definition(ref, { detail, depth, cycle, hops: Math.min(detail.hops, enough), isNested: false })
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

function scopeInside({ detail, depth, cycle, hops }: Scope, levels: number): Scope {
  return { detail, depth: depth - levels, cycle, hops, isNested: true }
}
