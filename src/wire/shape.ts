import { getOwn, isObject } from '../base/json.js'
import { groupBy, identities } from '../base/maps.js'
import { spend } from '../base/request-limits.js'
import type { JsonSchema, SchemaObject } from '../manifest/types.js'
import { foldName } from '../router/fold.js'
import {
  definition,
  eachSubschema,
  IN_PLACE,
  type JsonType,
  NUMBER_KEYWORDS,
  typeOf,
  valuesOf,
} from '../schema/subschemas.js'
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

/** One shape for each set of schemas, so that no walk of a recursive schema makes more than it has parts. */
const shapes = new WeakMap<Validator, Map<string, Shape>>()
const STEPS_PER_BRANCH = 20
const MOST_SHAPES = 100_000
const identify = identities()

/** What the schemas for one place in a value say of it, through references and branches. It guides reading; it is no check. */
export class Shape {
  readonly #validator: Validator
  readonly #branches: string[]
  readonly #roots: JsonSchema[]
  readonly #nodes = new Set<SchemaObject>()
  readonly #members = new Map<string | undefined, Shape>()
  #types?: Set<JsonType>
  #declared?: Set<string>
  #mentioned?: Set<string>
  #spellings?: Map<string, string[]>
  #knownUnions?: JsonSchema[][]
  #item?: Shape
  #isInteger?: boolean

  /** `skipped` are the branches of unions that a value is known not to take. */
  constructor(validator: Validator, roots: JsonSchema[], branches = BRANCHES, skipped: JsonSchema[] = []) {
    this.#validator = validator
    this.#branches = branches
    this.#roots = roots
    const add = (schema?: JsonSchema): unknown => isObject(schema) && this.#nodes.add(schema)
    const isSkipped = new Set(skipped)
    roots.forEach(add)
    for (const node of this.#nodes) {
      if (typeof node.$ref === 'string') add(definition(validator.$defs, node.$ref))
      if (branches.some((keyword) => keyword in node))
        eachSubschema(node, (part, keyword) => branches.includes(keyword) && !isSkipped.has(part) && add(part))
    }
    spend(this.#nodes.size * 20)
  }

  static of(validator: Validator, schema: object): Shape {
    return shared(validator, [schema as SchemaObject], BRANCHES)
  }

  static ofCondition(validator: Validator, condition: JsonSchema): Shape {
    return shared(validator, [condition].filter(isObject), CONDITION_BRANCHES)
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

  /** Whether a number here must be an integer, and not merely may be one. */
  get isInteger(): boolean {
    const insists = ({ type, format }: SchemaObject): boolean =>
      /^u?int/.test(String(format)) || ([type].flat().includes('integer') && ![type].flat().includes('number'))
    this.#isInteger ??=
      (this.types.has('integer') && !this.types.has('number')) || this.#without(this.#unions.flat()).#some(insists)
    return this.#isInteger
  }

  /** Whether this is the only type, null aside. */
  isOnly(type: JsonType): boolean {
    return this.types.has(type) && this.types.size === (this.types.has('null') ? 2 : 1)
  }

  get names(): string[] {
    return [...this.#declaredNames]
  }

  /** Every name that the schemas speak of, be it to declare, demand or refuse it. */
  get mentioned(): ReadonlySet<string> {
    this.#mentioned ??= new Set([...this.#nodes].flatMap(namesIn))
    return this.#mentioned
  }

  /** The mentioned names that a backend could take this key for, itself included. */
  spellingsOf(key: string): string[] {
    this.#spellings ??= groupBy(this.mentioned, foldName)
    return this.#spellings.size === 0 ? [] : (this.#spellings.get(foldName(key)) ?? [])
  }

  get defaults(): unknown[] {
    return [...this.#nodes].flatMap((node) => (node.default == null ? [] : [node.default]))
  }

  /** Whether an object invites keys that it does not name. One that names some and is silent on the rest does not. */
  get isOpen(): boolean {
    return this.#declaredNames.size === 0 || this.isMap
  }

  get isMap(): boolean {
    return this.#some((node) => Boolean(node.additionalProperties || node.patternProperties))
  }

  /** Whether a condition says anything of the value here, beyond that it is there and is not null. */
  get speaksOfValue(): boolean {
    return this.types.size > (this.types.has('null') ? 1 : 0)
  }

  /** Whether a condition judges the values of keys that it does not name. */
  get readsAnyKey(): boolean {
    return this.member(undefined).isMentioned
  }

  /** Whether a condition names this key, or judges its value. */
  reads(key: string): boolean {
    return this.mentioned.has(key) || this.readsAnyKey
  }

  /** Whether any schema speaks of this place. */
  get isMentioned(): boolean {
    return this.#nodes.size > 0
  }

  declares(key: string): boolean {
    return this.#declaredNames.has(key)
  }

  lists(value: unknown): boolean {
    return this.#some((node) => listedIn(node).includes(value))
  }

  accepts(value: unknown): boolean {
    return this.#roots.some((root) => this.#validator.accepts(root, value))
  }

  /** The shape without the branches of its unions that this value does not fit. */
  narrowTo(value: unknown): Shape {
    const unfit = this.#unions.flatMap((union) => {
      spend(union.length * STEPS_PER_BRANCH)
      const others = union.filter((branch) => !this.#validator.accepts(branch, value))
      return others.length < union.length ? others : []
    })
    return unfit.length === 0 ? this : this.#without(unfit)
  }

  /** All the keys that no schema mentions share one shape, which is also that of no key. */
  member(key: string | undefined): Shape {
    const name = key !== undefined && this.mentioned.has(key) ? key : undefined
    const known = this.#members.get(name)
    if (known) return known
    const member = this.#below((node) => {
      const others = [
        node.additionalProperties,
        node.unevaluatedProperties,
        Object.values(node.patternProperties ?? {}),
      ]
      if (name === undefined) return others
      const constants = listedIn(node).flatMap((value) => (isObject(value) ? constant(getOwn(value, name)) : []))
      return [getOwn((node.properties ?? {}) as SchemaObject, name) ?? others, constants]
    })
    this.#members.set(name, member)
    return member
  }

  item(): Shape {
    this.#item ??= this.#below((node) => [
      node.items,
      node.prefixItems,
      node.unevaluatedItems,
      node.contains,
      listedIn(node).filter(Array.isArray).flat().flatMap(constant),
    ])
    return this.#item
  }

  get #declaredNames(): Set<string> {
    this.#declared ??= new Set([...this.#nodes].flatMap((node) => Object.keys(node.properties ?? {})))
    return this.#declared
  }

  get #unions(): JsonSchema[][] {
    this.#knownUnions ??= [...this.#nodes].flatMap(({ anyOf, oneOf }) => [anyOf, oneOf].filter(Array.isArray))
    return this.#knownUnions
  }

  /** It is not kept: a caller could ask for any number of them. */
  #without(skipped: JsonSchema[]): Shape {
    return new Shape(this.#validator, this.#roots, this.#branches, skipped)
  }

  #below(pick: (node: SchemaObject) => unknown[]): Shape {
    const roots = [...this.#nodes].flatMap((node) => pick(node).flat(2).filter(isObject))
    return shared(this.#validator, roots, this.#branches)
  }

  #some(test: (node: SchemaObject) => boolean): boolean {
    for (const node of this.#nodes) if (test(node)) return true
    return false
  }
}

