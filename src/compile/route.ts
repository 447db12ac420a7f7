import { compareText } from '../base/json.js'
import type { Route, Selector } from '../manifest/types.js'
import type { Description } from '../openapi/description.js'
import { invalid, isTrue, type Node } from '../openapi/node.js'
import type { DeclaredParameters } from '../openapi/parameters.js'
import { type PathKey, parsePathKey, variableName } from '../openapi/path-key.js'
import type { Operation, Parameter } from '../openapi/types.js'
import type { Context } from './context.js'
import { asResourceName, kindOfValue } from './path-values.js'

const MULTI_SEGMENT_MARKS = ['x-multi-segment', 'x-ms-skip-url-encoding', 'allowReserved']

/** The route as far as the key under `paths` tells it. */
export function routeOfKey({ method, key }: Operation): Route {
  const { path, multiSegment, literalQuery } = key
  const route: Route = { method, path }
  if (multiSegment.length > 0) route.multiSegment = multiSegment
  if (literalQuery.length > 0) route.query = literalQuery.join('&')
  return route
}

/** Squares the declared parameters with the path key, where real descriptions often disagree, and completes the route. */
export function placeParameters(
  description: Description,
  operation: Operation,
  { parameters, errors }: DeclaredParameters,
  route: Route,
): Parameter[] {
  const { warn } = description
  // What an unreadable parameter says is unknown, so the route is taken at its widest.
  const isUnsure = errors.length > 0 || operation.failure !== undefined
  const key = operation.path.includes('/:')
    ? parsePathKey(withBraces(description, operation, isUnsure ? undefined : parameters))
    : operation.key
  route.path = key.path
  if (/\{(?!\})|(?<!\{)\}/.test(key.shape) || key.path.includes('{}') || /[{}]/.test(route.query ?? '')) {
    throw invalid(`The path "${operation.pathKey}" has a brace that is not part of a variable.`, operation.pathItem)
  }
  if (/[?#]|^[^/]/.test(operation.pathKey)) {
    const message = 'A path starts with `/` and has no `?` or `#`. A query in it is sent; a fragment is not.'
    warn('path-key-irregular', message, operation.pathItem)
  }

  const fixed = route.query ? new URLSearchParams(route.query) : undefined
  const placed: Parameter[] = []
  for (const parameter of parameters) {
    if (parameter.in === 'path' && !key.variables.includes(parameter.name))
      placed.push(...placeStray(description, parameter, key))
    else if (parameter.in !== 'query' || !fixed?.has(parameter.name)) placed.push(parameter)
  }
  const addUndeclared = (place: 'path' | 'query', name: string): void => {
    if (placed.some((parameter) => parameter.in === place && parameter.name === name)) return
    const message = `The variable "${name}" has no parameter, and is taken to be a string.`
    if (!isUnsure) warn('variable-undeclared', message, operation.node)
    const node = { ...operation.node, value: isUnsure ? { 'x-tool-multi-segment': true } : {} }
    placed.push({
      in: place,
      name,
      required: place === 'path',
      about: '',
      node,
      schema: { ...node, value: { type: 'string' } },
    })
  }
  for (const name of key.variables) addUndeclared('path', name)
  for (const { name } of key.queryVariables) addUndeclared('query', name)

  markSlashes(description, operation, key, placed, route)
  if (key.queryVariables.length === 0) return placed
  // A repeat can remain where a variable of the key's query is declared both in the path and in the query.
  return [...new Map(placed.map((parameter) => [`${parameter.in} ${parameter.name}`, parameter])).values()]
}

/** `/pets/:id`, as web frameworks write it, is a variable when a path parameter has that name. */
function withBraces({ warn }: Description, { pathKey, pathItem }: Operation, parameters?: Parameter[]): string {
  return pathKey.replace(/\/:(\w+)(?=[/.?#]|$)/g, (whole, name: string) => {
    const isDeclared = parameters?.some((parameter) => parameter.in === 'path' && parameter.name === name) ?? true
    if (!isDeclared || pathKey.includes(`{${name}}`)) return whole
    warn('path-key-irregular', `":${name}" is read as "{${name}}".`, pathItem)
    return `/{${name}}`
  })
}

/** A path parameter whose name is not that of a variable in the template. */
function placeStray({ warn }: Description, parameter: Parameter, key: PathKey): Parameter[] {
  const name = variableName(parameter.name)
  const inQuery = key.queryVariables.filter(({ variable }) => variable === name)
  if (key.variables.includes(name)) return [{ ...parameter, name }]
  if (inQuery.length === 0)
    warn('parameter-unused', `The path has no variable "${name}", so this parameter is left out.`, parameter.node)
  const node = { ...parameter.node, value: { ...parameter.node.value, style: undefined } }
  return inQuery.map((variable) => ({ ...parameter, in: 'query', name: variable.name, node }))
}

/** Says in the route which values may hold slashes, and gives each resource name in `placed` its whole pattern. */
function markSlashes(
  description: Description,
  operation: Operation,
  key: PathKey,
  placed: Parameter[],
  route: Route,
): void {
  const spanning: string[] = []
  const slashed: string[] = []
  for (const [index, parameter] of placed.entries()) {
    const { in: place, name, node } = parameter
    if (place !== 'path') continue
    const own = node.value['x-tool-multi-segment']
    const fromKey = key.patterns?.get(name)
    const resourceName = (own === undefined || fromKey) && asResourceName(description, parameter, fromKey)
    if (resourceName) placed[index] = resourceName
    const isMarked = key.multiSegment.includes(name) || MULTI_SEGMENT_MARKS.some((mark) => isTrue(node.value[mark]))
    if (typeof own === 'boolean' ? own : isMarked || resourceName) spanning.push(name)
    if (kindOfValue(description, operation, parameter)) slashed.push(name)
  }
  if (spanning.length > 0) route.multiSegment = spanning.sort(compareText)
  else delete route.multiSegment
  if (slashed.length > 0) route.slashed = slashed.sort(compareText)
}

/** Whether the route fetches a file by a path that is all of its last segment. An empty one is then the root. */
export function readsFile({ description }: Context, operation: Operation, route: Route, placed: Parameter[]): boolean {
  if (!route.slashed || (route.method !== 'GET' && route.method !== 'HEAD')) return false
  const isLast = ({ name }: Parameter): boolean => route.path.endsWith(`/{${name}}`)
  return placed.some((parameter) => isLast(parameter) && kindOfValue(description, operation, parameter) === 'file')
}

/** What every request for this operation carries: its literal query, and its required query and header parameters. */
export function addSelectors({ schemas, size }: Context, route: Route, parameters: Parameter[]): void {
  const literal = [...new URLSearchParams(route.query)].map(
    ([name, value]): Selector => ({ in: 'query', name, ...(value && { value }) }),
  )
  const required = parameters.flatMap(({ in: place, name, required, schema, mediaType }): Selector[] => {
    if (!required || (place !== 'query' && place !== 'header')) return []
    const parts = schema && !mediaType ? schemas.fields.parts(schema) : []
    // An object's fields may travel under their own names, and an empty array as nothing.
    if (parts.some(({ value }) => value.type === 'object' || value.properties !== undefined)) return []
    const [value] = parts.flatMap(onlyValue)
    return [{ in: place, name: place === 'header' ? name.toLowerCase() : name, ...(value !== undefined && { value }) }]
  })
  const selectors = [...literal, ...required].sort((a, b) => compareText(a.in, b.in) || compareText(a.name, b.name))
  if (selectors.length > 0) route.selectors = size.count(selectors)
}

function onlyValue(schema: Node): string[] {
  const values = schema.value.const === undefined ? schema.value.enum : [schema.value.const]
  if (!Array.isArray(values) || values.length !== 1 || schema.value.type === 'array') return []
  return typeof values[0] === 'object' ? [] : [String(values[0])]
}
