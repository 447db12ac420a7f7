import { attempt } from '../../base/errors.js'
import { compareText, isObject } from '../../base/json.js'
import { fieldAt, fieldMatcher, pathOf } from '../../manifest/response-fields.js'
import { readFallback, readSuccesses } from '../../openapi/content.js'
import type { Content, Node, Operation } from '../../openapi/types.js'
import type { Context } from '../context.js'
import { carriesJson } from '../output.js'
import { type Field, isCandidate, isDistinctive } from './fields.js'
import { ANY_KEY, type Edge, fieldNames, ResponseGraph, samePlace, type Vertex } from './graph.js'
import { isSecretUnder, markFields } from './marks.js'
import { groupBy, Places, type Tail } from './places.js'

/** What the description says of one operation's result. */
export interface Result {
  /** `none` where no success declares content. */
  content: 'json' | 'other' | 'none'
  /** The schemas of all its successes, under the key `$`. */
  top: Vertex
  secrets: Set<string>
  /** The fields with a plain name that the description says are no secret. */
  revealed: Set<string>
  /** The harmless fields at the top that share an ordinary name with a secret that has no path, by that name. */
  spared: [name: string, path: string][]
}

const ENVELOPE = /^(?:data|value|items|results?|records|response)$/i

/** The secret fields of every operation's responses. */
export class Results {
  readonly #byOperation = new Map<Operation, Result>()
  readonly #doubtful: Map<Edge, Field>

  constructor(context: Context, operations: Operation[]) {
    const graph = new ResponseGraph(context.description, context.schemas.subtypes, isCandidate)
    const byTop = new Map<Vertex, Result>()
    for (const operation of operations) {
      const { content, schemas } = readResponses(context, operation)
      const result = {
        content,
        top: graph.add(operation.node, schemas),
        secrets: new Set<string>(),
        revealed: new Set<string>(),
        spared: [],
      }
      this.#byOperation.set(operation, result)
      byTop.set(result.top, result)
    }
    const places = new Places([...byTop.keys()])
    const { named, placed, revealed, doubtful } = markFields(graph, places)
    const mark = (top: Vertex, field: string): void => {
      context.budget.spendOn(field)
      byTop.get(top)?.secrets.add(field)
    }
    places.byName(named, mark)
    places.byPath(placed, mark)
    places.byPath(
      revealed,
      (top, field) => byTop.get(top)?.revealed.add(field),
      (keys) => keys.at(-1) as string,
    )
    this.#doubtful = doubtful
    spareNamesakes([...byTop.values()], placed)
  }

  of(operation: Operation): Result {
    return this.#byOperation.get(operation) as Result
  }

  /** Marks what is secret given that the operation's wording names this secret, such as "api keys". */
  markEvident(operation: Operation, secret: string): void {
    const { top, content, secrets } = this.of(operation)
    const evident = /(token|key)s?$/.exec(secret)?.[1]
    if (evident && content !== 'other' && top.below.length === 0 && mayReturnBody(operation)) secrets.add(evident)
    for (const { path, vertices } of outermost(top)) {
      for (const edge of vertices.flatMap(({ below }) => below)) {
        const field = this.#doubtful.get(edge)
        if (field && isSecretUnder(secret, field)) secrets.add(fieldAt([...path, field.name]))
      }
    }
  }
}

/** The names of the schemas and fields at the top of a result, which tell a public key or a coin from a credential. */
export function namesAtTop({ top }: Result): string[] {
  return outermost(top).flatMap(({ vertices }) => [
    ...vertices.flatMap(({ name }) => name ?? []),
    ...fieldNames(vertices),
  ])
}

