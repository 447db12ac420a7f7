// All the ways in which a refused request departs from the description. Nothing here bears on a decision.
import { Denial } from '../base/denial.js'
import type { JsonObject } from '../base/json.js'
import { getOrCreate, groupBy } from '../base/maps.js'
import { essenceOf, isJsonType, isYamlType } from '../base/media-type.js'
import { metered } from '../base/request-limits.js'
import type { BodyFormat, JsonSchema, Tool } from '../manifest/types.js'
import { validateRequest } from '../policy/call.js'
import { findRouting } from '../policy/routing.js'
import { isUnderAny } from '../router/path.js'
import type { MountedRoute } from '../router/routes.js'
import type { JsonType } from '../schema/keywords.js'
import type { Validator } from '../validate/validator.js'
import { matchFormat, readBody } from '../wire/body.js'
import { toBuffer } from '../wire/encoding.js'
import type { Layout, Parameter } from '../wire/layout.js'
import type { Pair } from '../wire/pairs.js'
import { readPathValues } from '../wire/path.js'
import { impliedType } from '../wire/read-request.js'
import { RequestHead } from '../wire/request-head.js'
import { isBlank, withBooleans, withoutBlanks } from '../wire/spellings.js'
import { readStyled } from '../wire/styles.js'
import type { IncomingRequest } from '../wire/types.js'
import { misfitsOf, misspeltFields } from './misfits.js'
import type { Routes } from './routes.js'

/** It holds names, places and types, and never a value. */
export interface Departure {
  /**
   * `route`: no operation has this method and path. `undeclared`: a parameter, or the body's media type. `repeated`: a
   * parameter that takes one value. `misfit`: a value or the body does not fit its schema. `cut`: there may be more.
   */
  kind: 'route' | 'undeclared' | 'repeated' | 'misfit' | 'cut'
  in?: 'path' | 'query' | 'header' | 'body'
  /** A parameter's name, or the body's media type. */
  name?: string
  /** The place within the value. */
  at?: string[]
  keyword?: string
  /** `file` is a multipart file. */
  type?: JsonType | 'file'
  /** Of a route: the API's base path, if the request is under it. */
  base?: string
}

const MOST_DEPARTURES = 128

/** `own` is the tool that the decision named. The steps are counted, as a decision's are. */
export function departuresOf(routes: Routes, request: IncomingRequest, own: string | undefined): Departure[] {
  const found: Departure[] = []
  try {
    metered(() => {
      for (const departure of find(routes, request, own)) {
        if (found.push(departure) === MOST_DEPARTURES) throw new RangeError('Too many departures.')
      }
    })
  } catch (error) {
    // A withheld operation has no description to depart from, and what cannot be read has none to compare.
    if (!(error instanceof Denial) || error.code === 'limit-exceeded') found.push({ kind: 'cut' })
  }
  return found
}

function* find({ tools, router }: Routes, request: IncomingRequest, own?: string): Generator<Departure> {
  const head = new RequestHead(request.method, request.url, request.headers)
  const owners = findRouting(router, head, request.rebuild === false)?.owners ?? []
  const route = owners.find(({ operation }) => operation.name === own) ?? owners[0]
  if (!route) {
    const bases = router.basePaths().filter((base) => isUnderAny([base], head.path))
    yield { kind: 'route', base: bases.sort((a, b) => b.length - a.length)[0] }
    const credentials = (tools.manifest.api.credentials ?? []).filter((credential) => credential.in === 'query')
    yield* undeclared(head.pairs.filter(([key]) => !credentials.some(({ name }) => name === key)))
    return yield* undeclaredBody(head, request)
  }
  const layout = tools.layout(route.operation)
  if (unlessDenied(() => validateRequest(layout, route, head, request))) return
  yield* inParameters(layout.validator, layout, route, head)
  yield* inBody(layout.validator, layout, head, request)
}

function unlessDenied<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof Denial) || error.code === 'limit-exceeded') throw error
    return undefined
  }
}

function* undeclared(pairs: Pair[]): Generator<Departure> {
  for (const [name, own] of groupBy(pairs, ([key]) => key)) {
    const types = new Set(own.map(([, raw]) => typeOfText(raw)))
    for (const type of types) yield { kind: 'undeclared', in: 'query', name, type }
    if (own.length > 1) yield { kind: 'repeated', in: 'query', name }
  }
}

function typeOfText(text: string): JsonType {
  if (/^(?:0|-?[1-9]\d{0,14})$/.test(text)) return 'integer'
  return text === 'true' || text === 'false' ? 'boolean' : 'string'
}

