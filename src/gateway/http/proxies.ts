import type { IncomingMessage } from 'node:http'
import { deny } from '../denials.js'
import type { Outcome } from '../types.js'
import { hasBody, peekBody } from './body.js'
import { APPROVAL, BODY, type HeaderMap, headerMap, OWN_HEADER, TOKEN, take } from './headers.js'
import type { Arrival } from './judge.js'

export type ProxyName = 'nginx' | 'traefik' | 'caddy' | 'envoy'

interface Convention {
  /** The headers with the original method and target. Without them, the subrequest has the original's own. */
  original?: { method: string; uri: string }
  /** Whether the proxy passes a denial of this status on to the client. */
  relays(status: number): boolean
}

const FORWARD_AUTH: Convention = {
  original: { method: 'x-forwarded-method', uri: 'x-forwarded-uri' },
  relays: () => true,
}

export const CONVENTIONS: Record<ProxyName, Convention> = {
  nginx: { original: { method: 'x-original-method', uri: 'x-original-uri' }, relays: (status) => status === 401 },
  traefik: FORWARD_AUTH,
  caddy: FORWARD_AUTH,
  // Envoy takes a 5xx for a failure of the authoriser, which `failure_mode_allow` would let through.
  envoy: { relays: (status) => status < 500 },
}

/** Some backends route by these. Once the proxy's own are taken out, any that is left came from the client. */
const FORWARDING_HEADER = /^x[-_](?:original|forwarded|rewrite)[-_](?:ur[il]|method)$/

const UNSEEN = {
  unseen:
    'The proxy does not show the gateway this body, so it cannot be checked. The operator can use a proxy that forwards bodies, or pass --unchecked-body.',
}

/** The original request, read from a subrequest by this one convention. */
export function readSubrequest(proxy: ProxyName, subrequest: IncomingMessage): Arrival {
  const { original } = CONVENTIONS[proxy]
  const headers = headerMap(subrequest.rawHeaders)
  const isRepeated =
    original && (Array.isArray(headers.get(original.method)) || Array.isArray(headers.get(original.uri)))
  const method = (original ? take(headers, original.method) : subrequest.method) ?? ''
  const url = (original ? take(headers, original.uri) : subrequest.url) ?? ''
  const [token, approvalToken, state] = [take(headers, TOKEN), take(headers, APPROVAL), take(headers, BODY)]
  const arrival: Arrival = { via: proxy, token, approvalToken, request: { method, url, headers, rebuild: false } }

  // No proxy says by itself whether it left a body out, so its configuration must, in a header that it overwrites.
  if (!method || !url || isRepeated) {
    arrival.objection = misconfigured(proxy, `${original?.method} and ${original?.uri} once each`)
  } else if (state !== 'none' && state !== 'withheld' && state !== 'forwarded') {
    arrival.objection = misconfigured(proxy, `${BODY} to none, withheld or forwarded`)
  } else arrival.objection = forgery(headers)

  const isPartial = proxy === 'envoy' && (headers.get('x-envoy-auth-partial-body') ?? 'false') !== 'false'
  if (state === 'withheld' || isPartial) arrival.body = UNSEEN
  else if (hasBody(subrequest)) arrival.body = (maxBytes) => peekBody(subrequest, maxBytes)
  return arrival
}

function misconfigured(proxy: ProxyName, what: string): Outcome {
  return deny(
    'proxy-misconfigured',
    `The proxy must set ${what}. Its operator can start from the example for ${proxy}.`,
  )
}

function forgery(headers: HeaderMap): Outcome | undefined {
  for (const name of headers.keys()) {
    if (!OWN_HEADER.test(name) && !FORWARDING_HEADER.test(name)) continue
    return deny(
      'header-forbidden',
      `Only the proxy or the gateway may set the header ${name.slice(0, 64)}. Leave it out.`,
    )
  }
  return undefined
}
