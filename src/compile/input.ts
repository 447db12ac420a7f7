import { attempt } from '../base/errors.js'
import { HTTP_TOKEN } from '../base/http.js'
import { compareText, isObject, setOwn } from '../base/json.js'
import { isFilter, isImpersonating } from '../manifest/impersonation.js'
import type {
  Credential,
  Http,
  InputSchema,
  OmittedParameter,
  ParameterPlace,
  SchemaObject,
} from '../manifest/types.js'
import { invalid, isTrue, placeOf } from '../openapi/node.js'
import type { Operation, Parameter, RequestBody } from '../openapi/types.js'
import { nameArguments } from './argument-names.js'
import { compileBody } from './body.js'
import type { Context } from './context.js'
import { compareCredentials, credentialAt, looksLikeCredential } from './credentials.js'
import { allowedParameters, choosesUser, isSwitch } from './impersonation.js'
import { retyped } from './schema/assertions.js'
import type { SchemaUsage } from './schema/definitions.js'
import { readSerialization } from './serialization.js'

/** Headers that the request's own form decides. */
const TRANSPORT_HEADER =
  /^(accept|accept-encoding|content-type|content-length|transfer-encoding|connection|host|cookie|expect|te|trailer|upgrade|keep-alive)$/i

export interface SortedParameters {
  offered: Parameter[]
  omitted: Parameter[]
  credentials: Credential[]
  /** Those that only their description shows to say whom to act as. */
  impersonation: Credential[]
}

/** Tells the parameters that become arguments from the rest. `impersonate` names those that the owner allows. */
export function sortParameters(
  context: Context,
  operation: Operation,
  declared: Parameter[],
  impersonate: string[] = [],
): SortedParameters {
  const { credentials, options, description } = context
  const sorted: SortedParameters = { offered: [], omitted: [], credentials: [], impersonation: [] }
  for (const parameter of [
    ...declared,
    ...allowedParameters(operation, declared, credentials.impersonation, impersonate),
  ]) {
    const { in: place, name, required } = parameter
    const credential = place === 'path' || place === 'querystring' ? undefined : credentialAt(place, name)
    if (place === 'header' && TRANSPORT_HEADER.test(name)) continue
    if (name === '' && !required && place !== 'querystring') {
      description.warn('parameter-unused', 'This parameter has no name, and is left out.', parameter.node)
      continue
    }
    if (place === 'path' && credentials.isConfigured(name)) {
      const message = `"${name}" is named as a credential, but a path cannot hold one: the model would have to supply it. Move it into the server's URL with an overlay, and give it in \`base_url\`.`
      throw invalid(message, parameter.node)
    }
    if (
      credential &&
      !credentials.isDeclared(credential) &&
      isImpersonation(context, operation, parameter, credential)
    ) {
      if (!isImpersonating(credential)) sorted.impersonation.push(credential)
      const isAllowed = impersonate.some((allowed) => allowed.toLowerCase() === name.toLowerCase())
      if (isAllowed || required) sorted.offered.push(parameter)
      if (required && !isAllowed) {
        const message = `The required ${place} parameter "${name}" says whom to act as, so every call is denied until a rule lists it under \`impersonate\`.`
        description.warn('impersonation-required', message, parameter.node)
      }
    } else if (
      credential &&
      (credentials.isDeclared(credential) || isPlainCredential(context, parameter, credential))
    ) {
      if (!credentials.isShared(credential)) sorted.credentials.push(credential)
    } else if ((place === 'header' || place === 'cookie') && !required && !options.includeHeaders)
      sorted.omitted.push(parameter)
    else sorted.offered.push(parameter)
  }
  return sorted
}

function isImpersonation(
  { description, credentials }: Context,
  { method }: Operation,
  parameter: Parameter,
  place: Credential,
): boolean {
  if (credentials.impersonation.some((scheme) => compareCredentials(scheme, place) === 0)) return true
  const about = description.references.text(parameter.node, 'description') ?? ''
  return choosesUser(place, about) && !isSwitch(parameter) && !isFilter(method, place, about)
}

function isPlainCredential(
  { description, report }: Context,
  { node, schema, required }: Parameter,
  credential: Credential,
): boolean {
  if (!looksLikeCredential(credential, () => description.references.text(node, 'description') ?? '')) return false
  if (isObject(schema?.value) && (schema.value.type === 'boolean' || schema.value.type === 'array')) return false
  const message = `The required ${credential.in} parameter "${credential.name}" is taken for a credential, so the executor must supply it.`
  if (required) report({ severity: 'advice', code: 'credential-assumed', message, ...placeOf(node) })
  return true
}

