import { distance } from 'fastest-levenshtein'
import type { TermIndex } from './term-index.js'
import { splitWords, termOf, termsOf } from './words.js'

/** A request, read against one index. */
export interface Query {
  /** The weight of each term that the index holds. */
  terms: Map<string, number>
  /** The HTTP methods that its verb suggests. */
  methods?: readonly string[]
  /** Whether it names a particular thing, which must be looked up before its id can be used. */
  namesSomething: boolean
}

const LONGEST_QUERY = 1000
const SHORTEST_FUZZY_WORD = 4
const TWO_EDITS_FROM = 8

const NAME_WEIGHT = 0.3
const GUESS_WEIGHT = 0.7
const SYNONYM_WEIGHT = 0.5

/** The verbs that REST APIs use for one another, with the methods that they suggest. */
const ACTIONS = [
  { verbs: 'get list show fetch retrieve read view', usual: 'get list', methods: ['GET'] },
  { verbs: 'search find lookup', usual: 'search', methods: ['GET'] },
  { verbs: 'create add make new register', usual: 'create add', methods: ['POST', 'PUT'] },
  { verbs: 'update change edit modify rename set', usual: 'update', methods: ['PATCH', 'PUT', 'POST'] },
  { verbs: 'delete remove erase', usual: 'delete remove', methods: ['DELETE'] },
].map(({ verbs, usual, methods }) => ({ verbs: verbs.split(' '), usual: termsOf(usual), methods }))

const QUESTION = /^\W*(?:who|what|which|when|where|how (?:many|much)|is|are|does|did|tell|give)\b/i
const QUOTED = /"[^"]*"|“[^“”]*”|(?<!\w)'[^']*'(?!\w)/g
const CAPITALISED_IN_SENTENCE = /(?<=[^.?!\s] +)\p{Lu}\p{Ll}+/gu

export function readQuery(whole: string, index: TermIndex): Query {
  const text = whole.slice(0, LONGEST_QUERY)
  const words = splitWords(text)
  const names = namesIn(text)
  const terms = new Map<string, number>()
  const add = (term: string, weight: number): void => {
    if (index.postings.has(term)) terms.set(term, Math.max(weight, terms.get(term) ?? 0))
  }
  for (const word of new Set(words)) {
    const term = termOf(word)
    if (term === undefined) continue
    if (index.postings.has(term)) add(term, names.has(word) ? NAME_WEIGHT : 1)
    else if (!names.has(word)) for (const guess of guesses(word.toLowerCase(), index)) add(guess, GUESS_WEIGHT)
  }
  if (QUESTION.test(text)) return { terms, methods: ['GET'], namesSomething: names.size > 0 }
  const verb = words.find((word) => termOf(word) !== undefined)?.toLowerCase() ?? ''
  const action = ACTIONS.find(({ verbs }) => verbs.includes(verb))
  for (const term of action?.usual ?? []) add(term, SYNONYM_WEIGHT)
  return { terms, methods: action?.methods, namesSomething: names.size > 0 }
}

/** The words that are the request's data rather than its subject: what it quotes, and its proper names. */
function namesIn(text: string): Set<string> {
  const hasLowerCaseWord = /(?:^|\s)\p{Ll}/u.test(text)
  const capitalised = hasLowerCaseWord ? (text.match(CAPITALISED_IN_SENTENCE) ?? []) : []
  return new Set(splitWords([...(text.match(QUOTED) ?? []), ...capitalised].join(' ')))
}

/** The terms that an unknown word may stand for: those it begins, or the nearest in spelling. */
function guesses(word: string, { spellings }: TermIndex): string[] {
  if (word.length < SHORTEST_FUZZY_WORD - 1 || /\d/.test(word)) return []
  const swapped = [...word].flatMap(
    (letter, at) => spellings.get(`${word.slice(0, at)}${word.charAt(at + 1)}${letter}${word.slice(at + 2)}`) ?? [],
  )
  if (swapped.length > 0) return swapped
  let fewest = word.length < SHORTEST_FUZZY_WORD ? 0 : word.length < TWO_EDITS_FROM ? 1 : 2
  let nearest: string[] = []
  for (const [spelling, term] of spellings) {
    if (spelling.charCodeAt(0) !== word.charCodeAt(0)) continue
    const edits = spelling.startsWith(word) ? Math.min(1, fewest) : distance(word, spelling)
    if (edits < fewest) [fewest, nearest] = [edits, []]
    if (edits === fewest) nearest.push(term)
  }
  return nearest
}
