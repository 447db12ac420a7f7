import type { WarningCode } from '../../base/codes.js'
import { ToolsealError } from '../../base/errors.js'
import { compareText, isObject, type JsonObject, pointerTo, setOwn, textOf } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import type { Description } from '../../openapi/description.js'
import { invalid, isReference, isTrue, type Node } from '../../openapi/node.js'
import { IN_PLACE, SUBSCHEMA_KEYWORDS } from '../../schema/subschemas.js'
import type { Budget } from '../budget.js'
import {
  applyBase64,
  applyEnum,
  applyExclusiveFlags,
  convertNumber,
  convertPattern,
  convertType,
  isBinary,
  type Problems,
  retyped,
  withNull,
} from './assertions.js'
import type { Definitions, Reading, Usage } from './definitions.js'
import { addToAllOf, addUnion, applyDiscriminator } from './discriminator.js'
import type { Fields } from './fields.js'
import { applyRequired, refuseFields } from './required.js'
import type { Subtypes } from './subtypes.js'

/** What the conversions of one build share. */
export interface Workshop {
  description: Description
  definitions: Definitions
  fields: Fields
  subtypes: Subtypes
  budget: Budget
}

/** Present while a schema applies to the same value as the one that holds it. */
export interface SameValue {
  /** The fields hidden by the schemas around it. */
  hidden?: ReadonlySet<string>
  /** The value is the one that the root schema checks. */
  isRoot: boolean
  /** Reached from the root through `allOf` alone, which is how a schema inherits. */
  inherits: boolean
}

const MOST_NESTED_MAPS = 8
const NUMBER_KEYWORDS = new Set([
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'minProperties',
  'maxProperties',
  'minContains',
  'maxContains',
])
const TEXT_KEYWORDS = new Set(['description', 'title', 'format', 'contentEncoding', 'contentMediaType'])

/**
 * Restates one schema of any OpenAPI dialect in JSON Schema 2020-12. Only known keywords are copied, so nothing in a
 * description (`$id`, `$async`, `nullable`) can steer a validator. A `$ref` becomes a use of a shared definition.
 */
export class Converter implements Problems {
  readonly workshop: Workshop
  readonly #reading: Reading
  readonly #usage: Usage
  readonly #root: Node<unknown>
  /** The way from the root to the schema at hand. A pointer is built only when something needs one. */
  readonly #path: (string | number)[] = []

  /** How many `$ref`s in the place of a map of schemas, which are read in place, led here. */
  #nesting = 0

  constructor(workshop: Workshop, root: Node<unknown>, reading: Reading, usage: Usage) {
    this.workshop = workshop
    this.#root = root
    this.#reading = reading
    this.#usage = usage
  }

  convert(isDefinition: boolean): JsonSchema {
    const { without } = this.#reading
    return this.#schema(this.#root.value, { hidden: without && new Set(without), isRoot: true, inherits: isDefinition })
  }

  slip(code: WarningCode, message: string, keyword?: string): void {
    this.workshop.description.warn(code, message, this.#node(undefined, keyword))
  }

  /** An output is never enforced, so there a keyword that is lost harms nothing. */
  fault(message: string, keyword?: string): void {
    if (this.#reading.direction === 'output') this.slip('schema-slip', `${message} It is ignored.`, keyword)
    else this.#usage.errors.push(invalid(message, this.#node(undefined, keyword)))
  }

  /** Points `schema` at the definition of `target`. */
  refer(schema: SchemaObject, target: Node<unknown>, same?: SameValue, isBase = false): SchemaObject {
    const { definitions, fields } = this.workshop
    const { direction } = this.#reading
    let without: string[] | undefined
    if (same?.hidden?.size) {
      const own = fields.hidden(target, direction)
      const others = [...same.hidden].filter((name) => !own.has(name))
      const mentioned = others.length > 0 ? fields.mentioned(target) : undefined
      without = others.filter((name) => mentioned?.has(name)).sort(compareText)
    }
    const definition = definitions.of(target, { direction, isBase, without: without?.length ? without : undefined })
    schema.$ref = ''
    definition.referrers.push(schema)
    this.#usage.uses.add(definition)
    if (same?.isRoot) this.#usage.usesInPlace?.add(definition)
    return schema
  }

  #node<T>(value: T, keyword?: string): Node<T> {
    const { source, pointer } = this.#root
    return { value, source, pointer: pointerTo(pointer, ...this.#path, ...(keyword ? [keyword] : [])) }
  }

  /** Where references are resolved from: the exact place matters only in a file that has `$id`s. */
  #site<T>(value: T): Node<T> {
    const { source, pointer } = this.#root
    return source.identifiers.length > 0 ? this.#node(value) : { value, source, pointer }
  }

  #below(key: string | number, value: unknown, same?: SameValue): JsonSchema {
    this.#path.push(key)
    const schema = this.#schema(value, same)
    this.#path.pop()
    return schema
  }

  #schema(source: unknown, around?: SameValue): JsonSchema {
    if (typeof source === 'boolean') return source
    if (!isObject(source)) {
      if (source !== null && source !== undefined) this.fault('A schema must be an object.')
      return {}
    }
    const { description, budget } = this.workshop
    const schema: SchemaObject = {}
    const reference = source.$ref ?? source.$dynamicRef
    const same = this.#withOwnHidden(source, around)
    budget.spend(1)
    if (reference !== undefined) this.#reference(reference, schema, same)
    if (reference !== undefined && description.version !== '3.1') {
      // Before 3.1, what stands beside a `$ref` does not constrain.
      if (source.description !== undefined) this.#keyword('description', source, schema, same)
    } else {
      for (const keyword in source)
        if (source[keyword] !== null || keyword === 'const' || keyword === 'type')
          this.#keyword(keyword, source, schema, same)
      this.#combineKeywords(source, schema, same)
    }
    return isTrue(source.nullable ?? source['x-nullable']) ? withNull(schema) : schema
  }