function* inParameters(
  validator: Validator,
  layout: Layout,
  route: MountedRoute<Tool>,
  head: RequestHead,
): Generator<Departure> {
  const { query } = layout
  const byOwner = groupBy(head.pairs, ([key]) => query.ownerOf(key)?.name)
  // What the operation knows under another spelling, or as a credential, is no new parameter.
  yield* undeclared((byOwner.get(undefined) ?? []).filter(([key]) => !query.knows(key)))
  const path = readPathValues(route, head.path)
  const rawOf = ({ in: place, name }: Parameter): string[] =>
    place === 'query'
      ? (byOwner.get(name) ?? []).map(([, raw]) => raw)
      : [(place === 'path' ? path?.raw(name) : head.header(name.toLowerCase())) ?? []].flat()

  for (const owner of layout.omitted ? [layout, layout.omitted] : [layout]) {
    for (const parameter of owner.parameters.values()) {
      const { in: place, name, argument } = parameter
      if (place === 'cookie' || place === 'querystring') continue
      const raws = rawOf(parameter)
      const here = { in: place, name }
      if (raws.length === 0) {
        const isRequired = owner === layout && place !== 'path' && layout.inputSchema.required?.includes(argument)
        if (isRequired) yield { kind: 'misfit', ...here, at: [], keyword: 'required' }
        continue
      }
      const value = unlessDenied(() =>
        place === 'query' ? query.read(byOwner.get(name) ?? [])[0]?.[1] : readStyled(raws[0] as string, parameter),
      )
      if (value === undefined && raws.length > 1) yield { kind: 'repeated', ...here }
      const schema = owner.tool.inputSchema.properties[argument] as JsonSchema
      const isLeftOut = isBlank(value, parameter.shape, true) && !owner.inputSchema.required?.includes(argument)
      const meant = withBooleans({ layout: owner, args: { [argument]: value } }).args[argument]
      for (const misfit of value === undefined || isLeftOut ? [] : misfitsOf(validator, schema, meant))
        yield { kind: 'misfit', ...here, ...misfit }
    }
  }
}

function* inBody(
  validator: Validator,
  layout: Layout,
  head: RequestHead,
  request: IncomingRequest,
): Generator<Departure> {
  const declared = layout.tool.http.body
  const contentType = head.header('content-type') ?? (declared && impliedType(declared, request)) ?? ''
  const { body = '', uncheckedBody } = request
  if (body.length === 0 && !uncheckedBody) {
    if (declared?.required) yield { kind: 'misfit', in: 'body', at: [], keyword: 'required' }
    return
  }
  const matched = declared && unlessDenied(() => matchFormat(declared, contentType))
  if (!matched) yield* undeclaredBody(head, request)
  // A further media type takes the schema of the first, so the body must fit that as well.
  const taking = matched ? layout.takingBody(matched.declared) : layout
  const format = matched?.format ?? (declared && isStructured(declared) && structuredFormat(contentType))
  if (!format || !isStructured(format) || body.length === 0) return
  const value = unlessDenied(() => readBody(taking, body, format, contentType))
  const meant = withoutBlanks(value, taking.bodyShape, format.encoding !== 'json')
  if (value === undefined) return
  const schema = getOrCreate(bodySchemas, taking, () => bodySchema(taking))
  for (const misfit of [...misspeltFields(value, taking.bodyShape), ...misfitsOf(validator, schema, meant)])
    yield { kind: 'misfit', in: 'body', name: essenceOf(contentType), ...misfit }
}

const isStructured = ({ encoding }: BodyFormat): boolean => encoding !== 'text' && encoding !== 'binary'

function structuredFormat(mediaType: string): BodyFormat | undefined {
  if (isJsonType(mediaType) || isYamlType(mediaType)) return { mediaType, encoding: 'json' }
  return essenceOf(mediaType) === 'application/x-www-form-urlencoded' ? { mediaType, encoding: 'form' } : undefined
}

const bodySchemas = new WeakMap<Layout, JsonSchema>()

function bodySchema({ tool: { inputSchema }, bodyArgument, fieldArguments }: Layout): JsonSchema {
  if (bodyArgument) return inputSchema.properties[bodyArgument] as JsonSchema
  const fields = [...fieldArguments]
  const properties: JsonObject = Object.fromEntries(fields.map(([name, own]) => [name, inputSchema.properties[own]]))
  const required = fields.flatMap(([name, own]) => (inputSchema.required?.includes(own) ? name : []))
  return { type: 'object', properties, required, additionalProperties: false }
}

const FILE_PART = /^content-disposition: *form-data; *name="([^"\r\n]{1,64})"; *filename/gim

function* undeclaredBody(head: RequestHead, { body = '', uncheckedBody }: IncomingRequest): Generator<Departure> {
  const name = essenceOf(head.header('content-type') ?? '')
  if (body.length === 0 && !(uncheckedBody && name)) return
  const text = (): string => toBuffer(body).toString('latin1')
  // Only YAML in the form of JSON can be checked.
  const isJson = isJsonType(name) || (isYamlType(name) && /^\s*\{\s*"/.test(text()))
  yield { kind: 'undeclared', in: 'body', name, type: isJson ? typeOfJson(text()) : undefined }
  const files = name === 'multipart/form-data' ? text().matchAll(FILE_PART) : []
  for (const [, field = ''] of files) yield { kind: 'undeclared', in: 'body', name, at: [field], type: 'file' }
}

/** The first character tells, so a large body is not parsed for it. */
function typeOfJson(text: string): JsonType | undefined {
  const first = /[[{"tfn\d-]/.exec(text)?.[0]
  const types: Record<string, JsonType> = {
    '{': 'object',
    '[': 'array',
    '"': 'string',
    t: 'boolean',
    f: 'boolean',
    n: 'null',
  }
  return first === undefined ? undefined : (types[first] ?? 'number')
}
