import { groupBy } from '../base/maps.js'
import type { Route, Tool, Withheld } from '../manifest/types.js'
import { basePathOf } from './path.js'
import { parseTemplate, type Template } from './template.js'

/** An operation's route under one base path. */
export interface MountedRoute<Operation = Tool | Withheld> {
  operation: Operation
  /** In upper case. */
  method: string
  /** The base path and the template. */
  path: string
  multiSegment?: string[]
  /** The servers that have this base path. */
  servers: string[]
  template?: Template
  /** In one request's routing: its path as this route reads it, where that is not as it was written. */
  spelling?: string
  /** In one request's routing: the argument whose `enum` the path breaks, so that another route took the request. */
  outsideEnum?: string
}

export const isTool = (operation: Tool | Withheld): operation is Tool => 'http' in operation
export const routeOf = (operation: Tool | Withheld): Route => (isTool(operation) ? operation.http : operation)

/** Each operation under each base path of its servers. A `baseUrl` replaces them all. */
export function mountRoutes(operations: (Tool | Withheld)[], apiServers: string[], baseUrl?: string): MountedRoute[] {
  const byBasePath = (servers: string[]) => groupBy(servers.length > 0 ? servers : [''], basePathOf)
  const shared = byBasePath(baseUrl === undefined ? apiServers : [baseUrl])
  const routes: MountedRoute[] = []
  for (const operation of operations) {
    const { method, path, multiSegment, servers: own } = routeOf(operation)
    for (const [base, servers] of own && baseUrl === undefined ? byBasePath(own) : shared)
      routes.push({ operation, method: method.toUpperCase(), path: base + path, multiSegment, servers })
  }
  return routes
}

export function templateOf(route: MountedRoute): Template {
  route.template ??= parseTemplate(route.path, route.multiSegment)
  return route.template
}

/** The server that a request to this origin is rebuilt for. HTTPS comes first, so a caller cannot pick plain HTTP. */
export function serverFor({ servers }: MountedRoute, origin: string | undefined): string | undefined {
  if (origin === undefined) return servers[0]
  const { host } = new URL(origin)
  const relative = servers.find((server) => !URL.canParse(server))
  return servers.find((server) => URL.canParse(server) && new URL(server).host === host) ?? relative
}
