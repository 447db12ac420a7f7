import { canonicalText } from '../base/canonical.js'
import { attempt } from '../base/errors.js'
import { compareText, isObject, setOwn, textOf } from '../base/json.js'
import { getOrCreate } from '../base/maps.js'
import { isYamlType } from '../base/media-type.js'
import type { Body, BodyAlternative, BodyField, BodyFormat, Credential, SchemaObject } from '../manifest/types.js'
import { at, isOnlyReference, type Node } from '../openapi/node.js'
import type { Content, Operation, RequestBody } from '../openapi/types.js'
import { COMPOSITION_KEYWORDS } from '../schema/keywords.js'
import type { Context } from './context.js'
import { credentialAt, hasSecurityScheme, looksLikeCredentialField, mayBeCredentialField } from './credentials.js'
import {
  compareFormats,
  concreteType,
  encodingOf,
  isAnyObject,
  NAMING_A_FILE,
  type Shape,
  shapeOf,
} from './media-types.js'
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

/** RFC 6902. */
const JSON_PATCH = {
  type: 'array',
  items: {
    type: 'object',
    properties: {
      op: { type: 'string', enum: ['add', 'remove', 'replace', 'move', 'copy', 'test'] },
      path: { type: 'string' },
      from: { type: 'string' },
      value: {},
    },
    required: ['op', 'path'],
  },
}

/** Chooses the media type to send, and describes the `body` argument for it. */
export function compileRequestBody(
  context: Context,
  operation: Operation,
  request: RequestBody,
  usage: SchemaUsage,
): CompiledBody | undefined {
  const options = request.contents.map((content) => optionOf(context, operation, content))
  options.sort((a, b) => compareFormats(a.format, b.format))
  // Only multipart carries a file as the backend expects it.
  const chosen = options.find(hasFile) ?? options[0]
  if (!chosen || (!request.required && holdsNothing(chosen))) return undefined

  const credentials = isStructured(chosen) ? credentialFields(context, operation, chosen, options) : []
  const schema = bodySchema(context, operation, chosen, credentials, usage)
  const about = describeBody(context, request, chosen)
  if (about) schema.description = context.size.count(about)
  const body: Body = { mediaType: concreteType(chosen.format), encoding: chosen.format.encoding }
  if (request.required) body.required = true

  const others = options
    .filter((other) => other !== chosen || other.format.mediaType.includes('*'))
    .map((other) => (isStructured(chosen) ? yamlAsJson(other) : other))
  const alike = others.filter((other) => takesSameArgument(other, chosen))
  const alternatives = others.flatMap((other): BodyAlternative[] => {
    if (alike.includes(other)) return [context.size.count(other.format)]
    if (!isCheckable(other)) return []
    const own: SchemaUsage = { uses: new Set(), errors: [] }
    const schema = bodySchema(context, operation, other, credentials, own)
    const fields = attempt(own.errors, () => fieldsOf(context, [other]))
    const alternative = { ...context.size.count(other.format), schema, ...fields }
    usageOf.set(alternative, own)
    return [alternative]
  })
  if (alternatives.length > 0) body.alternatives = alternatives
  return { body: Object.assign(body, fieldsOf(context, [chosen, ...alike])), schema, credentials }
}

const usageOf = new WeakMap<BodyAlternative, SchemaUsage>()

/** Once the shared schemas are converted. A tool works without an alternative, so a faulty one is only left out. */
export function settleAlternatives(body: Body, usage: SchemaUsage): void {
  const sound = (body.alternatives ?? []).filter((alternative) => {
    const { errors = [], uses = [] } = usageOf.get(alternative) ?? {}
    if (errors.length > 0 || [...uses].some(({ failure }) => failure)) return false
    for (const used of uses) usage.uses.add(used)
    return true
  })
  if (sound.length > 0) body.alternatives = sound
  else delete body.alternatives
}

function optionOf(context: Context, { method }: Operation, written: Content): MediaTypeOption {
  const { fields } = context.schemas
  // One bare `type: object` often stands for every kind of patch, although this kind is a list.
  const isList = method === 'PATCH' && /json-patch\+json/i.test(written.mediaType) && isAnyObject(written, fields)
  const content = isList && written.schema ? { ...written, schema: { ...written.schema, value: JSON_PATCH } } : written
  const shape = shapeOf(content, fields)
  const format = { mediaType: content.mediaType, encoding: encodingOf(content.mediaType, shape) }
  return { content, shape, format, files: format.encoding === 'multipart' ? fileFields(context, content) : undefined }
}

/** JSON is YAML too, and is the part of it that can be checked. */
function yamlAsJson(option: MediaTypeOption): MediaTypeOption {
  const { shape, format } = option
  return shape === 'structured' && isYamlType(format.mediaType)
    ? { ...option, format: { ...format, encoding: 'json' } }
    : option
}

/** Fields in XML or protobuf would pass unread, and so would any under a range that has no schema. */
function isCheckable(option: MediaTypeOption): boolean {
  if (isStructured(option)) return true
  return option.shape !== 'structured' && !(option.shape === 'unknown' && option.format.mediaType.includes('*'))
}

function describeBody(
  { schemas }: Context,
  request: RequestBody,
  { content, files }: MediaTypeOption,
): string | undefined {
  if (!content.schema || Object.values(files ?? {}).flat().length === 0) return request.description
  const written = [request.description, ...schemas.fields.parts(content.schema).map(({ value }) => value.description)]
  return [written.find((text) => text && typeof text === 'string'), NAMING_A_FILE].filter(Boolean).join(' ')
}

function fieldsOf(context: Context, options: MediaTypeOption[]): Pick<Body, 'fields'> {
  const form = options.find(({ format }) => format.encoding === 'form' || format.encoding === 'multipart')
  const fields = form ? readFields(context, form) : {}
  return Object.keys(fields).length > 0 ? { fields: context.size.count(fields) } : {}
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
  if (isStructured(a) !== isStructured(b) || (!isStructured(a) && a.format.encoding !== b.format.encoding)) return false
  if (!isCheckable(a)) return true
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
  const variant = { direction: 'input', without } as const
  const schema =
    content.schema?.value === JSON_PATCH
      ? structuredClone(JSON_PATCH)
      : schemas.convertContent(content.schema, operation.node, variant, usage)
  const implied = (option.files?.implied ?? []).map((name) => [name, { type: 'string', contentEncoding: 'base64' }])
  if (implied.length > 0) addToAllOf(schema, { properties: Object.fromEntries(implied) })
  return schema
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
  { schemas: { fields }, credentials, description }: Context,
  operation: Operation,
  { content: { schema: body }, format }: MediaTypeOption,
  options: MediaTypeOption[],
): Credential[] {
  const shared = body && fields.parts(body)[isOnlyReference(body.value) ? 1 : 0]?.value
  if (!shared) return []
  const isDeclared = (name: string): boolean => credentials.isDeclared(credentialAt('body', name))
  const suspects = getOrCreate(suspectsOf, shared, () =>
    fields.properties(body, (name) => mayBeCredentialField(name) || isDeclared(name)),
  )
  const names = suspects.flatMap(([name, schema]) => {
    const about = at(schema, 'description').value
    // An API that takes a form may take its own token there, beside any scheme.
    const hasScheme =
      hasSecurityScheme(description, operation) && !options.some((option) => option.format.encoding === 'form')
    const isCredential =
      isDeclared(name) ||
      looksLikeCredentialField(name, typeof about === 'string' ? about : '', format.encoding !== 'json', hasScheme)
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
