import type { RouteGroup, Trie } from './trie.js'

export interface PairSearch {
  /** The groups come in either order. */
  visit(a: RouteGroup, b: RouteGroup): void
  /** Pairs can be quadratic in the routes. The search stops when these are used up. */
  steps: number
}

/**
 * Walks two tries in step, or one with itself, and visits once each pair of groups that one path could lead to. Every
 * pair whose templates intersect is among them.
 */
export function pairUp(left: Trie, right: Trie, search: PairSearch): void {
  const isSame = left === right
  if ((isSame && left.routes.length < 2) || search.steps-- <= 0) return
  const [a, b] = [left.branches, right.branches]
  if (a.ending && b.ending) pairLeaves(a.ending, b.ending, search)
  if (a.spanning && b.spanning) pairLeaves(a.spanning, b.spanning, search)
  for (const [segment, child] of a.literal) {
    const other = b.literal.get(segment)
    if (other) pairUp(child, other, search)
  }
  if (a.variable && b.variable) pairUp(a.variable, b.variable, search)
  pairAcross(left, right, search)
  if (!isSame) pairAcross(right, left, search)
}

function pairLeaves(left: Trie, right: Trie, search: PairSearch): void {
  if (left === right && left.routes.length < 2) return
  for (const [index, group] of left.groups.entries()) {
    for (let next = left === right ? index + 1 : 0; next < right.groups.length && search.steps-- > 0; next++)
      search.visit(group, right.groups[next] as RouteGroup)
  }
}

/** Pairs the variables of one node with what is fixed in another. */
function pairAcross({ branches: { variable, spanning } }: Trie, other: Trie, search: PairSearch): void {
  if (search.steps <= 0) return
  if (variable) for (const child of other.branches.literal.values()) pairUp(variable, child, search)
  if (spanning)
    for (const leaf of childrenOf(other).flatMap((child) => leavesOf(child))) pairLeaves(spanning, leaf, search)
}

/** The leaves that hold at least `least` routes. No node that holds fewer is divided. */
export function leavesOf(trie: Trie, least = 1): Trie[] {
  if (trie.routes.length < least) return []
  const own = [trie.branches.ending, trie.branches.spanning].filter((leaf) => leaf && leaf.routes.length >= least)
  return [...(own as Trie[]), ...childrenOf(trie).flatMap((child) => leavesOf(child, least))]
}

function childrenOf({ branches: { literal, variable } }: Trie): Trie[] {
  return [...literal.values(), ...(variable ? [variable] : [])]
}
