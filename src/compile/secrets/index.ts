import { attempt } from '../../base/errors.js'
import { compareText, isObject } from '../../base/json.js'
import { groupBy } from '../../base/maps.js'
import { ANY_KEY, coveredBy, fieldAt, overlapOf } from '../../manifest/response-fields.js'
import type { ToolPolicy } from '../../manifest/types.js'
import type { Node } from '../../openapi/node.js'
import { responseContents } from '../../openapi/responses.js'
import type { Content, Operation } from '../../openapi/types.js'
import type { Context } from '../context.js'
import { carriesJson } from '../responses.js'
import type { ResponseField } from './fields.js'
import { type Edge, fieldNames, ResponseGraph, samePlace, type Vertex } from './graph.js'
import { isSecretUnder, markFields } from './marks.js'
import { failureSchemas, refuseSecretHeaders } from './other-responses.js'
import { Tracer } from './tracer.js'

/** What the description says of one operation's result. */
export interface ResponseSummary {
  /** `none` where no success declares content. */
  content: 'json' | 'other' | 'none'
  /** The schemas of all its successes, under the key `$`. */
  top: Vertex
  secrets: Set<string>
  /** The fields with a plain name that the description says are no secret. */
  revealed: Set<string>
}

const ENVELOPE = /^(?:data|value|items|results?|records|response)$/i

/** The secret fields of every operation's responses. */
export class Responses {
  readonly #byOperation = new Map<Operation, ResponseSummary>()
  readonly #doubtful: Map<Edge, ResponseField>

  constructor(context: Context, operations: Operation[]) {
    const graph = new ResponseGraph(context.description, context.schemas.subtypes)
    const failures = new ResponseGraph(context.description, context.schemas.subtypes)
    const byTop = new Map<Vertex, ResponseSummary>()
    for (const operation of operations) {
      const { content, schemas } = successSchemas(context, operation)
      const top = graph.add(operation.node, schemas)
      const summary: ResponseSummary = { content, top, secrets: new Set(), revealed: new Set() }
      this.#byOperation.set(operation, summary)
      byTop.set(top, summary)
      byTop.set(failures.add(operation.node, failureSchemas(context, operation)), summary)
    }
    const tracer = new Tracer()
    const mark = (top: Vertex, field: string): void => {
      context.size.count(field)
      byTop.get(top)?.secrets.add(field)
    }
    const ofSuccesses = markFields(graph, tracer)
    // In an error only a stated mark counts, since its fields are often named after the arguments that were wrong.
    const ofFailures = markFields({ marked: failures.marked, wanted: [] }, tracer)
    for (const { named, placed, revealed } of [ofSuccesses, ofFailures]) {
      tracer.byName(named, mark)
      tracer.byPath(placed, mark)
      tracer.byPath(revealed, (top, field) => byTop.get(top)?.revealed.add(field))
    }
    this.#doubtful = ofSuccesses.doubtful
    refuseSecretHeaders(context, operations, tracer)
  }

  of(operation: Operation): ResponseSummary {
    return this.#byOperation.get(operation) as ResponseSummary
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
export function namesAtTop({ top }: ResponseSummary): string[] {
  return outermost(top).flatMap(({ vertices }) => [
    ...vertices.flatMap(({ name }) => name ?? []),
    ...fieldNames(vertices),
  ])
}

type Lists = Pick<ToolPolicy, 'secrets' | 'reveal' | 'unmasked'>

/** The lists for a tool's policy that have entries, given what its rules reveal and mask. */
export function listsOf(
  { content, secrets, revealed }: ResponseSummary,
  { reveal = [], mask }: Pick<ToolPolicy, 'reveal' | 'mask'> = {},
): Lists {
  if (secrets.size + revealed.size === 0) return {}
  const isNamed = coveredBy([...secrets].filter((field) => !field.includes('.')))
  const marks = [...secrets].filter((field) => !field.includes('.') || !isNamed(field))
  const marksUnder = (field: string): string[] => marks.flatMap((mark) => overlapOf(mark, field) ?? [])
  // Where one branch of a union marks a place and another frees it, the mark holds.
  const freed = [...revealed].filter((field) => marksUnder(field).length === 0)
  const shown = content === 'other' ? [ANY_KEY] : reveal
  const [isShown, isMasked] = [coveredBy(shown), coveredBy(mask)]
  const lists = {
    secrets: marks.filter((field) => !isShown(field)),
    reveal: [...reveal, ...freed],
    unmasked: shown.flatMap(marksUnder).filter((field) => !isMasked(field)),
  }
  const filled = Object.entries(lists).filter(([, fields]) => fields.length > 0)
  return Object.fromEntries(filled.map(([list, fields]) => [list, [...new Set(fields)].sort(compareText)]))
}

/** Of each success, its JSON schemas, or else all. The lowest one with content says what a caller usually gets. */
function successSchemas(
  context: Context,
  operation: Operation,
): { content: ResponseSummary['content']; schemas: Node[] } {
  const { description } = context
  const read = (): Content[][] => {
    const successes = responseContents(description, operation)
    return successes.length > 0 ? successes : responseContents(description, operation, /^default$/)
  }
  let content: ResponseSummary['content'] = 'none'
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

/** The whole body, and what each envelope such as `data` holds: its path and its schemas. */
function outermost(top: Vertex): { path: string[]; vertices: Vertex[] }[] {
  const levelAt = (path: string[], edges: Edge[]) => ({ path, vertices: samePlace(edges.map(({ to }) => to)) })
  const body = levelAt([], top.below)
  const envelopes = body.vertices.flatMap(({ below }) => below.filter(({ key = '' }) => ENVELOPE.test(key)))
  return [
    body,
    ...[...groupBy(envelopes, ({ key = '' }) => key.toLowerCase())].map(([key, edges]) => levelAt([key], edges)),
  ]
}
