import { getOwn, isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import { SUBSCHEMA_KEYWORDS, TEXT_KEYWORDS } from '../../schema/keywords.js'
import { type Defs, definition } from '../../schema/subschemas.js'
import { isEqual } from '../equal.js'
import { Fixpoint } from './fixpoint.js'

/** Whether two schemas are written alike, but for their text and the names of the definitions that they use. */
export class SchemaEquality {
  readonly #ignored: ReadonlySet<string>
  readonly #defs: [Defs, Defs]
  readonly #targetsDiffer = new Fixpoint<true>().relation((a, b) => (this.schemas(a, b) ? undefined : true))

  constructor(defsOfA: Defs, defsOfB: Defs, ignored = TEXT_KEYWORDS) {
    this.#ignored = ignored
    this.#defs = [defsOfA, defsOfB]
  }

  schemas(a: JsonSchema | undefined, b: JsonSchema | undefined): boolean {
    if (!isObject(a) || !isObject(b)) return a === b
    for (const keyword in b) if (!this.#ignored.has(keyword) && !Object.hasOwn(a, keyword)) return false
    for (const keyword in a) if (!this.#ignored.has(keyword) && !this.keyword(a, b, keyword)) return false
    return true
  }

  keyword(a: SchemaObject, b: SchemaObject, keyword: string): boolean {
    const [left, right] = [getOwn(a, keyword), getOwn(b, keyword)]
    if (left === undefined || right === undefined) return left === right
    if (keyword === '$ref') {
      const targetOfA = definition(this.#defs[0], left)
      const targetOfB = definition(this.#defs[1], right)
      return targetOfA !== undefined && targetOfB !== undefined && !this.#targetsDiffer(targetOfA, targetOfB)
    }
    const holds = SUBSCHEMA_KEYWORDS.get(keyword)
    if (!holds) return isEqual(left, right)
    if (holds === 'one') return this.schemas(left as JsonSchema, right as JsonSchema)
    if (Array.isArray(left) && Array.isArray(right)) {
      return left.length === right.length && left.every((member, index) => this.schemas(member, right[index]))
    }
    const keys = Object.keys(left as Defs)
    return (
      keys.length === Object.keys(right as Defs).length &&
      keys.every((key) => this.schemas((left as Defs)[key], getOwn(right as Defs, key)))
    )
  }
}
