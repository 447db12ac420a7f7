import { ToolsealError } from '../../base/errors.js'
import { compareText, isObject, type JsonObject, textOf } from '../../base/json.js'
import type { Description } from '../../openapi/description.js'
import { at, isReference, locationOf, type Node } from '../../openapi/node.js'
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

const UNIONS = ['oneOf', 'anyOf']

function hasUnion({ value }: Node): boolean {
  return value.oneOf !== undefined || value.anyOf !== undefined
}

/** Inheritance among the description's schemas. */
export class Subtypes {
  readonly #description: Description
  readonly #fields: Fields
  readonly #below = new Map<unknown, Set<unknown>>()
  #heirs?: Map<string, Subtype[]>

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
    for (const heir of this.#heirsOf(parent)) {
      const location = locationOf(heir.node)
      if (!subtypes.has(location) && !heir.values.some((value) => taken.has(value))) subtypes.set(location, heir)
    }
    // The parent itself, and what it inherits from, are no subtypes of it.
    const own = new Set(this.#fields.parts(parent).map(({ value }) => value))
    return [...subtypes.values()].filter(
      ({ node }) =>
        !own.has(node.value as JsonObject) && !this.#ownParts(node).some(({ value }) => value === parent.value),
    )
  }

  /** Whether this keyword of a schema chooses among its subtypes: a union with a discriminator, or of its own heirs. */
  isChoice(schema: Node, keyword: string): boolean {
    const branches = schema.value[keyword]
    if (!UNIONS.includes(keyword) || !Array.isArray(branches)) return false
    const inherits = (index: number): boolean =>
      this.#fields.parts(at(at(schema, keyword), index)).some(({ value }) => value === schema.value)
    return discriminatorOf(schema) !== undefined || branches.some((_, index) => inherits(index))
  }

  /**
   * Whether `child`, which takes in `parent` through `allOf`, means only the parent's own fields. It does when the
   * parent chooses among its children: taking in that choice too would be circular.
   */
  extendsBase(child: Node<unknown>, parent: Node<unknown>): boolean {
    return this.#ownParts(parent).some((part) => {
      if (!hasUnion(part)) return discriminatorOf(part) !== undefined
      if (!this.#below.has(part.value)) {
        const parts = UNIONS.some((keyword) => this.isChoice(part, keyword))
          ? this.#fields.parts(part, ['allOf', ...UNIONS])
          : []
        this.#below.set(part.value, new Set(parts.map(({ value }) => value)))
      }
      return this.#below.get(part.value)?.has(child.value)
    })
  }

  /** Whether a subtype chooses again by the same property, whose value its parent has already fixed. */
  choosesAgain(subtype: Node<unknown>, property: string): boolean {
    return this.#ownParts(subtype).some((part) => discriminatorOf(part) === property && !hasUnion(part))
  }

  /** Whether a schema is only another name for one. From 3.1 on, a `$ref` with fields beside it inherits instead. */
  isAlias(schema: unknown): boolean {
    return (
      isReference(schema) &&
      (this.#description.version !== '3.1' || (schema.properties ?? schema.required ?? schema.allOf) === undefined)
    )
  }

  /** A schema, under whatever name, and the `allOf` members written inside it. */
  #ownParts(node: Node<unknown>): Node[] {
    const schema = this.isAlias(node.value)
      ? this.#fields.parts(node, []).find(({ value }) => !this.isAlias(value))
      : node
    if (!isObject(schema?.value)) return []
    const { allOf } = schema.value
    const members = Array.isArray(allOf) ? allOf.map((_, index) => at(at(schema, 'allOf'), index)) : []
    return [schema as Node, ...members.flatMap((member) => (isReference(member.value) ? [] : this.#ownParts(member)))]
  }

  #mappingTarget(entry: Node<unknown>): Node<unknown> | undefined {
    const written = textOf(entry.value)
    const isName = !/[#/]|\.(json|ya?ml)$/.test(written)
    try {
      if (!isName) return this.#description.references.target(written, entry)
      const named = this.#namedSchemas()
        .map((schemas) => at(schemas, written))
        .filter(({ value }) => value !== undefined)
      if (named.length > 0) return named.find(({ source }) => source === entry.source) ?? named[0]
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

  #namedSchemas(): Node[] {
    const { references, documents } = this.#description
    return documents.flatMap((document) => {
      const components = references.object(document, 'components')
      return (
        (components && references.object(components, 'schemas')) ?? references.object(document, 'definitions') ?? []
      )
    })
  }

  #heirsOf(parent: Node): Subtype[] {
    if (!this.#heirs) {
      this.#heirs = new Map()
      for (const schemas of this.#namedSchemas()) {
        for (const name of Object.keys(schemas.value).sort(compareText))
          this.#noteHeir(this.#heirs, name, at(schemas, name))
      }
    }
    return this.#heirs.get(locationOf(parent)) ?? []
  }

  #noteHeir(heirs: Map<string, Subtype[]>, name: string, named: Node<unknown>): void {
    if (!isObject(named.value) || (named.value.allOf ?? named.value.$ref) === undefined) return
    // A name that only points at another file stands for the schema there; within one file it is no new type.
    const [node] = this.#ownParts(named)
    if (!node || (node !== named && node.source === named.source)) return
    const value = textOf(node.value['x-ms-discriminator-value'] ?? node.value['x-discriminator-value'] ?? name)
    for (const location of this.#fields.parts(node).filter(discriminatorOf).map(locationOf)) {
      if (!heirs.has(location)) heirs.set(location, [])
      heirs.get(location)?.push({ node, values: [value] })
    }
  }
}
