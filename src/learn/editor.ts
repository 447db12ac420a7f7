// Writes Overlay actions. A change behind a `$ref` first gives the place a copy of its own, so that nothing else changes.
import { posix } from 'node:path'
import { getOwn, isObject, type JsonObject, pointerKeys, setOwn } from '../base/json.js'
import { at, isReference, type Node, type SourceFile } from '../openapi/node.js'
import { documentUrl, References, type SourceFiles } from '../openapi/references.js'

/** A place in the description, as if every `$ref` on the way were replaced by what it leads to. */
export type Keys = (string | number)[]

export interface Action {
  target: string
  description: string
  update?: unknown
  copy?: string
  remove?: true
}

const PATH_ITEM = 2
const OPERATION = 3

export class Editor {
  readonly actions: Action[] = []
  /** The description of the actions to come. */
  reason = ''
  readonly #root: Node<unknown>
  readonly #references: References

  /** It changes the value of `root` as the actions will. */
  constructor(root: SourceFile, sources: SourceFiles) {
    this.#root = { value: root.value, source: root, pointer: '' }
    this.#references = new References(new Map([...sources, [root.url, root]]))
  }

  read(keys: Keys): unknown {
    const values = this.#references.chain(this.#nodeAt(keys)).map(({ value }) => value)
    if (!values.every(isObject)) return values.at(-1)
    const { $ref: _, ...merged } = Object.fromEntries(values.toReversed().flatMap((value) => Object.entries(value)))
    return merged
  }

  object(keys: Keys): JsonObject {
    const value = this.read(keys)
    return isObject(value) ? value : {}
  }

  /** The places of a list's items. */
  items(keys: Keys): Keys[] {
    const list = this.read(keys)
    return Array.isArray(list) ? list.map((_, index) => [...keys, index]) : []
  }

  /** What is written at a place, fit to stand anywhere in the main file. */
  written(keys: Keys, isResolved = false): unknown {
    const node = this.#nodeAt(keys)
    return this.#movable(isResolved ? this.#references.resolve(node) : node)
  }

  /** Gives an object a field, in the place of any that it has. */
  set(keys: Keys, field: string, value: unknown): void {
    const holder = this.#open(keys, field, value)
    const present = getOwn(holder, field)
    const isLonger =
      Array.isArray(present) && Array.isArray(value) && present.every((item, index) => item === value[index])
    if (isLonger) {
      for (const item of value.slice(present.length)) this.append(keys, field, item)
      return
    }
    const isPlain = (one: unknown): boolean => typeof one !== 'object'
    const isEmpty = isObject(present) && isObject(value) && Object.keys(present).length === 0
    if (present !== undefined && !isEmpty && !(isPlain(present) && isPlain(value))) this.remove([...keys, field])
    this.#update(keys, { [field]: value })
  }

  append(keys: Keys, field: string, item: unknown): void {
    const holder = this.#open(keys, field, [])
    if (isReference(holder[field])) this.#inline([...keys, field])
    this.#act(keys, { update: { [field]: [item] } })
    holder[field] = [...((holder[field] ?? []) as unknown[]), structuredClone(item)]
  }

  remove(keys: Keys): void {
    const key = keys.at(-1) as string | number
    const holder = this.#open(keys.slice(0, -1), key)
    this.#act(keys, { remove: true })
    if (Array.isArray(holder)) holder.splice(key as number, 1)
    else delete holder[key]
  }

  #nodeAt(keys: Keys): Node<unknown> {
    return keys.reduce((node: Node<unknown>, key) => {
      const fields = this.#references.chain(node).map((link) => at(link, key))
      return fields.find(({ value }) => value !== undefined) ?? at(node, key)
    }, this.#root)
  }

  #own(keys: Keys): JsonObject {
    return keys.reduce(at, this.#root).value as JsonObject
  }

