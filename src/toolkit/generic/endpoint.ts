import { Denial, deny, quote } from '../../base/denial.js'
import { getOwn, type JsonObject } from '../../base/json.js'
import type { ArgumentPlace } from '../../manifest/types.js'
import type { Decision, Policy, ReadCall } from '../../policy/types.js'
import { basePathsOf, isUnderAny } from '../../router/path.js'
import { isAbsolute, withQuery } from '../../upstream/url.js'

export type Entries = [string, unknown][]

const basePaths = new WeakMap<Policy, string[]>()

/** Fills a template's variables from `params`, and names those that it used. */
export function fillTemplate(endpoint: string, params: JsonObject): { url: string; variables: string[] } {
  const variables: string[] = []
  const url = endpoint.replace(/^[^?]*/, (path) =>
    path.replace(/\{([^{}]*)\}/g, (variable, name: string) => {
      const value = getOwn(params, name)
      if (!isText(value) && !isLargeNumber(value))
        return deny('invalid-url', `Replace ${quote(variable)} in the endpoint with its value.`)
      variables.push(name)
      // Left empty, it would make the endpoint another operation's. The policy is given the value itself.
      return value === '' ? '0' : encodeURIComponent(value as string)
    }),
  )
  // Models write `/docs/user guide.md?q=two words`, which can mean only one thing.
  return { url: url.replace(/[/?].*/, (target) => target.replaceAll(' ', '%20')), variables }
}

/**
 * Finds the operation, and the arguments that the policy can read from its URL and headers. Plain `query` values go
 * through that reading, which types them. The rest, or all if it fails, come back to be matched by name.
 */
export function readRequest(
  policy: Policy,
  isUsable: (tool: string) => boolean,
  method: string,
  url: string,
  query: Entries,
  headers: Entries,
): [ReadCall, Entries] {
  const textHeaders = Object.fromEntries(asText(headers.map(([name, value]) => [name, [value].flat()[0]])))
  const read = (entries: Entries): ReadCall | Decision =>
    readEndpoint(policy, isUsable, method, withQuery(url, new URLSearchParams(asText(entries)).toString()), textHeaders)
  const structured = query.filter(([, value]) => !isText(value))

  // Where operations share a path, a list may be what tells them apart. One item stands in for it.
  const written = new URLSearchParams(url.split('?')[1])
  const standIns = structured.flatMap(
    ([name, value]): Entries =>
      Array.isArray(value) && !written.has(name) ? [[name, isText(value[0]) ? value[0] : '{}']] : [],
  )
  const withLists = standIns.length > 0 ? read([...query, ...standIns]) : undefined
  if (withLists && !('code' in withLists)) return [withoutQuery(policy, withLists, standIns), structured]
  const plain = read(query)
  if (!('code' in plain)) return [plain, structured]
  const bare = read([])
  if ('code' in bare || plain.code === 'withheld') throw new Denial(plain.code as Denial['code'], plain.reasons)
  return [bare, query]
}

function withoutQuery(policy: Policy, { tool, arguments: args }: ReadCall, query: Entries): ReadCall {
  const names = new Set(query.map(([name]) => name))
  const places = policy.tool(tool)?.http.arguments ?? {}
  const isNamed = (place?: ArgumentPlace): boolean => place?.in === 'query' && names.has(place.name)
  return {
    tool,
    arguments: Object.fromEntries(Object.entries(args).filter(([name]) => !isNamed(getOwn(places, name)))),
  }
}

function asText(entries: Entries): [string, string][] {
  return entries.filter(([, value]) => isText(value)).map(([name, value]) => [name, String(value)])
}

/** It may be a float, or an id that was rounded. Its text would hide that, so the policy must be given the number. */
export function isLargeNumber(value: unknown): boolean {
  return Number.isFinite(value) && !isText(value)
}

/** Whether a value can be written into a URL or a header and read back with nothing lost. */
function isText(value: unknown): value is string | number | boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER
  return typeof value === 'boolean' || (typeof value === 'string' && value.isWellFormed())
}

/** Has the policy read an endpoint. A path is below a server's base path or, if no route is there, includes it. */
function readEndpoint(
  policy: Policy,
  isUsable: (tool: string) => boolean,
  method: string,
  endpoint: string,
  headers: Record<string, string>,
): ReadCall | Decision {
  const readAt = (url: string): ReadCall | Decision => policy.readCall({ method, url, headers }, isUsable)
  if (isAbsolute(endpoint)) return readAt(endpoint)
  const path = endpoint.startsWith('/') ? endpoint : `/${endpoint}`
  const bases = basePaths.get(policy) ?? basePathsOf(policy.manifest, policy.baseUrl)
  basePaths.set(policy, bases)
  const urls = bases.map((base) => base + path)
  // Read as it stands, any other path would be told that it needs a base path, and here it does not.
  if (isUnderAny(bases, path.replace(/\?.*/, ''))) urls.push(path)
  const last = urls.pop() as string
  for (const url of urls) {
    const read = readAt(url)
    if (!('code' in read) || read.code !== 'unknown-route') return read
  }
  return readAt(last)
}