interface Input {
  parameters: SortedParameters
  request?: RequestBody
  /** Where the place of each argument is recorded. */
  http: Http
}

export function compileInput(
  context: Context,
  operation: Operation,
  { parameters, request, http }: Input,
  usage: SchemaUsage,
): InputSchema {
  const { offered, omitted } = parameters
  const inputSchema: InputSchema = { type: 'object', properties: {}, additionalProperties: false }
  const required: string[] = []
  if (
    offered.some(({ in: place }) => place === 'querystring') &&
    offered.filter(({ in: place }) => place.startsWith('query')).length > 1
  ) {
    throw invalid('A `querystring` parameter is the whole query, so there can be no other.', operation.node)
  }

  const compiled = request && compileBody(context, operation, request, usage)
  const names = nameArguments(offered, compiled ? ['body'] : [])
  offered.forEach((parameter, index) => {
    const name = context.size.count(names[index] as string)
    setOwn(inputSchema.properties, name, parameterSchema(context, parameter, usage))
    setOwn(http.arguments, name, parameterPlace(context, parameter))
    if (parameter.required) required.push(name)
  })
  if (compiled) {
    inputSchema.properties.body = compiled.schema
    http.arguments.body = { in: 'body' }
    http.body = compiled.body
    for (const { name } of compiled.credentials) {
      const message = `The body field "${name}" is taken for a credential, so the executor must supply it.`
      context.report({ severity: 'advice', code: 'credential-assumed', message, ...placeOf(operation.node) })
    }
    if (compiled.body.required) required.push('body')
  }
  if (required.length > 0) inputSchema.required = required.sort(compareText)

  const credentials = [...parameters.credentials, ...(compiled?.credentials ?? [])]
  if (credentials.length > 0) http.credentials = credentials.sort(compareCredentials)
  if (parameters.impersonation.length > 0) http.impersonation = parameters.impersonation.sort(compareCredentials)
  if (omitted.length > 0)
    http.omitted = omitted.map((one) => compileOmitted(context, one, usage)).sort(compareCredentials)
  return inputSchema
}

function parameterSchema(
  { schemas, description, size }: Context,
  parameter: Parameter,
  usage: SchemaUsage,
): SchemaObject {
  const { node } = parameter
  const schema = schemas.convert(parameter.schema, { direction: 'input' }, usage)
  const about = description.references.text(node, 'description')
  if (about) schema.description = size.count(about)
  if (isTrue(node.value.deprecated)) schema.deprecated = true
  // One plain example shows a model the expected form at little cost.
  const example = node.value.example ?? (isObject(parameter.schema?.value) ? parameter.schema.value.example : undefined)
  if (example !== undefined && typeof example !== 'object' && schema.type !== 'array')
    schema.examples = [size.count(retyped(example, schema.type))]
  return schema
}

function parameterPlace(
  { description, size }: Context,
  { in: place, name, mediaType, node }: Parameter,
): ParameterPlace {
  if (name === '' ? place !== 'querystring' : (place === 'header' || place === 'cookie') && !HTTP_TOKEN.test(name)) {
    throw invalid(`"${name}" cannot be the name of a ${place} parameter.`, node)
  }
  if (place === 'querystring' && !mediaType) throw invalid('A `querystring` parameter needs `content`.', node)
  size.count(name)
  return Object.assign({ in: place, name }, mediaType ? { mediaType } : readSerialization(description, node, place))
}

/** The tool works without it, so one that cannot be compiled fails no build. A request that carries it is denied. */
function compileOmitted(context: Context, parameter: Parameter, usage: SchemaUsage): OmittedParameter {
  const { name, node } = parameter
  const place = { in: parameter.in as OmittedParameter['in'], name }
  const message = `The optional ${place.in} "${name}" is not an argument. --include-headers makes it one.`
  context.report({ severity: 'advice', code: 'header-left-out', message, ...placeOf(node) })
  const own: SchemaUsage = { uses: new Set(), errors: [] }
  const written = attempt(own.errors, () => parameterPlace(context, parameter))
  const schema = context.schemas.convert(parameter.schema, { direction: 'input' }, own)
  if (own.errors.length > 0) return { ...place, schema: false }
  for (const used of own.uses) usage.uses.add(used)
  // No model is shown it.
  delete schema.description
  const isAnyText = Object.keys(schema).every((keyword) => keyword === 'type' && schema.type === 'string')
  return { ...written, ...place, ...(!isAnyText && { schema }) }
}
