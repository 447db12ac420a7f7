import { isObject, type JsonObject } from '../../base/json.js'
import { ExchangeFailure } from '../failure.js'
import { type HttpOptions, transmit } from '../http.js'
import { redactorFor } from '../redact.js'
import type { OAuth2Auth } from '../types.js'

const RENEW_EARLY_MS = 30_000
const LARGEST_TOKEN_RESPONSE = 256 * 1024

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
  const { tokenUrl, clientId, clientSecret, scopes, clientAuth } = auth
  const form = new URLSearchParams({ ...auth.parameters, grant_type: 'client_credentials' })
  if (scopes?.length) form.set('scope', scopes.join(' '))
  const headers: Record<string, string> = {
    accept: 'application/json',
    'content-type': 'application/x-www-form-urlencoded',
  }
  const pair = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`)
  if (clientAuth === 'body') {
    form.set('client_id', clientId)
    form.set('client_secret', clientSecret)
  } else headers.authorization = `Basic ${pair}`

  const started = Date.now()
  const { status, body } = await transmit(
    { method: 'POST', url: tokenUrl, headers, body: form.toString() },
    AbortSignal.timeout(http.timeoutMs),
    redactorFor([]),
    { ...http, maxResponseBytes: LARGEST_TOKEN_RESPONSE },
  ).catch((error: ExchangeFailure) => refuse(`the token endpoint gave no answer (${error.code})`))

  const { access_token, expires_in, error } = parseAnswer(body)
  if (status >= 300 || typeof access_token !== 'string' || access_token === '')
    return refuse(`the token endpoint answered ${status}${STANDARD_ERROR.test(String(error)) ? ` (${error})` : ''}`)
  const lifetime = expires_in === undefined ? Number.POSITIVE_INFINITY : Number(expires_in) * 1000
  return { value: access_token, renewAt: started + lifetime - Math.min(RENEW_EARLY_MS, lifetime / 2) }
}

/** Nothing else of a refusal is passed on, since it may quote the client's secret. */
const STANDARD_ERROR = /^(invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type)$/

function parseAnswer(body: Uint8Array): JsonObject {
  try {
    const answer: unknown = JSON.parse(new TextDecoder().decode(body))
    return isObject(answer) ? answer : {}
  } catch {
    return {}
  }
}

function refuse(cause: string): never {
  throw new ExchangeFailure('auth-failed', `No OAuth2 token was obtained: ${cause}.`)
}
