import { distance } from 'fastest-levenshtein'

const LONGEST_COMPARED = 128

/** The candidate that is spelled most like the word. */
function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = word.slice(0, LONGEST_COMPARED).toLowerCase()
  let best: string | undefined
  let shortest = Number.POSITIVE_INFINITY
  for (const candidate of candidates) {
    const edits = distance(wanted, candidate.slice(0, LONGEST_COMPARED).toLowerCase())
    if (edits < shortest) [best, shortest] = [candidate, edits]
  }
  return best
}

/** A sentence to end a message with, or nothing when there is no candidate. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const best = nearest(word, candidates)
  return best === undefined ? '' : ` Did you mean "${best}"?`
}
