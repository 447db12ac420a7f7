import { isObject, type JsonObject, textOf } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import { ANY_KEY, TOP } from '../../manifest/response-fields.js'
import type { Description } from '../../openapi/description.js'
import {
  at,
  isOnlyReference,
  isReference,
  isTrue,
  isWithin,
  locationOf,
  type Node,
  type SourceFile,
} from '../../openapi/node.js'
import type { References } from '../../openapi/references.js'
import { COMPOSITION_KEYWORDS, ITEM_KEYWORDS } from '../../schema/keywords.js'
import { discriminatorOf, type Subtypes } from '../schema/subtypes.js'
import { isCandidate, isDescribedAsSecret } from './fields.js'

/** A schema that a response can hold. */
export interface Vertex {
  node: Node
  /** The name under which it is shared. */
  name?: string
  /** By its format or by a vendor's extension. */
  isMarked: boolean
  properties?: JsonObject
  fieldNames?: string[]
  below: Edge[]
  above: Edge[]
}

/** With a key it leads to a field. Without, it leads to the same place: through `$ref`, a union or a list. */
export interface Edge {
  from: Vertex
  to: Vertex
  key?: string
}

/** How a schema is met: shared under a name, as the base that a subtype inherits, or written in place. */
type Use = 'shared' | 'base' | 'inline'

const VENDOR_MARKS = new Set(
  `x-ms-secret x-secret x-sensitive x-is-sensitive x-password x-speakeasy-param-sensitive x-stainless-sensitive
  x-terraform-sensitive x-linode-cli-sensitive x-airbyte-secret airbyte_secret`.split(/\s+/),
)
const SAME_PLACE = new Set([...COMPOSITION_KEYWORDS, 'then', 'else', ...ITEM_KEYWORDS, 'additionalItems'])
const OTHER_KEYS = new Set(['additionalProperties', 'unevaluatedProperties'])
const LEADS_ON = new Set([
  ...'$ref $dynamicRef properties patternProperties dependentSchemas discriminator x-tool-secret'.split(' '),
  ...SAME_PLACE,
  ...OTHER_KEYS,
  ...VENDOR_MARKS,
])

/**
 * The schemas of the responses as they are written, each visited once. The published output schemas would not do: they
 * cover one response, and have lost their marks and their write-only fields.
 */
