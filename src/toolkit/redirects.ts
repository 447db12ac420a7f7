import type { Tool } from '../manifest/types.js'
import { masksAlso } from '../policy/access.js'
import { mustMask } from '../policy/secrets/mask.js'
import type { Caller, Decision } from '../policy/types.js'
import { maskResponse } from '../upstream/mask-response.js'
import type { ApiResponse } from '../upstream/types.js'
import type { Upstream } from '../upstream/upstream.js'
import { resolveLink, splitUrl } from '../upstream/url.js'
import type { OutgoingRequest } from '../wire/types.js'
import { type Call, decideRequest, record } from './gate.js'

/** The last response to a decision, and the request that it answers. */
export interface Arrival {
  tool: Tool
  request: OutgoingRequest
  response: ApiResponse
  notes: string[]
}

const REDIRECTS = new Set([301, 302, 303, 307, 308])
const WOULD_REPEAT = 'it would send the write again, which only 307 and 308 ask for.'

export function isRedirect({ status, headers }: ApiResponse): boolean {
  return REDIRECTS.has(status) && headers.location !== undefined
}

/** Whether the redirect points to the result of a request, rather than asking for that request again elsewhere. */
function pointsToResult({ request: { method }, response: { status } }: Arrival): boolean {
  // Browsers turn a POST into a GET on 301 too, which would report a write that never happened as a success.
  return (status === 303 && method !== 'HEAD') || (status === 302 && method === 'POST')
}

/** Sends an allowed request, and follows each redirect within its origin that the policy allows too. */
export async function sendAndFollow(upstream: Upstream, call: Call, decision: Decision): Promise<Arrival> {
  const { maxRedirects = 5 } = call.catalog.options
  let arrival = await sendDecided(upstream, call, decision)
  // Once a write may have had its effect, a failure to fetch its result must not hide that.
  let write: Arrival | undefined
  const notes: string[] = []
  const passed = new Set<Tool>()
  const stop = (why: string, at = write ?? arrival): Arrival => ({
    ...at,
    notes: [...notes, `The redirect was not followed: ${why}`],
  })

  for (let hops = 0; isRedirect(arrival.response); hops++) {
    if (arrival.response.removed?.headers?.includes('location')) return stop('its address holds a masked value.')
    const url = resolveLink(arrival.response.headers.location as string, arrival.request.url)
    if (url === undefined) return stop('it leads to another origin. The location header has its address.', arrival)
    if (hops >= maxRedirects) return stop(`the limit is ${maxRedirects}.`)
    const request = redirected(arrival, url)
    if (mayBeDone(arrival)) {
      write ??= arrival
      if (request.method !== 'GET') return stop(WOULD_REPEAT)
    }
    const next = await record(call, decideRequest(call, request), 'redirect')
    if (next.outcome !== 'allow') return stop(next.reasons.join(' '))
    if (write && next.tool === write.tool.name) return stop(WOULD_REPEAT)
    if (splitUrl(next.request?.url as string).origin !== splitUrl(url).origin)
      return stop('its operation has another server.')
    passed.add(arrival.tool)
    const onward = await sendDecided(upstream, call, next, [...passed]).catch((error: unknown) => {
      if (write) return undefined
      throw error
    })
    if (!onward || (write && onward.response.status >= 400))
      return stop(`what it leads to could not be fetched${onward ? ` (${onward.response.status})` : ''}.`)
    notes.push(
      `${arrival.tool.name} answered ${arrival.response.status}, and the redirect to ${next.tool} was followed.`,
    )
    arrival = onward
  }
  return { ...arrival, notes }
}

/** What a redirect leads to is also the answer of the tools that it `passed`, so their masks hold too. */
async function sendDecided(
  upstream: Upstream,
  { catalog, context }: Call,
  decision: Decision,
  passed: Tool[] = [],
): Promise<Arrival> {
  const tool = catalog.policy.tool(decision.tool as string) as Tool
  const request = decision.request as OutgoingRequest
  upstream.checkDestination(request.url)
  const exchange = { tool, request, caller: context.caller as Caller, signal: context.signal }
  const own = await upstream.send(exchange, catalog.policy.manifest.api.credentials)
  const stricter = passed.filter((earlier) => mustMask(earlier) && !masksAlso(tool, earlier))
  const response = stricter.reduce((sofar, earlier) => maskResponse(earlier, request, sofar), own)
  return { tool, request, response, notes: [] }
}

/** Whether this is a write that the API may have carried out before it redirected, as Rails does with a 302. */
export function mayBeDone({ tool, response }: Arrival): boolean {
  return !tool.annotations.readOnly && isRedirect(response) && response.status < 307
}

function redirected(arrival: Arrival, url: string): OutgoingRequest {
  const { request } = arrival
  if (!pointsToResult(arrival)) return { ...request, url }
  const headers = Object.entries(request.headers).filter(([name]) => !name.startsWith('content-'))
  return { method: 'GET', url, headers: Object.fromEntries(headers) }
}
