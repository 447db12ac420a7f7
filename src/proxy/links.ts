// Redirects and page links lead back through the proxy, and a page link that the API gave may be followed.
import { hash } from 'node:crypto'
import { isObject } from '../base/json.js'
import type { HeaderLines } from '../gateway/http/headers.js'
import { couldPassForArgument } from '../policy/page-links.js'
import { latin1Of } from '../policy/secrets/json-bytes.js'
import { replaceValues, textOfString } from '../policy/secrets/json-values.js'
import type { Caller, Decision, Policy } from '../policy/types.js'
import type { OfferedLinks } from '../store/store.js'
import { isAbsolute, NEXT_LINK_FIELDS, resolveLink, splitUrl, withQuery } from '../upstream/url.js'
import type { IncomingRequest } from '../wire/types.js'

const PAGE_RELATION = /;\s*rel="?[^";]*\b(?:next|prev|previous|first|last)\b/i
/** `/next` stands for `/previous` and the rest too. */
const otherPages = (pointer: string): string[] =>
  ['next', 'prev', 'previous', 'first', 'last'].map((page) => pointer.replace('next', page))
const PAGE_FIELDS = new Set(NEXT_LINK_FIELDS.flatMap(otherPages))
const MAY_BE_LOCATION = /location$|^azure-asyncoperation$/
const MAY_HOLD_LINK = /(?:next|prev|first|last)\w{0,32}"\s*:\s*(?:\{[^{}]*?)?"(?:http|\\?\/|\?)/
const OPENING_BRACE = 0x7b

/** The links of one response. */
export class Links {
  /** The targets of its page links, by what a caller may ask for. */
  readonly pages = new Map<string, string>()
  readonly #requestUrl: string
  readonly #publicBase: string

  /** `publicBase` is what a caller puts in the place of the API's origin. */
  constructor(requestUrl: string, publicBase: string) {
    this.#requestUrl = requestUrl
    this.#publicBase = publicBase
  }