  #withOwnHidden(source: JsonObject, around?: SameValue): SameValue | undefined {
    if (source.properties === undefined && source.allOf === undefined && source.required === undefined) return around
    const own = this.workshop.fields.hidden(this.#site(source), this.#reading.direction)
    if (own.size === 0) return around
    return {
      isRoot: false,
      inherits: false,
      ...around,
      hidden: around?.hidden ? new Set([...around.hidden, ...own]) : own,
    }
  }

  #reference(reference: unknown, schema: SchemaObject, same?: SameValue): void {
    if (typeof reference !== 'string') {
      this.fault('`$ref` must be text.', '$ref')
      return
    }
    const target = this.#follow(reference)
    if (!target) return
    const { subtypes } = this.workshop
    // A schema that is only another name for one is read the same way.
    const isAlias = this.#path.length === 0 && subtypes.isAlias(this.#root.value)
    this.refer(
      schema,
      target,
      same,
      same?.inherits && (isAlias ? this.#reading.isBase : subtypes.extendsBase(this.#root, target)),
    )
  }

  #follow(reference: string): Node<unknown> | undefined {
    try {
      return this.workshop.description.references.target(reference, this.#site(undefined))
    } catch (error) {
      if (!(error instanceof ToolsealError)) throw error
      this.#usage.errors.push(
        new ToolsealError(error.code, error.message, {
          file: this.#root.source.file,
          pointer: this.#node(undefined).pointer,
        }),
      )
      return undefined
    }
  }

  #keyword(keyword: string, source: JsonObject, schema: SchemaObject, same?: SameValue): void {
    const value = source[keyword]
    let converted: unknown
    if (keyword === 'type')
      converted = value === null && this.workshop.description.version !== '3.1' ? undefined : convertType(value, this)
    else if (TEXT_KEYWORDS.has(keyword)) {
      converted =
        typeof value === 'string'
          ? value || undefined
          : this.workshop.description.references.text(this.#site(source), keyword)
      this.workshop.budget.spendOn(converted)
    } else if (SUBSCHEMA_KEYWORDS.has(keyword)) {
      this.#subschemas(keyword, source, schema, same)
      return
    } else if (NUMBER_KEYWORDS.has(keyword)) {
      converted =
        typeof value === 'boolean' && keyword.startsWith('exclusive') ? undefined : convertNumber(keyword, value, this)
    } else if (keyword === 'pattern') converted = this.workshop.budget.spendOn(convertPattern(value, keyword, this))
    else if (keyword === 'uniqueItems' || keyword === 'deprecated') converted = isTrue(value) || undefined
    else if (keyword === 'const' || keyword === 'default')
      converted = this.workshop.budget.spendOn(retyped(value, source.type))

    if (converted !== undefined) schema[keyword] = converted
  }

  #subschemas(keyword: string, source: JsonObject, schema: SchemaObject, around?: SameValue): void {
    const value = source[keyword]
    if (this.#reading.isBase && around?.inherits && this.workshop.subtypes.isChoice(this.#site(source), keyword)) return
    const hidden = keyword === 'not' || keyword === 'if' ? undefined : around?.hidden
    const same =
      around && IN_PLACE.has(keyword)
        ? { hidden, isRoot: around.isRoot, inherits: around.inherits && keyword === 'allOf' }
        : undefined
    const shape = keyword === 'items' && Array.isArray(value) ? 'list' : SUBSCHEMA_KEYWORDS.get(keyword)
    if (shape === 'one') {
      const isFlag = typeof value === 'string' && /^(true|false)$/.test(value)
      schema[keyword] = this.#below(keyword, isFlag ? isTrue(value) : value, same)
      return
    }
    this.#path.push(keyword)
    if (shape === 'map') schema[keyword] = this.#schemaMap(keyword, value, same ?? around)
    else {
      const list = (Array.isArray(value) ? value : [value]).map((member, index) => this.#below(index, member, same))
      if (list.length > 0) schema[keyword === 'items' ? 'prefixItems' : keyword] = list
    }
    this.#path.pop()
    if (shape === 'list' && keyword === 'items' && source.additionalItems !== undefined)
      schema.items = this.#below('additionalItems', source.additionalItems)
  }

  #schemaMap(keyword: string, written: unknown, same?: SameValue): Record<string, JsonSchema> {
    const schemas: Record<string, JsonSchema> = {}
    if (isReference(written)) {
      const target = this.#follow(written.$ref)
      if (!target) return schemas
      const inner = new Converter(this.workshop, target, { direction: this.#reading.direction }, this.#usage)
      inner.#nesting = this.#nesting + 1
      if (inner.#nesting <= MOST_NESTED_MAPS) return inner.#schemaMap(keyword, target.value, same)
      this.fault(`This \`${keyword}\` holds itself through \`$ref\`. Refer to the schema that has it instead.`)
      return schemas
    }
    if (!isObject(written)) {
      if (!Array.isArray(written) || written.length > 0) this.fault(`\`${keyword}\` must be an object.`)
      return schemas
    }
    for (const name in written) {
      if (keyword === 'properties' && same?.hidden?.has(name)) continue
      const key = keyword === 'patternProperties' ? convertPattern(name, name, this) : name
      this.workshop.budget.spendOn(key)
      if (key !== undefined)
        setOwn(schemas, key, this.#below(name, written[name], keyword === 'dependentSchemas' ? same : undefined))
    }
    return schemas
  }

  #dependencies(keyword: string, value: unknown, schema: SchemaObject, same?: SameValue): void {
    if (!isObject(value)) {
      this.fault(`\`${keyword}\` must be an object.`, keyword)
      return
    }
    this.#path.push(keyword)
    for (const name of Object.keys(value).sort(compareText)) {
      const dependency = value[name]
      const isList = Array.isArray(dependency)
      const converted = isList
        ? [...new Set(dependency.map(textOf))].filter((other) => !same?.hidden?.has(other))
        : this.#below(name, dependency, same && { ...same, inherits: false })
      addToAllOf(schema, {
        [isList ? 'dependentRequired' : 'dependentSchemas']: Object.fromEntries([[name, converted]]),
      })
    }
    this.#path.pop()
  }

  /** The keywords whose meaning depends on others. */
  #combineKeywords(source: JsonObject, schema: SchemaObject, same?: SameValue): void {
    if (source.exclusiveMinimum === true || source.exclusiveMaximum === true) applyExclusiveFlags(source, schema)
    if (source.enum !== undefined && source.enum !== null) {
      const values = isReference(source.enum) ? this.#follow(source.enum.$ref)?.value : source.enum
      applyEnum(this.workshop.budget.spendOn(values), schema, this)
    }
    if (isBinary(source)) applyBase64(schema)
    if (source.dependentRequired) this.#dependencies('dependentRequired', source.dependentRequired, schema, same)
    if (source.dependencies) this.#dependencies('dependencies', source.dependencies, schema, same)
    if (source.required !== undefined || source.properties !== undefined) this.#required(source, schema, same?.hidden)
    if (source.discriminator !== undefined && !(this.#reading.isBase && same?.inherits)) {
      applyDiscriminator(this, this.#node(source), schema, same && { ...same, inherits: false })
    }
    if (schema.oneOf && this.#branchesHideFields(source)) {
      addUnion(schema, schema.oneOf as JsonSchema[])
      delete schema.oneOf
    }
  }

  #required(source: JsonObject, schema: SchemaObject, hidden?: ReadonlySet<string>): void {
    const left = applyRequired(source, schema, hidden, this)
    this.workshop.budget.spendOn(schema.required)
    if (left.length === 0) return
    this.#usage.hidesFields = true
    if (this.#reading.direction === 'input') refuseFields(left, schema)
  }

  /** A hidden field that a branch required may be all that told it from another. */
  #branchesHideFields({ oneOf }: JsonObject): boolean {
    const { fields } = this.workshop
    return (
      Array.isArray(oneOf) && oneOf.some((branch) => fields.requiresHidden(this.#site(branch), this.#reading.direction))
    )
  }
}
