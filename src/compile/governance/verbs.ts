import type { Operation } from '../../openapi/types.js'
import {
  ACTS_ON_OBJECT,
  ARTICLES,
  COMPOUNDS,
  DESTROYING,
  kindOf,
  LINKS,
  LOOSE_IN_PROSE,
  READING_NOUNS,
  REPORT_NOUNS,
  TAKES_ANY_OBJECT,
} from './vocabulary.js'

/** What one piece of wording says of the operation. */
interface Clue {
  says: 'reads' | 'surely-changes' | 'changes' | 'may-change'
  word: string
}

export interface FoundWord {
  word: string
  where: 'name' | 'path' | 'summary' | 'parameters'
}

const WORD =
  /[A-Z]+(?![a-z])|(?:[Dd]elete|[Rr]emove|[Cc]reate|[Uu]pdate|[Gg]et)(?![dsr]|ting)(?=[a-z]{3})|[A-Z]?[a-z]+/g
const LONGEST_READ = 200

/** Splits `camelCase`, `snake_case` and a verb run together with its object, and joins `log out`. */
export function wordsOf(text: string): string[] {
  const words: string[] = []
  let previous = ''
  for (const written of text.slice(0, LONGEST_READ).match(WORD) ?? []) {
    const word = written.toLowerCase()
    previous = isCompound(previous, word) ? words.pop() + word : word
    words.push(previous)
  }
  return words
}

function isCompound(word: string, next: string): boolean {
  return word !== '' && next !== '' && next.length <= 4 && COMPOUNDS.has(word + next)
}

/** The changing verbs in an operation's name, path and summary that the rest of its wording does not explain away. */
export function changingVerbs(operation: Operation): FoundWord[] {
  const { group, action } = splitName(operation.operationId ?? '')
  const name = readName(group, action, operation)
  const queried = operation.pathKey === operation.path ? undefined : NAMED_ACTION.exec(operation.pathKey)?.[1]
  const summary = readSummary(operation, action)
  const described = summary?.says === 'reads'
  // The usual case, and the quick one: a summary that reads outweighs all but a name's plain verb.
  if (described && name?.says !== 'surely-changes' && !queried) return []
  const path = queried ? readAction(queried) : readPath(operation, group)
  const named = name?.says === 'reads' && !queried
  // Generators and habit put `get` before anything that is sent as a GET.
  const contradicted = described || (named && name.word !== 'get')
  const doubted = described || named || path?.says === 'reads'
  const findings: FoundWord[] = []
  for (const [where, clue] of [
    ['name', name],
    ['path', path],
    ['summary', summary],
  ] as const) {
    if (!clue || clue.says === 'reads') continue
    if (clue.says === 'may-change' ? doubted : clue.says === 'changes' && contradicted) continue
    findings.push({ word: clue.word, where })
  }
  return findings
}

function isChanging(word: string | undefined): word is string {
  const kind = kindOf(word)
  return kind !== undefined && kind !== 'reading' && kind !== 'rare'
}

/** Finds the verb of `delete user`, `user delete` or `bulk delete users`: the first word that can be one. */
function readPhrase(words: string[]): Clue | undefined {
  const last = words.at(-1) ?? ''
  // In `markAsRead` the last word is a state, not a verb.
  const reports = words.at(-2) !== 'as' && (REPORT_NOUNS.has(last) || kindOf(last) === 'reading')
  for (let index = 0; index < words.length; index++) {
    const word = words[index] as string
    const next = words[index + 1]
    const kind = kindOf(word)
    if (!kind) continue
    const second = secondVerb(words, index)
    if (second && (kind === 'reading' || DESTROYING.has(second))) return { says: 'surely-changes', word: second }
    if (kind === 'reading') return readFromReader(words, index)
    if (kind === 'plain') return { says: index === 0 ? 'surely-changes' : reports ? 'may-change' : 'changes', word }
    const placed = kind === 'usual' || (kind === 'doubtful' && (index === 0 || next === undefined))
    if (!placed || (index > 0 && reports) || (LINKS.has(next ?? '') && next !== 'by')) continue
    return reports && !TAKES_ANY_OBJECT.has(word) ? undefined : { says: 'may-change', word }
  }
  return undefined
}

