import { getOwn, isObject } from '../../base/json.js'
import { definition, eachSubschema, type JsonType, NUMBER_KEYWORDS, typeOf, valuesOf } from '../../manifest/schema.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { spend } from '../limits.js'
import type { Validator } from '../validate/validator.js'

const BRANCHES = ['allOf', 'anyOf', 'oneOf', 'then', 'else', 'dependentSchemas']
/** A condition speaks of a type even where it rules a value out. */
const CONDITION_BRANCHES = [...BRANCHES, 'not', 'if']
const KEYWORDS_BY_TYPE: [JsonType, string[]][] = [
  ['string', ['pattern', 'minLength', 'maxLength']],
  ['number', NUMBER_KEYWORDS],
  ['array', ['items', 'prefixItems', 'contains', 'minItems', 'maxItems', 'uniqueItems']],
  ['object', ['properties', 'additionalProperties', 'patternProperties', 'required']],
]

/** What the schemas for one place in a value say of it, through references and branches. It guides reading; it is no check. */
export class Shape {
  readonly #validator: Validator
  readonly #branches: string[]
  readonly #roots: JsonSchema[]
  readonly #nodes = new Set<SchemaObject>()
  #types?: Set<JsonType>

  constructor(validator: Validator, roots: JsonSchema[], branches = BRANCHES) {
    this.#validator = validator
    this.#branches = branches
    this.#roots = roots
    const add = (schema?: JsonSchema): unknown => isObject(schema) && this.#nodes.add(schema)
    roots.forEach(add)
    for (const node of this.#nodes) {
      if (typeof node.$ref === 'string') add(definition(validator.$defs, node.$ref))
      if (branches.some((keyword) => keyword in node))
        eachSubschema(node, (part, keyword) => branches.includes(keyword) && add(part))
    }
    spend(this.#nodes.size * 20)
  }

  static ofCondition(validator: Validator, condition: JsonSchema): Shape {
    return new Shape(validator, [condition], CONDITION_BRANCHES)
  }

  /** Empty when the schemas name no type. */
  get types(): ReadonlySet<JsonType> {
    if (this.#types) return this.#types
    const declared = [...this.#nodes].flatMap(
      (node) => [node.type ?? [], listedIn(node).map(typeOf)].flat() as JsonType[],
    )
    const implied = KEYWORDS_BY_TYPE.filter(([, keywords]) => this.#some((node) => keywords.some((key) => key in node)))
    const isImplied = declared.length === 0 || this.#branches === CONDITION_BRANCHES
    this.#types = new Set([...declared, ...(isImplied ? implied.map(([type]) => type) : [])])
    return this.#types
  }

  get isNumeric(): boolean {
    return this.types.has('number') || this.types.has('integer')
  }

  /** Whether this is the only type, null aside. */
  isOnly(type: JsonType): boolean {
    return this.types.has(type) && this.types.size === (this.types.has('null') ? 2 : 1)
  }

  get names(): string[] {
    return [...new Set([...this.#nodes].flatMap((node) => Object.keys(node.properties ?? {})))]
  }

  /** Whether an object invites keys that it does not name. One that names some and is silent on the rest does not. */
  get isOpen(): boolean {
    return this.names.length === 0 || this.#some((node) => Boolean(node.additionalProperties || node.patternProperties))
  }

  /** Whether any schema speaks of this place. */
  get isMentioned(): boolean {
    return this.#nodes.size > 0
  }

  declares(key: string): boolean {
    return this.#some((node) => Object.hasOwn(node.properties ?? {}, key))
  }

  lists(value: unknown): boolean {
    return this.#some((node) => listedIn(node).includes(value))
  }

  accepts(value: unknown): boolean {
    return this.#roots.some((root) => this.#validator.accepts(root, value))
  }

  member(key: string): Shape {
    return this.#below((node) => {
      const declared = getOwn((node.properties ?? {}) as SchemaObject, key)
      const constants = listedIn(node).flatMap((value) => (isObject(value) ? constant(getOwn(value, key)) : []))
      return [declared ?? [node.additionalProperties, Object.values(node.patternProperties ?? {})], constants]
    })
  }

  item(): Shape {
    return this.#below((node) => [
      node.items,
      node.prefixItems,
      node.contains,
      listedIn(node).filter(Array.isArray).flat().flatMap(constant),
    ])
  }

  #below(pick: (node: SchemaObject) => unknown[]): Shape {
    return new Shape(
      this.#validator,
      [...this.#nodes].flatMap((node) => pick(node).flat(2).filter(isObject)),
      this.#branches,
    )
  }

  #some(test: (node: SchemaObject) => boolean): boolean {
    for (const node of this.#nodes) if (test(node)) return true
    return false
  }
}

function listedIn(node: SchemaObject): unknown[] {
  return valuesOf(node) ?? []
}

function constant(value: unknown): SchemaObject[] {
  return value === undefined ? [] : [{ const: value }]
}