  /** Makes sure that an action can reach this field of this object. `like` is the kind of value that it is to have. */
  #open(keys: Keys, field: string | number, like?: unknown): JsonObject {
    for (const [depth, key] of [...keys, field].entries()) {
      const here = keys.slice(0, depth)
      if (depth !== PATH_ITEM && depth !== OPERATION) while (isReference(this.#own(here))) this.#inline(here)
      else if (isReference(this.#own(here)) && !Object.hasOwn(this.#own(here), key)) this.#pull(here, String(key), like)
    }
    return this.#own(keys)
  }

  /** A path item or an operation keeps its `$ref`, and with it its policy. One field is restated beside it. */
  #pull(keys: Keys, field: string, like: unknown): void {
    const behind = this.#nodeAt([...keys, field])
    const restated = keys.length === PATH_ITEM ? this.#referenceTo(behind) : this.#movable(behind)
    const value = behind.value === undefined ? (Array.isArray(like) ? [] : {}) : restated
    const { $ref } = this.#own(keys)
    this.#dropReference(keys)
    this.#update(keys, { $ref, [field]: value })
  }

  #inline(keys: Keys): void {
    const node = this.#nodeAt(keys)
    const { $ref, ...beside } = node.value as JsonObject
    const target = this.#references.target($ref as string, node)
    const content = this.#movable(target)
    if (!isObject(content)) {
      this.#act(keys, { remove: true })
      this.#update(keys.slice(0, -1), { [keys.at(-1) as string]: content })
      return
    }
    this.#dropReference(keys)
    if (target.source === this.#root.source && Object.keys(beside).every((key) => key === 'description')) {
      this.#act(keys, { copy: this.#query(pointerKeys(target.pointer)) })
      for (const [key, value] of Object.entries(content)) setOwn(this.#own(keys), key, value)
    } else
      this.#update(keys, Object.fromEntries(Object.entries(content).filter(([key]) => !Object.hasOwn(beside, key))))
  }

  #dropReference(keys: Keys): void {
    this.#act([...keys, '$ref'], { remove: true })
    delete this.#own(keys).$ref
  }

  #update(keys: Keys, fields: JsonObject): void {
    this.#act(keys, { update: fields })
    for (const [key, value] of Object.entries(fields)) setOwn(this.#own(keys), key, JSON.parse(JSON.stringify(value)))
  }

  #act(keys: Keys, action: Pick<Action, 'update' | 'copy' | 'remove'>): void {
    this.actions.push({ target: this.#query(keys), description: this.reason, ...action })
  }

  /** A parameter is chosen by its name, which a new version of the description is less likely to change than its number. */
  #query(keys: Keys): string {
    const selectors = keys.map((key, depth) => {
      const holder = this.#own(keys.slice(0, depth))
      if (!Array.isArray(holder)) return literal(String(key))
      if (depth !== OPERATION + 1 || keys[OPERATION] !== 'parameters') return key
      const item = holder[Number(key)]
      const tests = (isReference(item) ? ['$ref'] : ['in', 'name']).map(
        (field) => `@[${literal(field)}] == ${literal(item[field])}`,
      )
      return `?${tests.join(' && ')}`
    })
    return `$${selectors.map((selector) => `[${selector}]`).join('')}`
  }

  #movable({ value, source }: Node<unknown>): unknown {
    if (value === undefined) return undefined
    const rebase = (reference: string): string =>
      this.#addressOf(documentUrl(reference, source.url) ?? '') + (/#.*/s.exec(reference)?.[0] ?? '')
    return JSON.parse(JSON.stringify(value), (key, part) =>
      key === '$ref' && typeof part === 'string' && source !== this.#root.source ? rebase(part) || '#' : part,
    )
  }

  #referenceTo({ source, pointer }: Node<unknown>): JsonObject {
    return { $ref: `${this.#addressOf(source.url)}#${encodeURI(pointer)}` }
  }

  /** Relative where it can be, so that the overlay works in any checkout. */
  #addressOf(url: string): string {
    const [from, to] = [new URL(this.#root.source.url), new URL(url)]
    if (from.href === to.href) return ''
    if (from.protocol !== to.protocol || from.host !== to.host) return url
    return `./${posix.relative(posix.dirname(from.pathname), to.pathname)}${to.search}`
  }
}

/** A string of RFC 9535, whatever it holds. */
function literal(text: string): string {
  return typeof text === 'string' && /^[ -&(-[\]-~]*$/.test(text) ? `'${text}'` : JSON.stringify(text)
}
