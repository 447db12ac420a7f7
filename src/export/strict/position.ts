import { isObject } from '../../base/json.js'

/** Why a tool cannot be strict. It is thrown for many tools, so it is no `Error` and gathers no stack. */
export class NotStrict {
  constructor(readonly reason: string) {}
}

/** One place in a tool's arguments, shared by all the alternatives that reach it, and what a null there means. */
export class Position {
  readonly #fields = new Map<string, Position>()
  #items?: Position
  #nullMeans?: 'absent' | 'null'

  constructor(readonly path = '') {}

  field(name: string): Position {
    const position = this.#fields.get(name) ?? new Position(this.path ? `${this.path}.${name}` : name)
    this.#fields.set(name, position)
    return position
  }

  items(): Position {
    this.#items ??= new Position(`${this.path}[]`)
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
      const position = this.#fields.get(name)
      if (!position) return [[name, field]]
      return field === null && position.#nullMeans === 'absent' ? [] : [[name, position.restore(field)]]
    })
    return Object.fromEntries(fields)
  }
}
