import { ToolsealError } from '../../base/errors.js'
import { compareText, isObject, pointerKeys } from '../../base/json.js'
import type { Description } from '../../openapi/description.js'
import { at, isReference } from '../../openapi/references.js'
import type { Node } from '../../openapi/types.js'
import type { Fields } from './fields.js'

/** A schema that a discriminator can choose, and the values that choose it. */
export interface Subtype {
  node: Node<unknown>
  values: string[]
}

export function discriminatorOf({ value }: Node<unknown>): string | undefined {
  const discriminator = isObject(value) ? value.discriminator : undefined
  const name = isObject(discriminator) ? discriminator.propertyName : discriminator
  return typeof name === 'string' && name !== '' ? name : undefined
}

export function locationOf({ source, pointer }: Node<unknown>): string {
  return `${source.url}#${pointer}`
}

/** Inheritance among the description's schemas. */
export class Subtypes {
  readonly #description: Description
  readonly #fields: Fields
  readonly #dispatched = new Map<unknown, Set<unknown>>()
  #heirs?: Map<unknown, Node<unknown>[]>

  constructor(description: Description, fields: Fields) {
    this.#description = description
    this.#fields = fields
  }

  /** What the discriminator's `mapping` names, by location. */
  mapped(parent: Node): Map<string, Subtype> {
    const subtypes = new Map<string, Subtype>()
    const mapping = at(at(parent, 'discriminator'), 'mapping')
    for (const value of isObject(mapping.value) ? Object.keys(mapping.value).sort(compareText) : []) {
      const node = this.#mappingTarget(at(mapping, value))
      if (!node) continue
      const subtype = subtypes.get(locationOf(node)) ?? { node, values: [] }
      subtype.values.push(value)
      subtypes.set(locationOf(node), subtype)
    }
    return subtypes
  }

  /** The mapped subtypes, and the named schemas that inherit from the parent, which their names choose. */
  all(parent: Node): Subtype[] {
    const subtypes = this.mapped(parent)
    const taken = new Set([...subtypes.values()].flatMap(({ values }) => values))
    for (const node of this.#heirsOf(parent)) {
      const named = at(node, 'x-ms-discriminator-value').value ?? at(node, 'x-discriminator-value').value
      const value = String(named ?? pointerKeys(node.pointer).at(-1))
      if (!subtypes.has(locationOf(node)) && !taken.has(value))
        subtypes.set(locationOf(node), { node, values: [value] })
    }
    subtypes.delete(locationOf(parent))
    return [...subtypes.values()]
  }

  /**
   * Whether `child`, which takes in `parent` through `allOf`, means only the parent's own fields. It does when the
   * parent chooses among its children: taking in that choice too would be circular.
   */
  extendsBase(child: Node<unknown>, parent: Node<unknown>): boolean {
    if (!isObject(parent.value)) return false
    if (parent.value.oneOf === undefined && parent.value.anyOf === undefined)
      return discriminatorOf(parent) !== undefined
    let below = this.#dispatched.get(parent.value)
    if (!below) {
      const parts = this.#fields.parts(parent, ['allOf', 'anyOf', 'oneOf'])
      below = new Set(parts.map(({ value }) => value))
      this.#dispatched.set(parent.value, below)
    }
    return below.has(child.value)
  }

  #mappingTarget(entry: Node<unknown>): Node<unknown> | undefined {
    const written = String(entry.value)
    const isName = !/[#/]|\.(json|ya?ml)$/.test(written)
    try {
      if (!isName) return this.#description.references.target(written, entry)
      const named = this.#namedSchemas()
      if (named && at(named, written).value !== undefined) return at(named, written)
    } catch (error) {
      if (!(error instanceof ToolsealError)) throw error
    }
    this.#description.warn(
      'mapping-unresolved',
      `The discriminator's mapping to "${written}" leads nowhere, and is ignored.`,
      entry,
    )
    return undefined
  }

  #namedSchemas(): Node | undefined {
    const { references, document } = this.#description
    const components = references.object(document, 'components')
    return (components && references.object(components, 'schemas')) ?? references.object(document, 'definitions')
  }

  #heirsOf(parent: Node): Node<unknown>[] {
    if (!this.#heirs) {
      this.#heirs = new Map()
      const named = this.#namedSchemas()
      for (const name of Object.keys(named?.value ?? {}).sort(compareText)) {
        const heir = at(named as Node, name)
        if (!isObject(heir.value) || (heir.value.allOf === undefined && !isReference(heir.value))) continue
        const [, first, ...rest] = this.#fields.parts(heir)
        // A name that only points at another file stands for the schema there.
        const [node, ancestors] = isReference(heir.value)
          ? [first, first?.source === heir.source ? [] : rest]
          : [heir, [first, ...rest]]
        for (const ancestor of ancestors) {
          if (!node || !ancestor || !discriminatorOf(ancestor)) continue
          if (!this.#heirs.has(ancestor.value)) this.#heirs.set(ancestor.value, [])
          this.#heirs.get(ancestor.value)?.push(node.pointer === '' ? heir : node)
        }
      }
    }
    return this.#heirs.get(parent.value) ?? []
  }
}
