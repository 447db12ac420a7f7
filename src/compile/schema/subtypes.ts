import { attempt } from '../../base/errors.js'
import { compareText, isObject, type JsonObject, textOf } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import { componentMaps, type Description } from '../../openapi/description.js'
import { at, isReference, itemsIn, locationOf, type Node } from '../../openapi/node.js'
import { COMPOSITION_KEYWORDS } from '../../schema/keywords.js'
import type { Fields } from './fields.js'

/** A schema that a discriminator can choose, and the values that choose it. */
interface Subtype {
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
  /** For each schema with a union, the schemas that it chooses among. */
  readonly #choices = new Map<unknown, Set<unknown>>()
  /** The named schemas that inherit from one with a discriminator, by its location. */
  #children?: Map<string, Subtype[]>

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
      if (node) getOrCreate(subtypes, locationOf(node), () => ({ node, values: [] })).values.push(value)
    }
    return subtypes
  }

  /** The mapped subtypes, and the named schemas that inherit from the parent, which their names choose. */
  all(parent: Node): Subtype[] {
    const subtypes = this.mapped(parent)
    const taken = new Set([...subtypes.values()].flatMap(({ values }) => values))
    this.#children ??= this.#findChildren()
    for (const child of this.#children.get(locationOf(parent)) ?? []) {
      const location = locationOf(child.node)
      if (!subtypes.has(location) && !child.values.some((value) => taken.has(value))) subtypes.set(location, child)
    }
    // The parent itself, and what it inherits from, are no subtypes of it.
    const own = new Set(this.#fields.parts(parent).map(({ value }) => value))
    return [...subtypes.values()].filter(
      ({ node }) =>
        !own.has(node.value as JsonObject) && !this.#ownParts(node).some(({ value }) => value === parent.value),
    )
  }

  /** Whether this keyword of a schema chooses among its subtypes: a union with a discriminator, or of its own children. */
  isChoice(schema: Node, keyword: string): boolean {
    if (!UNIONS.includes(keyword) || !Array.isArray(schema.value[keyword])) return false
    const inherits = (branch: Node<unknown>): boolean =>
      this.#fields.parts(branch).some(({ value }) => value === schema.value)
    return discriminatorOf(schema) !== undefined || itemsIn(at(schema, keyword)).some(inherits)
  }

  /**
   * Whether `child`, which takes in `parent` through `allOf`, means only the parent's own fields. It does when the
   * parent chooses among its children: taking in that choice too would be circular.
   */
  extendsBase(child: Node<unknown>, parent: Node<unknown>): boolean {
    return this.#ownParts(parent).some((part) => {
      if (!hasUnion(part)) return discriminatorOf(part) !== undefined
      const choices = getOrCreate(this.#choices, part.value, () => {
        const chooses = UNIONS.some((keyword) => this.isChoice(part, keyword))
        return new Set<unknown>(chooses ? this.#fields.parts(part, COMPOSITION_KEYWORDS).map(({ value }) => value) : [])
      })
      return choices.has(child.value)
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
    const members = itemsIn(at(schema, 'allOf'))
    return [schema as Node, ...members.flatMap((member) => (isReference(member.value) ? [] : this.#ownParts(member)))]
  }

  #mappingTarget(entry: Node<unknown>): Node<unknown> | undefined {
    const description = this.#description
    const written = textOf(entry.value)
    const target = attempt([], () => {
      if (/[#/]|\.(json|ya?ml)$/.test(written)) return description.references.target(written, entry)
      const named = componentMaps(description, 'schemas')
        .map((schemas) => at(schemas, written))
        .filter(({ value }) => value !== undefined)
      return named.find(({ source }) => source === entry.source) ?? named[0]
    })
    const message = `The discriminator's mapping to "${written}" leads nowhere, and is ignored.`
    if (!target) description.warn('mapping-unresolved', message, entry)
    return target
  }

  #findChildren(): Map<string, Subtype[]> {
    const children = new Map<string, Subtype[]>()
    for (const schemas of componentMaps(this.#description, 'schemas')) {
      for (const name of Object.keys(schemas.value).sort(compareText)) {
        const named = at(schemas, name)
        if (!isObject(named.value) || (named.value.allOf ?? named.value.$ref) === undefined) continue
        // A name that only points at another file stands for the schema there; within one file it is no new type.
        const [node] = this.#ownParts(named)
        if (!node || (node !== named && node.source === named.source)) continue
        const values = [textOf(node.value['x-ms-discriminator-value'] ?? node.value['x-discriminator-value'] ?? name)]
        for (const parent of this.#fields.parts(node).filter(discriminatorOf))
          getOrCreate(children, locationOf(parent), () => []).push({ node, values })
      }
    }
    return children
  }
}
