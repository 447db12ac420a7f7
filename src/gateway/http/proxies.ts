import type { IncomingMessage } from 'node:http'
import { denial } from '../../pipeline/pipeline.js'
import type { HostDecision } from '../../pipeline/types.js'
import { hasBody, peekBody } from './body.js'
import { connectionDenial, hiddenUpgradeDenial } from './connection.js'
import { APPROVAL, type HeaderLines, OWN_HEADER, REPEAT, TOKEN, takeHeaders } from './headers.js'
import type { ReceivedRequest } from './way-in.js'

export type ProxyName = 'nginx' | 'traefik' | 'caddy' | 'envoy'

interface Convention {
  /** The headers with the original method and target. Without them, the subrequest has the original's own. */
  original?: { method: string; uri: string }
  /** Whether the proxy passes a denial of this status on to the client. */
  relays(status: number): boolean
  /** The setting that states the body, for an operator who lacks it. */
  bodySetting: string
}

const FORWARD_AUTH = { original: { method: 'x-forwarded-method', uri: 'x-forwarded-uri' }, relays: () => true }

export const CONVENTIONS: Record<ProxyName, Convention> = {
  nginx: {
    original: { method: 'x-original-method', uri: 'x-original-uri' },
    relays: (status) => status === 401,
    bodySetting:
      "end the subrequest's proxy_pass with /.toolseal-body/$toolseal_body, as examples/proxies/nginx.conf does",
  },
  traefik: {
    ...FORWARD_AUTH,
    bodySetting:
      "set forwardBody: true and end forwardAuth's address with /.toolseal-body/forwarded, as examples/proxies/traefik-routes.yaml does",
  },
  caddy: {
    ...FORWARD_AUTH,
    bodySetting: "set forward_auth's uri to /.toolseal-body/{toolseal_body}?, as examples/proxies/Caddyfile does",
  },
  envoy: {
    // Envoy takes a 5xx for a failure of the authoriser, which `failure_mode_allow` would let through.
    relays: (status) => status < 500,
    bodySetting:
      'set with_request_body and path_prefix: /.toolseal-body/forwarded, as examples/proxies/envoy.yaml does',
  },
}

/** Some backends route by these. Once the proxy's own are taken out, any that is left came from the client. */
const FORWARDING_HEADER = /^x[-_.](?:original|forwarded|rewrite)[-_.](?:ur[il]|method)$/

/**
 * No proxy says by itself whether it left a body out, so its configuration does, in the subrequest's path. A client
 * could forge a header wherever the configuration does not set it.
 */
const BODY_STATE = /^\/\.toolseal-body\/(none|withheld|forwarded)(?=[/?]|$)/

const WITHHELD =
  'The proxy does not show the gateway this body, so it cannot be checked. The operator can use a proxy that forwards bodies, or pass --unchecked-body.'

/** The original request, read from a subrequest by this one convention. */
export function readSubrequest(proxy: ProxyName, subrequest: IncomingMessage): ReceivedRequest {
  const { original } = CONVENTIONS[proxy]
  const wanted = original ? [TOKEN, APPROVAL, original.method, original.uri] : [TOKEN, APPROVAL]
  const { taken, headers } = takeHeaders(subrequest.rawHeaders, wanted)
  const target = subrequest.url ?? ''
  const state = BODY_STATE.exec(target)
  const [token, approvalToken] = taken
  const method = (original ? taken[2] : subrequest.method) ?? ''
  const url = (original ? taken[3] : target.slice(state?.[0].length)) ?? ''
  const fault =
    (original && !(isSingle(method) && isSingle(url)) ? misconfigured(proxy, original) : undefined) ??
    (state ? undefined : bodyUnstated(proxy)) ??
    forgery(headers) ??
    connectionDenial(method, headers) ??
    hiddenUpgradeDenial(headers)
  const isPartial = proxy === 'envoy' && (subrequest.headers['x-envoy-auth-partial-body'] ?? 'false') !== 'false'
  const isWithheld = state?.[1] === 'withheld' || isPartial
  const lines = isWithheld ? announcingBody(headers) : headers
  return {
    via: proxy,
    token,
    approvalToken,
    request: { method, url, headers: lines, rebuild: false },
    maybeMerged: proxy === 'envoy' ? lines : undefined,
    denial: fault,
    body: isWithheld ? { unseen: WITHHELD } : bodyOf(subrequest),
  }
}

const isSingle = (value: string): boolean => value !== '' && !value.includes(REPEAT)

/** The subrequest's framing is not the original's. Told of a body, the policy denies it where the operation takes none. */
function announcingBody(headers: HeaderLines): HeaderLines {
  return [...headers.filter(([name]) => name !== 'content-length'), ['transfer-encoding', 'chunked']]
}

function bodyOf(subrequest: IncomingMessage): ReceivedRequest['body'] {
  return hasBody(subrequest) ? (maxBytes) => peekBody(subrequest, maxBytes) : undefined
}

/** Such a configuration was not written for this gateway, so it would also hand the caller's token to the API. */
function bodyUnstated(proxy: ProxyName): HostDecision {
  return denial(
    'proxy-misconfigured',
    `The proxy does not say whether the request has a body. Its operator must ${CONVENTIONS[proxy].bodySetting}, and copy the rest of that file, which keeps Toolseal-Token and upgrades from the API.`,
  )
}

function misconfigured(proxy: ProxyName, { method, uri }: NonNullable<Convention['original']>): HostDecision {
  return denial(
    'proxy-misconfigured',
    `The proxy must set ${method} and ${uri} once each. Its operator can start from the example for ${proxy}.`,
  )
}

function forgery(headers: HeaderLines): HostDecision | undefined {
  for (const [name] of headers) {
    if (!OWN_HEADER.test(name) && !FORWARDING_HEADER.test(name)) continue
    return denial(
      'header-forbidden',
      `Only the proxy or the gateway may set the header ${name.slice(0, 64)}. Leave it out.`,
    )
  }
  return undefined
}
