import type { Manifest, Tool } from '../../manifest/types.js'
import { createLookupFinder, type Lookup } from './lookups.js'
import { type Query, readQuery } from './query.js'
import { bestPositions, scoreTools } from './rank.js'
import { buildTermIndex, summaryOf } from './term-index.js'
import type { Search, SearchHit, SearchOptions } from './types.js'

export type { Search, SearchHit, SearchOptions } from './types.js'

const DEFAULT_LIMIT = 10
/** Only the best hits get a lookup, so that lookups do not crowd out other readings of the request. */
const HITS_WITH_LOOKUP = 2

/**
 * Indexes a manifest's tools for keyword search.
 *
 * @example
 * const search = createSearch(manifest)
 * search('cancel an order', { limit: 5 })
 */
export function createSearch(manifest: Manifest): Search {
  const { tools } = manifest
  const index = buildTermIndex(manifest)
  const lookupsFor = createLookupFinder(tools)
  const scores = new Float32Array(tools.length)
  const toolAt = (position: number): Tool => tools[position] as Tool
  const methods = tools.map((tool) => tool.http.method)

  return (text, options = {}) => {
    const { limit = DEFAULT_LIMIT } = options
    const passes = toFilter(options)
    if (text.trim() === '') return tools.filter(passes).slice(0, limit).map(toHit)
    const query = readQuery(text, index)
    scoreTools(query, index, methods, scores)
    const hits = new Map<number, SearchHit>()
    const best = bestPositions(scores, limit, (position) => passes(toolAt(position)))
    for (const [rank, position] of best.entries()) {
      const tool = toolAt(position)
      if (!hits.has(position)) hits.set(position, toHit(tool))
      if (rank >= HITS_WITH_LOOKUP) continue
      const lookup = chooseLookup(lookupsFor(tool), query, scores, position, (other) => passes(toolAt(other)))
      if (!lookup || hits.has(lookup.position)) continue
      const supplies = { tool: tool.name, argument: lookup.argument }
      hits.set(lookup.position, { ...toHit(toolAt(lookup.position)), supplies })
    }
    return [...hits.values()].slice(0, limit)
  }
}

function chooseLookup(
  needs: Lookup[][],
  query: Query,
  scores: Float32Array,
  hit: number,
  passes: (position: number) => boolean,
): Lookup | undefined {
  const prior = { search: query.namesSomething ? 1 : 0.2, collection: 0.5, list: 0 }
  const merit = ({ kind, position }: Lookup): number =>
    prior[kind] + (scores[position] as number) / (scores[hit] as number)
  return needs
    .flatMap((lookups) => lookups.sort((a, b) => merit(b) - merit(a)))
    .find(({ position }) => passes(position))
}

export function toFilter({ tag, method, filter }: SearchOptions): (tool: Tool) => boolean {
  const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase()
  return (tool) =>
    (!method || same(tool.http.method, method)) &&
    (!tag || tool.tags.some((other) => same(other, tag))) &&
    (!filter || filter(tool))
}

export function toHit(tool: Tool): SearchHit {
  return { name: tool.name, method: tool.http.method, path: tool.http.path, summary: summaryOf(tool), tags: tool.tags }
}
