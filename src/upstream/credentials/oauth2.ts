import type * as OAuth from 'oauth4webapi'
import { withDeadline } from '../deadline.js'
import { ExchangeFailure } from '../failure.js'
import { type HttpOptions, transmit } from '../http.js'
import { redactorFor } from '../redact.js'
import type { OAuth2Auth } from '../types.js'

const RENEW_EARLY_MS = 30_000
const LARGEST_TOKEN_RESPONSE = 256 * 1024
/** Nothing else of a refusal is passed on, since it may quote the client's secret. */
const STANDARD_ERROR = /^(invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type)$/

export interface TokenSource {
  get(): Promise<string>
  /** Forgets a token that the API refused. */
  discard(token: string): void
}

interface Token {
  value: string
  renewAt: number
}

/** The client credentials grant (RFC 6749, 4.4). Calls that need a token at the same time share one request. */
export function createTokenSource(auth: OAuth2Auth, http: HttpOptions): TokenSource {
  let current: Token | undefined
  let pending: Promise<Token> | undefined
  return {
    async get() {
      if (current && Date.now() < current.renewAt) return current.value
      pending ??= requestToken(auth, http).finally(() => {
        pending = undefined
      })
      current = await pending
      return current.value
    },
    discard(token) {
      if (current?.value === token) current = undefined
    },
  }
}

async function requestToken(auth: OAuth2Auth, http: HttpOptions): Promise<Token> {
  const oauth = await import('oauth4webapi')
  const { tokenUrl, clientId, clientSecret, scopes, parameters, clientAuth } = auth
  const started = Date.now()
  const response = await oauth.clientCredentialsGrantRequest(
    { issuer: tokenUrl, token_endpoint: tokenUrl },
    { client_id: clientId },
    clientAuth === 'body' ? oauth.ClientSecretPost(clientSecret) : basicAuth(auth),
    { ...parameters, ...(scopes?.length && { scope: scopes.join(' ') }) },
    // The start has refused clear text, unless it is to loopback or was opted in to.
    { [oauth.customFetch]: fetchWith(http), [oauth.allowInsecureRequests]: true },
  )
  // The library's reader refuses what real providers send: no `token_type`, a list for `scope`, null for an absent field.
  const { access_token, expires_in, error } = Object(await response.json().catch(() => undefined))
  if (!response.ok || typeof access_token !== 'string' || access_token === '')
    return refuse(
      `answered ${response.status}${typeof error === 'string' && STANDARD_ERROR.test(error) ? ` (${error})` : ''}`,
    )
  const lifetime = expires_in === undefined ? Number.POSITIVE_INFINITY : Number(expires_in) * 1000
  return { value: access_token, renewAt: started + lifetime - Math.min(RENEW_EARLY_MS, lifetime / 2) }
}

/** The library's own also escapes `-`, `_` and `.`, which most ids have and many providers do not decode. */
export function basicAuth({ clientId, clientSecret }: Pick<OAuth2Auth, 'clientId' | 'clientSecret'>): OAuth.ClientAuth {
  const pair = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`)
  return (_server, _client, _body, headers) => headers.set('authorization', `Basic ${pair}`)
}

/** Sends as a call to the API is sent: through the dispatcher, within a deadline and a size, and with no redirect. */
function fetchWith(http: HttpOptions) {
  return async (
    url: string,
    { headers, body }: OAuth.CustomFetchOptions<'POST', URLSearchParams>,
  ): Promise<Response> => {
    const own = { 'user-agent': 'toolseal', 'content-type': 'application/x-www-form-urlencoded' }
    const request = { method: 'POST', url, headers: { ...headers, ...own }, body: String(body) }
    const limits = { ...http, maxResponseBytes: LARGEST_TOKEN_RESPONSE }
    const { received: answer } = await withDeadline(http.timeoutMs, undefined, (deadline) =>
      transmit(request, limits, { deadline, redactor: redactorFor([]) }),
    ).catch((error: ExchangeFailure) => refuse(`gave no answer (${error.code})`))
    // A `Response` cannot hold these.
    if (answer.status >= 600 || [204, 205, 304].includes(answer.status)) refuse(`answered ${answer.status}`)
    return new Response(new Uint8Array(answer.body), { status: answer.status })
  }
}

function refuse(predicate: string): never {
  throw new ExchangeFailure('auth-failed', `No OAuth2 token was obtained: the token endpoint ${predicate}.`)
}