function shared(validator: Validator, roots: SchemaObject[], branches: string[]): Shape {
  const known = shapes.get(validator) ?? new Map<string, Shape>()
  const key = `${branches.length}:${[...new Set(roots.map(identify))]}`
  const shape = known.get(key) ?? new Shape(validator, roots, branches)
  if (known.size >= MOST_SHAPES) known.clear()
  shapes.set(validator, known.set(key, shape))
  return shape
}

/** A name under `not` or `if` counts too: another spelling of it would escape the one or choose the other's branch. */
function namesIn(node: SchemaObject): string[] {
  const { properties = {}, required = [], dependentRequired = {}, dependentSchemas = {} } = node
  const tests = [node.not, node.if].filter(isObject).flatMap(withBranches)
  const nameSchemas = [node.propertyNames].filter(isObject).flatMap(withBranches)
  return [
    ...[properties, dependentRequired, dependentSchemas, ...listedIn(node).filter(isObject)].flatMap((holder) =>
      Object.keys(holder as object),
    ),
    ...([required, ...Object.values(dependentRequired as object)].flat() as string[]),
    ...nameSchemas.flatMap(listedIn).map(String),
    ...tests.flatMap((test) => [...Object.keys(test.properties ?? {}), ...((test.required ?? []) as string[])]),
  ]
}

function withBranches(schema: SchemaObject): SchemaObject[] {
  const parts = new Set([schema])
  for (const part of parts)
    eachSubschema(part, (inner, keyword) => IN_PLACE.has(keyword) && isObject(inner) && parts.add(inner))
  return [...parts]
}

function listedIn(node: SchemaObject): unknown[] {
  return valuesOf(node) ?? []
}

function constant(value: unknown): SchemaObject[] {
  return value === undefined ? [] : [{ const: value }]
}
