import type { Manifest, Tool, Withheld } from '../manifest/types.js'
import { implies, selectorsOf } from './selectors.js'
import type { Template } from './template.js'
import { covers, type Group, plantTries, routeOf, type Trie } from './trie.js'

export interface Overlap {
  /** `tie`: one template, and nothing tells the requests apart. `overlap`: two templates, and neither is more specific. */
  kind: 'tie' | 'overlap'
  routes: { name: string; method: string; path: string }[]
}

type Pair = (a: Group, b: Group) => void

/** The routes that some request fits with no clear winner. Such a request must pass the policy of each. */
export function findOverlaps(manifest: Manifest): Overlap[] {
  const found = new Map<string, Overlap>()
  const add = (kind: Overlap['kind'], operations: (Tool | Withheld)[]): void => {
    const routes = [...new Set(operations)].map((operation) => {
      const { method, path } = routeOf(operation)
      return { name: operation.name, method, path }
    })
    if (routes.length > 1) found.set(JSON.stringify(routes), { kind, routes })
  }
  for (const trie of plantTries(manifest).values()) {
    for (const group of groupsBelow(trie, 2)) for (const tie of tiesIn(group)) add('tie', tie)
    pairUp(trie, trie, (a, b) => {
      if (covers(a, b) || covers(b, a) || !intersect(a.template, b.template)) return
      add(
        'overlap',
        [...a.entries, ...b.entries].map(({ operation }) => operation),
      )
    })
  }
  return [...found.values()]
}

function tiesIn({ entries }: Group): (Tool | Withheld)[][] {
  if (entries.length < 2) return []
  const ties = new Map<string, (Tool | Withheld)[]>()
  for (const { operation } of entries) {
    const selectors = selectorsOf(routeOf(operation))
    const telling = selectors.filter(
      (one) => !selectors.some((other) => implies([other], [one]) && !implies([one], [other])),
    )
    const key = [...new Set(telling.map(({ in: place, name, value }) => JSON.stringify([place, name, value])))]
      .sort()
      .join()
    ties.set(key, [...(ties.get(key) ?? []), operation])
  }
  return [...ties.values()]
}

function childrenOf({ branches: { literal, variable } }: Trie): Trie[] {
  return variable ? [...literal.values(), variable] : [...literal.values()]
}

/** It does not divide a node with fewer entries than `least`. */
function groupsBelow(trie: Trie, least = 1, found: Group[] = []): Group[] {
  if (trie.entries.length < least) return found
  found.push(...trie.branches.ending, ...trie.branches.spanning)
  for (const child of childrenOf(trie)) groupsBelow(child, least, found)
  return found
}

/** Walks two nodes in step, and meets once each pair of groups that one path could lead to. */
function pairUp(left: Trie, right: Trie, meet: Pair): void {
  const isSame = left === right
  if (isSame && left.entries.length < 2) return
  const [a, b] = [left.branches, right.branches]
  for (const kind of ['ending', 'spanning'] as const) {
    for (const [index, one] of a[kind].entries())
      for (const other of b[kind].slice(isSame ? index + 1 : 0)) meet(one, other)
  }
  for (const [segment, child] of a.literal) {
    const twin = b.literal.get(segment)
    if (twin) pairUp(child, twin, meet)
  }
  if (a.variable && b.variable) pairUp(a.variable, b.variable, meet)
  pairAcross(left, right, meet)
  if (!isSame) pairAcross(right, left, meet)
}

/** Pairs the variables of one node with what is fixed in another. */
function pairAcross({ branches: { variable, spanning } }: Trie, other: Trie, meet: Pair): void {
  if (variable) for (const child of other.branches.literal.values()) pairUp(variable, child, meet)
  if (spanning.length === 0) return
  for (const group of childrenOf(other).flatMap((child) => groupsBelow(child)))
    for (const one of spanning) meet(one, group)
}

const ONE = '\x01'
const MORE = '\x02'
const MORE_SEGMENTS = '\x03'

/** Whether some path fits both templates, by a search over pairs of positions in them. */
function intersect(first: Template, second: Template): boolean {
  const [end, otherEnd] = [first.literals.at(-1), second.literals.at(-1)] as [string, string]
  if (!end.endsWith(otherEnd) && !otherEnd.endsWith(end)) return false
  const [a, b] = [first, second].map(({ literals, variables }) =>
    literals.reduce(
      (text, literal, index) => text + ONE + (variables[index - 1]?.spans ? MORE_SEGMENTS : MORE) + literal,
    ),
  ) as [string, string]
  const repeats = (token?: string): boolean => token === MORE || token === MORE_SEGMENTS
  const admits = (token: string, other: string): boolean =>
    token === other || token === MORE_SEGMENTS || (token <= MORE && other !== '/')
  const width = b.length + 1
  // Whole segments that both begin with need no search.
  let shared = 0
  while (shared < a.length && a[shared] === b[shared] && a[shared] !== MORE_SEGMENTS) shared++
  const start = Math.max(0, a.slice(0, shared).lastIndexOf('/'))
  const reached = new Set([start * width + start])
  for (const state of reached) {
    const [x, y] = [a[Math.floor(state / width)], b[state % width]]
    if (x === undefined && y === undefined) return true
    if (repeats(x)) reached.add(state + width)
    if (repeats(y)) reached.add(state + 1)
    if (x && y && (admits(x, y) || admits(y, x))) reached.add(state + (repeats(x) ? 0 : width) + (repeats(y) ? 0 : 1))
  }
  return false
}
