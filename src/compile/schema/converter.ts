import { attempt } from '../../base/errors.js'
import { compareText, isObject, setOwn, textOf } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import type { Description } from '../../openapi/description.js'
import type { ManifestSize } from '../../openapi/limits.js'
import { at, invalid, isReference, isTrue, itemsIn, type Node } from '../../openapi/node.js'
import { IN_PLACE_KEYWORDS, KEYWORDS_BY_TYPE, SIZE_KEYWORDS, SUBSCHEMA_KEYWORDS } from '../../schema/keywords.js'
import {
  addKeyword,
  addToAllOf,
  applyBase64,
  applyEnum,
  applyExclusiveFlags,
  applyNumberOrString,
  convertNumber,
  convertPattern,
  convertType,
  isBinary,
  type KeywordProblems,
  requiredNames,
  retyped,
  withNull,
} from './assertions.js'
import type { Definitions, SchemaUsage, Variant } from './definitions.js'
import { applyDiscriminator } from './discriminator.js'
import type { Fields } from './fields.js'
import type { Subtypes } from './subtypes.js'

/** What the conversions of one build share. */
export interface SchemaContext {
  description: Description
  definitions: Definitions
  fields: Fields
  subtypes: Subtypes
  size: ManifestSize
}

/** Present while a schema applies in place: to the same value as the one that holds it. */
interface InPlace {
  /** The fields hidden by the schemas around it. */
  hidden?: ReadonlySet<string>
  /** The value is the one that the root schema checks. */
  isRoot: boolean
  /** Reached from the root through `allOf` alone, which is how a schema inherits. */
  inherits: boolean
}

const MOST_NESTED_MAPS = 8
const NUMBER_VALUED = new Set([...KEYWORDS_BY_TYPE.number, ...SIZE_KEYWORDS, 'minContains', 'maxContains'])
const STRING_VALUED = new Set(['description', 'title', 'format', 'contentEncoding', 'contentMediaType'])

/**
 * Restates one schema of any OpenAPI dialect in JSON Schema 2020-12. Only known keywords are copied, so nothing in a
 * description (`$id`, `$async`, `nullable`) can steer a validator. A `$ref` becomes a use of a shared definition.
 */
export class Converter {
  readonly #context: SchemaContext
  readonly #root: Node<unknown>
  readonly #variant: Variant
  readonly #usage: SchemaUsage
  readonly #problems: KeywordProblems
  /** How many `$ref`s in the place of a map of schemas, which are read in place, led here. */
  #nestedMaps = 0

  constructor(context: SchemaContext, root: Node<unknown>, variant: Variant, usage: SchemaUsage) {
    this.#context = context
    this.#root = root
    this.#variant = variant
    this.#usage = usage
    const { warn } = context.description
    // An output is never enforced, so there a keyword that is lost harms nothing.
    const fail: KeywordProblems['fail'] = (message, node) =>
      variant.direction === 'output'
        ? warn('schema-slip', `${message} It is ignored.`, node)
        : usage.errors.push(invalid(message, node))
    this.#problems = { warn, fail }
  }

  convert(isDefinition: boolean): JsonSchema {
    const { without } = this.#variant
    return this.#schema(this.#root, { hidden: without && new Set(without), isRoot: true, inherits: isDefinition })
  }

  /** Points `schema` at the definition of `target`. */
  refer(schema: SchemaObject, target: Node<unknown>, inPlace?: InPlace, isBase = false): SchemaObject {
    const { direction } = this.#variant
    const without = inPlace?.hidden && this.#context.fields.toHideIn(target, inPlace.hidden, direction)
    const definition = this.#context.definitions.of(target, { direction, isBase, without })
    schema.$ref = ''
    definition.referrers.push(schema)
    this.#usage.uses.add(definition)
    if (inPlace?.isRoot) this.#usage.usesInPlace?.add(definition)
    return schema
  }

