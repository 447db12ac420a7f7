import { compareText } from '../base/json.js'
import { essenceOf, isJsonType } from '../base/media-type.js'
import type { JsonSchema, ToolPolicy } from '../manifest/types.js'
import { responseContents, responsesOf } from '../openapi/responses.js'
import type { Content, Operation } from '../openapi/types.js'
import type { Context } from './context.js'
import { compareFormats, concreteType, encodingOf, shapeOf } from './media-types.js'
import type { SchemaUsage } from './schema/definitions.js'

/** The output schema, from the lowest success response that has one, and the `Accept` header that asks for it. */
export function compileResponses(
  context: Context,
  operation: Operation,
  { secrets, mask }: ToolPolicy,
  usage: SchemaUsage,
): { outputSchema?: JsonSchema; accept?: string } {
  const offered = responseContents(context.description, operation).flatMap(preferred)
  const types = offered
    .map(({ mediaType }) => mediaType)
    .filter((type) => /^[\w.+*-]+\/[\w.+*-]+(\s*;[ -~]*)?$/.test(type))
  const declared = [...new Set(types)].sort(compareText).join(', ')
  const accept = context.size.count(secrets || mask ? onlyJson(declared) : declared || undefined)
  const schema = offered.find((content) => content.schema && describesResult(context, content))?.schema
  if (!schema) return { accept }
  return {
    accept,
    outputSchema: context.schemas.convertContent(schema, operation.node, { direction: 'output' }, usage),
  }
}

export function responseHeaderNames({ description, size }: Context, operation: Operation): string[] {
  const names = responsesOf(description, operation).flatMap(({ headers }) =>
    headers ? Object.keys(headers.value) : [],
  )
  const valid = names.map((name) => name.toLowerCase()).filter((name) => /^[\w.-]+$/.test(name))
  return valid.length === 0 ? valid : size.count([...new Set(valid)].sort(compareText))
}

export function carriesJson({ schemas }: Context, content: Content): boolean {
  return isJsonType(content.mediaType) || encodingOf(content.mediaType, shapeOf(content, schemas.fields)) === 'json'
}

/** Only JSON can be masked, so a tool with fields to mask asks for nothing else. */
function onlyJson(accept: string): string {
  const types = accept.split(', ').filter((type) => isJsonType(type) && !type.includes('*'))
  return types.join(', ') || 'application/json'
}

/** Of one response's media types, the best JSON one, or else all. */
function preferred(contents: Content[]): Content[] {
  if (contents.length < 2) return contents
  const json = contents
    .filter(({ mediaType }) => isJsonType(mediaType))
    .sort((a, b) => +!a.schema - +!b.schema || compareFormats({ ...a, encoding: 'json' }, { ...b, encoding: 'json' }))
  const [best] = json
  return best ? [{ ...best, mediaType: concreteType({ ...best, encoding: 'json' }) }] : contents
}

/** A schema for XML or for bytes does not describe the value that a caller gets. */
function describesResult({ schemas }: Context, content: Content): boolean {
  const shape = shapeOf(content, schemas.fields)
  return (
    encodingOf(content.mediaType, shape) === 'json' ||
    (shape === 'string' && essenceOf(content.mediaType).startsWith('text/'))
  )
}
