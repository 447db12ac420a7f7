import { attempt, ToolsealError } from '../base/errors.js'
import { isObject, type JsonObject, pointerKeys } from '../base/json.js'
import { getOrCreate } from '../base/maps.js'
import { LIMITS } from './limits.js'
import { at, isReference, type Node, placeOf, type SourceFile } from './node.js'

/** The files of a description by URL, or why one could not be had. That matters only if an operation needs it. */
export type SourceFiles = ReadonlyMap<string, SourceFile | ToolsealError>

/** The absolute URL of a reference's file. Backslashes, as typed on Windows, count as slashes. */
export function documentUrl(reference: string, base: string): string | undefined {
  const [address = ''] = reference.split('#', 1)
  return URL.canParse(address, base) ? new URL(address, base).href : undefined
}

/** Follows references one at a time, as the compiler meets them. Nothing is ever dereferenced as a whole. */
export class References {
  readonly #sources: SourceFiles
  readonly #targets = new Map<string, Map<string, Node<unknown>>>()
  /** Absolute `$id`s and anchors. An anchor that is declared twice has two entries. */
  readonly #identified = new Map<string, { source: SourceFile; pointer: string }[]>()
  /** For each file, the base URL that each `$id` in it sets, by pointer. */
  readonly #scopes = new Map<SourceFile, Map<string, string>>()
  #depth = 0

  constructor(sources: SourceFiles) {
    this.#sources = sources
    for (const source of sources.values()) if (!(source instanceof ToolsealError)) this.#index(source)
  }

  /** Where one reference, written at `from`, leads. The same reference gives the same node each time. */
  target(reference: string, from: Node<unknown>): Node<unknown> {
    if (reference === '') {
      const message = 'This `$ref` is empty. In YAML, put its value in quotes: `#` starts a comment.'
      throw new ToolsealError('reference-unresolved', message, placeOf(from))
    }
    const scope = this.#scopeOf(from)
    const key = scope ? `${from.source.url} ${scope}` : from.source.url
    const known = getOrCreate(this.#targets, key, () => new Map())
    return getOrCreate(known, reference, () => {
      const target = (scope ? this.#find(reference, scope) : undefined) ?? this.#find(reference, from.source.url)
      if (!target) throw this.#unresolved(reference, from)
      return target
    })
  }

  /** The same for a reader that passes over a broken reference, which the schema's conversion reports. */
  targetIfAny(reference: unknown, from: Node<unknown>): Node<unknown> | undefined {
    return typeof reference === 'string' ? attempt([], () => this.target(reference, from)) : undefined
  }

  /** The node, then each node that its chain of references passes. */
  chain(node: Node<unknown>): Node<unknown>[] {
    const chain = [node]
    for (let last = node; isReference(last.value); chain.push(last)) {
      if (chain.length > LIMITS.depth) {
        throw new ToolsealError('reference-cycle', 'This reference leads only to references.', placeOf(node))
      }
      last = this.target(last.value.$ref, last)
    }
    return chain
  }

  resolve(node: Node<unknown>): Node<unknown> {
    if (!isReference(node.value)) return node
    const target = this.target(node.value.$ref, node)
    return isReference(target.value) ? (this.chain(node).at(-1) ?? node) : target
  }

  /** The object under a key, through any references, or undefined if there is none. */
  object(node: Node<unknown>, key: string | number): Node | undefined {
    if ((node.value as JsonObject | undefined)?.[key] === undefined) return undefined
    const child = this.resolve(at(node, key))
    return isObject(child.value) ? (child as Node) : undefined
  }

  /** The text under a key. Text that cannot be had is no reason to fail. */
  text(node: Node, key: string): string | undefined {
    const written = node.value[key]
    const value = isReference(written) ? attempt([], () => this.resolve(at(node, key)).value) : written
    return typeof value === 'string' || typeof value === 'number' ? String(value).trim() || undefined : undefined
  }

  #index(source: SourceFile): void {
    const scopes = new Map<string, string>()
    const outermostFirst = source.identifiers.toSorted(
      (a, b) => a.pointer.length - b.pointer.length || +a.name.startsWith('#') - +b.name.startsWith('#'),
    )
    for (const { name, pointer } of outermostFirst) {
      const base = this.#scopeOf({ source, pointer }) ?? source.url
      const id = name.startsWith('#') ? base + name : documentUrl(name, base)
      if (id === undefined) continue
      if (!name.startsWith('#')) this.#scopes.set(source, scopes.set(pointer, id))
      const places = this.#identified.get(id) ?? []
      if (places.length < 2 && places[0]?.pointer !== pointer)
        this.#identified.set(id, [...places, { source, pointer }])
    }
  }

  #scopeOf({ source, pointer }: Omit<Node, 'value'>): string | undefined {
    const scopes = this.#scopes.get(source)
    if (!scopes) return undefined
    let end = pointer.length
    while (end > 0 && !scopes.has(pointer.slice(0, end))) end = pointer.lastIndexOf('/', end - 1)
    return scopes.get(pointer.slice(0, end))
  }

  #find(reference: string, base: string): Node<unknown> | undefined {
    const hash = reference.indexOf('#')
    const fragment = hash === -1 ? '' : reference.slice(hash + 1)
    const url = hash === 0 ? base : documentUrl(reference, base)
    if (url === undefined) return undefined
    const isAnchor = fragment !== '' && !fragment.includes('/')
    const [named, rival] = this.#identified.get(isAnchor ? `${url}#${fragment}` : url) ?? []
    const source = named && !rival ? named.source : this.#sources.get(url)
    if (!source || source instanceof ToolsealError || (isAnchor && rival)) return undefined
    const root = { value: source.value, source, pointer: '' }
    const start = named && !rival ? this.#walk(root, named.pointer) : root
    if (!start || (isAnchor && named)) return start
    const pointer = fragment === '' || fragment.startsWith('/') ? fragment : `/${fragment}`
    return this.#walk(start, percentDecoded(pointer)) ?? this.#walk(start, pointer)
  }

  #walk(start: Node<unknown>, pointer: string): Node<unknown> | undefined {
    if (this.#depth > LIMITS.depth) return undefined
    this.#depth++
    try {
      let node = start
      for (const key of pointerKeys(pointer)) {
        const child = at(node, key)
        node = child.value === undefined && isReference(node.value) ? at(this.resolve(node), key) : child
        if (node.value === undefined) return undefined
      }
      return node
    } finally {
      this.#depth--
    }
  }

  #unresolved(reference: string, from: Node<unknown>): ToolsealError {
    const source = reference.startsWith('#')
      ? from.source
      : this.#sources.get(documentUrl(reference, from.source.url) ?? '')
    const cause = source
      ? 'There is nothing at that place.'
      : 'Only a description read from a file or a URL can refer to others.'
    const { code, message } =
      source instanceof ToolsealError ? source : { code: 'reference-unresolved' as const, message: cause }
    return new ToolsealError(code, `The reference "${reference}" is unresolved. ${message}`, placeOf(from))
  }
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}