  inHeaders(lines: HeaderLines): HeaderLines {
    return lines.map(([name, value]) => {
      if (name === 'link') return [name, this.#inLinkHeader(value)]
      // `X-Geo-Location: Paris` is no link.
      const isLink =
        /^(?:content-)?location$/.test(name) || (MAY_BE_LOCATION.test(name) && /^(?:https?:)?\//.test(value))
      return [name, isLink ? this.#through(value, this.#targetOf(value)) : value]
    })
  }

  /** A body may hold what users wrote, so only a link to the request's own path is offered from there. */
  inJson(bytes: Uint8Array): Uint8Array {
    const text = bytes.find((byte) => byte > 0x20) === OPENING_BRACE ? latin1Of(bytes) : ''
    const linked = MAY_HOLD_LINK.test(text) ? this.#inObject(text) : text
    return linked === text ? bytes : Buffer.from(linked, 'latin1')
  }

  #inObject(text: string): string {
    let listDepth = Number.POSITIVE_INFINITY
    return replaceValues(text, (path, token) => {
      // The items of a list are data, and lists add nothing to a path.
      if (path.length <= listDepth) listDepth = token === '[' ? path.length : Number.POSITIVE_INFINITY
      if (path.length >= listDepth || path.length > 3 || !token.startsWith('"')) return undefined
      const link = PAGE_FIELDS.has(`/${path.join('/')}`) ? textOfString(token) : ''
      if (!/^(?:https?:\/\/|[/?])/.test(link)) return undefined
      const target = this.#pageAt(link, false)
      if (target === undefined || link.startsWith('?')) return undefined
      if (isAbsolute(link)) return JSON.stringify(this.#publicBase + target)
      // A link to another path may start from the base URL, or be no link.
      const prefix = this.#publicBase.replace(/^\w+:\/\/[^/]*/, '')
      if (!prefix || !this.pages.has(target)) return undefined
      // A client that appends it to its base URL names the prefix twice.
      this.pages.set(prefix + target, target)
      return JSON.stringify(prefix + target)
    })
  }

  #inLinkHeader(header: string): string {
    return header.replace(/<([^<>]*)>([^<]*)/g, (_, link: string, parameters: string) => {
      const target = PAGE_RELATION.test(parameters) ? this.#pageAt(link, true) : this.#targetOf(link)
      return `<${this.#through(link, target)}>${parameters}`
    })
  }

  /** Behind a reverse proxy an API names another host for its own path. That host is never called. */
  #pageAt(link: string, mayMove: boolean): string | undefined {
    if (!URL.canParse(link, this.#requestUrl)) return undefined
    const { pathname, search } = new URL(link, this.#requestUrl)
    const isOwnPath = pathname === new URL(this.#requestUrl).pathname
    const target = this.#targetOf(isOwnPath ? pathname + search : link)
    if (target !== undefined && (isOwnPath || mayMove)) this.pages.set(target, target)
    return target
  }

  #targetOf(link: string): string | undefined {
    const url = resolveLink(link, this.#requestUrl)
    return url && splitUrl(url).target
  }

  #through(link: string, target: string | undefined): string {
    return target === undefined ? link : this.#publicBase + target + (/#.*/.exec(link)?.[0] ?? '')
  }
}

/** Whether a request is denied only because the description lacks its path or a parameter. */
export function isUndescribed(answer: object): boolean {
  return isObject(answer) && (answer.code === 'unknown-route' || answer.code === 'undeclared-parameter')
}

/** A link as the API gave it, and the path of the read that it answered. */
interface Offer {
  target: string
  ownPath: string
}

interface Offers {
  find(url: string): Promise<Offer | undefined>
  /** Remembers those links, in the answer to `read`, that no tool takes as they are. `decideOffered` judges them. */
  add(read: IncomingRequest, pages: Links['pages']): Promise<void>
}

export function offersTo(caller: Caller, policy: Policy, store: OfferedLinks): Offers {
  /** Clients escape and order a query in their own way. */
  function keyOf(url: string): string {
    const [path, query] = url.split(/\?(.*)/)
    const pairs = new URLSearchParams(query)
    pairs.sort()
    return hash('sha256', JSON.stringify([policy.manifest.api.id, caller.id, path, [...pairs]]))
  }

  async function find(url: string): Promise<Offer | undefined> {
    const [ownPath, target] = (await store.find(keyOf(url)))?.split(' ') ?? []
    return ownPath && target ? { ownPath, target } : undefined
  }

  async function add({ method, url, headers }: IncomingRequest, pages: Links['pages']): Promise<void> {
    // A lookup comes first, since a denial would search for the nearest route to suggest.
    const offered = [...pages].filter(
      ([url]) => !policy.lookup(method, url, headers) || isUndescribed(policy.readCall({ method, url, headers })),
    )
    if (offered.length === 0) return
    const ownPath = policy.lookup(method, url, headers) ? pathOf(url) : (await find(url))?.ownPath
    if (ownPath) await Promise.all(offered.map(([url, target]) => store.add(keyOf(url), `${ownPath} ${target}`)))
  }

  return { find, add }
}

const pathOf = (url: string): string => url.split('?', 1)[0] as string

/**
 * Decides a link as the read that gave it, with the link's declared parameters, and its path if that is described. So
 * the tool's grant, rules and masks hold. What is sent is the API's spelling. Nothing if the link is another tool's,
 * or is refused for more than a lack in the description, as a withheld operation is.
 */
export function decideOffered(
  policy: Policy,
  caller: Caller,
  request: IncomingRequest,
  { target, ownPath }: Offer,
): Decision | undefined {
  const { method, headers } = request
  const isLacking = (url: string): boolean => isUndescribed(policy.readCall({ method, url, headers }))
  const [tool, linked] = [ownPath, target].map((url) => policy.lookup(method, url, headers))
  if (!tool || (linked ? linked.name !== tool.name : !isLacking(target))) return undefined
  const path = linked ? pathOf(target) : ownPath
  const [, query = ''] = target.split(/\?(.*)/)
  const isDeclared = (pair: string): boolean =>
    !isLacking(`${path}?${pair}`) || couldPassForArgument(policy.manifest, tool, pair)
  const declared = query.split('&').filter(isDeclared).join('&')
  const decision = policy.decideRequest({ ...request, url: withQuery(path, declared) }, caller)
  if (decision.outcome !== 'allow' || !decision.request || decision.tool !== tool.name) return undefined
  const reasons = [...decision.reasons, 'The API gave this link to another page.']
  const url = splitUrl(decision.request.url).origin + target
  return { ...decision, reasons, request: { ...decision.request, url } }
}
