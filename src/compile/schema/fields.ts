import { compareText, isObject, type JsonObject } from '../../base/json.js'
import type { Description } from '../../openapi/description.js'
import { LIMITS } from '../../openapi/limits.js'
import { at, isReference, isTrue, itemsIn, type Node } from '../../openapi/node.js'
import type { References } from '../../openapi/references.js'
import { COMPOSITION_KEYWORDS } from '../../schema/keywords.js'

export type DataDirection = 'input' | 'output'

const NO_NAMES: ReadonlySet<string> = new Set()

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
  readonly #mayHide: Record<DataDirection, boolean>

  constructor({ references, sources }: Description) {
    this.#references = references
    this.#mayHide = {
      input: sources.some(({ hasFlag }) => hasFlag.readOnly),
      output: sources.some(({ hasFlag }) => hasFlag.writeOnly),
    }
  }

  /** The schema and all that it takes in through `$ref` and these keywords. The converter reports a broken link. */
  parts(node: Node<unknown>, keywords = ['allOf']): Node[] {
    const parts = new Map<unknown, Node<unknown>>().set(node.value, node)
    for (const part of parts.values()) {
      for (const member of this.#members(part, keywords)) if (!parts.has(member.value)) parts.set(member.value, member)
    }
    return [...parts.values()].filter((part): part is Node => isObject(part.value))
  }

  /** Each declaration of the wanted properties, in whichever branch. */
  properties(node: Node<unknown>, isWanted: (name: string) => boolean): [name: string, schema: Node<unknown>][] {
    const found: [string, Node<unknown>][] = []
    for (const part of this.parts(node, COMPOSITION_KEYWORDS)) {
      const properties = this.#propertyMap(part)
      for (const name in properties?.value) if (isWanted(name)) found.push([name, at(properties, name)])
    }
    return found
  }

  /** Of the fields that are hidden around a schema, those that it declares or requires and does not hide itself. */
  toHideIn(node: Node<unknown>, around: ReadonlySet<string>, direction: DataDirection): string[] | undefined {
    const own = this.hidden(node, direction)
    const others = [...around].filter((name) => !own.has(name))
    const parts = others.length > 0 ? this.parts(node, COMPOSITION_KEYWORDS) : []
    const mentioned = new Set(
      parts.flatMap(({ value }) => [...Object.keys(value.properties ?? {}), value.required].flat()),
    )
    const names = others.filter((name) => mentioned.has(name))
    return names.length > 0 ? names.sort(compareText) : undefined
  }

  /** The fields that never travel this way: read-only ones in an input, write-only ones in an output. */
  hidden(node: Node<unknown>, direction: DataDirection, depth = 0): ReadonlySet<string> {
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
    for (const member of this.#members(node))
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

  oneOfRequiresHidden(node: Node, direction: DataDirection): boolean {
    return itemsIn(at(node, 'oneOf')).some((branch) => {
      const hidden = this.hidden(branch, direction)
      const requiresOne = ({ value }: Node): boolean =>
        [value.required].flat().some((name) => hidden.has(name as string))
      return hidden.size > 0 && this.parts(branch).some(requiresOne)
    })
  }

  #isFlagged(node: Node<unknown>, direction: DataDirection, depth = 0): boolean {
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
    flagged = this.#members(node).some(hasFlag) || (branches.length > 0 && branches.every(hasFlag))
    known.set(value, flagged)
    return flagged
  }

  #propertyMap(node: Node): Node | undefined {
    if (node.value.properties === undefined) return undefined
    const written = at(node, 'properties')
    const properties = isReference(written.value) ? this.#references.targetIfAny(written.value.$ref, written) : written
    return isObject(properties?.value) ? (properties as Node) : undefined
  }

  /** The branches of a union, but for one that only admits null. */
  #branches(node: Node): Node<unknown>[] {
    const branches = itemsIn(at(node, node.value.oneOf ? 'oneOf' : 'anyOf'))
    return branches.filter(({ value }) => !isObject(value) || value.type !== 'null')
  }

  #members(node: Node<unknown>, keywords = ['allOf']): Node<unknown>[] {
    const { value } = node
    if (!isObject(value)) return []
    const target = this.#references.targetIfAny(value.$ref, node)
    let members = target ? [target] : []
    for (const keyword of keywords) if (value[keyword]) members = members.concat(itemsIn(at(node, keyword)))
    return members
  }
}
