import { deny, quote } from '../../base/denial.js'
import { isObject, type JsonObject, setOwn } from '../../base/json.js'
import { didYouMean } from '../../base/suggest.js'
import type { ArgumentPlace, Tool } from '../../manifest/types.js'
import { parseWhole } from '../../policy/secrets/mask.js'
import type { Caller, Decision, Policy } from '../../policy/types.js'
import type { GenericMethod, GenericTool } from '../../tool-set/generic-tools.js'
import { checkArguments } from '../../validate/arguments.js'
import { Validator } from '../../validate/validator.js'
import { parseJson } from '../../wire/json.js'
import type { Catalog } from '../catalog.js'
import { fixedVariables } from '../pinned.js'
import { Fields } from '../results/fields.js'
import { type Entries, fillTemplate, isLargeNumber, readRequest } from './endpoint.js'

interface GenericArguments {
  endpoint: string
  params?: JsonObject
  headers?: JsonObject
  body?: unknown
}

const validator = new Validator({})

/** A generic tool's valid arguments. Models write null for what they leave out. It throws a `Denial`. */
export function genericArguments({ inputSchema }: GenericTool, given: unknown = {}): JsonObject {
  if (!isObject(given)) return deny('invalid-arguments', 'The arguments must be an object.')
  const args = Object.fromEntries(present(given))
  const misplaced = Object.keys(args).find((name) => !Object.hasOwn(inputSchema.properties, name))
  if (
    misplaced !== undefined &&
    'endpoint' in inputSchema.properties &&
    !didYouMean(misplaced, Object.keys(inputSchema.properties))
  ) {
    const places = ['body', 'params'].filter((place) => place in inputSchema.properties)
    const advice = places.map((place) => quote(`${place}.${misplaced}`)).join(' or ')
    deny('invalid-arguments', `${quote(misplaced)} is not an argument of this tool. Give it as ${advice}.`)
  }
  checkArguments(validator, inputSchema, args)
  return args
}

/** Turns a generic call into a call of its operation, and has that decided. Nothing of its URL is sent as given. */
export function decideGeneric(catalog: Catalog, caller: Caller, method: GenericMethod, given: JsonObject): Decision {
  const { policy } = catalog
  const { endpoint, params: own = {}, headers = {}, body } = given as unknown as GenericArguments
  const params = { ...pinnedIn(policy, caller, method, endpoint), ...own }
  const { url, variables } = fillTemplate(endpoint, params)
  const query = present(params).filter(([name]) => !variables.includes(name))
  const isUsable = (name: string): boolean => catalog.offers(policy.tool(name) as Tool, caller)
  const [read, unread] = readRequest(policy, isUsable, method, url, query, present(headers))
  const tool = policy.tool(read.tool) as Tool
  // A missing grant is told before any fault in the remaining arguments.
  if (!catalog.offers(tool, caller)) return catalog.decideCall(read, caller)

  const args = read.arguments
  for (const name of variables) {
    const [argument] =
      placesOf(tool, 'path').find(([, place]) => place.name === name) ??
      deny('route-mismatch', `With that value of ${quote(name)}, the endpoint is another operation's.`)
    if (isLargeNumber(params[name]) || params[name] === '') setOwn(args, argument, params[name])
  }
  for (const [name, value] of unread) {
    denyMisplaced(tool, name, policy)
    add(args, argumentFor(tool, name, 'query', 'querystring', 'cookie'), value)
  }
  for (const [name, value] of present(headers)) {
    const argument = argumentFor(tool, name, 'header')
    // Of a list, the policy has read only the first item.
    if (typeof value === 'object' || !Object.hasOwn(args, argument)) setOwn(args, argument, value)
  }
  return decideWithBody(tool, body, (value) =>
    catalog.decideCall({ tool: tool.name, arguments: withBody(tool, args, value) }, caller),
  )
}

/** Where an endpoint is an operation's template as it stands: the variables that are pinned. */
function pinnedIn(policy: Policy, caller: Caller, method: GenericMethod, endpoint: string): JsonObject {
  const [path = ''] = endpoint.split('?', 1)
  const tool =
    path.includes('{') && policy.manifest.tools.find(({ http }) => http.path === path && http.method === method)
  return tool ? fixedVariables(policy, tool, caller) : {}
}

