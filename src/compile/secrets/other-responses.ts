// Marks outside the body of a success: in errors, and in headers.
import { attempt } from '../../base/errors.js'
import { isObject } from '../../base/json.js'
import { readContents } from '../../openapi/content.js'
import { at, type Node, placeOf } from '../../openapi/node.js'
import { responsesOf } from '../../openapi/responses.js'
import type { Operation } from '../../openapi/types.js'
import type { Context } from '../context.js'
import { ResponseGraph } from './graph.js'
import { states } from './marks.js'
import type { Tracer } from './tracer.js'

const isSchema = (node: Node<unknown> | undefined): node is Node => isObject(node?.value)

/** The schemas of every response that is no success, `default` included. */
export function failureSchemas(context: Context, operation: Operation): Node[] {
  if (operation.method === 'HEAD') return []
  return responsesOf(context.description, operation)
    .flatMap(({ status, contents }) => (status.startsWith('2') ? [] : contents))
    .map(({ schema }) => schema)
    .filter(isSchema)
}

/** A manifest marks only the fields of a body, so a mark on a header would promise what no host does. */
export function refuseSecretHeaders(context: Context, operations: Operation[], tracer: Tracer): void {
  const { description, schemas, report } = context
  if (!description.sources.some(({ toolLikeKeys }) => toolLikeKeys.length > 0)) return
  const { references } = description
  const graph = new ResponseGraph(description, schemas.subtypes)
  const headers = operations
    .flatMap((operation) => responsesOf(description, operation))
    .flatMap(({ headers }) => headers ?? [])
    .flatMap((map) => Object.keys(map.value).flatMap((name) => attempt([], () => references.object(map, name)) ?? []))
  for (const header of new Map(headers.map((header) => [header.value, header])).values()) {
    const contents = attempt([], () => readContents(description, header)) ?? []
    graph.add(header, [at(header, 'schema'), ...contents.map(({ schema }) => schema)].filter(isSchema))
  }
  const message =
    'x-tool-secret cannot mask a response header. Set it to false on the schema of this header, ' +
    'and give the operation x-tool-sensitivity: sensitive.'
  for (const { above, node } of tracer.above(graph.marked.filter(states(true)), ({ from }) => !states(false)(from)))
    if (above.length === 0) report({ severity: 'error', code: 'extension-misplaced', message, ...placeOf(node) })
}
