import type { Manifest, Tool, Withheld } from '../manifest/types.js'
import { foldCase } from './fold.js'
import { basePathOf, decodePath } from './path.js'
import { coversSample, parseTemplate, samplePath, type Template } from './template.js'

/** One operation under one base path. */
export interface Entry {
  operation: Tool | Withheld
  /** The base path and the template. */
  path: string
  /** The servers that have this base path. */
  servers: string[]
  /** How much of `path` the trie has used. */
  offset: number
  template?: Template
}

/** The operations that share a method and a template, whatever they call its variables. */
export interface Group {
  template: Template
  /** The template as a backend that ignores letter case and a trailing slash has it. */
  relaxed: Template
  sample: string
  entries: Entry[]
}

export function templateOf(entry: Entry): Template {
  entry.template ??= parseTemplate(entry.path, routeOf(entry.operation).multiSegment)
  return entry.template
}

export const isTool = (operation: Tool | Withheld): operation is Tool => 'http' in operation
export const routeOf = (operation: Tool | Withheld) => (isTool(operation) ? operation.http : operation)
export const relax = (path: string): string => foldCase(path.endsWith('/') ? path.slice(0, -1) : path)

/** Whether every path that fits `narrow` fits `wide`. */
export function covers(wide: Group, narrow: Group): boolean {
  return coversSample(wide.template, narrow.sample)
}

/** The entries that go no further down a trie. Their templates are parsed when they are first needed. */
export class Leaf {
  readonly entries: Entry[] = []
  #groups?: Group[]

  get groups(): Group[] {
    this.#groups ??= toGroups(this.entries)
    return this.#groups
  }
}

interface Branches {
  /** By relaxed segment. */
  literal: Map<string, Trie>
  /** For every segment that holds a variable. */
  variable?: Trie
  ending?: Leaf
  /** The templates whose next segment holds a multi-segment variable. */
  spanning?: Leaf
}

/** Narrows the templates that a path could fit. A node is divided when it is first visited, so loading costs little. */
export class Trie {
  readonly entries: Entry[] = []
  #branches?: Branches

  get branches(): Branches {
    this.#branches ??= divide(this.entries)
    return this.#branches
  }

  /** Adds the groups that could fit a relaxed path. */
  collect(path: string, offset: number, found: Group[]): void {
    const { literal, variable, ending, spanning } = this.branches
    const isEnd = offset >= path.length
    const leaf = isEnd ? ending : spanning
    if (leaf) for (const group of leaf.groups) found.push(group)
    if (isEnd) return
    const end = segmentEnd(path, offset)
    if (literal.size > 0) literal.get(path.slice(offset + 1, end))?.collect(path, end, found)
    variable?.collect(path, end, found)
  }
}

/** A trie for each method, in upper case. */
export function plantTries(manifest: Manifest, baseUrl?: string): Map<string, Trie> {
  const tries = new Map<string, Trie>()
  const shared = byBasePath(baseUrl === undefined ? manifest.api.servers : [baseUrl])
  for (const operation of [...manifest.tools, ...manifest.withheld]) {
    const { method, path, servers: own } = routeOf(operation)
    const { entries } = childOf(tries, method.toUpperCase())
    for (const [base, servers] of own && baseUrl === undefined ? byBasePath(own) : shared) {
      entries.push({ operation, path: base + path, servers, offset: 0, template: undefined })
    }
  }
  return tries
}

function byBasePath(servers: string[]): [string, string[]][] {
  const all = servers.length > 0 ? servers : ['']
  return [...new Set(all.map(basePathOf))].map((base) => [base, all.filter((server) => basePathOf(server) === base)])
}

function childOf(children: Map<string, Trie>, key: string): Trie {
  const child = children.get(key) ?? new Trie()
  if (child.entries.length === 0) children.set(key, child)
  return child
}

function segmentEnd(path: string, offset: number): number {
  const slash = path.indexOf('/', offset + 1)
  return slash === -1 ? path.length : slash
}

function divide(entries: Entry[]): Branches {
  const branches: Branches = { literal: new Map(), variable: undefined, ending: undefined, spanning: undefined }
  let segment: string | undefined
  let child: Trie | Leaf | undefined
  for (const entry of entries) {
    const { path, offset } = entry
    entry.offset = segmentEnd(path, offset)
    if (offset >= path.length - 1) {
      branches.ending ??= new Leaf()
      branches.ending.entries.push(entry)
      continue
    }
    const previous = segment
    segment = path.slice(offset + 1, entry.offset)
    if (segment.includes('{')) child = variableBranch(branches, entry, segment)
    // Neighbours mostly share a segment, which is then folded once.
    else if (segment !== previous) child = childOf(branches.literal, foldCase(decodePath(segment)))
    child?.entries.push(entry)
  }
  return branches
}

function variableBranch(branches: Branches, { operation }: Entry, segment: string): Trie | Leaf {
  if (routeOf(operation).multiSegment?.some((name) => segment.includes(`{${name}}`))) {
    branches.spanning ??= new Leaf()
    return branches.spanning
  }
  branches.variable ??= new Trie()
  return branches.variable
}

function toGroups(entries: Entry[]): Group[] {
  const groups = new Map<string, Group>()
  for (const entry of entries) {
    const template = templateOf(entry)
    const sample = samplePath(template)
    const literals = template.literals.map((text, index) =>
      (index < template.variables.length ? foldCase : relax)(text),
    )
    const group = groups.get(sample) ?? { template, relaxed: { ...template, literals }, sample, entries: [] }
    groups.set(sample, group)
    group.entries.push(entry)
  }
  return [...groups.values()]
}
