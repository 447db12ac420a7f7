// The fields of a body, named by dotted paths to which lists add nothing.
import { getOwn, isObject } from '../../base/json.js'
import type { JsonSchema, SchemaObject } from '../../manifest/types.js'
import {
  admitsType,
  BRANCH_KEYWORDS,
  declaredNames,
  ITEM_KEYWORDS,
  OTHER_FIELD_KEYWORDS,
  propertiesOf,
  valuesOf,
} from '../../schema/keywords.js'
import { type Defs, partsOf, subschemasAt } from '../../schema/subschemas.js'

/** The fields that tell one object from another, the most telling first. */
const NAMING = [
  'login username user_name fullname full_name displayname display_name name title subject summary filename file_name',
  'ref slug key path email label message text tag_name',
  'id _id iid uid uuid number sha',
  'state status phase type namespace amount currency',
]
const RANKS = new Map(NAMING.flatMap((names, rank) => names.split(' ').map((name) => [name, rank])))
const MOST_IN_SMALL = 10
export const USUAL_LIST = /^(items|data|results?|values?|records|entries|elements|rows|content|resources)$/i

/** From 0 for the most telling name, and -1 for a field that names nothing. */
export function namingRank(name: string): number {
  return RANKS.get(name.toLowerCase()) ?? -1
}

/** The field that holds a page's items, as in `{ total, items }`. An object with an id is no page. */
export function wrappedList(names: string[], isList: (name: string) => boolean): string | undefined {
  if (names.some((name) => /^(_?id|uu?id)$/i.test(name))) return undefined
  const lists = names.filter(isList)
  return lists.length === 1 ? lists[0] : lists.find((name) => USUAL_LIST.test(name))
}

/** What the schemas of a value say of its fields, or of those of its items. */
export class Fields {
  readonly names: Set<string>
  readonly #roots: JsonSchema[]
  readonly #$defs: Defs
  readonly #parts: SchemaObject[]
  #isOpen?: boolean
  #wrapped?: { name?: string }

  constructor(roots: JsonSchema[], $defs: Defs) {
    this.#roots = roots
    this.#$defs = $defs
    this.#parts = partsOf(roots, $defs, [...BRANCH_KEYWORDS, ...ITEM_KEYWORDS])
    this.names = declaredNames(this.#parts)
  }

  get isList(): boolean {
    return partsOf(this.#roots, this.#$defs, BRANCH_KEYWORDS).some((part) => part.items || part.type === 'array')
  }

  /** Whether there may be fields that are not named. An object that names some and is silent on others has none. */
  get isOpen(): boolean {
    this.#isOpen ??= this.#admitsOthers()
    return this.#isOpen
  }

  #admitsOthers(): boolean {
    if (this.names.size === 0) return !this.#isScalar
    const isFreeForm = (branch: JsonSchema): boolean => {
      const fields = new Fields([branch], this.#$defs)
      return fields.names.size === 0 && fields.isOpen && !(isObject(branch) && branch.required)
    }
    return this.#parts.some(
      (part) =>
        subschemasAt(part, OTHER_FIELD_KEYWORDS).some(Boolean) ||
        (!part.properties && subschemasAt(part, ['anyOf', 'oneOf']).some(isFreeForm)),
    )
  }

  /** Whether it has only a few fields, none of which has fields of its own. */
  get isSmall(): boolean {
    return this.names.size <= MOST_IN_SMALL && [...this.names].every((name) => this.field(name).names.size === 0)
  }

  get wrappedList(): string | undefined {
    const holdsItems = (name: string): boolean => {
      const field = this.field(name)
      return field.isList && !field.#isScalar
    }
    this.#wrapped ??= { name: this.isList ? undefined : wrappedList([...this.names], holdsItems) }
    return this.#wrapped.name
  }

  field(name: string): Fields {
    const roots = this.#parts.flatMap((part) => [getOwn(propertiesOf<JsonSchema>(part), name) ?? false])
    return new Fields(roots.filter(Boolean), this.#$defs)
  }

  get #isScalar(): boolean {
    const typed = this.#parts.filter((part) => (part.type || valuesOf(part)) && !part.items)
    const mayHoldFields = (part: SchemaObject): boolean =>
      valuesOf(part)?.some(isObject) ?? (admitsType(part, 'object') || admitsType(part, 'array'))
    return typed.length > 0 && !typed.some(mayHoldFields)
  }
}