/** The changing verb that is joined to the one at `index`, as in `getOrCreate` and `findOneAndDelete`. */
function secondVerb(words: string[], index: number): string | undefined {
  const link = words[index + 1] === 'one' ? index + 2 : index + 1
  const verb = words[link + 1]
  return (words[link] === 'or' || words[link] === 'and') && isChanging(verb) ? verb : undefined
}

/** A reading word settles it, but for `listDelete`, where it is the noun. */
function readFromReader(words: string[], index: number): Clue {
  const word = words[index] as string
  const last = words.at(-1) ?? ''
  return READING_NOUNS.has(word) && kindOf(last) === 'plain' ? { says: 'changes', word: last } : { says: 'reads', word }
}

/** What generators add to a name: `GET_Action`, `actionUsingGET_1`, `action_v2`, `action-9add`. */
const DECORATION =
  /^(?:GET|HEAD|POST|PUT|PATCH)[_ ]|Using[A-Z]{3,7}(?:_\d+)?$|[._-](?:[vV]?\d+|(?=[a-f]*\d)[\da-f]{4,8})$/g

/** In `Group_Action` and `group.action` the group is a noun, whatever it looks like. `snake_case` has no group. */
function splitName(operationId: string): { group: string; action: string[] } {
  const name = operationId.slice(0, 2 * LONGEST_READ).replace(DECORATION, '')
  const cut = Math.max(name.lastIndexOf('.'), name.lastIndexOf('/'), /[A-Z]/.test(name) ? name.lastIndexOf('_') : -1)
  return { group: name.slice(0, Math.max(cut, 0)), action: wordsOf(name.slice(cut + 1)) }
}

function readName(group: string, action: string[], { method, path }: Operation): Clue | undefined {
  const [first = '', object] = action
  if (!group && echoesRoute(action, method.toLowerCase(), path)) return undefined
  if (listsNoun(action, path)) return { says: 'reads', word: 'get' }
  // `invite_resolve` on `/invites/{code}` starts with its collection.
  const isNounFirst = object && kindOf(first) === 'doubtful' && literalSegments(path).at(-1) === `${first}s`
  const phrase = isNounFirst ? action.slice(1) : action
  const clue = readPhrase(/(^|[._/])get$/i.test(group) ? ['get', ...phrase] : phrase)
  if (clue) return clue
  // `refundCharge` on `/charges/{id}/refund`, but not `blockByHeight` on `/block`.
  const hasObject = object && !LINKS.has(object) && !REPORT_NOUNS.has(action.at(-1) ?? '')

  const isVerb = path.endsWith(`/${first}`) || ACTS_ON_OBJECT.has(first)
  if (hasObject && kindOf(first) === 'rare' && isVerb) return { says: 'may-change', word: first }
  // `Delete_UserAccount` has no group after all.
  const [lead = '', ...rest] = wordsOf(/^[^._/]*/.exec(group)?.[0] ?? '')
  if (kindOf(lead) === 'plain') return { says: rest.length > 0 ? 'changes' : 'surely-changes', word: lead }
  return kindOf(lead) === 'reading' && rest.length === 0 ? { says: 'reads', word: lead } : undefined
}

const literalSegments = (path: string): string[] => path.replace(VARIABLES, '').split('/').filter(Boolean)

/**
 * `stages_user_delete_list` lists the collection `/stages/user_delete/`. Generators add `list` as freely as `get`, so
 * it counts only where the path's last segment is several words that do not start with a verb.
 */
function listsNoun(words: string[], path: string): boolean {
  if (words.at(-1) !== 'list' || path.includes('{')) return false
  const segments = literalSegments(path)
  const noun = segments.length > 1 ? wordsOf(segments.at(-1) as string) : []
  return noun.length > 1 && !kindOf(noun[0]) && words.slice(-noun.length - 1, -1).join() === noun.join()
}

/** A name made of the method and the path, such as `getUsersIdDelete`, adds nothing to them. */
function echoesRoute(words: string[], method: string, path: string): boolean {
  if (words[0] !== method && words.at(-1) !== method) return false
  const route = `${method} by ${path.toLowerCase()}`
  const literal = wordsOf(path.replace(VARIABLES, ''))
  return (
    words.every((word) => route.includes(word)) &&
    literal.every((word) => words.includes(word) || word === 'v' || word === 'api')
  )
}

