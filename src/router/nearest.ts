// Finds what a caller may have meant by a path that has no route. It only words a denial.
import { nearest } from '../base/suggest.js'
import { decodePath, relax } from './path.js'
import type { MountedRoute } from './routes.js'
import type { Trie } from './trie.js'

/** Each gives the nodes that a path goes on from after one slip at this node, and how many segments the slip used. */
type Slip = (node: Trie, segment?: string, next?: string) => [node: Trie | undefined, used: number][]

const MOST_STEPS = 5000

const misspelt: Slip = ({ branches: { literal } }, segment) => {
  const meant = segment === undefined ? undefined : nearest(segment, literal.keys())
  return meant === undefined ? [] : [[literal.get(meant), 1]]
}

/** A variable fits anything, so the slips below count only before a literal, or as a last value that is left out. */
const missing: Slip = ({ branches: { literal, variable } }, segment) =>
  segment === undefined
    ? [[variable, 0]]
    : [variable, ...literal.values()].map((child) => [child?.branches.literal.get(segment), 1])

const extra: Slip = ({ branches: { literal } }, _, next) => (next === undefined ? [] : [[literal.get(next), 2]])

const SLIPS = [misspelt, missing, extra]

/** The routes that a path is at most one slip from, the likeliest first, in a bounded number of steps. */
export function* nearRoutes(trie: Trie, path: string): Generator<MountedRoute> {
  const segments = relax(decodePath(path)).split('/').filter(Boolean)
  let steps = MOST_STEPS

  function* walk(node: Trie | undefined, index: number, slip?: Slip): Generator<MountedRoute> {
    if (!node || steps-- <= 0) return
    const { literal, variable, ending, spanning } = node.branches
    const segment = segments[index]
    if (segment === undefined) yield* ending?.routes ?? []
    else {
      yield* walk(literal.get(segment), index + 1, slip)
      yield* walk(variable, index + 1, slip)
      yield* spanning?.routes.filter((route) => route.path.endsWith('}')) ?? []
    }
    if (!slip) return
    steps -= literal.size
    for (const [child, used] of slip(node, segment, segments[index + 1])) yield* walk(child, index + used)
  }

  for (const slip of [undefined, ...SLIPS]) yield* walk(trie, 0, slip)
}
