// What a caller is told of a request that has no route.
import { quote } from '../base/denial.js'
import { visible } from '../base/visible.js'
import type { Tool } from '../manifest/types.js'
import { isUnderAny, NO_VALUE } from '../router/path.js'
import type { Router } from '../router/router.js'
import { isTool, type MountedRoute, routeOf } from '../router/routes.js'
import { selectorsOf } from '../router/selectors.js'
import type { RequestHead } from '../wire/request-head.js'

/** Whether the caller could use a tool. No other is named to it. */
export type IsUsable = (tool: Tool) => boolean

export const ADMIT_IT =
  'If the API has it, the owner can admit it with an overlay, which `toolseal learn` writes from a log made with --observe.'

const MOST_NAMED = 5

/** Sentences to end the reason with. */
export function adviceOnRoute(router: Router, head: RequestHead, isUsable: IsUsable): string {
  const { method, path } = head
  const { owners, candidates } = router.route(method, path, head)
  if (owners.length > 0) return ' The API is not served at this host.'
  const selectors = candidates
    .filter(({ operation }) => isTool(operation))
    .flatMap(({ operation }) => selectorsOf(routeOf(operation)))
  const names = [...new Set(selectors.map(({ name }) => quote(name)))].slice(0, MOST_NAMED)
  if (names.length > 0) return ` The operations on this path are chosen by ${names.join(', ')}.`
  if (!isUnderAny(router.basePaths(), path))
    return ` The path must start with the API's base path, ${router.basePaths().slice(0, MOST_NAMED).map(quote).join(' or ')}.`

  const mayName = ({ operation }: MountedRoute): boolean => isTool(operation) && isUsable(operation)
  // Naming `DELETE /items` to one who left an id empty would do harm.
  const unfilled = path.endsWith('/') ? router.route(method, path + NO_VALUE, head).owners : []
  if (unfilled.some(({ operation }) => isTool(operation)))
    return ' It ends in a slash, so its last value may be missing.'
  const takes = (other: string): boolean =>
    [path, router.escapeSlashes(other, path) ?? path].some((each) =>
      router.route(other, each, head).owners.some(mayName),
    )
  const methods = router.methods.filter((other) => other !== method && takes(other))
  if (methods.length > 0) return ` This path takes ${methods.sort().join(', ')}.`
  for (const route of router.near(method, path))
    if (mayName(route)) return ` The nearest route is ${route.method} ${visible(route.path)} (${route.operation.name}).`
  return ''
}
