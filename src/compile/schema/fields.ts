import { isObject, type JsonObject } from '../../base/json.js'
import type { Description } from '../../openapi/description.js'
import { LIMITS } from '../../openapi/limits.js'
import { at, isReference, isTrue, type Node } from '../../openapi/node.js'
import type { References } from '../../openapi/references.js'

export type Direction = 'input' | 'output'

const NO_NAMES: ReadonlySet<string> = new Set()

const ALL_OF = ['allOf']

function mayBeFlagged(schema: unknown): schema is JsonObject {
  return (
    isObject(schema) &&
    (schema.$ref ?? schema.allOf ?? schema.anyOf ?? schema.oneOf ?? schema.readOnly ?? schema.writeOnly) !== undefined
  )
}

/** Answers questions about the fields of an object schema as it is written, through `$ref` and composition. */
export class Fields {
  readonly #references: References
  readonly #hidden = { input: new Map<unknown, ReadonlySet<string>>(), output: new Map<unknown, ReadonlySet<string>>() }
  readonly #flagged = { input: new Map<unknown, boolean>(), output: new Map<unknown, boolean>() }

  readonly #mayHide: Record<Direction, boolean>
  readonly #inherited = new Map<Node<unknown>, Node[]>()

  constructor({ references, sources }: Description) {
    this.#references = references
    this.#mayHide = {
      input: sources.some(({ hasFlag }) => hasFlag.readOnly),
      output: sources.some(({ hasFlag }) => hasFlag.writeOnly),
    }
  }

  /** The schema and all that it takes in through `$ref` and these keywords. The converter reports a broken link. */
  parts(node: Node<unknown>, keywords: string[] = ALL_OF): Node[] {
    if (keywords !== ALL_OF || !isObject(node.value) || node.value.allOf !== undefined)
      return this.#gather(node, keywords)
    // The usual cases: a schema that stands alone, or a reference to one that many share.
    const target = isReference(node.value) ? this.#target(node.value.$ref, node) : undefined
    if (!target) return [node as Node]
    const inherited = this.#inherited.get(target) ?? this.#gather(target, keywords)
    this.#inherited.set(target, inherited)
    return [node as Node, ...inherited]
  }

  #gather(node: Node<unknown>, keywords: string[]): Node[] {
    const parts: Node[] = []
    const seen = new Set<unknown>()
    const add = (part: Node<unknown> | undefined): void => {
      if (!part || !isObject(part.value) || seen.has(part.value)) return
      seen.add(part.value)
      parts.push(part as Node)
    }
    add(node)
    for (const part of parts) for (const member of this.#members(part, keywords)) add(member)
    return parts
  }

  /** Each declaration of the wanted properties, in whichever branch. */
  properties(node: Node<unknown>, isWanted: (name: string) => boolean): [name: string, schema: Node<unknown>][] {
    const found: [string, Node<unknown>][] = []
    for (const part of this.parts(node, ['allOf', 'anyOf', 'oneOf'])) {
      const properties = this.#propertyMap(part)
      for (const name in properties?.value) if (isWanted(name)) found.push([name, at(properties, name)])
    }
    return found
  }

  /** The names that the schema declares or requires. */
  mentioned(node: Node<unknown>): Set<unknown> {
    const parts = this.parts(node, ['allOf', 'anyOf', 'oneOf'])
    return new Set(parts.flatMap(({ value }) => [...Object.keys(value.properties ?? {}), value.required].flat()))
  }

  /** The fields that never travel this way: read-only ones in an input, write-only ones in an output. */
  hidden(node: Node<unknown>, direction: Direction, depth = 0): ReadonlySet<string> {
    const known = this.#hidden[direction]
    const { value } = node
    if (!this.#mayHide[direction] || !isObject(value) || depth > LIMITS.depth) return NO_NAMES
    let names = known.get(value)
    if (names) return names
    known.set(value, NO_NAMES)
    const found: string[] = []
    const properties = this.#propertyMap(node as Node)
    for (const name in properties?.value) {
      if (mayBeFlagged(properties.value[name]) && this.#isFlagged(at(properties, name), direction)) found.push(name)
    }
    for (const member of this.#members(node as Node, ALL_OF))
      for (const name of this.hidden(member, direction, depth + 1)) found.push(name)
    if (value.required !== undefined) {
      // What every branch of a union hides cannot be required beside it.
      const [first = NO_NAMES, ...rest] = this.#branches(node as Node).map((branch) =>
        this.hidden(branch, direction, depth + 1),
      )
      for (const name of first) if (rest.every((others) => others.has(name))) found.push(name)
    }
    names = found.length === 0 ? NO_NAMES : new Set(found)
    known.set(value, names)
    return names
  }

  requiresHidden(node: Node<unknown>, direction: Direction): boolean {
    const hidden = this.hidden(node, direction)
    return (
      hidden.size > 0 &&
      this.parts(node).some(({ value }) => [value.required].flat().some((name) => hidden.has(name as string)))
    )
  }

  #isFlagged(node: Node<unknown>, direction: Direction, depth = 0): boolean {
    const { value } = node
    if (!mayBeFlagged(value) || depth > LIMITS.depth) return false
    const flag = direction === 'input' ? value.readOnly : value.writeOnly
    if (flag !== undefined) return isTrue(flag)

    const known = this.#flagged[direction]
    let flagged = known.get(value)
    if (flagged !== undefined) return flagged
    known.set(value, false)
    const hasFlag = (member: Node<unknown>): boolean => this.#isFlagged(member, direction, depth + 1)
    const branches = this.#branches(node as Node)
    flagged = this.#members(node as Node, ALL_OF).some(hasFlag) || (branches.length > 0 && branches.every(hasFlag))
    known.set(value, flagged)
    return flagged
  }

  #propertyMap(node: Node): Node | undefined {
    if (node.value.properties === undefined) return undefined
    const written = at(node, 'properties')
    const properties = isReference(written.value) ? this.#target(written.value.$ref, written) : written
    return isObject(properties?.value) ? (properties as Node) : undefined
  }

  /** The branches of a union, but for one that only admits null. */
  #branches(node: Node): Node<unknown>[] {
    const keyword = node.value.oneOf ? 'oneOf' : 'anyOf'
    const list = node.value[keyword]
    if (!Array.isArray(list)) return []
    return list.flatMap((branch, index) => (branch?.type === 'null' ? [] : [at(at(node, keyword), index)]))
  }

  #members(node: Node, keywords: string[]): Node<unknown>[] {
    const target = isReference(node.value) ? this.#target(node.value.$ref, node) : undefined
    const members = target ? [target] : []
    for (const keyword of keywords) {
      const list = node.value[keyword]
      if (Array.isArray(list)) for (const index of list.keys()) members.push(at(at(node, keyword), index))
    }
    return members
  }

  #target(reference: string, from: Node<unknown>): Node<unknown> | undefined {
    try {
      return this.#references.target(reference, from)
    } catch {
      return undefined
    }
  }
}
