import { ToolsealError } from '../base/errors.js'
import type { OutgoingRequest } from '../wire/types.js'
import { ExchangeFailure, kindOf } from './failure.js'
import { createTokenSource, type TokenSource } from './oauth2.js'
import { secretsInHeader, soleSecretIn } from './secrets.js'
import type { Auth, Credentials, Exchange, OAuth2Auth } from './types.js'
import { withQuery } from './url.js'
import type { WireOptions } from './wire.js'

/** Credentials for one request, and those strings that are secret whatever their name or look. */
export interface Attachment extends Credentials {
  secrets: string[]
  /** Forgets what the API refused, so that the next request gets something new. */
  discard?: () => void
}

export type Provider = (exchange: Exchange) => Attachment | Promise<Attachment>

export function headersProvider(given: Record<string, string>): Provider {
  const headers = checkedHeaders(given)
  return () => ({ headers, secrets: [] })
}

export function authProvider(auth: Auth, wire: WireOptions, timeoutMs: number): Provider {
  if (typeof auth === 'function') {
    return async (exchange) => {
      try {
        const credentials = checked(await auth(exchange))
        return { ...credentials, secrets: soleSecretIn(credentials) }
      } catch (error) {
        const cause = error instanceof ToolsealError ? `: ${error.message}` : ` (${kindOf(error)}).`
        throw new ExchangeFailure('auth-failed', `The host's auth function failed${cause}`)
      }
    }
  }
  if (auth.type === 'oauth2') return oauth2Provider(auth, createTokenSource(auth, wire, timeoutMs))
  const credentials = checked(fixedCredentials(auth))
  const key = auth.type === 'apiKey' ? [auth.value.trim()] : []
  const attachment = {
    ...credentials,
    secrets: [...key, ...Object.values(credentials.headers).flatMap(secretsInHeader)],
  }
  return () => attachment
}

function fixedCredentials(auth: Extract<Auth, { type: 'bearer' | 'basic' | 'apiKey' }>): Credentials {
  if (auth.type === 'bearer') return { headers: { authorization: `Bearer ${auth.token.trim()}` } }
  if (auth.type === 'basic') {
    // Either half may be empty: many APIs take a key as the one and nothing as the other.
    if (`${auth.username}${auth.password}`.trim() === '')
      throw invalid('`auth.username` and `auth.password` are empty.')
    return {
      headers: { authorization: `Basic ${Buffer.from(`${auth.username}:${auth.password}`).toString('base64')}` },
    }
  }
  const place = ({ header: 'headers', query: 'query', cookie: 'cookies', body: 'body' } as const)[auth.in]
  return { [place]: { [auth.name]: auth.value.trim() } }
}

function oauth2Provider({ clientSecret }: OAuth2Auth, tokens: TokenSource): Provider {
  return async () => {
    const token = await tokens.get()
    return {
      headers: { authorization: `Bearer ${token}` },
      secrets: [token, clientSecret],
      discard: () => tokens.discard(token),
    }
  }
}

function checked({ headers: given = {}, query = {}, cookies = {}, body = {} }: Credentials): Required<Credentials> {
  const headers = checkedHeaders(given)
  for (const [name, value] of Object.entries(cookies))
    if (!/^[!-:<-~]*$/.test(name + value))
      throw invalid(`The cookie "${name}" has a character that a cookie cannot hold.`)
  return { headers, query, cookies, body }
}

function checkedHeaders(given: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(given).map(([name, value]) => {
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw invalid('A header has a name that HTTP does not allow.')
      if (typeof value !== 'string' || /[^\t -~\x80-\xff]/.test(value.trim()))
        throw invalid(`The header "${name}" is not set, or has a character that a header cannot hold.`)
      return [name.toLowerCase(), value.trim()]
    }),
  )
}

/** Credentials win over an argument's header, and join its query and cookies. */
export function attach(
  request: OutgoingRequest,
  { headers = {}, query = {}, cookies = {} }: Credentials,
): OutgoingRequest {
  const cookie = [request.headers.cookie, headers.cookie, ...Object.entries(cookies).map((pair) => pair.join('='))]
    .filter(Boolean)
    .join('; ')
  const pairs = Object.entries(query).map((pair) => pair.map(encodeURIComponent).join('='))
  // The body was written, and checked, as the decided media type.
  const decidedType = request.headers['content-type']
  return {
    ...request,
    url: withQuery(request.url, pairs.join('&')),
    headers: {
      ...request.headers,
      ...headers,
      ...(decidedType && { 'content-type': decidedType }),
      ...(cookie && { cookie }),
    },
  }
}

function invalid(message: string): ToolsealError {
  return new ToolsealError('auth-invalid', message)
}
