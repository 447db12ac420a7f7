import { distance } from 'fastest-levenshtein'
import type { TermIndex } from './term-index.js'
import { splitWords, termOf, termsOf } from './words.js'

/** A request, read against one index. */
export interface SearchQuery {
  /** The weight of each term that the index holds. */
  terms: Map<string, number>
  /** The HTTP methods that its verbs suggest. */
  methods?: readonly string[]
  /** Whether it names a particular thing, which must be looked up before its id can be used. */
  namesSomething: boolean
}

const LONGEST_QUERY = 1000
// A short word is one edit away from too many others.
const PREFIX_FROM = 3
const ONE_EDIT_FROM = 4
const ANY_FIRST_LETTER_FROM = 6
const TWO_EDITS_FROM = 8

const NAME_WEIGHT = 0.3
const GUESS_WEIGHT = 0.7
const SYNONYM_WEIGHT = 0.3
const VERB_WEIGHT = 0.8

/** The verbs that REST APIs use for one another, with the methods that they suggest. */
const ACTIONS = [
  { verbs: 'get list show fetch retrieve read view', usual: 'get list', methods: ['GET'] },
  { verbs: 'search find lookup', usual: 'search', methods: ['GET'] },
  { verbs: 'create add make new register post', usual: 'create add', methods: ['POST', 'PUT'] },
  { verbs: 'update change edit modify rename set patch put', usual: 'update', methods: ['PATCH', 'PUT', 'POST'] },
  { verbs: 'delete remove erase', usual: 'delete remove', methods: ['DELETE'] },
].map(({ verbs, usual, methods }) => ({ verbs: verbs.split(' '), usual: termsOf(usual), methods }))

type Action = (typeof ACTIONS)[number]

const CLAUSE_BREAK = /[.,;?!]\s|\s(?:and|then)\s/
const QUESTION = /^\W*(?:who|what|which|when|where|how (?:many|much)|is|are|does|did|tell|give)\b/i
const QUOTED = /"[^"]*"|“[^“”]*”|(?<!\w)'[^']*'(?!\w)/g
const CAPITALISED_IN_SENTENCE = /(?<=[^.?!\s] +)\p{Lu}\p{Ll}+/gu

export function readQuery(whole: string, index: TermIndex): SearchQuery {
  const text = whole.slice(0, LONGEST_QUERY)
  const clauses = text.split(CLAUSE_BREAK).map(readClause)
  const names = namesIn(text)
  const terms = new Map<string, number>()
  const add = (found: string[], weight: number): void => {
    for (const term of found) if (index.postings.has(term)) terms.set(term, Math.max(weight, terms.get(term) ?? 0))
  }
  for (const { verb, action } of clauses) {
    if (!action) continue
    add([verb], action.usual.includes(verb) ? VERB_WEIGHT : SYNONYM_WEIGHT)
    add(action.usual, SYNONYM_WEIGHT)
  }
  for (const word of new Set(clauses.flatMap(({ words }) => words))) {
    const term = termOf(word) as string
    if (names.has(word)) add([term], NAME_WEIGHT)
    else if (term === 'my' || term === 'me') add([term, 'me'], NAME_WEIGHT)
    else if (index.postings.has(term)) add([term], 1)
    else add(guesses(word.toLowerCase(), index), GUESS_WEIGHT)
  }
  // After a verb that is not known, any method may be meant.
  const methods = clauses[0]?.methods && clauses.flatMap((clause) => clause.methods ?? [])
  return { terms, methods, namesSomething: names.size > 0 }
}

/** `words` lacks the verb, if it is one of an action. */
function readClause(text: string): { verb: string; action?: Action; methods?: string[]; words: string[] } {
  const words = splitWords(text).filter((word) => termOf(word) !== undefined)
  const [first = '', ...rest] = words
  const verb = termOf(first) as string
  if (QUESTION.test(text)) return { verb, methods: ['GET'], words }
  const action = ACTIONS.find(({ verbs }) => verbs.includes(first.toLowerCase()))
  return { verb, action, methods: action?.methods, words: action ? rest : words }
}

/** The words that are the request's data rather than its subject: what it quotes, and its proper names. */
function namesIn(text: string): Set<string> {
  const hasLowerCaseWord = /(?:^|\s)\p{Ll}/u.test(text)
  const capitalised = hasLowerCaseWord ? (text.match(CAPITALISED_IN_SENTENCE) ?? []) : []
  return new Set(splitWords([...(text.match(QUOTED) ?? []), ...capitalised].join(' ')))
}

/** The terms that an unknown word may stand for: those it begins, or the nearest in spelling. */
function guesses(word: string, { spellings }: TermIndex): string[] {
  if (word.length < PREFIX_FROM || /\d/.test(word)) return []
  const swapped = [...word].flatMap(
    (letter, at) => spellings.get(`${word.slice(0, at)}${word.charAt(at + 1)}${letter}${word.slice(at + 2)}`) ?? [],
  )
  if (swapped.length > 0) return swapped
  let fewest = word.length < ONE_EDIT_FROM ? 0 : word.length < TWO_EDITS_FROM ? 1 : 2
  let nearest: string[] = []
  for (const [spelling, term] of spellings) {
    const isBegun = spelling.startsWith(word)
    if (!isBegun && Math.abs(spelling.length - word.length) > fewest) continue
    if (word.length < ANY_FIRST_LETTER_FROM && spelling[0] !== word[0]) continue
    const edits = isBegun ? Math.min(1, fewest) : distance(word, spelling)
    if (edits < fewest) [fewest, nearest] = [edits, []]
    if (edits === fewest) nearest.push(term)
  }
  return nearest
}
