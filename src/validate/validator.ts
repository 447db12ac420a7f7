import type { Ajv2020, ErrorObject, ValidateFunction } from 'ajv/dist/2020.js'
import { metered, spend } from '../base/request-limits.js'
import type { JsonSchema, Manifest } from '../manifest/types.js'
import { definition, eachSubschema } from '../schema/subschemas.js'
import { createAjv, type Referenced } from './ajv.js'
import { mostTelling } from './explain.js'
import { prepare } from './prepare.js'

interface Verdict {
  errors: ErrorObject[]
  evaluated?: ValidateFunction['evaluated']
}

const STEPS_PER_REFERENCE = 20
const STEPS_PER_FAILURE = 60
/** A schema that refers to itself for the same value adds nothing by it. */
const IN_PROGRESS: Verdict = { errors: [] }

/** Validates JSON against the schemas of one manifest. Each part of a schema is compiled when a value first reaches it. */
export class Validator {
  readonly $defs: Manifest['$defs']
  readonly #tracksEvaluated: boolean
  #ajv?: Ajv2020
  /** Takes over from a schema that has an `unevaluated` keyword downward. */
  #tracker?: Validator
  readonly #bySchema = new WeakMap<object, ValidateFunction>()
  readonly #byText = new Map<string, ValidateFunction>()
  readonly #deferred = new Map<string, JsonSchema>()
  readonly #referenced = new Map<string, Referenced>()
  /** Within one check. Branches that share a reference would otherwise take time exponential in the value's depth. */
  readonly #verdicts = new Map<string, Map<unknown, Verdict>>()

  constructor($defs: Manifest['$defs'], tracksEvaluated = false) {
    this.#tracksEvaluated = tracksEvaluated
    this.$defs = $defs
  }

  /** Why the value is invalid, or nothing. It throws a `Denial` when the check takes too many steps. */
  check(schema: JsonSchema, value: unknown): ErrorObject[] {
    const validate = this.#compile(schema)
    try {
      return metered(() => validate(value)) ? [] : mostTelling(validate.errors ?? [])
    } finally {
      if (this.#verdicts.size > 0) this.#verdicts.clear()
      if (this.#tracker) this.#tracker.#verdicts.clear()
    }
  }

  accepts(schema: JsonSchema, value: unknown): boolean {
    return this.check(schema, value).length === 0
  }

  /** Compiles now all that the schema can reach, and throws if any of it cannot be compiled. */
  compileAll(root: JsonSchema): void {
    const pending = [root]
    const follow = (part: JsonSchema): void => {
      if (typeof part !== 'object') return
      if (typeof part.$ref === 'string') pending.push(this.#target(part.$ref))
      eachSubschema(part, follow)
    }
    for (let schema = pending.pop(); schema !== undefined; schema = pending.pop()) {
      if (typeof schema !== 'object' || this.#bySchema.has(schema)) continue
      if (this.#ownerOf(schema) === this) follow(this.#compile(schema).schema as JsonSchema)
      else this.#ownerOf(schema).compileAll(schema)
    }
  }

  #compile(schema: JsonSchema): ValidateFunction {
    const known = typeof schema === 'object' && this.#bySchema.get(schema)
    if (known) return known
    if (this.#ownerOf(schema) !== this) return this.#ownerOf(schema).#compile(schema)
    this.#ajv ??= createAjv((ref) => this.#follow(ref), this.#tracksEvaluated)
    const prepared = prepare(schema, (part) => {
      const $ref = `deferred:${this.#deferred.size}`
      this.#deferred.set($ref, part)
      return { $ref }
    })
    const text = JSON.stringify(prepared)
    const validate = this.#byText.get(text) ?? this.#ajv.compile(prepared)
    this.#byText.set(text, validate)
    if (typeof schema === 'object') this.#bySchema.set(schema, validate)
    return validate
  }

  #ownerOf(schema: JsonSchema): Validator {
    if (this.#tracksEvaluated || !needsTracking(schema)) return this
    this.#tracker ??= new Validator(this.$defs, true)
    return this.#tracker
  }

  #target(ref: string): JsonSchema {
    const target = this.#deferred.get(ref) ?? definition(this.$defs, ref)
    if (target === undefined) throw new Error(`The reference ${ref} leads nowhere.`)
    return target
  }

  #follow(ref: string): Referenced {
    const referenced: Referenced =
      this.#referenced.get(ref) ??
      ((data, { instancePath }) => {
        const { errors, evaluated } = this.#verdict(ref, data)
        spend(STEPS_PER_REFERENCE + errors.length * STEPS_PER_FAILURE)
        referenced.errors = errors.map((error) => ({ ...error, instancePath: instancePath + error.instancePath }))
        if (this.#tracksEvaluated) referenced.evaluated = copyEvaluated(evaluated)
        return errors.length === 0
      })
    this.#referenced.set(ref, referenced)
    return referenced
  }

  #verdict(ref: string, data: unknown): Verdict {
    const verdicts = this.#verdicts.get(ref) ?? new Map<unknown, Verdict>()
    const known = verdicts.get(data)
    if (known) return known
    this.#verdicts.set(ref, verdicts.set(data, IN_PROGRESS))
    const validate = this.#compile(this.#target(ref))
    const errors = validate(data) ? [] : mostTelling(validate.errors ?? [])
    const verdict = { errors, evaluated: validate.evaluated && { ...validate.evaluated } }
    verdicts.set(data, verdict)
    return verdict
  }
}

function needsTracking(schema: JsonSchema): boolean {
  return typeof schema === 'object' && ('unevaluatedProperties' in schema || 'unevaluatedItems' in schema)
}

/** The calling code adds to what it is given. */
function copyEvaluated(evaluated: Verdict['evaluated']): Verdict['evaluated'] {
  const { props, items } = evaluated ?? {}
  return { props: typeof props === 'object' ? { ...props } : props, items, dynamicProps: true, dynamicItems: true }
}
