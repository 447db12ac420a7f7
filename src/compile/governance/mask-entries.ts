// Checks a rule's `mask` and `reveal`. An entry that names nothing would leave its field in the open.
import { distance } from 'fastest-levenshtein'
import type { Diagnostic } from '../../base/errors.js'
import { compareText, pointerKeys } from '../../base/json.js'
import { listSome } from '../../base/text.js'
import { ANY_DEPTH, ANY_KEY, fieldAt, pathOf } from '../../manifest/response-fields.js'
import { fieldNames, reachedBelow, samePlace, type Vertex } from '../secrets/graph.js'
import type { ResponseSummary } from '../secrets/index.js'
import type { PlacedRule } from './rule-settings.js'

const LONGEST_COMPARED = 128
const MOST_NAMED = 20

/** `responses` are those of the tools that the rule matches, by name. */
export function checkMaskEntries(rule: PlacedRule, responses: Map<string, ResponseSummary>): Diagnostic[] {
  const problems: Diagnostic[] = []
  const bodies = [...responses.values()].flatMap(({ top }) => top.below.map(({ to }) => to))
  const declared = rule.mask ? reachedBelow(bodies) : []
  for (const list of ['mask', 'reveal'] as const) {
    for (const [index, entry] of (rule[list] ?? []).entries()) {
      const pointer = `${rule.pointer}/${list}/${index}`
      const mistake = mistakeIn(entry)
      const message = `"${entry}" names no field. ${mistake}`
      if (mistake) problems.push({ severity: 'error', code: 'field-malformed', message, pointer })
      else if (list === 'mask' && responses.size > 0)
        problems.push(
          ...undeclared(entry, rule.mask ?? [], bodies, declared).map((problem) => ({ ...problem, pointer })),
        )
    }
  }
  const withoutJson = [...responses].filter(([, { content }]) => content === 'other').map(([name]) => name)
  if (rule.mask && withoutJson.length > 0) {
    const tools = `${listSome(withoutJson.sort(compareText), MOST_NAMED)} ${withoutJson.length > 1 ? 'declare' : 'declares'}`
    const message = `${tools} no JSON response, and any other is refused under a mask. Leave such tools out with \`except\`.`
    problems.push({ severity: 'warning', code: 'mask-needs-json', message, pointer: `${rule.pointer}/mask` })
  }
  return problems
}

function mistakeIn(entry: string): string | undefined {
  const isPointer = /^#?\//.test(entry)
  const keys = (
    isPointer ? pointerKeys(entry.replace('#', '')) : entry.replace(/\[(['"])([^'"]*)\1\]/g, '.$2').split('.')
  )
    .map((key) => key.replace(/\[(?:\d*|\*)\]/g, '').trim())
    .filter((key) => key !== '' && key !== '**' && !(isPointer && /^(?:\d+|-)$/.test(key)))
  if (keys.length === 0) return 'Give a name such as "email", or a dotted path such as "owner.email".'
  if (keys.some((key) => key !== ANY_KEY && /[*?]/.test(key)))
    return 'A name is no pattern: list each name in full. `*` stands only for a whole key, as in "keys.*.token".'
  if (keys.some((key) => key.includes(','))) return 'Give each field as an entry of its own.'
  const isAnchored = isPointer || /^\[\S?\]\./.test(entry)
  const below = keys.slice(keys[0] === '$' ? 1 : 0)
  const isSuffix = /^(?:\$\.\.|(?:\$\.)?\*\*\.)./.test(entry)
  if (!isSuffix && entry.split('.').includes(ANY_DEPTH)) return '`**` stands only at the start, as in "**.card.number".'
  const spelling = isSuffix ? fieldAt([ANY_DEPTH, ...below]) : isAnchored ? fieldAt(keys) : keys.join('.')
  return spelling === entry
    ? undefined
    : `Write "${spelling}": a bare name stands at any depth, and a list adds no key.`
}

/** Responses hold undeclared fields too, so only what looks like a misspelling of a declared one is an error. */
function undeclared(entry: string, entries: string[], bodies: Vertex[], declared: Vertex[]): Diagnostic[] {
  if (entry === ANY_KEY || fieldNames(declared).some((name) => isSame(name, entry))) return []
  const keys = pathOf(entry)
  const [lead, start] = keys[0] === ANY_DEPTH ? [[ANY_DEPTH], declared] : [[], bodies]
  const path = keys.slice(lead.length)
  if (follow(start, path, isSame, lead.length === 0)) return []
  const unindexed = path.filter((key) => !/^\d+$/.test(key))
  const near = follow(start, unindexed, isNear, lead.length === 0)
  const deeper = follow(declared, unindexed, isSame, false)
  const found = near ? [...lead, ...near] : deeper && [ANY_DEPTH, ...deeper]
  const meant = found && unindexed.length > 0 ? fieldAt(found) : undefined
  const message = `No tool that this rule matches declares "${entry}" in its response.`
  if (meant === undefined || entries.some((other) => isSame(other, meant)))
    return [{ severity: 'warning', code: 'mask-undeclared', message: `${message} It is masked if it appears.` }]
  const advice = `Did you mean "${meant}"? If you mean both, list both.`
  return [{ severity: 'error', code: 'mask-misspelled', message: `${message} ${advice}` }]
}

/** The declared spelling of a path, if each of its keys fits a field in turn. With `mapsCount`, a map has every key. */
function follow(
  start: Vertex[],
  path: readonly string[],
  fits: (name: string, key: string) => boolean,
  mapsCount: boolean,
): string[] | undefined {
  const spelling: string[] = []
  let vertices = start
  for (const key of path) {
    const here = samePlace(vertices)
    const edges = here.flatMap(({ below }) => below)
    const names = fieldNames(here).sort(compareText)
    const isOpen = key === ANY_KEY || (mapsCount && edges.some((edge) => edge.key === ANY_KEY))
    const name =
      names.find((each) => isSame(each, key)) ?? names.find((each) => fits(each, key)) ?? (isOpen ? key : undefined)
    if (name === undefined) return undefined
    spelling.push(name)
    const isDeclared = names.includes(name)
    const leadsThere = (edgeKey: string): boolean => name === ANY_KEY || isSame(edgeKey, isDeclared ? name : ANY_KEY)
    vertices = edges.filter((edge) => edge.key !== undefined && leadsThere(edge.key)).map(({ to }) => to)
  }
  return spelling
}

const isSame = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase()

/** The same but for separators, or for one typing error: two in a long name. */
function isNear(name: string, written: string): boolean {
  const letters = (text: string): string =>
    text
      .slice(0, LONGEST_COMPARED)
      .toLowerCase()
      .replace(/[\s_-]/g, '')
  const [a, b] = [letters(name), letters(written)]
  const sorted = (text: string): string => [...text].sort().join('')
  const edits = distance(a, b)
  const longest = Math.max(a.length, b.length)
  return edits <= (longest >= 9 ? 2 : longest >= 4 ? 1 : 0) || (edits === 2 && sorted(a) === sorted(b))
}
