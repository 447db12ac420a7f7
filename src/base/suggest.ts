import { distance } from 'fastest-levenshtein'

const LONGEST_COMPARED = 128
const SHORTEST_PART = 3

const comparable = (text: string): string => text.slice(0, LONGEST_COMPARED).toLowerCase()
const lettersOf = (text: string): string => [...text].sort().join('')

/** The candidate that is spelled most like the word, if any is near it. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = comparable(word)
  let best: string | undefined
  let shortest = Number.POSITIVE_INFINITY
  for (const candidate of candidates) {
    const other = comparable(candidate)
    const edits = distance(wanted, other)
    if (edits < shortest && isNear(wanted, other, edits)) [best, shortest] = [candidate, edits]
  }
  return best
}

/** At most a third of the letters differ, or two changed places, or one word starts or ends the other. */
function isNear(a: string, b: string, edits: number): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a]
  if (edits <= long.length / 3 || (edits === 2 && lettersOf(a) === lettersOf(b))) return true
  return short.length >= SHORTEST_PART && (long.startsWith(short) || long.endsWith(short))
}

/** A sentence to end a message with, or nothing when no candidate is near. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const best = nearest(word, candidates)
  return best === undefined ? '' : ` Did you mean "${best}"?`
}
