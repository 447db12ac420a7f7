import { Denial, deny, quote } from '../base/denial.js'
import type { Tool } from '../manifest/types.js'
import { isUnderAny } from '../router/path.js'
import type { Router } from '../router/router.js'
import { isTool, type MountedRoute, routeOf, serverFor } from '../router/routes.js'
import { type Routing, selectorsOf } from '../router/selectors.js'
import type { RequestHead } from '../wire/request-head.js'

const MOST_NAMED = 5

/** Routes a request. Nothing if it has no route; a withheld candidate denies. */
export function findRouting(router: Router, head: RequestHead): Routing<Tool> | undefined {
  const { method, origin, path } = head
  const { owners, candidates } = router.route(method, path, head)
  if (owners.length === 0) return undefined
  if (!candidates.every(({ operation }) => isTool(operation)))
    deny('withheld', 'This request could reach an operation that is not published.')
  const served = origin === undefined ? owners : owners.filter((route) => serverFor(route, origin) !== undefined)
  return served.length > 0 ? ({ owners: served, candidates } as Routing<Tool>) : undefined
}

/** Routes a request, with the strictest owner first, or denies it. */
export function requireRouting(router: Router, head: RequestHead): Routing<Tool> {
  const routing = findRouting(router, head)
  if (!routing) deny('unknown-route', `No tool has this method and path.${hintFor(router, head)}`)
  return { owners: byStrictness(routing.owners), candidates: routing.candidates }
}

function hintFor(router: Router, head: RequestHead): string {
  const { path } = head
  const { owners, candidates } = router.route(head.method, path, head)
  if (owners.length > 0) return ' The API is not served at this host.'
  const selectors = candidates
    .filter(({ operation }) => isTool(operation))
    .flatMap(({ operation }) => selectorsOf(routeOf(operation)))
  const names = [...new Set(selectors.map(({ name }) => quote(name)))].slice(0, MOST_NAMED)
  if (names.length > 0) return ` The operations on this path are chosen by ${names.join(', ')}.`
  if (isUnderAny(router.basePaths(), path)) return ''
  return ` The path must start with the API's base path, ${router.basePaths().slice(0, MOST_NAMED).map(quote).join(' or ')}.`
}

export function hasRules({ policy }: Tool): boolean {
  return policy.require !== undefined || policy.approveWhen !== undefined
}

/** Strictest first, and otherwise in the order given. */
export function byStrictness(routes: MountedRoute<Tool>[]): MountedRoute<Tool>[] {
  const strictness = ({ operation: tool }: MountedRoute<Tool>): number =>
    (tool.policy.default === 'deny' ? 4 : 0) + (tool.annotations.requiresApproval ? 2 : 0) + (hasRules(tool) ? 1 : 0)
  return routes.length === 1 ? routes : routes.toSorted((a, b) => strictness(b) - strictness(a))
}

/** Of tied operations, the first that the request is valid for. If there is none, the first one's denial stands. */
export function firstThatFits<T>(
  routes: MountedRoute<Tool>[],
  read: (route: MountedRoute<Tool>) => T,
): [MountedRoute<Tool>, T] {
  let denial: Denial | undefined
  for (const route of routes) {
    try {
      return [route, read(route)]
    } catch (error) {
      if (!(error instanceof Denial)) throw error
      denial ??= error
    }
  }
  throw denial
}
