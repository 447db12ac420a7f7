import { canonicalText } from '../base/canonical.js'
import { compareText, isObject, setOwn, textOf } from '../base/json.js'
import { getOrCreate } from '../base/maps.js'
import type { Body, BodyField, BodyFormat, Credential, SchemaObject } from '../manifest/types.js'
import { at, isOnlyReference, type Node } from '../openapi/node.js'
import type { Content, Operation, RequestBody } from '../openapi/types.js'
import { COMPOSITION_KEYWORDS } from '../schema/keywords.js'
import type { Context } from './context.js'
import { credentialAt, looksLikeCredentialField, mayBeCredentialField } from './credentials.js'
import { compareFormats, concreteType, encodingOf, type Shape, shapeOf } from './media-types.js'
import { readSerialization } from './parameters.js'
import { addToAllOf, applyBase64, isBinary } from './schema/assertions.js'
import type { SchemaUsage } from './schema/definitions.js'

interface CompiledBody {
  body: Body
  schema: SchemaObject
  credentials: Credential[]
}

interface MediaTypeOption {
  content: Content
  format: BodyFormat
  shape: Shape
  files?: FileFields
}

/** Chooses the media type to send, and describes the `body` argument for it. */
export function compileRequestBody(
  context: Context,
  operation: Operation,
  request: RequestBody,
  usage: SchemaUsage,
): CompiledBody | undefined {
  const options = request.contents.map((content) => optionOf(context, content))
  options.sort((a, b) => compareFormats(a.format, b.format))
  // Only multipart carries a file as the backend expects it.
  const chosen = options.find(hasFile) ?? options[0]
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
  const alternatives = options.filter(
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

function optionOf(context: Context, content: Content): MediaTypeOption {
  const shape = shapeOf(content, context.schemas.fields)
  const format = { mediaType: content.mediaType, encoding: encodingOf(content.mediaType, shape) }
  return { content, shape, format, files: format.encoding === 'multipart' ? fileFields(context, content) : undefined }
}

/** Stripe gives every GET an optional form that may hold no field. */
function holdsNothing({ content }: MediaTypeOption): boolean {
  const schema = content.schema?.value
  if (!isObject(schema) || schema.additionalProperties !== false || Object.keys(schema.properties ?? {}).length > 0)
    return false
  return Object.keys(schema).every((keyword) => ['type', 'properties', 'additionalProperties'].includes(keyword))
}

function isStructured({ format }: MediaTypeOption): boolean {
  return format.encoding !== 'text' && format.encoding !== 'binary'
}

function takesSameArgument(a: MediaTypeOption, b: MediaTypeOption): boolean {
  if (!isStructured(a) || !isStructured(b)) return a.format.encoding === b.format.encoding
  return (
    a.content.schema === b.content.schema ||
    canonicalText(a.content.schema?.value) === canonicalText(b.content.schema?.value)
  )
}

function bodySchema(
  { schemas }: Context,
  operation: Operation,
  option: MediaTypeOption,
  credentials: Credential[],
  usage: SchemaUsage,
): SchemaObject {
  const { content, format, shape } = option
  if (format.encoding === 'binary') {
    const parts = content.schema ? schemas.fields.parts(content.schema) : []
    const [limit = 0] = parts.map(({ value }) => value.maxLength as number).filter(Number.isInteger)
    const schema = { contentMediaType: content.mediaType, ...(limit > 0 && { maxLength: limit }) }
    applyBase64(schema)
    return schema
  }
  if (format.encoding === 'text' && shape !== 'string') return { type: 'string', contentMediaType: content.mediaType }
  if (format.encoding !== 'json' && format.encoding !== 'text' && shape !== 'structured') return { type: 'object' }
  const without = credentials.length > 0 ? credentials.map(({ name }) => name) : undefined
  return schemas.convertContent(content.schema, operation.node, { direction: 'input', without }, usage)
}

/** A name alone is too little to choose multipart over JSON. */
function hasFile({ files }: MediaTypeOption): boolean {
  return files !== undefined && (files.declared.length > 0 || files.implied.some((name) => name !== 'file'))
}

function readFields(context: Context, option: MediaTypeOption): Record<string, BodyField> {
  const { description } = context
  const { encoding } = option.content
  const files = Object.values(option.files ?? {}).flat()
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

/** Many operations may share one large body, so its fields are searched once. */
const suspectsOf = new WeakMap<object, [string, Node<unknown>][]>()

function credentialFields(
  { schemas: { fields }, credentials }: Context,
  body: Node<unknown>,
  isForm: boolean,
): Credential[] {
  const shared = fields.parts(body)[isOnlyReference(body.value) ? 1 : 0]?.value
  if (!shared) return []
  const isDeclared = (name: string): boolean => credentials.isDeclared(credentialAt('body', name))
  const suspects = getOrCreate(suspectsOf, shared, () =>
    fields.properties(body, (name) => mayBeCredentialField(name) || isDeclared(name)),
  )
  const names = suspects.flatMap(([name, schema]) => {
    const about = at(schema, 'description').value
    const isCredential =
      isDeclared(name) || looksLikeCredentialField(name, typeof about === 'string' ? about : '', isForm)
    return isCredential ? [name] : []
  })
  return [...new Set(names)].sort(compareText).map((name) => credentialAt('body', name))
}

/** The file parts of a multipart body: those that hold bytes by their schema, and those that only their encoding or name shows. */
interface FileFields {
  declared: string[]
  implied: string[]
}

function fileFields({ schemas: { fields }, size }: Context, { schema: body, encoding }: Content): FileFields {
  const files: FileFields = { declared: [], implied: [] }
  const partsOf = (schema: Node<unknown>): Node[] => fields.parts(schema, COMPOSITION_KEYWORDS)
  const holdsBytes = (parts: Node[]): boolean => parts.some(({ value }) => isBinary(value))
  const mayHoldBytes = ({ value }: Node): boolean =>
    (value.type ?? 'string') === 'string' && !(value.format ?? value.contentEncoding ?? value.enum ?? value.properties)
  for (const [name, schema] of body ? fields.properties(body, () => true) : []) {
    size.countSchemas(1)
    const parts = partsOf(schema)
    const contentType = encoding && at(at(encoding, name), 'contentType').value
    // Some generators lose `format: binary`, and a part named `file` is still one.
    const isSaid =
      typeof contentType === 'string'
        ? encodingOf(contentType.split(',')[0] ?? '', 'string') === 'binary'
        : name === 'file'
    if (holdsBytes(parts) || parts.some((part) => part.value.items && holdsBytes(partsOf(at(part, 'items')))))
      files.declared.push(name)
    else if (isSaid && parts.every(mayHoldBytes)) files.implied.push(name)
  }
  return files
}
