import type { Manifest, Tool, Withheld } from '../manifest/types.js'
import { implies, selectorsOf } from './selectors.js'
import type { Template } from './template.js'
import { covers, type Group, type Leaf, plantTries, routeOf, type Trie } from './trie.js'

export interface Overlap {
  /** `tie`: one template, and nothing tells the requests apart. `overlap`: two templates, and neither is more specific. */
  kind: 'tie' | 'overlap'
  routes: { name: string; method: string; path: string }[]
}

type Pair = (a: Group, b: Group) => void

/** Pairs can be quadratic in the routes, and only warnings come of them: a decision finds its own candidates. */
const MOST_OVERLAPS = 5000
const MOST_STEPS = 2_000_000

/** One search for overlaps, which stops when its steps are used up. */
interface Search {
  meet: Pair
  steps: number
}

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
  let overlaps = 0
  const meet: Pair = (a, b) => {
    if (!endAlike(a.template, b.template) || covers(a, b) || covers(b, a) || !intersect(a.template, b.template)) return
    const operations = [...a.entries, ...b.entries].map(({ operation }) => operation)
    add('overlap', operations)
    if (++overlaps >= MOST_OVERLAPS) search.steps = 0
  }
  const search: Search = { meet, steps: MOST_STEPS }
  for (const trie of plantTries(manifest).values()) {
    eachLeaf(trie, 2, ({ groups }) => {
      for (const group of groups) for (const tie of tiesIn(group)) add('tie', tie)
    })
    pairUp(trie, trie, search)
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
    if (!ties.get(key)?.push(operation)) ties.set(key, [operation])
  }
  return [...ties.values()]
}

/** Visits the leaves that hold at least `least` entries, and divides no node that holds fewer. */
function eachLeaf(trie: Trie, least: number, visit: (leaf: Leaf) => void): void {
  if (trie.entries.length < least) return
  const { ending, spanning } = trie.branches
  if (ending && ending.entries.length >= least) visit(ending)
  if (spanning && spanning.entries.length >= least) visit(spanning)
  eachLeafBelow(trie, least, visit)
}

function eachLeafBelow({ branches: { literal, variable } }: Trie, least: number, visit: (leaf: Leaf) => void): void {
  for (const child of literal.values()) eachLeaf(child, least, visit)
  if (variable) eachLeaf(variable, least, visit)
}

/** Walks two nodes in step, and meets once each pair of groups that one path could lead to. */
function pairUp(left: Trie, right: Trie, search: Search): void {
  const isSame = left === right
  if ((isSame && left.entries.length < 2) || search.steps-- <= 0) return
  const a = left.branches
  const b = right.branches
  if (a.ending && b.ending) pairLeaves(a.ending, b.ending, search)
  if (a.spanning && b.spanning) pairLeaves(a.spanning, b.spanning, search)
  a.literal.forEach((child, segment) => {
    const twin = b.literal.get(segment)
    if (twin) pairUp(child, twin, search)
  })
  if (a.variable && b.variable) pairUp(a.variable, b.variable, search)
  pairAcross(left, right, search)
  if (!isSame) pairAcross(right, left, search)
}

function pairLeaves(left: Leaf, right: Leaf, search: Search): void {
  const isSame = left === right
  if (isSame && left.entries.length < 2) return
  left.groups.forEach((one, index) => {
    const { groups } = right
    for (let next = isSame ? index + 1 : 0; next < groups.length && search.steps-- > 0; next++)
      search.meet(one, groups[next] as Group)
  })
}

/** Pairs the variables of one node with what is fixed in another. */
function pairAcross({ branches: { variable, spanning } }: Trie, other: Trie, search: Search): void {
  if (search.steps <= 0) return
  if (variable) for (const child of other.branches.literal.values()) pairUp(variable, child, search)
  if (spanning) eachLeafBelow(other, 1, (leaf) => pairLeaves(spanning, leaf, search))
}

function endAlike({ literals: first }: Template, { literals: second }: Template): boolean {
  const end = first.at(-1) as string
  const otherEnd = second.at(-1) as string
  return end.endsWith(otherEnd) || otherEnd.endsWith(end)
}

const ONE = '\x01'
const MORE = '\x02'
const MORE_SEGMENTS = '\x03'

const repeats = (token?: string): boolean => token === MORE || token === MORE_SEGMENTS
const admits = (token: string, other: string): boolean =>
  token === other || token === MORE_SEGMENTS || (token <= MORE && other !== '/')

/** Whether some path fits both templates. From either end, their segments line up until one can span several. */
function intersect(first: Template, second: Template): boolean {
  const a = toSegments(first)
  const b = toSegments(second)
  for (const end of [0, -1]) {
    while (a.length > 1 && b.length > 1 && !`${a.at(end)}${b.at(end)}`.includes(MORE_SEGMENTS)) {
      if (!shareText(a.splice(end, 1).join(), b.splice(end, 1).join())) return false
    }
  }
  return shareText(a.join('/'), b.join('/'))
}

function toSegments({ literals, variables }: Template): string[] {
  return literals
    .reduce((text, literal, index) => text + ONE + (variables[index - 1]?.spans ? MORE_SEGMENTS : MORE) + literal)
    .split('/')
}

/** Whether some text fits both runs of tokens, by a search over pairs of positions in them. */
function shareText(a: string, b: string): boolean {
  if (a === b) return true
  const width = b.length + 1
  const reached = new Set([0])
  for (const state of reached) {
    const x = a[Math.floor(state / width)]
    const y = b[state % width]
    if (x === undefined && y === undefined) return true
    if (repeats(x)) reached.add(state + width)
    if (repeats(y)) reached.add(state + 1)
    if (x && y && (admits(x, y) || admits(y, x))) reached.add(state + (repeats(x) ? 0 : width) + (repeats(y) ? 0 : 1))
  }
  return false
}
