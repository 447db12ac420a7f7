import { getOwn, isObject, type JsonObject } from '../base/json.js'
import type { Description } from './description.js'
import { at, invalid, itemsIn, type Node } from './node.js'
import { swaggerServers } from './swagger.js'
import type { Operation } from './types.js'

/** The API's base URLs. With none declared, OpenAPI means the origin that served the description. */
export function apiServers(description: Description): string[] {
  const { document } = description
  const servers = declaredServers(description, document) ?? baseUrls(description, document, [{ url: '/' }])
  return servers.some(Boolean) ? servers : []
}

export function operationServers(description: Description, operation: Operation): string[] | undefined {
  return declaredServers(description, operation.node) ?? declaredServers(description, operation.pathItem)
}

function declaredServers(description: Description, owner: Node): string[] | undefined {
  const { references, version, document } = description
  if (owner.value.servers === undefined) {
    if (version !== '2.0' || (owner !== document && owner.value.schemes === undefined)) return undefined
    const servers = baseUrls(description, owner, swaggerServers(description, owner.value.schemes))
    return servers.length > 0 ? servers : undefined
  }
  const list = references.resolve(at(owner, 'servers'))
  const entries = Array.isArray(list.value) ? itemsIn(list).map((item) => references.resolve(item)) : [list]
  const declared = entries.map(({ value }) => (isObject(value) ? value : { url: value }))
  const servers = baseUrls(description, list, declared)
  // Falling back to the API's servers would send the call, and its credentials, to another host.
  if (servers.length === 0 && owner !== document && declared.some(({ url }) => url))
    throw invalid('None of these servers has a usable URL.', list)
  return servers.length > 0 ? servers : undefined
}

function baseUrls(description: Description, place: Node<unknown>, servers: JsonObject[]): string[] {
  const urls = servers.flatMap((server) => baseUrl(description, place, server) ?? [])
  const rank = (url: string): number => (url.startsWith('https:') ? 0 : url.startsWith('http:') ? 1 : 2)
  return [...new Set(urls)].sort((a, b) => rank(a) - rank(b))
}

function baseUrl({ document, warn }: Description, place: Node<unknown>, server: JsonObject): string | undefined {
  if (typeof server.url !== 'string') return undefined
  const filled = server.url
    .trim()
    .replace(/\{([^{}]*)\}/g, (whole, name: string) => variableValue(server, name) ?? whole)
  const address =
    /^([\w-]+(\.[\w-]+)+|localhost)(:\d+)?(\/|$)/.test(filled) && !/^v[\d.]+(\/|$)/.test(filled)
      ? `//${filled}`
      : filled
  const home = /^https?:/.test(document.source.url) ? document.source.url : undefined
  const base = home ?? 'https://relative.invalid/'
  const url = !/[{}]/.test(address) && URL.canParse(address, base) ? new URL(address, base) : undefined
  if (url && /^https?:$/.test(url.protocol)) {
    if (url.search && address.includes('?'))
      warn('server-unusable', "A server's URL cannot have a query, so that is left out.", place)
    // The origin leaves out a user name and password, which must not enter the manifest.
    return (url.hostname === 'relative.invalid' ? '' : url.origin) + withoutTrailingSlashes(url.pathname)
  }
  // The base path still says where the routes sit, even when the host is unknown.
  const path = url ? undefined : /^(?:[^/]*\/\/)?[^/]*(\/[^{}?#]*)?$/.exec(address)
  const effect = path ? 'only its path is kept' : 'it is left out'
  warn('server-unusable', `A server's URL has a variable with no default or is not HTTP, so ${effect}.`, place)
  return path ? withoutTrailingSlashes(encodeURI(path[1] ?? '')) : undefined
}

function withoutTrailingSlashes(path: string): string {
  let end = path.length
  while (path[end - 1] === '/') end--
  return path.slice(0, end).replace(/^\/+/, '/')
}

function variableValue({ variables }: JsonObject, name: string): string | undefined {
  const variable = isObject(variables) ? getOwn(variables, name) : undefined
  if (!isObject(variable)) return undefined
  const value = variable.default ?? (Array.isArray(variable.enum) ? variable.enum[0] : undefined)
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined
}
