import { getOwn, type JsonObject } from '../base/json.js'
import { deny, quote } from '../policy/denial.js'
import { basePathOf } from '../policy/router/target.js'
import type { Decision, Policy, ReadCall } from '../policy/types.js'
import { isAbsolute } from './http/url.js'

const basePaths = new WeakMap<Policy, string[]>()

/** Fills a template's variables from `params`, and names those that it used. */
export function fillTemplate(endpoint: string, params: JsonObject): { url: string; variables: string[] } {
  const variables: string[] = []
  const url = endpoint.replace(/^[^?]*/, (path) =>
    path.replace(/\{([^{}]*)\}/g, (variable, name: string) => {
      const value = getOwn(params, name)
      if (!isText(value)) return deny('invalid-url', `Replace ${quote(variable)} in the endpoint with its value.`)
      variables.push(name)
      return encodeURIComponent(value)
    }),
  )
  return { url, variables }
}

/** Whether a value can be written into a URL or a header and read back with nothing lost. */
export function isText(value: unknown): value is string | number | boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER
  return typeof value === 'boolean' || (typeof value === 'string' && value.isWellFormed())
}

/** Has the policy read an endpoint. A path is below a server's base path or, if no route is there, includes it. */
export function readEndpoint(
  policy: Policy,
  method: string,
  endpoint: string,
  headers: Record<string, string>,
): ReadCall | Decision {
  const path = endpoint.startsWith('/') ? endpoint : `/${endpoint}`
  const urls = isAbsolute(endpoint) ? [] : basePathsOf(policy).map((basePath) => basePath + path)
  for (const url of urls) {
    const read = policy.readCall({ method, url, headers })
    if (!('code' in read) || read.code !== 'unknown-route') return read
  }
  return policy.readCall({ method, url: isAbsolute(endpoint) ? endpoint : path, headers })
}

function basePathsOf(policy: Policy): string[] {
  if (!basePaths.has(policy)) {
    const { api, tools } = policy.manifest
    const servers = policy.baseUrl ?? [...api.servers, ...tools.flatMap(({ http }) => http.servers ?? [])]
    basePaths.set(policy, [...new Set([servers].flat().map(basePathOf))])
  }
  return basePaths.get(policy) as string[]
}