/** The lists for a tool's policy, given what its rules reveal. Neither holds an entry that another covers. */
export function listsOf(
  { secrets, revealed, spared }: Result,
  byRules: string[] = [],
): { secrets: string[]; reveal: string[] } {
  if (secrets.size + revealed.size === 0) return { secrets: [], reveal: byRules }
  const names = [...secrets].filter((field) => !pathOf(field))
  const [isNamed, isRevealed] = [coveredBy(names), coveredBy(byRules)]
  const marks = [...secrets].filter((field) => !pathOf(field) || !isNamed(field))
  // Where one branch of a union marks a place and another frees it, the mark holds.
  const isMarked = coveredBy(marks)
  const freed = [...revealed].filter((field) => !isMarked(field) && !marks.some(coveredBy([field])))
  const kept = marks.filter((field) => !isRevealed(field)).sort(compareText)
  const hasPath = coveredBy([...secrets].filter(pathOf))
  const namesakes = spared.filter(([name, path]) => kept.includes(name) && !hasPath(path)).map(([, path]) => path)
  return { secrets: kept, reveal: [...new Set([...byRules, ...freed, ...namesakes])].sort(compareText) }
}

/** A card's `number` that recursion leaves as a bare name must not take the `number` of the invoice that was asked for. */
function spareNamesakes(results: Result[], placed: Tail[]): void {
  const holders = new Map<string, Set<Edge | undefined>>()
  for (const { keys, holder } of placed) {
    const name = keys.at(-1)?.toLowerCase() ?? ''
    if (!isDistinctive(name)) holders.set(name, (holders.get(name) ?? new Set()).add(holder))
  }
  // Nothing is spared where the bare name may stand for a holder, or for a field below any key.
  for (const [holder = '', name = ''] of placed.map(({ keys }) => keys))
    holders.delete((holder === ANY_KEY ? name : holder).toLowerCase())
  for (const { top, secrets, spared } of results) {
    const names = [...secrets].filter((name) => holders.has(name.toLowerCase()) && !isDistinctive(name))
    for (const { path, edges, vertices } of names.length > 0 ? outermost(top) : []) {
      for (const name of names) {
        const isSecretHere = edges.some((edge) => holders.get(name.toLowerCase())?.has(edge))
        const isDeclared = vertices.some(({ properties = {} }) => Object.hasOwn(properties, name))
        if (isDeclared && !isSecretHere) spared.push([name, fieldAt([...path, name])])
      }
    }
  }
}

/** Whether the fields name every place that another names. No path does that for a bare name. */
function coveredBy(fields: string[]): (field: string) => boolean {
  const [matches, matchesName] = [fieldMatcher(fields), fieldMatcher(fields.filter((field) => !pathOf(field)))]
  return (field) => {
    const path = pathOf(field)
    return path ? matches(path) : matchesName([field])
  }
}

/** Of each success, its JSON schemas, or else all. The lowest one with content says what a caller usually gets. */
function readResponses(context: Context, operation: Operation): { content: Result['content']; schemas: Node[] } {
  const { description } = context
  const read = (): Content[][] => {
    const successes = readSuccesses(description, operation)
    return successes.length > 0 ? successes : readFallback(description, operation)
  }
  let content: Result['content'] = 'none'
  const schemas: Node[] = []
  // Drafting the operation reports a response that cannot be read.
  for (const contents of (operation.method !== 'HEAD' && attempt([], read)) || []) {
    const json = contents.filter((each) => carriesJson(context, each))
    if (content === 'none' && contents.length > 0) content = json.length > 0 ? 'json' : 'other'
    for (const { schema } of json.length > 0 ? json : contents)
      if (isObject(schema?.value)) schemas.push(schema as Node)
  }
  return { content, schemas }
}

function mayReturnBody({ method, node }: Operation): boolean {
  const { responses } = node.value
  return /^(?:GET|POST)$/.test(method) && !(isObject(responses) && 204 in responses)
}

/** The whole body, and what each envelope such as `data` holds: its path, the edges that lead there, and its schemas. */
function outermost(top: Vertex): { path: string[]; edges: Edge[]; vertices: Vertex[] }[] {
  const placeOf = (path: string[], edges: Edge[]) => ({ path, edges, vertices: samePlace(edges.map(({ to }) => to)) })
  const body = placeOf([], top.below)
  const envelopes = body.vertices.flatMap(({ below }) => below.filter(({ key = '' }) => ENVELOPE.test(key)))
  return [
    body,
    ...[...groupBy(envelopes, ({ key = '' }) => key.toLowerCase())].map(([key, edges]) => placeOf([key], edges)),
  ]
}