export const VARIABLES = /\{[^{}]*\}/g
const NAMED_ACTION = /[?#&](?:action|method|cmd|command|op|operation)=([^&#]+)/i
const FILE_TYPE = /\.(?:json|xml|php|aspx?|do|view|cgi|jsp|html?)$/

function readPath({ path, method }: Operation, group: string): Clue | undefined {
  const segments = path.replace(VARIABLES, '').replace(FILE_TYPE, '').split(/[/:.]/).filter(Boolean)
  const segment = segments.at(-1) ?? ''
  const words = wordsOf(segment)
  const clue = readPhrase(words)
  if (!clue) {
    // The verb may stand before its object: `/delete/user/{id}`, but not `/delete/status`.
    const word = segments.at(-2)?.toLowerCase() ?? ''
    return kindOf(word) === 'plain' && !REPORT_NOUNS.has(words.at(-1) ?? '') ? { says: 'may-change', word } : undefined
  }
  if (clue.says === 'reads') return /^(get|list|search)$/.test(clue.word) ? clue : undefined
  if (clue.says !== 'may-change')
    return { ...clue, says: words.length === 1 || method !== 'GET' ? 'changes' : 'may-change' }
  const isCollection =
    segment === group || (kindOf(clue.word) === 'doubtful' && words.length > 1 && segment.endsWith('s'))
  return isCollection ? undefined : clue
}

/** Where the query names the action, the method means nothing, and the first word is a verb even if it is new to us. */
function readAction(action: string): Clue | undefined {
  const words = wordsOf(action.slice(action.lastIndexOf('.') + 1))
  const word = words.find((each) => each !== 'batch' && each !== 'admin')
  if (!word || /^(get|list)/.test(word)) return readPhrase(words)
  const kind = kindOf(word)
  // As an action, an export starts a job.
  if (kind === 'reading' && word !== 'export') return readPhrase(words.slice(words.indexOf(word)))
  return { says: kind ? 'surely-changes' : 'changes', word }
}

const MARKUP = String.raw`(?:<[^<>]*>|\[[^[\]]*\]|\([^()]*\)|[\s*_#>-])*`
const PREAMBLE =
  '(?:(?:use |call )?(?:this|the) (?:api )?(?:endpoint|method|operation|call|api|action|request|route) (?:will |to |is used to )?)?' +
  '(?:(?:allows|enables|lets) (?:you|users?|an? [a-z]+|the [a-z]+) (?:to )?)?' +
  '(?:(?:permanently|partially|bulk|batch|force|forcibly|soft|hard)[ -])?'
const OPENING = new RegExp(`^${MARKUP}${PREAMBLE}([a-z]+)(?:[ -]([a-z]+)(?: ([a-z]+))?)?`)

/** A sentence's verb comes first. The description stands in for a missing summary. */
function readSummary({ summary, description }: Operation, name: string[]): Clue | undefined {
  const [, first, next = '', third = ''] =
    OPENING.exec((summary || description || '').slice(0, LONGEST_READ).toLowerCase()) ?? []
  // In prose these say nothing of the operation: "Can be used to delete a user".
  if (!first || /^(is|has|can|needs|should)$/.test(first)) return undefined
  const stem = stemOf(first)
  const word = isCompound(stem, next) ? stem + next : stem
  const kind = kindOf(word)
  const second = next === 'or' || next === 'and' ? stemOf(third) : undefined
  if (kind === 'reading') return isChanging(second) ? { says: 'changes', word: second } : { says: 'reads', word }
  if (kind === 'plain' || (isChanging(word) && ARTICLES.has(next))) {
    const isLoose = (LOOSE_IN_PROSE.has(word) || kind === 'doubtful') && !name.includes(word)
    return { says: isLoose ? 'may-change' : 'changes', word }
  }
  const hasObject =
    ARTICLES.has(next) ||
    (kind === 'usual' && next !== '' && !LINKS.has(next) && !REPORT_NOUNS.has(next) && word !== 'stop')
  return kind && hasObject ? { says: 'may-change', word } : undefined
}

/** `deletes`, `publishes` and `modifies` as the vocabulary has them. */
function stemOf(word: string): string {
  if (!word.endsWith('s') || kindOf(word)) return word
  return [word.slice(0, -1), word.replace(/ies$/, 'y').replace(/es$/, '')].find(kindOf) ?? word
}