  #schema(written: Node<unknown>, around?: InPlace): JsonSchema {
    const { value } = written
    if (typeof value === 'boolean') return value
    if (!isObject(value)) {
      if (value !== null && value !== undefined) this.#problems.fail('A schema must be an object.', written)
      return {}
    }
    const node = written as Node
    const schema: SchemaObject = {}
    const reference = value.$ref ?? value.$dynamicRef
    const inPlace = this.#withOwnHidden(node, around)
    this.#context.size.countSchemas(1)
    if (reference !== undefined) this.#reference(node, reference, schema, inPlace)
    // Before 3.1, what stands beside a `$ref` does not constrain.
    const constrains = reference === undefined || this.#context.description.version === '3.1'
    for (const keyword in value) {
      if (!constrains && keyword !== 'description') continue
      if (value[keyword] === null && keyword !== 'const' && keyword !== 'type') continue
      if (SUBSCHEMA_KEYWORDS.has(keyword)) this.#subschemas(node, keyword, schema, inPlace)
      else {
        const converted = this.#plainKeyword(node, keyword)
        if (converted !== undefined) schema[keyword] = converted
      }
    }
    if (constrains) this.#dependentKeywords(node, schema, inPlace)
    return isTrue(value.nullable ?? value['x-nullable']) ? withNull(schema) : schema
  }

  #withOwnHidden(node: Node, around?: InPlace): InPlace | undefined {
    const { properties, allOf, required } = node.value
    if (properties === undefined && allOf === undefined && required === undefined) return around
    const own = this.#context.fields.hidden(node, this.#variant.direction)
    if (own.size === 0) return around
    const hidden = around?.hidden ? new Set([...around.hidden, ...own]) : own
    return { isRoot: false, inherits: false, ...around, hidden }
  }

  #reference(node: Node, reference: unknown, schema: SchemaObject, inPlace?: InPlace): void {
    if (typeof reference !== 'string') this.#problems.fail('`$ref` must be text.', at(node, '$ref'))
    const target = typeof reference === 'string' && this.#follow(reference, node)
    if (!target) return
    const { subtypes } = this.#context
    // A schema that is only another name for one is read the same way.
    const isAlias = node === this.#root && subtypes.isAlias(node.value)
    const isBase = inPlace?.inherits && (isAlias ? this.#variant.isBase : subtypes.extendsBase(this.#root, target))
    this.refer(schema, target, inPlace, isBase)
  }

  #follow(reference: string, from: Node<unknown>): Node<unknown> | undefined {
    return attempt(this.#usage.errors, () => this.#context.description.references.target(reference, from))
  }

  /** The value of a keyword that holds no schema and depends on no other. One that is not known has none. */
  #plainKeyword(node: Node, keyword: string): unknown {
    const { description, size } = this.#context
    const value = node.value[keyword]
    if (keyword === 'type')
      return value === null && description.version !== '3.1'
        ? undefined
        : convertType(at(node, keyword), this.#problems)
    if (STRING_VALUED.has(keyword))
      return size.count(typeof value === 'string' ? value || undefined : description.references.text(node, keyword))
    if (NUMBER_VALUED.has(keyword)) return convertNumber(keyword, at(node, keyword), this.#problems)
    if (keyword === 'pattern') return size.count(convertPattern(at(node, keyword), this.#problems))
    if (keyword === 'uniqueItems' || keyword === 'deprecated') return isTrue(value) || undefined
    return keyword === 'const' || keyword === 'default' ? size.count(retyped(value, node.value.type)) : undefined
  }

  #subschemas(node: Node, keyword: string, schema: SchemaObject, around?: InPlace): void {
    if (this.#variant.isBase && around?.inherits && this.#context.subtypes.isChoice(node, keyword)) return
    const held = at(node, keyword)
    const hidden = keyword === 'not' || keyword === 'if' ? undefined : around?.hidden
    const inPlace =
      around && IN_PLACE_KEYWORDS.includes(keyword)
        ? { hidden, isRoot: around.isRoot, inherits: around.inherits && keyword === 'allOf' }
        : undefined
    const shape = keyword === 'items' && Array.isArray(held.value) ? 'list' : SUBSCHEMA_KEYWORDS.get(keyword)
    if (shape === 'map') schema[keyword] = this.#schemaMap(held, keyword, inPlace ?? around)
    else if (shape === 'one') schema[keyword] = quotedFlag(held.value) ?? this.#schema(held, inPlace)
    else {
      const list = itemsIn(Array.isArray(held.value) ? held : { ...held, value: [held.value] }).map((member) =>
        this.#schema(member, inPlace),
      )
      if (list.length > 0) schema[keyword === 'items' ? 'prefixItems' : keyword] = list
      if (keyword === 'items' && node.value.additionalItems !== undefined)
        schema.items = this.#schema(at(node, 'additionalItems'))
    }
  }

  #schemaMap(map: Node<unknown>, keyword: string, inPlace?: InPlace): Record<string, JsonSchema> {
    const { fail } = this.#problems
    let schemas: Record<string, JsonSchema> = {}
    if (isReference(map.value)) {
      const target = this.#follow(map.value.$ref, map)
      if (!target) return schemas
      if (++this.#nestedMaps <= MOST_NESTED_MAPS) schemas = this.#schemaMap(target, keyword, inPlace)
      else fail(`This \`${keyword}\` holds itself through \`$ref\`. Refer to the schema that has it instead.`, map)
      this.#nestedMaps--
    } else if (isObject(map.value)) {
      for (const name in map.value) {
        if (keyword === 'properties' && inPlace?.hidden?.has(name)) continue
        const member = at(map, name)
        const key = keyword === 'patternProperties' ? convertPattern({ ...member, value: name }, this.#problems) : name
        if (key === undefined) continue
        setOwn(
          schemas,
          this.#context.size.count(key),
          this.#schema(member, keyword === 'dependentSchemas' ? inPlace : undefined),
        )
      }
    } else if (!Array.isArray(map.value) || map.value.length > 0) fail(`\`${keyword}\` must be an object.`, map)
    return schemas
  }

  /** The keywords whose meaning depends on others. */
  #dependentKeywords(node: Node, schema: SchemaObject, around?: InPlace): void {
    const { value } = node
    const inPlace = around?.inherits ? { ...around, inherits: false } : around
    if (value.exclusiveMinimum === true || value.exclusiveMaximum === true) applyExclusiveFlags(value, schema)
    if (value.enum !== undefined && value.enum !== null) {
      const values = isReference(value.enum) ? this.#follow(value.enum.$ref, node)?.value : value.enum
      applyEnum({ ...at(node, 'enum'), value: this.#context.size.count(values) }, schema, this.#problems)
    }
    if (isBinary(value)) applyBase64(schema)
    else applyNumberOrString(value, schema)
    if (value.dependentRequired) this.#dependencies(node, 'dependentRequired', schema, inPlace)
    if (value.dependencies) this.#dependencies(node, 'dependencies', schema, inPlace)
    if (value.required !== undefined || value.properties !== undefined) this.#required(node, schema, around?.hidden)
    if (value.discriminator !== undefined && !(this.#variant.isBase && around?.inherits))
      applyDiscriminator(node, schema, this.#context, (subtype, isBase) => this.refer({}, subtype, inPlace, isBase))
    // A hidden field that a branch required may be all that told it from another.
    if (schema.oneOf && this.#context.fields.oneOfRequiresHidden(node, this.#variant.direction)) {
      addKeyword(schema, 'anyOf', schema.oneOf)
      delete schema.oneOf
    }
  }

  #dependencies(node: Node, keyword: string, schema: SchemaObject, inPlace?: InPlace): void {
    const map = at(node, keyword)
    if (!isObject(map.value)) this.#problems.fail(`\`${keyword}\` must be an object.`, map)
    for (const name of isObject(map.value) ? Object.keys(map.value).sort(compareText) : []) {
      const dependency = at(map, name)
      const names = Array.isArray(dependency.value) && [...new Set(dependency.value.map(textOf))]
      const converted = names
        ? names.filter((other) => !inPlace?.hidden?.has(other))
        : this.#schema(dependency, inPlace)
      addToAllOf(schema, { [names ? 'dependentRequired' : 'dependentSchemas']: { [name]: converted } })
    }
  }

  /** Sets `required`, less the hidden fields. An input refuses those in a way that every validator enforces. */
  #required(node: Node, schema: SchemaObject, hidden?: ReadonlySet<string>): void {
    const names = requiredNames(node, this.#problems)
    const { properties } = node.value
    const isProperty = (name: string): boolean =>
      isReference(properties) || (isObject(properties) && Object.hasOwn(properties, name))
    const leftOut = hidden ? [...hidden].filter((name) => names.delete(name) || isProperty(name)) : []
    if (names.size > 0) schema.required = this.#context.size.count([...names])
    if (leftOut.length === 0) return
    this.#usage.hidesFields = true
    if (this.#variant.direction === 'input')
      addKeyword(schema, 'propertyNames', { not: { enum: leftOut.sort(compareText) } })
  }
}

/** People quote `additionalProperties: "false"`. */
function quotedFlag(value: unknown): boolean | undefined {
  return value === 'true' || value === 'false' ? value === 'true' : undefined
}
