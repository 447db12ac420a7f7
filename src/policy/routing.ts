import { deny, quote } from '../base/denial.js'
import type { Tool } from '../manifest/types.js'
import { isUnderAny } from '../router/path.js'
import type { Router } from '../router/router.js'
import { isTool, type MountedRoute, routeOf, serverFor } from '../router/routes.js'
import { type Routing, selectorsOf } from '../router/selectors.js'
import type { Message } from '../wire/message.js'

const MOST_NAMED = 5

/** Routes a request. Nothing if it has no route; a withheld candidate denies. */
export function findRouting(router: Router, message: Message): Routing<Tool> | undefined {
  const { method, target } = message
  const { owners, candidates } = router.route(method, target.path, message)
  if (owners.length === 0) return undefined
  if (!candidates.every(({ operation }) => isTool(operation)))
    deny('withheld', 'This request could reach an operation that is not published.')
  const served =
    target.origin === undefined ? owners : owners.filter((route) => serverFor(route, target.origin) !== undefined)
  return served.length > 0 ? ({ owners: served, candidates } as Routing<Tool>) : undefined
}

export function denyUnrouted(router: Router, message: Message): never {
  return deny('unknown-route', `No tool has this method and path.${hintFor(router, message)}`)
}

function hintFor(router: Router, message: Message): string {
  const { path } = message.target
  const { owners, candidates } = router.route(message.method, path, message)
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
