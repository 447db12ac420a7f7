import { compareText } from '../base/json.js'
import type { Description } from './description.js'
import { at, invalid, isTrue, type Node } from './node.js'
import { swaggerBody } from './swagger.js'
import type { Content, Operation, RequestBody } from './types.js'

/** The `content` of a request body, a response or a parameter, sorted by media type. */
export function readContents({ references }: Description, owner: Node): Content[] {
  const content = references.object(owner, 'content')
  if (!content) return []
  return Object.keys(content.value)
    .sort(compareText)
    .map((mediaType) => {
      const media = references.object(content, mediaType)
      const hasSchema = media?.value.schema !== undefined && media.value.schema !== null
      return {
        mediaType: mediaType.trim(),
        schema: hasSchema ? at(media, 'schema') : undefined,
        encoding: media && references.object(media, 'encoding'),
      }
    })
}

export function readRequestBody(
  description: Description,
  operation: Operation,
  bodyParameters: Node[],
): RequestBody | undefined {
  const body = description.references.object(operation.node, 'requestBody')
  const { requestBody } = operation.node.value
  if (!body && requestBody !== undefined && requestBody !== null)
    throw invalid('`requestBody` must be an object.', at(operation.node, 'requestBody'))
  if (!body) return bodyParameters.length > 0 ? swaggerBody(description, operation, bodyParameters) : undefined
  const required = isTrue(body.value.required)
  const contents = readContents(description, body)
  if (contents.length > 0) return { required, description: description.references.text(body, 'description'), contents }
  if (body.value.schema !== undefined) throw invalid('The schema must stand under `content` and a media type.', body)
  description.warn('body-without-content', 'This request body names no media type, and is left out.', body)
  return undefined
}
