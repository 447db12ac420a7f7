import { deny, quote } from '../base/denial.js'
import type { Tool } from '../manifest/types.js'
import { isUnderAny } from '../router/path.js'
import { selectorsOf } from '../router/selectors.js'
import { type Entry, isTool, routeOf } from '../router/trie.js'
import type { Message } from '../wire/message.js'
import type { Router } from './router.js'

const MOST_NAMED = 5

export type ToolEntry = Entry & { operation: Tool }

export interface Routing {
  /** The tools that the request is for: one, bar ties. Never none. */
  owners: ToolEntry[]
  /** Those, and every other tool that a backend could run for it. */
  candidates: ToolEntry[]
}

/** Routes a request. Nothing if it has no route; a withheld candidate denies. */
export function findRouting(router: Router, message: Message): Routing | undefined {
  const { method, target } = message
  const { owners, candidates } = router.route(method, target.path, message)
  if (owners.length === 0) return undefined
  if (!candidates.every(({ operation }) => isTool(operation)))
    deny('withheld', 'This request could reach an operation that is not published.')
  const served =
    target.origin === undefined ? owners : owners.filter((entry) => serverFor(entry, target.origin) !== undefined)
  return served.length > 0 ? ({ owners: served, candidates } as Routing) : undefined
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
  if (isUnderAny(router.basePaths, path)) return ''
  return ` The path must start with the API's base path, ${router.basePaths.slice(0, MOST_NAMED).map(quote).join(' or ')}.`
}

/** The server that a request to this origin is rebuilt for. HTTPS comes first, so a caller cannot pick plain HTTP. */
export function serverFor({ servers }: Entry, origin: string | undefined): string | undefined {
  if (origin === undefined) return servers[0]
  const { host } = new URL(origin)
  const relative = servers.find((server) => !URL.canParse(server))
  return servers.find((server) => URL.canParse(server) && new URL(server).host === host) ?? relative
}

export function hasRules({ policy }: Tool): boolean {
  return policy.require !== undefined || policy.approveWhen !== undefined
}

/** Strictest first, and otherwise in the order given. */
export function byStrictness(entries: ToolEntry[]): ToolEntry[] {
  const strictness = ({ operation: tool }: ToolEntry): number =>
    (tool.policy.default === 'deny' ? 4 : 0) + (tool.annotations.requiresApproval ? 2 : 0) + (hasRules(tool) ? 1 : 0)
  return entries.length === 1 ? entries : entries.toSorted((a, b) => strictness(b) - strictness(a))
}
