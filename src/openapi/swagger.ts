import { isObject, type JsonObject, setOwn, textOf } from '../base/json.js'
import type { Description } from './description.js'
import { at, invalid, isTrue, type Node } from './node.js'
import type { Content, Operation, RequestBody } from './types.js'

// Swagger 2.0's own forms, restated in OpenAPI 3's terms so that one compiler serves both.

const DELIMITED_STYLES = new Map([
  ['ssv', 'spaceDelimited'],
  ['pipes', 'pipeDelimited'],
  ['tsv', 'tabDelimited'],
])
const FORM = 'application/x-www-form-urlencoded'
const MULTIPART = 'multipart/form-data'
const BYTES = 'application/octet-stream'

export function fromSwaggerParameter(parameter: Node, version: Description['version']): { node: Node; schema: Node } {
  const { required: _required, description: _description, deprecated: _deprecated, ...keywords } = parameter.value
  if (
    version === '2.0' &&
    parameter.value.in !== 'body' &&
    isObject(keywords.items) &&
    keywords.items.type === 'array'
  ) {
    throw invalid('A parameter that is a list of lists cannot be sent.', parameter)
  }
  const hasFormat = keywords.type === 'array' && (version === '2.0' || keywords.collectionFormat !== undefined)
  return {
    node: hasFormat ? { ...parameter, value: { ...parameter.value, ...collectionStyle(parameter.value) } } : parameter,
    schema: { ...parameter, value: keywords },
  }
}

function collectionStyle({ collectionFormat }: JsonObject): JsonObject {
  return { style: DELIMITED_STYLES.get(textOf(collectionFormat)), explode: collectionFormat === 'multi' }
}

function mediaTypes({ document }: Description, operation: Operation, key: 'consumes' | 'produces'): string[] {
  return [operation.node.value[key] ?? document.value[key]].flat().filter((type) => typeof type === 'string')
}

function contentsOf(types: string[], schema: Node<unknown>, encoding?: Node): Content[] {
  return (types.length > 0 ? types : ['application/json']).map((mediaType) => ({ mediaType, schema, encoding }))
}

export function swaggerResponseContents(description: Description, operation: Operation, response: Node): Content[] {
  if (!isObject(response.value.schema)) return []
  return contentsOf(mediaTypes(description, operation, 'produces'), at(response, 'schema'))
}

/** The request body that `in: body` or `in: formData` parameters describe. */
export function swaggerBody(description: Description, operation: Operation, parameters: Node[]): RequestBody {
  const consumes = mediaTypes(description, operation, 'consumes')
  const required = parameters.some(({ value }) => isTrue(value.required))
  const body = parameters.findLast(({ value }) => value.in === 'body')
  if (!body) return { required, contents: formContents(operation, parameters, consumes) }
  // An operation's body replaces its path item's, whatever their names.
  const rivals = parameters.filter(
    (other) => other !== body && !other.pointer.startsWith(`${operation.pathItem.pointer}/parameters/`),
  )
  if (rivals.length > 0) throw invalid('An operation can have one `body` parameter, and then no `formData`.', body)
  const schema = body.value.schema === undefined ? fromSwaggerParameter(body, '2.0').schema : at(body, 'schema')
  return {
    required,
    description: description.references.text(body, 'description'),
    contents: contentsOf(consumes, schema),
  }
}

function formContents(operation: Operation, fields: Node[], consumes: string[]): Content[] {
  const properties: JsonObject = {}
  const encoding: JsonObject = {}
  for (const field of fields) {
    const { name, description, type, schema } = field.value
    const keywords = isObject(schema) ? schema : fromSwaggerParameter(field, '2.0').schema.value
    setOwn<unknown>(properties, String(name), { ...keywords, description })
    if (type === 'array') setOwn<unknown>(encoding, String(name), { ...collectionStyle(field.value) })
  }
  const required = fields.filter(({ value }) => isTrue(value.required)).map(({ value }) => String(value.name))
  const hasFile = fields.some(
    ({ value }) => value.type === 'file' || (isObject(value.items) && value.items.type === 'file'),
  )
  const isConsumed = (type: string): boolean => consumes.some((other) => other.toLowerCase().startsWith(type))
  const declared = [FORM, MULTIPART].filter((type) => isConsumed(type) || isConsumed('*/*'))
  const types = hasFile ? [MULTIPART] : declared.length > 0 ? declared : [FORM]
  const place = at(operation.node, 'parameters')
  const schema = { ...place, value: { type: 'object', properties, required } }
  // A lone file may also be sent as the whole body.
  const bare = hasFile && fields.length === 1 && isConsumed(BYTES) ? [{ mediaType: BYTES }] : []
  return [...contentsOf(types, schema, { ...place, value: encoding }), ...bare]
}

/** The Server Objects that `schemes`, `host` and `basePath` amount to. */
export function swaggerServers({ document }: Description, schemes: unknown): JsonObject[] {
  const { host, basePath } = document.value
  const path = typeof basePath === 'string' ? basePath.replace(/^\/?/, '/') : ''
  if (typeof host !== 'string' || host === '') return path ? [{ url: path }] : []
  if (host.includes('://')) return [{ url: host.replace(/\/$/, '') + path }]
  const declared = [schemes].flat().filter((scheme) => typeof scheme === 'string')
  const prefixes = declared.length > 0 ? declared.map((scheme) => `${scheme}:`) : ['']
  return prefixes.map((prefix) => ({ url: `${prefix}//${host.replace(/\/$/, '')}${path}` }))
}
