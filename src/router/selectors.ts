import type { Route, Selector, Tool, Withheld } from '../manifest/types.js'
import { foldCase } from './fold.js'
import { isTool, type MountedRoute, routeOf } from './routes.js'

/** A request's query and headers. */
export interface SelectorSource {
  /** The values under a name, which with `anyCase` may be in any letter case. */
  valuesOf(place: Selector['in'], name: string, anyCase: boolean): readonly string[]
}

export interface Routing<Operation = Tool | Withheld> {
  /** The operations that the request is for: one, bar ties. */
  owners: MountedRoute<Operation>[]
  /** Those, and the others that a backend could run for it. */
  candidates: MountedRoute<Operation>[]
}

/** A route's selectors, its literal query included. */
export function selectorsOf({ selectors = [], query }: Route): Selector[] {
  if (!query) return selectors
  const literal = [...new URLSearchParams(query)].map(
    ([name, value]): Selector => ({ in: 'query', name, value: value || undefined }),
  )
  return [...selectors, ...literal]
}

/** Whether a request that meets `more` always meets `fewer`. */
export function implies(more: Selector[], fewer: Selector[]): boolean {
  return fewer.every((wanted) =>
    more.some(
      ({ in: place, name, value }) => place === wanted.in && name === wanted.name && (wanted.value ?? value) === value,
    ),
  )
}

/** Whether two routes want different constants in one parameter, as with EC2's `Action`. */
export function areToldApart({ selectors: own = [] }: Route, { selectors: others = [] }: Route): boolean {
  const differ = (a?: string, b?: string): boolean => a !== undefined && b !== undefined && foldCase(a) !== foldCase(b)
  return own.some((a) => others.some((b) => a.in === b.in && a.name === b.name && differ(a.value, b.value)))
}

/** Tells apart the operations on one template. When none fits, a backend could run any of them. */
export function select(routes: MountedRoute[], request: SelectorSource): Routing {
  const { selectors, query } = routeOf((routes[0] as MountedRoute).operation)
  if (routes.length === 1 && !selectors && !query) return { owners: routes, candidates: routes }
  const possible = routes
    .map((route) => ({ route, selectors: selectorsOf(routeOf(route.operation)) }))
    .filter(({ selectors }) => selectors.every((selector) => holds(selector, request, true)))
  const fitting = possible.filter(({ selectors }) => selectors.every((selector) => holds(selector, request, false)))
  const winnersOver = (selectors: Selector[]): Selector[][] =>
    fitting.map((other) => other.selectors).filter((more) => implies(more, selectors) && !implies(selectors, more))
  const owners = fitting.filter(({ selectors }) => winnersOver(selectors).length === 0).map(({ route }) => route)
  const candidates = possible
    .filter(({ route, selectors }) => winnersOver(selectors).every((more) => couldSend(route, selectors, more)))
    .map(({ route }) => route)
  return { owners, candidates: owners.length > 0 ? candidates : routes }
}

function holds({ in: place, name, value }: Selector, request: SelectorSource, anyCase: boolean): boolean {
  return request
    .valuesOf(place, name, anyCase)
    .some((given) => value === undefined || given === value || (anyCase && foldCase(given) === foldCase(value)))
}

/** A parameter that one operation requires does not rule out another that takes it as an option. */
function couldSend({ operation }: MountedRoute, own: Selector[], more: Selector[]): boolean {
  if (!isTool(operation)) return false
  const optional = Object.values(operation.http.arguments).map(({ in: place, name = '' }) => ({
    in: place as Selector['in'],
    name: place === 'header' ? name.toLowerCase() : name,
  }))
  return implies([...own, ...optional], more)
}
