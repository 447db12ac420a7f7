import LinkHeader from 'http-link-header'
import { isObject, type JsonObject, pointerKeys } from '../../base/json.js'
import type { Tool } from '../../manifest/types.js'
import { denial } from '../../pipeline/pipeline.js'
import { couldPassForArgument } from '../../policy/page-links.js'
import { REDACTED } from '../../policy/secrets/mask.js'
import type { Decision, Policy } from '../../policy/types.js'
import { NEXT_LINK_FIELDS, resolveLink, withQuery } from '../../upstream/url.js'
import type { OutgoingRequest } from '../../wire/types.js'
import type { CallToSend, Hop } from '../redirects.js'
import { cursorSetter, fieldOf, HEADER_CURSORS, idCursors, usualCursors, valueAt } from './cursors.js'

/** What leads to the next page. */
export interface Onward {
  /** The decision on what the description declares of it. */
  decision: Decision
  /** The field of the body that it came from, if it did. */
  field?: string
  /** A link that could not be decided as it stands, and those of its parameters that the description lacks. */
  offered?: { link: string; undeclared: string }
}

const MASKED = 'There may be more pages, but the cursor or link that leads to them is masked.'
const NO_WAY = 'The API says that there are more pages, but not in a known way how to get them.'
const LINK = /^(https?:\/\/|[/?])/

/** The page after this one, as a call of the same tool, or a note on why it cannot be had. Nothing after the last. */
export function decideNextPage(
  call: CallToSend,
  page: Hop,
  body: unknown,
  args: JsonObject,
): Onward | string | undefined {
  const { headers, removed } = page.response
  const linked = nextInHeader(headers.link)
  if (headers.link === REDACTED || (removed?.headers?.includes('link') && linked?.includes(REDACTED))) return MASKED
  if (linked) return follow(call, page, body, linked)
  const hasMore = valueAt(body, '/has_more')
  if (hasMore === false) return undefined

  const { $defs } = call.source.policy.manifest
  const { cursors } = call.source.options.pagination ?? {}
  const found: [argument: string, cursor: unknown, field?: string][] = [
    ...(cursors ?? usualCursors(page.tool, $defs)).map(({ field, argument }): [string, unknown, string] => [
      argument,
      isMaskedAt(body, field) ? REDACTED : valueAt(body, field),
      field,
    ]),
    ...idCursors(body, args),
    ...HEADER_CURSORS.filter(([header]) => headers[header]).flatMap(([header, ...names]) =>
      names.map((name): [string, unknown] => [name, headers[header]]),
    ),
  ]
  for (const [argument, cursor, field] of found) {
    if (!cursor || typeof cursor === 'object' || cursor === true) continue
    if (field?.endsWith('/next_page') && LINK.test(String(cursor))) continue
    const withCursor = cursorSetter(page.tool, $defs, args, argument)
    if (withCursor)
      return String(cursor).includes(REDACTED)
        ? MASKED
        : { field, decision: decideCursor(call, page, withCursor, cursor) }
  }
  const linkFields = isObject(body) ? NEXT_LINK_FIELDS : []
  for (const field of linkFields) {
    const link = valueAt(body, field)
    if (typeof link === 'string' && LINK.test(link)) return follow(call, page, body, link, field)
  }
  if (linkFields.some((field) => isMaskedAt(body, field))) return MASKED
  return hasMore === true ? NO_WAY : undefined
}

/** A header gives a number as text, and a body may give a number for a text. */
function decideCursor(
  call: CallToSend,
  { tool }: Hop,
  withCursor: (cursor: unknown) => JsonObject,
  cursor: unknown,
): Decision {
  const decide = (value: unknown): Decision =>
    call.source.decideCall({ tool: tool.name, arguments: withCursor(value) }, call.caller)
  const decision = decide(cursor)
  if (decision.code !== 'invalid-arguments' || !/^\d{1,15}$/.test(String(cursor))) return decision
  return decide(typeof cursor === 'string' ? Number(cursor) : String(cursor))
}

function follow(call: CallToSend, page: Hop, body: unknown, link: string, field?: string): Onward | string | undefined {
  const restored = withOwnValues(link, page.request.url)
  const pairs = restored.split(/[?&]/)
  if (Object.keys(page.tool.http.arguments).some((name) => pairs.includes(`${name}=${REDACTED}`))) return MASKED
  const onward = decideLink(call, page, restored)
  return isSibling(page, body, onward.decision) ? undefined : { ...onward, field }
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
  return (
    pointerKeys(pointer).reduce((value, key) => (value === REDACTED ? value : fieldOf(value, key)), body) === REDACTED
  )
}

/** An object whose `next` has another path, as an episode's does, is not a page: joining would put the other in its place. */
function isSibling({ request }: Hop, body: unknown, next: Decision): boolean {
  if (Array.isArray(body)) return false
  if (!next.request) return !Object.values(body as object).some(Array.isArray)
  return pathOf(next.request.url) !== pathOf(request.url)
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

function decideLink({ source, caller }: CallToSend, { tool, request }: Hop, link: string): Onward {
  const elsewhere = denial('page-elsewhere', 'The link to the next page is not a call of the same tool.', tool.name)
  const { method, headers } = request
  const own = resolveLink(link, request.url)
  const url = own && source.policy.lookup(method, own, headers) ? own : (onOwnPath(link, request.url) ?? own)
  if (url === undefined) return { decision: elsewhere }
  const decide = (url: string): Decision => {
    const decision = source.decideRequest({ ...request, url }, caller)
    return decision.outcome === 'deny' || decision.tool === tool.name ? decision : elsewhere
  }
  const decision = decide(url)
  if (decision.code !== 'undeclared-parameter' || method !== 'GET')
    return { decision, ...(url !== own && { offered: { link, undeclared: '' } }) }

  const pairs = url.slice(pathOf(url).length + 1).split('&')
  const undeclared = new Set(pairs.filter((pair) => mayBeOffered(source.policy, tool, { url, headers }, pair)))
  const declared = withQuery(pathOf(url), pairs.filter((pair) => !undeclared.has(pair)).join('&'))
  return { decision: decide(declared), offered: { link, undeclared: [...undeclared].join('&') } }
}

/** Whether the only fault of this pair, in the query of a GET, is that the description lacks it. */
export function mayBeOffered(
  policy: Policy,
  tool: Tool,
  { url, headers }: Pick<OutgoingRequest, 'url' | 'headers'>,
  pair: string,
): boolean {
  const query = [tool.http.query, pair].filter(Boolean).join('&')
  const read = policy.readCall({ method: 'GET', url: withQuery(pathOf(url), query), headers })
  return 'code' in read && read.code === 'undeclared-parameter' && !couldPassForArgument(policy.manifest, tool, pair)
}

/**
 * Behind a reverse proxy an API names another origin, and GitHub links `/repos/o/r/issues` on to
 * `/repositories/1/issues`, which it does not describe. The query is what moves, and the other address is never called.
 */
function onOwnPath(link: string, requestUrl: string): string | undefined {
  if (!URL.canParse(link, requestUrl)) return undefined
  const { pathname, search } = new URL(link, requestUrl)
  const lastSegment = (path: string): string | undefined => path.split('/').findLast(Boolean)
  const isOwn = search !== '' && lastSegment(pathname) === lastSegment(new URL(requestUrl).pathname)
  return isOwn ? resolveLink(search, requestUrl) : undefined
}
