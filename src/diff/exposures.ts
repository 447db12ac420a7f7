import type { Tool, Withheld } from '../manifest/types.js'
import { pairUp } from '../router/overlaps.js'
import { readingsOf } from '../router/path.js'
import { isTool, type MountedRoute, mountRoutes, routeOf } from '../router/routes.js'
import { areToldApart } from '../router/selectors.js'
import { intersect } from '../router/template.js'
import { beats, type RouteGroup, triesByMethod } from '../router/trie.js'
import type { Change } from './types.js'

type Operation = Tool | Withheld

const FALLS_THROUGH: Change = {
  code: 'route-falls-through',
  message: 'The route is gone, so its requests may fall through to another tool.',
}
const UNGUARDED: Change = {
  code: 'route-unguarded',
  message: "The route is gone, so an encoded slash or question mark in another tool's path may reach it.",
}

/** For each operation that is gone, a remaining tool through which a backend could still run it, if there is one. */
export function findExposures(gone: Operation[], remaining: Tool[], apiServers: string[]): Map<Operation, Change> {
  const exposures = new Map<Operation, Change>()
  if (gone.length === 0) return exposures
  // A base URL brings together the operations that have different servers.
  const baseUrls = [...gone, ...remaining].some((operation) => routeOf(operation).servers)
    ? [undefined, '']
    : [undefined]

  function search(change: Change, toRoutes: (route: MountedRoute) => MountedRoute[], exposes: Exposes): void {
    for (const baseUrl of baseUrls) {
      const open = mountRoutes(gone, apiServers, baseUrl).filter(({ operation }) => !exposures.has(operation))
      eachOverlap(open, mountRoutes(remaining, apiServers, baseUrl).flatMap(toRoutes), (old, other) => {
        for (const { operation } of old.routes.filter((route) => !exposures.has(route.operation))) {
          const tool = other.routes
            .map((route) => route.operation as Tool)
            .find((tool) => exposes(operation, tool, old, other) && !areToldApart(routeOf(operation), tool.http))
          if (tool) exposures.set(operation, { ...change, after: tool.name })
        }
      })
    }
  }

  search(
    FALLS_THROUGH,
    (route) => [route],
    (operation, { http }, old, other) => routeOf(operation).method !== http.method || !beats(other, old),
  )
  search(UNGUARDED, otherReadings, isGuardedBeyond)
  return exposures
}

type Exposes = (gone: Operation, tool: Tool, old: RouteGroup, other: RouteGroup) => boolean

function isGuardedBeyond(gone: Operation, tool: Tool): boolean {
  if (!isTool(gone)) return true
  const { policy, annotations } = gone
  return (
    (policy.default !== 'allow' && tool.policy.default === 'allow') ||
    (annotations.requiresApproval && !tool.annotations.requiresApproval) ||
    (policy.require ?? policy.approveWhen) !== undefined
  )
}

/** What else a backend could take a route's requests for. With `%2F` and `%3F`, its first variable can end it in any way. */
function otherReadings(route: MountedRoute): MountedRoute[] {
  const [start = '', ...rest] = route.path.split('{', 2)
  const readings = readingsOf(start)
  const paths = rest.length > 0 ? readings.flatMap((path) => [path, `${path}{rest}`]) : readings.slice(1)
  return paths.map((path) => ({ ...route, path, multiSegment: ['rest'] }))
}

/** Visits each pair of groups that one request could fit. Frameworks answer HEAD with a GET handler. */
function eachOverlap(
  left: MountedRoute[],
  right: MountedRoute[],
  visit: (left: RouteGroup, right: RouteGroup) => void,
): void {
  const asGet = (route: MountedRoute): MountedRoute => (route.method === 'HEAD' ? { ...route, method: 'GET' } : route)
  const [isLeft, others] = [new Set(left.map(({ operation }) => operation)), triesByMethod(right.map(asGet))]
  const inOrder = (a: RouteGroup, b: RouteGroup): void => {
    if (!isLeft.has((a.routes[0] as MountedRoute).operation)) inOrder(b, a)
    else if (intersect(a.relaxed, b.relaxed)) visit(a, b)
  }
  for (const [method, trie] of triesByMethod(left.map(asGet))) {
    const other = others.get(method)
    if (other) pairUp(trie, other, { visit: inOrder, steps: Number.POSITIVE_INFINITY })
  }
}