/** The arguments of the generic call that makes a decided call of an operation. */
export function asGenericCall({ baseUrl, manifest }: Policy, tool: Tool, decision: Decision): JsonObject {
  const { arguments: args = {}, request } = decision
  const at = (kind: ArgumentPlace['in']): JsonObject | undefined => {
    const given = placesOf(tool, kind).filter(([own]) => Object.hasOwn(args, own))
    return given.length > 0 ? Object.fromEntries(given.map(([own, { name = '' }]) => [name, args[own]])) : undefined
  }
  const url = request?.url ?? ''
  const server = baseUrl ?? (tool.http.servers ?? manifest.api.servers)[0] ?? ''
  const endpoint = url.startsWith(`${server}/`) ? url.slice(server.length) : url
  const body = tool.http.arguments.body?.in === 'body' && !tool.http.arguments.body.name ? args.body : at('body')
  return Object.fromEntries(present({ endpoint, params: at('cookie'), headers: at('header'), body }))
}

/** Models put into `params` what belongs beside it. */
function denyMisplaced(tool: Tool, name: string, { manifest }: Policy): void {
  if (placesOf(tool, 'query', 'querystring', 'cookie').some(([own, place]) => own === name || place.name === name))
    return
  const isField = ([own, place]: [string, ArgumentPlace]): boolean =>
    place.name === undefined
      ? new Fields([tool.inputSchema.properties[own] ?? true], manifest.$defs).names.has(name)
      : place.name === name
  const place = placesOf(tool, 'body').some(isField)
    ? `as ${quote(`body.${name}`)}`
    : /^_(select|offset|page)$/.test(name) && 'beside "params"'
  if (place) deny('undeclared-parameter', `${quote(name)} is not a query argument of ${tool.name}. Give it ${place}.`)
}

/** The generic `body` has no type, so models often write an object as JSON text. */
function decideWithBody(tool: Tool, body: unknown, decideFor: (body: unknown) => Decision): Decision {
  const isStructured = /^(json|form|multipart)$/.test(tool.http.body?.encoding ?? '')
  const isJsonText = isStructured && typeof body === 'string' && /^\s*[[{]/.test(body) && parseWhole(body) !== undefined
  const decideParsed = (): Decision => decideFor(parseJson(body as string, 'The body', 'invalid-arguments'))
  const isFlattened = placesOf(tool, 'body').some(([, place]) => place.name !== undefined)
  if (isJsonText && isFlattened) return decideParsed()
  const decision = decideFor(body)
  return isJsonText && decision.code === 'invalid-arguments' ? decideParsed() : decision
}

function withBody(tool: Tool, args: JsonObject, body: unknown): JsonObject {
  if (body === undefined) return args
  if (!tool.http.body && (body === null || (isObject(body) && Object.keys(body).length === 0))) return args
  if (!tool.http.body) return deny('invalid-body', 'This operation takes no body. Leave it out.')
  const [whole] = placesOf(tool, 'body').find(([, place]) => place.name === undefined) ?? []
  if (whole !== undefined) return { ...args, [whole]: body }
  if (!isObject(body)) return deny('invalid-arguments', 'The body must be an object.')
  const fields = Object.entries(body).map(([name, value]) => [argumentFor(tool, name, 'body'), value])
  return { ...args, ...Object.fromEntries(fields) }
}

/** The argument, in one of these places, that has this name on the wire or in the tool's schema. */
function argumentFor(tool: Tool, name: string, ...kinds: ArgumentPlace['in'][]): string {
  const places = placesOf(tool, ...kinds)
  const [kind] = kinds
  const fold = (text = ''): string => (kind === 'header' ? text.toLowerCase() : text)
  const [argument] =
    places.find(([, place]) => fold(place.name) === fold(name)) ?? places.find(([own]) => own === name) ?? []
  const suggestion = (): string =>
    didYouMean(
      name,
      places.map(([own, place]) => place.name ?? own),
    )
  return (
    argument ?? deny('undeclared-parameter', `${quote(name)} is not a ${kind} argument of ${tool.name}.${suggestion()}`)
  )
}

function placesOf({ http }: Tool, ...kinds: ArgumentPlace['in'][]): [string, ArgumentPlace][] {
  return Object.entries(http.arguments).filter(([, place]) => kinds.includes(place.in))
}

function add(args: JsonObject, argument: string, value: unknown): void {
  if (Object.hasOwn(args, argument)) deny('repeated-parameter', `${quote(argument)} must be given once.`)
  setOwn(args, argument, value)
}

function present(object: JsonObject): Entries {
  return Object.entries(object).filter(([, value]) => value !== null && value !== undefined)
}
