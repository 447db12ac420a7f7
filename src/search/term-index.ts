import { memoize } from '../base/maps.js'
import type { Manifest } from '../manifest/types.js'
import { searchedFields } from './fields.js'
import { splitWords, termOf } from './words.js'

/** The tools that hold one term. The three lists run in step. */
export interface Postings {
  /** Positions in the manifest. */
  tools: number[]
  /** The term's BM25F score in each tool. */
  scores: number[]
  /** How much of each tool's summary and path the term makes up, from 0 to 1. */
  shares: number[]
}

export interface TermIndex {
  postings: Map<string, Postings>
  /** Each indexed word in lower case, with its term. */
  spellings: Map<string, string>
}

// BM25F's usual constants.
const SATURATION = 1.2
const LENGTH_EFFECT = 0.75

/** An inverted index with BM25F weights worked out in advance, so that a query only adds numbers. */
export function buildTermIndex(manifest: Manifest): TermIndex {
  const index: TermIndex = { postings: new Map(), spellings: new Map() }
  const read = createIndexer(index)
  const { tools } = manifest
  const fields = searchedFields(manifest).map(({ weight, share = 0, text }) => {
    const texts = tools.map((tool) => read(text(tool)))
    return { weight, share, texts, average: averageLength(texts) }
  })
  for (let position = 0; position < tools.length; position++) {
    for (const { weight, share, texts, average } of fields) {
      const terms = texts[position] as Postings[]
      const length = 1 - LENGTH_EFFECT + (LENGTH_EFFECT * terms.length) / average
      for (const postings of terms) post(postings, position, weight / length, share / terms.length)
    }
  }
  for (const postings of index.postings.values()) {
    const holders = postings.tools.length
    const rarity = Math.log(1 + (tools.length - holders + 0.5) / (holders + 0.5))
    postings.scores = postings.scores.map((count) => (rarity * count) / (count + SATURATION))
  }
  return index
}

function post({ tools, scores, shares }: Postings, position: number, count: number, share: number): void {
  const isFirst = tools.at(-1) !== position
  if (isFirst) tools.push(position)
  scores.push(count + (isFirst ? 0 : (scores.pop() as number)))
  shares.push(share + (isFirst ? 0 : (shares.pop() as number)))
}

/** Turns text into its terms' postings. Large APIs repeat words and whole texts, and each is worked out once. */
function createIndexer({ postings, spellings }: TermIndex): (text: string) => Postings[] {
  const readWord = memoize((word): Postings | null => {
    const term = termOf(word)
    if (term === undefined) return null
    spellings.set(word.toLowerCase(), term)
    if (!postings.has(term)) postings.set(term, { tools: [], scores: [], shares: [] })
    return postings.get(term) as Postings
  })
  return memoize((text) =>
    splitWords(text)
      .map(readWord)
      .filter((found) => found !== null),
  )
}

function averageLength(texts: Postings[][]): number {
  const present = texts.filter((terms) => terms.length > 0)
  return present.reduce((sum, terms) => sum + terms.length, 0) / present.length || 1
}
