import type { Query } from './query.js'
import type { Postings, TermIndex } from './term-index.js'

const OTHER_METHOD_WEIGHT = 0.6

/** Writes each tool's BM25 score into `scores`. */
export function scoreTools(query: Query, index: TermIndex, methods: string[], scores: Float32Array): void {
  scores.fill(0)
  for (const [term, weight] of query.terms) {
    const { tools, strengths } = index.postings.get(term) as Postings
    const worth = weight * Math.log(1 + (scores.length - tools.length + 0.5) / (tools.length + 0.5))
    for (let at = 0; at < tools.length; at++)
      (scores[tools[at] as number] as number) += worth * (strengths[at] as number)
  }
  if (!query.methods) return
  for (let position = 0; position < scores.length; position++) {
    if (scores[position] && !query.methods.includes(methods[position] as string))
      (scores[position] as number) *= OTHER_METHOD_WEIGHT
  }
}

/** The positions of the highest scores. `passes` may be slow, and is asked only of those high enough to matter. */
export function bestPositions(scores: Float32Array, count: number, passes: (position: number) => boolean): number[] {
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
