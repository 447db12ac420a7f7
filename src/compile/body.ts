import { canonicalText } from '../base/canonical.js'
import { isObject, setOwn, textOf } from '../base/json.js'
import type { Body, BodyField, BodyFormat, Credential, SchemaObject } from '../manifest/types.js'
import type { Content, Operation, RequestBody } from '../openapi/types.js'
import { credentialFields, type FileFields, fileFields } from './body-fields.js'
import type { Context } from './context.js'
import { compareFormats, concreteType, encodingOf, type Shape, shapeOf } from './media-types.js'
import { addToAllOf, applyBase64 } from './schema/assertions.js'
import type { SchemaUsage } from './schema/definitions.js'
import { readSerialization } from './serialization.js'

export interface CompiledBody {
  body: Body
  schema: SchemaObject
  credentials: Credential[]
}

interface Candidate {
  content: Content
  format: BodyFormat
  shape: Shape
  files?: FileFields
}

/** Chooses the media type to send, and describes the `body` argument for it. */
export function compileBody(
  context: Context,
  operation: Operation,
  request: RequestBody,
  usage: SchemaUsage,
): CompiledBody | undefined {
  const candidates = request.contents
    .map((content): Candidate => {
      const shape = shapeOf(content, context.schemas.fields)
      const format = { mediaType: content.mediaType, encoding: encodingOf(content.mediaType, shape) }
      return {
        content,
        shape,
        format,
        files: format.encoding === 'multipart' ? fileFields(context, content) : undefined,
      }
    })
    .sort((a, b) => compareFormats(a.format, b.format))
  // Only multipart carries a file as the backend expects it.
  const chosen = candidates.find(hasFile) ?? candidates[0]
  if (!chosen || (!request.required && holdsNothing(chosen))) return undefined

  const credentials =
    chosen.content.schema && isStructured(chosen)
      ? credentialFields(context, chosen.content.schema, chosen.format.encoding !== 'json')
      : []
  const schema = bodySchema(context, operation, chosen, credentials, usage)
  const implied = (chosen.files?.implied ?? []).map((name) => [name, { type: 'string', contentEncoding: 'base64' }])
  if (implied.length > 0) addToAllOf(schema, { properties: Object.fromEntries(implied) })
  if (request.description) schema.description = context.size.count(request.description)
  const body: Body = { mediaType: concreteType(chosen.format), encoding: chosen.format.encoding }
  if (request.required) body.required = true
  const alternatives = candidates.filter(
    (other) => (other !== chosen || other.format.mediaType.includes('*')) && takesSameArgument(other, chosen),
  )
  if (alternatives.length > 0) body.alternatives = context.size.count(alternatives.map(({ format }) => format))
  const form = [chosen, ...alternatives].find(
    ({ format }) => format.encoding === 'form' || format.encoding === 'multipart',
  )
  const fields = form && readFields(context, form)
  if (fields && Object.keys(fields).length > 0) body.fields = context.size.count(fields)
  return { body, schema, credentials }
}

/** Stripe gives every GET an optional form that may hold no field. */
function holdsNothing({ content }: Candidate): boolean {
  const schema = content.schema?.value
  if (!isObject(schema) || schema.additionalProperties !== false || Object.keys(schema.properties ?? {}).length > 0)
    return false
  return Object.keys(schema).every((keyword) => ['type', 'properties', 'additionalProperties'].includes(keyword))
}

function isStructured({ format }: Candidate): boolean {
  return format.encoding !== 'text' && format.encoding !== 'binary'
}

function takesSameArgument(a: Candidate, b: Candidate): boolean {
  if (!isStructured(a) || !isStructured(b)) return a.format.encoding === b.format.encoding
  return (
    a.content.schema === b.content.schema ||
    canonicalText(a.content.schema?.value) === canonicalText(b.content.schema?.value)
  )
}

function bodySchema(
  { schemas }: Context,
  operation: Operation,
  candidate: Candidate,
  credentials: Credential[],
  usage: SchemaUsage,
): SchemaObject {
  const { content, format, shape } = candidate
  if (format.encoding === 'binary') {
    const limit =
      content.schema &&
      schemas.fields.parts(content.schema).find(({ value }) => Number.isInteger(value.maxLength))?.value.maxLength
    const schema = {
      contentMediaType: content.mediaType,
      ...(typeof limit === 'number' && limit > 0 && { maxLength: limit }),
    }
    applyBase64(schema)
    return schema
  }
  if (format.encoding === 'text' && shape !== 'string') return { type: 'string', contentMediaType: content.mediaType }
  if (format.encoding !== 'json' && format.encoding !== 'text' && shape !== 'structured') return { type: 'object' }
  const without = credentials.length > 0 ? credentials.map(({ name }) => name) : undefined
  return schemas.convertContent(content.schema, operation.node, { direction: 'input', without }, usage)
}

/** A name alone is too little to choose multipart over JSON. */
function hasFile({ files }: Candidate): boolean {
  return files !== undefined && (files.declared.length > 0 || files.implied.some((name) => name !== 'file'))
}

function readFields(context: Context, candidate: Candidate): Record<string, BodyField> {
  const { description } = context
  const { encoding } = candidate.content
  const files = Object.values(candidate.files ?? {}).flat()
  const fields: Record<string, BodyField> = {}
  for (const name of new Set([...Object.keys(encoding?.value ?? {}), ...files])) {
    const node = encoding && description.references.object(encoding, name)
    const field: BodyField = node ? readSerialization(description, node, 'query') : {}
    const { contentType, style, explode } = node?.value ?? {}
    // OpenAPI ignores `contentType` where a style is given. Of a list, the first that can be sent is taken.
    const sendable = textOf(contentType)
      .split(',')
      .map((type) => type.trim())
      .find((type) => /^[\w.+-]+\/[\w.+-]+(;[ -~]*)?$/.test(type))
    if (sendable && style === undefined && explode === undefined) field.mediaType = sendable
    if (files.includes(name)) field.file = true
    if (Object.keys(field).length > 0) setOwn(fields, name, field)
  }
  return fields
}
