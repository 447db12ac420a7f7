import type { IncomingMessage } from 'node:http'
import type { Tool } from '../../manifest/types.js'
import { hasRules } from '../../policy/routing.js'
import { deny } from '../denials.js'
import type { Outcome } from '../types.js'
import { hasBody, peekBody } from './body.js'
import { APPROVAL, type HeaderLines, OWN_HEADER, REPEAT, TOKEN, takeHeaders } from './headers.js'
import type { Arrival } from './judge.js'

export type ProxyName = 'nginx' | 'traefik' | 'caddy' | 'envoy'

interface Convention {
  /** The headers with the original method and target. Without them, the subrequest has the original's own. */
  original?: { method: string; uri: string }
  /** Whether the proxy passes a denial of this status on to the client. */
  relays(status: number): boolean
  /** Whether a body that nothing points to can be ruled out for this tool, which declares none. */
  ignoresBody(tool: Tool): boolean
}

/** Backends parse the body of these methods only by its `Content-Type`. Rack reads that of a POST without one. */
const byMethod = ({ http }: Tool): boolean => ['GET', 'HEAD', 'DELETE'].includes(http.method)

const FORWARD_AUTH: Convention = {
  original: { method: 'x-forwarded-method', uri: 'x-forwarded-uri' },
  relays: () => true,
  ignoresBody: byMethod,
}

export const CONVENTIONS: Record<ProxyName, Convention> = {
  nginx: {
    original: { method: 'x-original-method', uri: 'x-original-uri' },
    relays: (status) => status === 401,
    ignoresBody: byMethod,
  },
  traefik: FORWARD_AUTH,
  caddy: FORWARD_AUTH,
  envoy: {
    // Envoy takes a 5xx for a failure of the authoriser, which `failure_mode_allow` would let through.
    relays: (status) => status < 500,
    // It sends only the headers that it is told to, so a missing `Content-Type` proves nothing.
    ignoresBody: (tool) =>
      ['GET', 'HEAD'].includes(tool.http.method) && tool.policy.default === 'allow' && !hasRules(tool),
  },
}

/** Some backends route by these. Once the proxy's own are taken out, any that is left came from the client. */
const FORWARDING_HEADER = /^x[-_.](?:original|forwarded|rewrite)[-_.](?:ur[il]|method)$/

/**
 * No proxy says by itself whether it left a body out, so its configuration does, in the subrequest's path. A client
 * could forge a header wherever the configuration does not set it.
 */
const BODY_STATE = /^\/\.toolseal-body\/(none|withheld|forwarded)(?=[/?]|$)/

/** Headers that point to a body, or to an upgrade, after which further requests would pass unseen. */
const SIGNS_OF_MORE = ['content-type', 'upgrade', 'http2-settings', 'sec-websocket-key']

const WITHHELD =
  'The proxy does not show the gateway this body, so it cannot be checked. The operator can use a proxy that forwards bodies, or pass --unchecked-body.'

/** The original request, read from a subrequest by this one convention. */
export function readSubrequest(proxy: ProxyName, subrequest: IncomingMessage): Arrival {
  const { original } = CONVENTIONS[proxy]
  const wanted = original ? [TOKEN, APPROVAL, original.method, original.uri] : [TOKEN, APPROVAL]
  const { taken, headers } = takeHeaders(subrequest.rawHeaders, wanted)
  const target = subrequest.url ?? ''
  const state = BODY_STATE.exec(target)
  const [token, approvalToken] = taken
  const method = (original ? taken[2] : subrequest.method) ?? ''
  const url = (original ? taken[3] : target.slice(state?.[0].length)) ?? ''
  const request = { method, url, headers, rebuild: false }
  return {
    via: proxy,
    token,
    approvalToken,
    request,
    objection: original && !(isSingle(method) && isSingle(url)) ? misconfigured(proxy, original) : forgery(headers),
    body: bodyOf(proxy, subrequest, state?.[1], request),
  }
}

const isSingle = (value: string): boolean => value !== '' && !value.includes(REPEAT)
const withoutLength = (headers: HeaderLines): HeaderLines => headers.filter(([name]) => name !== 'content-length')

/** Where the body is not shown, the request loses the subrequest's framing, which is not the original's. */
function bodyOf(
  proxy: ProxyName,
  subrequest: IncomingMessage,
  state: string | undefined,
  request: { headers: HeaderLines },
): Arrival['body'] {
  const { headers } = request
  const isPartial = proxy === 'envoy' && (subrequest.headers['x-envoy-auth-partial-body'] ?? 'false') !== 'false'
  if (state === 'withheld' || isPartial) {
    // The policy then knows that there is a body, and denies it where the operation takes none.
    request.headers = [...withoutLength(headers), ['transfer-encoding', 'chunked']]
    return { unseen: WITHHELD }
  }
  if (hasBody(subrequest)) return (maxBytes) => peekBody(subrequest, maxBytes)
  if (state) return undefined
  request.headers = withoutLength(headers)
  return {
    unseen: `The proxy does not say whether this request has a body. Its operator can start from the example for ${proxy}.`,
    isRuledOut: (tool) =>
      !tool.http.body &&
      CONVENTIONS[proxy].ignoresBody(tool) &&
      !headers.some(([name]) => SIGNS_OF_MORE.includes(name)),
  }
}

function misconfigured(proxy: ProxyName, { method, uri }: NonNullable<Convention['original']>): Outcome {
  return deny(
    'proxy-misconfigured',
    `The proxy must set ${method} and ${uri} once each. Its operator can start from the example for ${proxy}.`,
  )
}

function forgery(headers: HeaderLines): Outcome | undefined {
  for (const [name] of headers) {
    if (!OWN_HEADER.test(name) && !FORWARDING_HEADER.test(name)) continue
    return deny(
      'header-forbidden',
      `Only the proxy or the gateway may set the header ${name.slice(0, 64)}. Leave it out.`,
    )
  }
  return undefined
}
