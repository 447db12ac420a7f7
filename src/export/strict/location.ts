import { isObject } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'

/** Why a tool cannot be strict. It is thrown for many tools, so it is no `Error` and gathers no stack. */
export class NotStrict {
  constructor(readonly reason: string) {}
}

/** One place in a tool's arguments, shared by all the alternatives that reach it, and what a null there means. */
export class InstanceLocation {
  readonly #fields = new Map<string, InstanceLocation>()
  #items?: InstanceLocation
  #nullMeans?: 'absent' | 'null'

  constructor(readonly path = '') {}

  field(name: string): InstanceLocation {
    return getOrCreate(this.#fields, name, () => new InstanceLocation(this.path ? `${this.path}.${name}` : name))
  }

  items(): InstanceLocation {
    this.#items ??= new InstanceLocation(`${this.path}[]`)
    return this.#items
  }

  /** A null that could mean both would either clear a field by mistake or fail to clear it. */
  nullMeans(meaning: 'absent' | 'null'): void {
    if (this.#nullMeans && this.#nullMeans !== meaning) this.refuse('can be left out or be null, and the two differ')
    this.#nullMeans = meaning
  }

  refuse(cause: string): never {
    throw new NotStrict(`\`${this.path}\` ${cause}`)
  }

  /** The value without the nulls that stand for absent fields. */
  restore(value: unknown): unknown {
    const items = this.#items
    if (Array.isArray(value)) return items ? value.map((item) => items.restore(item)) : value
    if (!isObject(value)) return value
    const fields = Object.entries(value).flatMap(([name, field]) => {
      const location = this.#fields.get(name)
      if (!location) return [[name, field]]
      return field === null && location.#nullMeans === 'absent' ? [] : [[name, location.restore(field)]]
    })
    return Object.fromEntries(fields)
  }
}
