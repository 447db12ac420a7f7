import { ToolsealError } from '../../base/errors.js'
import { HEADER_VALUE, HTTP_TOKEN } from '../../base/http.js'
import type { Deadline } from '../deadline.js'
import { ExchangeFailure, kindOf } from '../failure.js'
import type { HttpOptions } from '../http.js'
import type { Auth, AuthFunction, Credentials, Exchange, OAuth2Auth } from '../types.js'
import { createTokenSource } from './oauth2.js'
import { credentialsInHeader, soleCredentialIn } from './recognize.js'

/** What a provider adds to one request. */
export interface Provided extends Credentials {
  /** The strings that are credentials whatever their name or look. */
  certain: string[]
  /** Forgets what the API refused, so that the next request gets something new. */
  discard?: () => void
}

export type Provider = (exchange: Exchange, deadline: Deadline) => Provided | Promise<Provided>

const PLACES = { header: 'headers', query: 'query', cookie: 'cookies', body: 'body' } as const

export function headersProvider(headers: Record<string, string>): Provider {
  const provided = { ...checked({ headers }), certain: [] }
  return () => provided
}

export function authProvider(auth: Auth, http: HttpOptions): Provider {
  if (typeof auth === 'function') return functionProvider(auth)
  if (auth.type === 'oauth2') return oauth2Provider(auth, http)
  const credentials = checked(fixedCredentials(auth))
  const key = auth.type === 'apiKey' ? [auth.value.trim()] : []
  const certain = [...key, ...Object.values(credentials.headers).flatMap(credentialsInHeader)]
  const provided = { ...credentials, certain }
  return () => provided
}

function fixedCredentials(auth: Exclude<Auth, AuthFunction | OAuth2Auth>): Credentials {
  if (auth.type === 'apiKey') return { [PLACES[auth.in]]: { [auth.name]: auth.value.trim() } }
  if (auth.type === 'bearer') return { headers: { authorization: `Bearer ${auth.token.trim()}` } }
  const { username, password } = auth
  // Either half may be empty: many APIs take a key as the one and nothing as the other.
  if ((username + password).trim() === '') throw invalid('`auth.username` and `auth.password` are both empty.')
  return { headers: { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` } }
}

function functionProvider(auth: AuthFunction): Provider {
  return async (exchange, deadline) => {
    try {
      const credentials = checked(await auth({ ...exchange, signal: deadline.toSignal() }))
      return { ...credentials, certain: soleCredentialIn(credentials) }
    } catch (error) {
      const cause = error instanceof ToolsealError ? `: ${error.message}` : ` (${kindOf(error)}).`
      throw new ExchangeFailure('auth-failed', `The host's auth function failed${cause}`)
    }
  }
}

function oauth2Provider(auth: OAuth2Auth, http: HttpOptions): Provider {
  const tokens = createTokenSource(auth, http)
  return async () => {
    const token = await tokens.get()
    return {
      headers: { authorization: `Bearer ${token}` },
      certain: [token, auth.clientSecret],
      discard: () => tokens.discard(token),
    }
  }
}

function checked({ headers = {}, query = {}, cookies = {}, body = {} }: Credentials): Required<Credentials> {
  const lines = Object.entries(headers).map(([name, value]) => {
    if (!HTTP_TOKEN.test(name)) throw invalid('A header has a name that HTTP does not allow.')
    if (typeof value !== 'string' || !HEADER_VALUE.test(value.trim()))
      throw invalid(`The header "${name}" is not set, or has a character that a header cannot hold.`)
    return [name.toLowerCase(), value.trim()]
  })
  for (const [name, value] of Object.entries(cookies))
    if (!/^[!-:<-~]*$/.test(name + value))
      throw invalid(`The cookie "${name}" has a character that a cookie cannot hold.`)
  return { headers: Object.fromEntries(lines), query, cookies, body }
}

function invalid(message: string): ToolsealError {
  return new ToolsealError('auth-invalid', message)
}
