import LinkHeader from 'http-link-header'
import { getOwn, isObject, pointerKeys } from '../base/json.js'
import { denial } from '../pipeline/pipeline.js'
import { REDACTED } from '../policy/secrets/mask.js'
import type { Decision } from '../policy/types.js'
import { NEXT_LINK_FIELDS, resolveLink } from '../upstream/url.js'
import type { CallToSend, Hop } from './redirects.js'
import type { CursorPlace } from './types.js'

/** What leads to the next page, and the field of the body that it came from, if it did. */
export interface Onward {
  decision: Decision
  field?: string
}

/** The cursor or link that would lead to a next page cannot be read. */
export const MASKED = 'masked'

const HOLDERS = ['', '/meta', '/response_metadata', '/pagination', '/paging']
const CURSORS: [field: string, ...arguments: string[]][] = [
  ['next_cursor', 'cursor', 'start_cursor', 'next_cursor'],
  ['nextCursor', 'cursor'],
  ['nextPageToken', 'pageToken'],
  ['next_page_token', 'page_token', 'next_page_token'],
  ['NextToken', 'NextToken'],
  ['nextToken', 'nextToken'],
  ['next_token', 'next_token', 'pagination_token'],
]
const USUAL_CURSORS: CursorPlace[] = CURSORS.flatMap(([name, ...names]) =>
  HOLDERS.flatMap((holder) => names.map((argument) => ({ field: `${holder}/${name}`, argument }))),
)

/** The decision on the page after this one, as a call of the same tool. Nothing when this is the last. */
export function decideNextPage(
  call: CallToSend,
  page: Hop,
  body: unknown,
  args: Record<string, unknown>,
  cursors = USUAL_CURSORS,
): Onward | typeof MASKED | undefined {
  const { headers, removed } = page.response
  const linked = nextInHeader(headers.link)
  if (headers.link === REDACTED || (removed?.headers?.includes('link') && linked?.includes(REDACTED))) return MASKED
  const follow = (link: string, field?: string): Onward | typeof MASKED | undefined => {
    const restored = withOwnValues(link, page.request.url)
    const pairs = restored.split(/[?&]/)
    if (Object.keys(page.tool.http.arguments).some((name) => pairs.includes(`${name}=${REDACTED}`))) return MASKED
    const decision = decideLink(call, page, restored)
    return isSibling(page, body, decision) ? undefined : { decision, field }
  }
  if (linked) return follow(linked)
  for (const { field, argument } of cursors) {
    if (!Object.hasOwn(page.tool.http.arguments, argument)) continue
    if (isMaskedAt(body, field)) return MASKED
    const cursor = valueAt(body, field)
    if (!cursor || typeof cursor === 'object') continue
    return {
      field,
      decision: call.source.decideCall(
        { tool: page.tool.name, arguments: { ...args, [argument]: cursor } },
        call.caller,
      ),
    }
  }
  for (const field of NEXT_LINK_FIELDS) {
    const link = valueAt(body, field)
    if (typeof link === 'string' && /^(https?:\/\/|[/?])/.test(link)) return follow(link, field)
  }
  return NEXT_LINK_FIELDS.some((field) => isMaskedAt(body, field)) ? MASKED : undefined
}

/** A link repeats the query that it continues, so a value that is masked in it is the one that was sent. */
function withOwnValues(link: string, requestUrl: string): string {
  const sent = requestUrl.split(/[?&]/).slice(1)
  return link.replace(
    /(?<=[?&])([^&=?]+=)\[redacted\]/g,
    (masked, name) => sent.find((pair) => pair.startsWith(name)) ?? masked,
  )
}

/** Whether the field, or an object that would hold it, is masked. */
function isMaskedAt(body: unknown, pointer: string): boolean {
  return pointer !== '' && (valueAt(body, pointer) === REDACTED || isMaskedAt(body, pointer.replace(/\/?[^/]*$/, '')))
}

/** An object whose `next` has another path, as an episode's does, is not a page: joining would put the other in its place. */
function isSibling({ request }: Hop, body: unknown, next: Decision): boolean {
  return !Array.isArray(body) && next.request !== undefined && pathOf(next.request.url) !== pathOf(request.url)
}

function pathOf(url: string): string {
  return url.replace(/\?.*/, '')
}

function nextInHeader(header: string | undefined): string | undefined {
  try {
    return header && LinkHeader.parse(header).rel('next')[0]?.uri
  } catch {
    return undefined
  }
}

function decideLink(call: CallToSend, { tool, request }: Hop, link: string): Decision {
  const elsewhere = denial('page-elsewhere', 'The link to the next page is not a call of the same tool.', tool.name)
  const url = resolveLink(link, request.url)
  if (url === undefined) return elsewhere
  const isKnown = call.source.policy.lookup(request.method, url, request.headers) !== undefined
  const decision = call.source.decideRequest(
    { ...request, url: isKnown ? url : onOwnPath(url, request.url) },
    call.caller,
  )
  return decision.outcome === 'deny' || decision.tool === tool.name ? decision : elsewhere
}

/** GitHub links `/repos/o/r/issues` on to `/repositories/1/issues`, which it does not describe. The query is what moves. */
function onOwnPath(link: string, requestUrl: string): string {
  const { pathname, search } = new URL(link)
  const own = pathOf(requestUrl)
  return search !== '' && own.endsWith(pathname.slice(pathname.lastIndexOf('/'))) ? own + search : link
}

export function valueAt(body: unknown, pointer: string): unknown {
  return pointerKeys(pointer).reduce((value, key) => (isObject(value) ? getOwn(value, key) : undefined), body)
}
