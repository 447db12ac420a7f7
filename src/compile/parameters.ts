import { attempt } from '../base/errors.js'
import { HTTP_TOKEN } from '../base/http.js'
import { isObject, textOf } from '../base/json.js'
import { isFilter, isImpersonating } from '../manifest/impersonation.js'
import type {
  Credential,
  OmittedParameter,
  ParameterPlace,
  SchemaObject,
  Serialization,
  Style,
} from '../manifest/types.js'
import type { Description } from '../openapi/description.js'
import { invalid, isTrue, type Node, placeOf } from '../openapi/node.js'
import type { Operation, Parameter } from '../openapi/types.js'
import type { Context } from './context.js'
import { compareCredentials, credentialAt, looksLikeCredential } from './credentials.js'
import { allowedParameters, choosesUser, isSwitch } from './impersonation.js'
import { retyped } from './schema/assertions.js'
import type { SchemaUsage } from './schema/definitions.js'

/** Headers that the request's own form decides. */
const TRANSPORT_HEADER =
  /^(accept|accept-encoding|content-type|content-length|transfer-encoding|connection|host|cookie|expect|te|trailer|upgrade|keep-alive)$/i

const DELIMITED: Style[] = ['spaceDelimited', 'pipeDelimited', 'tabDelimited']
/** The styles of each place, its default first. Swagger 2.0 allows a delimiter anywhere. */
const STYLES: Record<ParameterPlace['in'], Style[]> = {
  path: ['simple', 'label', 'matrix', ...DELIMITED],
  query: ['form', 'deepObject', ...DELIMITED],
  header: ['simple', ...DELIMITED],
  cookie: ['form', 'cookie'],
  querystring: ['form'],
}

export interface ClassifiedParameters {
  offered: Parameter[]
  omitted: Parameter[]
  credentials: Credential[]
  /** Those that only their description shows to say whom to act as. */
  impersonation: Credential[]
}

/** Tells the parameters that become arguments from the rest. `impersonate` names those that the owner allows. */
export function classifyParameters(
  context: Context,
  operation: Operation,
  declared: Parameter[],
  impersonate: string[] = [],
): ClassifiedParameters {
  const { credentials, options, description } = context
  const classified: ClassifiedParameters = { offered: [], omitted: [], credentials: [], impersonation: [] }
  const allowed = allowedParameters(operation, declared, credentials.impersonation, impersonate)
  for (const parameter of [...declared, ...allowed]) {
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
    const isDeclared = credential && credentials.isDeclared(credential)
    if (credential && !isDeclared && isImpersonation(context, operation, parameter, credential)) {
      if (!isImpersonating(credential)) classified.impersonation.push(credential)
      const isAllowed = impersonate.some((other) => other.toLowerCase() === name.toLowerCase())
      if (isAllowed || required) classified.offered.push(parameter)
      if (required && !isAllowed) {
        const message = `The required ${place} parameter "${name}" says whom to act as, so every call is denied until a rule lists it under \`impersonate\`.`
        description.warn('impersonation-required', message, parameter.node)
      }
    } else if (credential && (isDeclared || isPlainCredential(context, parameter, credential))) {
      if (!credentials.isShared(credential)) classified.credentials.push(credential)
    } else if ((place === 'header' || place === 'cookie') && !required && !options.includeHeaders)
      classified.omitted.push(parameter)
    else classified.offered.push(parameter)
  }
  return classified
}

function isImpersonation(
  { credentials }: Context,
  { method }: Operation,
  parameter: Parameter,
  place: Credential,
): boolean {
  if (credentials.impersonation.some((scheme) => compareCredentials(scheme, place) === 0)) return true
  const { about } = parameter
  return choosesUser(place, about) && !isSwitch(parameter) && !isFilter(method, place, about)
}

function isPlainCredential(
  { report }: Context,
  { node, schema, required, about }: Parameter,
  credential: Credential,
): boolean {
  if (!looksLikeCredential(credential, () => about)) return false
  if (isObject(schema?.value) && (schema.value.type === 'boolean' || schema.value.type === 'array')) return false
  const message = `The required ${credential.in} parameter "${credential.name}" is taken for a credential, so the executor must supply it.`
  if (required) report({ severity: 'advice', code: 'credential-assumed', message, ...placeOf(node) })
  return true
}

type CompiledParameter = { schema: SchemaObject; place: ParameterPlace; characters: number }

/** A parameter that many operations share is compiled once, unless its schema ties it to the operation's fate. */
const compiledParameters = new WeakMap<Parameter, CompiledParameter>()

export function compileParameter(context: Context, parameter: Parameter, usage: SchemaUsage): CompiledParameter {
  const { size } = context
  const known = compiledParameters.get(parameter)
  if (known) {
    size.add(known.characters)
    return known
  }
  const own: SchemaUsage = { uses: new Set(), errors: [] }
  const before = size.characters
  const schema = parameterSchema(context, parameter, own)
  for (const used of own.uses) usage.uses.add(used)
  for (const error of own.errors) usage.errors.push(error)
  const compiled = { schema, place: parameterPlace(context, parameter), characters: size.characters - before }
  if (own.uses.size + own.errors.length === 0) compiledParameters.set(parameter, compiled)
  return compiled
}

function parameterSchema({ schemas, size }: Context, parameter: Parameter, usage: SchemaUsage): SchemaObject {
  const { node, about } = parameter
  const schema = schemas.convert(parameter.schema, { direction: 'input' }, usage)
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
export function compileOmitted(context: Context, parameter: Parameter, usage: SchemaUsage): OmittedParameter {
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

/** How a Parameter or Encoding Object departs from the defaults of its place. */
export function readSerialization({ warn }: Description, node: Node, place: ParameterPlace['in']): Serialization {
  const { style: written, explode: writtenExplode, allowReserved } = node.value
  const usual = STYLES[place][0] as Style
  const explodes = (style: Style): boolean => style === 'form' || style === 'cookie'
  let style = (written ?? usual) as Style
  let explode = isTrue(writtenExplode ?? explodes(style))
  if (!STYLES[place].includes(style)) {
    if (style !== 'form' && style !== 'simple')
      throw invalid(`"${textOf(written)}" is not a style for a ${place} parameter.`, node)
    warn('style-misplaced', `"${style}" is not a style for a ${place} parameter, and is read as "${usual}".`, node)
    explode &&= writtenExplode !== undefined
    style = usual
  }
  const serialization: Serialization = {}
  if (style !== usual) serialization.style = style
  if (explode !== explodes(style)) serialization.explode = explode
  if (place === 'query' && isTrue(allowReserved)) serialization.allowReserved = true
  return serialization
}