export class ResponseGraph {
  /** The schemas with a mark, or with `x-tool-secret`. */
  readonly marked: Vertex[] = []
  /** The fields that may be secret, by their name or their description. */
  readonly wanted: Edge[] = []
  readonly #home: SourceFile
  readonly #references: References
  readonly #subtypes: Subtypes
  readonly #wantedNames = new Map<string, boolean>()
  readonly #known = {
    shared: new Map<string, Vertex>(),
    base: new Map<string, Vertex>(),
    fields: new Map<string, Vertex>(),
    inline: new Map<string, Vertex>(),
  }
  /** A list, not recursion, so that no chain of references can overflow the stack. */
  readonly #pending: [Vertex, Use | 'fields', Node][] = []

  constructor(description: Description, subtypes: Subtypes) {
    this.#home = description.document.source
    this.#references = description.references
    this.#subtypes = subtypes
  }

  /** Adds a vertex for an operation, with the schemas of its responses and all that they reach. */
  add(operation: Node, schemas: Node[]): Vertex {
    const top = vertexOf({ ...operation, value: {} })
    for (const schema of schemas) {
      if (isOnlyReference(schema.value))
        this.#share(this.#references.targetIfAny(schema.value.$ref, schema), 'shared', top, TOP)
      else if (isWithin(schema, operation)) link(top, this.#inline(schema), TOP)
      else this.#share(schema, 'inline', top, TOP)
    }
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) {
      const [vertex, use, node] = next
      if (use === 'fields') this.#addFields(vertex, node)
      else this.#expand(vertex, use, use === 'inline' ? undefined : node)
    }
    return top
  }

  #inline(node: Node, use: Use = 'inline', child?: Node): Vertex {
    const vertex = vertexOf(node)
    this.#expand(vertex, use, child)
    return vertex
  }

  /** `fields` is a `$ref` in the place of a map of properties. */
  #share(node: Node<unknown> | undefined, use: Use | 'fields', from: Vertex, key?: string): void {
    if (!isObject(node?.value)) return
    const location = node.source === this.#home ? node.pointer : locationOf(node)
    let vertex = this.#known[use].get(location)
    if (!vertex) {
      vertex = vertexOf(use === 'fields' ? { ...node, value: {} } : (node as Node))
      if (use === 'shared' || use === 'base')
        vertex.name = location.slice(location.lastIndexOf('/') + 1).replace(/\.\w+#$/, '')
      this.#known[use].set(location, vertex)
      this.#pending.push([vertex, use, node as Node])
    }
    link(from, vertex, key)
  }

  /** `child` is the shared schema that this one is, or is an `allOf` member of. */
  #expand(vertex: Vertex, use: Use, child?: Node): void {
    const { node } = vertex
    const schema = node.value
    vertex.isMarked = schema.format === 'password'
    for (const keyword in schema) {
      if (!LEADS_ON.has(keyword)) continue
      const value = schema[keyword]
      if (keyword === 'properties') {
        if (isReference(value)) this.#share(this.#references.targetIfAny(value.$ref, node), 'fields', vertex)
        else if (isObject(value)) this.#addFields(vertex, at(node, keyword) as Node)
      } else if (keyword === '$ref' || keyword === '$dynamicRef') {
        const target = this.#references.targetIfAny(value, node)
        const isAlias = child === node && this.#subtypes.isAlias(schema)
        const isBase = isAlias ? use === 'base' : child && target && this.#subtypes.extendsBase(child, target)
        this.#share(target, isBase ? 'base' : 'shared', vertex)
      } else if (VENDOR_MARKS.has(keyword)) vertex.isMarked ||= isTrue(value)
      else if (keyword === 'discriminator') {
        if (use === 'base' || schema.oneOf || schema.anyOf || !discriminatorOf(node)) continue
        for (const subtype of this.#subtypes.all(node)) this.#share(subtype.node, 'shared', vertex)
      } else if (use !== 'base' || !this.#subtypes.isChoice(node, keyword))
        this.#addMembers(vertex, keyword, use, child)
    }
    if (vertex.isMarked || schema['x-tool-secret'] !== undefined) this.marked.push(vertex)
  }

  #addMembers(vertex: Vertex, keyword: string, use: Use, child?: Node): void {
    const held = at(vertex.node, keyword)
    const isMany = Array.isArray(held.value) || keyword === 'patternProperties' || keyword === 'dependentSchemas'
    const members = isMany ? Object.keys(held.value ?? {}).map((key) => at(held, key)) : [held]
    const key = OTHER_KEYS.has(keyword) || keyword === 'patternProperties' ? ANY_KEY : undefined
    for (const member of members) {
      if (!isObject(member.value)) continue
      link(vertex, keyword === 'allOf' ? this.#inline(member as Node, use, child) : this.#inline(member as Node), key)
    }
  }

  #addFields(vertex: Vertex, properties: Node): void {
    vertex.properties = properties.value
    for (const name in properties.value) {
      const schema = properties.value[name]
      const isWanted =
        getOrCreate(this.#wantedNames, name, () => isCandidate(name)) ||
        (isObject(schema) && isDescribedAsSecret(name, textOf(schema.description)))
      if (!isWanted && !(isObject(schema) && leadsOn(schema))) continue
      if (!isWanted && isOnlyReference(schema)) {
        this.#share(this.#references.targetIfAny(schema.$ref, properties), 'shared', vertex, name)
        continue
      }
      const node = at(properties, name)
      const edge = link(vertex, this.#inline(isObject(schema) ? (node as Node) : { ...node, value: {} }), name)
      if (isWanted) this.wanted.push(edge)
    }
  }
}

/** Most fields are plain values or lists of them, which need no vertex. Nor does a `$ref` with nothing beside it. */
function leadsOn(schema: JsonObject): boolean {
  for (const keyword in schema) {
    if (!LEADS_ON.has(keyword)) continue
    if (keyword !== 'items' || !isObject(schema.items) || leadsOn(schema.items)) return true
  }
  return schema.format === 'password'
}

function vertexOf(node: Node): Vertex {
  return { node, name: undefined, isMarked: false, properties: undefined, below: [], above: [] }
}

function link(from: Vertex, to: Vertex, key?: string): Edge {
  const edge = { from, to, key }
  from.below.push(edge)
  to.above.push(edge)
  return edge
}

/** These vertices, and all that describe the same place as one of them. */
export function samePlace(vertices: Vertex[]): Vertex[] {
  const found = new Set(vertices)
  for (const { below } of found) for (const { to, key } of below) if (key === undefined) found.add(to)
  return [...found]
}

/** Whether the value is an object with declared fields, or a list or a map of such. */
export function holdsFields(vertex: Vertex): boolean {
  const found = new Set([vertex])
  for (const { properties, below } of found) {
    for (const _ in properties) return true
    for (const { to } of below) found.add(to)
  }
  return false
}

export function reachedBelow(vertices: Vertex[]): Vertex[] {
  const found = new Set(vertices)
  for (const { below } of found) for (const { to } of below) found.add(to)
  return [...found]
}

export function fieldNames(vertices: Vertex[]): string[] {
  return [...new Set(vertices.flatMap(({ properties = {} }) => Object.keys(properties)))]
}
