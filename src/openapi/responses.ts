import { attempt, type ToolsealError } from '../base/errors.js'
import { getOrCreate } from '../base/maps.js'
import { readContents } from './content.js'
import type { Description } from './description.js'
import type { Node } from './node.js'
import { swaggerResponseContents } from './swagger.js'
import type { Content, Operation } from './types.js'

/** What can be read of one response. */
interface DeclaredResponse {
  status: string
  contents: Content[]
  headers?: Node
  /** Why its contents cannot be read. */
  errors: ToolsealError[]
}

const SUCCESS = /^2(\d\d|XX)$/i

/** An operation's are read for its secrets and for its tool, and most operations share their errors. */
const known = { lists: new WeakMap<Operation, DeclaredResponse[]>(), contents: new WeakMap<Node, Content[]>() }

/** The operation's responses, lowest status first. One that cannot be read hides no other. */
export function responsesOf(description: Description, operation: Operation): DeclaredResponse[] {
  return getOrCreate(known.lists, operation, () => readResponses(description, operation))
}

/** The contents of each success, or of each response with such a status. It throws if one cannot be read. */
export function responseContents(description: Description, operation: Operation, statuses = SUCCESS): Content[][] {
  const responses = responsesOf(description, operation).filter(({ status }) => statuses.test(status))
  for (const { errors } of responses) if (errors.length > 0) throw errors[0]
  return responses.map(({ contents }) => contents)
}

function readResponses(description: Description, operation: Operation): DeclaredResponse[] {
  const { references } = description
  const errors: ToolsealError[] = []
  const byStatus = attempt(errors, () => references.object(operation.node, 'responses'))
  // A success may be behind a reference that leads nowhere.
  if (!byStatus) return errors.length > 0 ? [{ status: '2XX', contents: [], errors }] : []
  return Object.keys(byStatus.value)
    .filter((status) => !status.startsWith('x-'))
    .sort()
    .map((status) => {
      const response: DeclaredResponse = { status, contents: [], headers: undefined, errors: [] }
      attempt(response.errors, () => {
        const node = references.object(byStatus, status)
        if (!node) return
        response.headers = attempt([], () => references.object(node, 'headers'))
        response.contents = node.value.content
          ? getOrCreate(known.contents, node, () => readContents(description, node))
          : swaggerResponseContents(description, operation, node)
      })
      return response
    })
}
