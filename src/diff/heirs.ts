import type { Route, Tool } from '../manifest/types.js'
import { alreadyWon, areToldApart, type Segment, segmentsMeet, spellingsOf } from './overlap.js'

interface Entry {
  tool: Tool
  segments: Segment[]
}

export interface Reach {
  /** A tool that a request for the route would fit. */
  taker(): Tool | undefined
  /** A tool in whose path a value could spell the route, for a backend that decodes `%2F` or `%3F` before it routes. */
  speller(matters: (tool: Tool) => boolean): Tool | undefined
}

class Node {
  readonly literals = new Map<string, Node>()
  readonly patterns = new Map<string, Node>()
  /** The routes that end here, or that span segments from here on. */
  readonly ending: Entry[] = []
  /** The routes whose first variable comes next. */
  readonly varying: Entry[] = []
  readonly segment?: Segment

  constructor(segment?: Segment) {
    this.segment = segment
  }

  /** The children that a request with this next segment could lead to. */
  next(segment: Segment): Node[] {
    const meets = (child: Node): boolean => child.segment?.spans || segmentsMeet(segment, child.segment as Segment)
    const found = this.patterns.size > 0 ? [...this.patterns.values()].filter(meets) : []
    if (!segment.isLiteral)
      return this.literals.size > 0 ? found.concat([...this.literals.values()].filter(meets)) : found
    const literal = this.literals.get(segment.head)
    if (literal) found.push(literal)
    return found
  }

  descendants(): Node[] {
    return [...this.literals.values(), ...this.patterns.values()].flatMap((child) => [child, ...child.descendants()])
  }
}

/** The tools that stay, in a tree of segments, to find those that could inherit the requests of a route that goes. */
export class Heirs {
  #root?: Node
  readonly #tools: Tool[]
  readonly #servers: string[]

  constructor(tools: Tool[], servers: string[]) {
    this.#tools = tools
    this.#servers = servers
  }

  /** The parts of the tree that the route's requests lead to. */
  reachOf(route: Route): Reach {
    this.#root ??= this.#plant()
    const root = this.#root
    const walks = spellingsOf(route, this.#servers).map((segments) => ({ segments, ...walk(root, segments) }))
    const isRival = ({ tool }: Entry): boolean => !areToldApart(route.selectors, tool.http.selectors)
    return {
      taker() {
        for (const { segments, passed, reached } of walks) {
          const ends = reached.concat(passed.filter(({ segment }) => segment?.spans))
          const takes = (entry: Entry): boolean =>
            isRival(entry) && !alreadyWon(route, segments, entry.tool.http, entry.segments)
          const tool = firstIn(ends, 'ending', takes)
          if (tool) return tool
        }
        return undefined
      },
      speller: (matters) =>
        firstIn(
          walks.flatMap(({ passed }) => passed),
          'varying',
          (entry) => matters(entry.tool) && isRival(entry),
        ),
    }
  }

  #plant(): Node {
    const root = new Node()
    for (const tool of this.#tools)
      for (const segments of spellingsOf(tool.http, this.#servers)) add(root, { tool, segments })
    return root
  }
}

function walk(root: Node, segments: Segment[]): { passed: Node[]; reached: Node[] } {
  const passed: Node[] = []
  let reached = [root]
  for (const segment of segments) {
    const start = passed.length
    for (const node of reached)
      for (const child of segment.spans ? node.descendants() : node.next(segment)) passed.push(child)
    reached = passed.slice(start)
    if (segment.spans) break
  }
  return { passed, reached }
}

function add(root: Node, entry: Entry): void {
  const firstVariable = entry.segments.find(({ isLiteral }) => !isLiteral)
  let node = root
  for (const segment of entry.segments) {
    if (segment === firstVariable) node.varying.push(entry)
    const [children, key] = segment.isLiteral
      ? [node.literals, segment.head]
      : [node.patterns, segment.spans ? '/' : segment.shape]
    node = children.get(key) ?? new Node(segment)
    children.set(key, node)
    if (segment.spans) break
  }
  node.ending.push(entry)
}

function firstIn(nodes: Node[], list: 'ending' | 'varying', test: (entry: Entry) => boolean): Tool | undefined {
  for (const node of nodes) {
    const entry = node[list].find(test)
    if (entry) return entry.tool
  }
  return undefined
}
