// Redirects and page links lead back through the proxy, and a page link that the API gave may be followed.
import { hash } from 'node:crypto'
import { isObject } from '../base/json.js'
import { replaceValues, textOfString } from '../policy/secrets/json-values.js'
import type { Caller, Decision, Policy } from '../policy/types.js'
import { isAbsolute, NEXT_LINK_FIELDS, resolveLink, splitUrl, withQuery } from '../upstream/url.js'
import type { IncomingRequest } from '../wire/types.js'

const PAGE_RELATION = /;\s*rel="?[^";]*\b(?:next|prev|previous|first|last)\b/i
/** `/next` stands for `/previous` and the rest too. */
const otherPages = (pointer: string): string[] =>
  ['next', 'prev', 'previous', 'first', 'last'].map((page) => pointer.replace('next', page))
const PAGE_FIELDS = new Set(NEXT_LINK_FIELDS.flatMap(otherPages))
const MAY_HOLD_LINK = /(?:next|prev|first|last)\w*"\s*:\s*(?:\{[^{}]*?)?"(?:http|\\?\/|\?)/

/** The links of one response. */
export class Links {
  /** The targets of its page links. */
  readonly pages = new Set<string>()
  readonly #requestUrl: string
  readonly #publicBase: string

  /** `publicBase` is what a caller puts in the place of the API's origin. */
  constructor(requestUrl: string, publicBase: string) {
    this.#requestUrl = requestUrl
    this.#publicBase = publicBase
  }

  inHeaders(headers: Record<string, string>): Record<string, string> {
    const changed = Object.entries(headers).map(([name, value]) => {
      if (name === 'link') return [name, this.#inLinkHeader(value)]
      return [name, /location$|^azure-asyncoperation$/.test(name) ? this.#through(value, this.#targetOf(value)) : value]
    })
    return Object.fromEntries(changed)
  }

  /** A body may hold what users wrote, so only a link to the request's own path is offered from there. */
  inJson(text: string): string {
    if (!MAY_HOLD_LINK.test(text) || !/^\s*\{/.test(text)) return text
    let listDepth = Number.POSITIVE_INFINITY
    return replaceValues(text, (path, token) => {
      // The items of a list are data, and lists add nothing to a path.
      if (path.length <= listDepth) listDepth = token === '[' ? path.length : Number.POSITIVE_INFINITY
      if (path.length >= listDepth || path.length > 3 || !token.startsWith('"')) return undefined
      const link = PAGE_FIELDS.has(`/${path.join('/')}`) ? textOfString(token) : ''
      if (!/^(?:https?:\/\/|[/?])/.test(link)) return undefined
      const target = this.#pageAt(link, false)
      // A link from the root needs only the path under which the proxy serves this API.
      const base = isAbsolute(link) ? this.#publicBase : this.#publicBase.replace(/^\w+:\/\/[^/]*/, '')
      return target !== undefined && base && !link.startsWith('?') ? JSON.stringify(base + target) : undefined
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
    if (target !== undefined && (isOwnPath || mayMove)) this.pages.add(target)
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

/** Names a link in the store. Clients escape and order a query in their own way. */
export function linkKey({ manifest }: Policy, caller: Caller, target: string): string {
  const [path, query] = target.split(/\?(.*)/)
  const pairs = new URLSearchParams(query)
  pairs.sort()
  return hash('sha256', JSON.stringify([manifest.api.id, caller.id, path, [...pairs]]))
}

/**
 * Decides a link that the API gave in answer to `ownPath`, as that same read with the link's declared parameters. So
 * its grant, rules and masks hold. Nothing if the link is another tool's.
 */
export function decideOffered(
  policy: Policy,
  caller: Caller,
  request: IncomingRequest,
  ownPath: string,
): Decision | undefined {
  const { method, url, headers } = request
  const [, query = ''] = url.split(/\?(.*)/)
  const isDeclared = (pair: string): boolean =>
    !isUndescribed(policy.readCall({ method, url: `${ownPath}?${pair}`, headers }))
  const declared = query.split('&').filter(isDeclared).join('&')
  const decision = policy.decideRequest({ ...request, url: withQuery(ownPath, declared) }, caller)
  const { name = decision.tool } = policy.lookup(method, url, headers) ?? {}
  if (decision.outcome !== 'allow' || !decision.request || name !== decision.tool) return undefined
  const reasons = [...decision.reasons, 'The API gave this link to another page.']
  return { ...decision, reasons, request: { ...decision.request, url: splitUrl(decision.request.url).origin + url } }
}
