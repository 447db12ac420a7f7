import type { Api, Tool } from '../manifest/types.js'
import type { ArgumentMap } from './types.js'

export function baseUrlOf(api: Api, { http }: Tool): string | null {
  return (http.servers ?? api.servers)[0] ?? null
}

export function argumentMap(api: Api, tool: Tool): ArgumentMap {
  const { method, path, servers: _servers, selectors: _selectors, credentials: own = [], omitted, ...rest } = tool.http
  const credentials = [...(api.credentials ?? []), ...own]
  return {
    name: tool.name,
    baseUrl: baseUrlOf(api, tool),
    method,
    path,
    ...rest,
    ...(omitted && { omitted: omitted.map(({ in: place, name }) => ({ in: place, name })) }),
    ...(credentials.length > 0 && { credentials }),
  }
}
