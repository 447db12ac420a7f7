import type { Tool } from '../manifest/types.js'
import type { SearchQuery } from './query.js'
import type { Postings, TermIndex } from './term-index.js'

const OTHER_METHOD_WEIGHT = 0.6
/** "Delete a repository" is all that one operation says of itself, and a part of what a hundred others say. */
const COVERAGE_WEIGHT = 2

/** The scorer gives each tool's score, by position. Its next call overwrites them. */
export function createScorer(tools: Tool[], index: TermIndex): (query: SearchQuery) => Float64Array {
  const scores = new Float64Array(tools.length)
  const covered = new Float64Array(tools.length)
  const methods = tools.map(({ http }) => http.method)
  return (query) => {
    scores.fill(0)
    covered.fill(0)
    for (const [term, weight] of query.terms) {
      const postings = index.postings.get(term) as Postings
      addTo(scores, postings.tools, postings.scores, weight)
      addTo(covered, postings.tools, postings.shares, Math.min(1, 2 * weight))
    }
    for (let position = 0; position < scores.length; position++) {
      const score = scores[position]
      if (!score) continue
      const fit = query.methods?.includes(methods[position] as string) === false ? OTHER_METHOD_WEIGHT : 1
      scores[position] = score * fit * (1 + COVERAGE_WEIGHT * (covered[position] as number))
    }
    return scores
  }
}

function addTo(totals: Float64Array, positions: number[], amounts: number[], weight: number): void {
  for (let at = 0; at < positions.length; at++) {
    const position = positions[at] as number
    totals[position] = (totals[position] as number) + weight * (amounts[at] as number)
  }
}

/** The positions of the highest scores. `passes` may be slow, and is asked only of those high enough to matter. */
export function bestPositions(scores: Float64Array, count: number, passes: (position: number) => boolean): number[] {
  const best: number[] = []
  const keepBest = (): void => {
    best.sort((a, b) => (scores[b] as number) - (scores[a] as number) || a - b).splice(count)
  }
  let floor = 0
  for (let position = 0; position < scores.length; position++) {
    if ((scores[position] as number) <= floor || !passes(position)) continue
    if (best.push(position) < 2 * count) continue
    keepBest()
    floor = scores[best.at(-1) as number] as number
  }
  keepBest()
  return best
}
