import { ToolsealError } from '../base/errors.js'
import type { Credential } from '../manifest/types.js'
import { connectionOf } from './connection.js'
import { authProvider, headersProvider } from './credentials/providers.js'
import { credentialsIn, mayBeCredential } from './credentials/recognize.js'
import { cache } from './middleware/cache.js'
import { logging } from './middleware/log.js'
import { rateLimit } from './middleware/rate-limit.js'
import { retry } from './middleware/retry.js'
import type { UpstreamOptions } from './options.js'
import { transport, transportIfUnchanged } from './transport.js'
import type { ApiResponse, Auth, Exchange, Middleware, Removed, Send, StreamedResponse } from './types.js'
import { isAbsolute, isClearText } from './url.js'

/** What all callers, and all versions of the manifest, share: connections, tokens, the cache and the rate limit. */
export interface Upstream {
  baseUrl?: string
  maxResponseBytes: number
  /** The headers that every request gets, with their names in lower case. */
  headers: Record<string, string>
  /** The names of those, and of `auth`'s, that may hold a key. */
  keyHeaders: string[]
  /** Whether it adds a credential. */
  isAuthenticated: boolean
  /** Throws unless requests, with their credentials, may go to this URL. */
  checkDestination(url: string | undefined): void
  /** `declared` are the credentials that the manifest declares for the whole API. */
  send(exchange: Exchange, declared?: Credential[]): Promise<ApiResponse>
  /** The same with no middleware, for a host that passes a long or slow response on as it comes. A write is sent once. */
  stream(exchange: Exchange, declared?: Credential[]): Promise<StreamedResponse>
}

export function createUpstream(options: UpstreamOptions): Upstream {
  const { timeoutMs = 30_000, maxResponseBytes = 8 * 1024 * 1024, dispatcher } = options
  const { baseUrl, headers, auths } = connectionOf(options)
  const http = { timeoutMs, maxResponseBytes, dispatcher }
  const providers = auths.map((auth) => authProvider(auth, http))
  if (Object.keys(headers).length > 0) providers.unshift(headersProvider(headers))
  const hasCredentials = auths.length > 0 || Object.keys(headers).some(mayBeCredential)

  const checkPrivate = (url: string): void => {
    if (options.allowInsecure || !isClearText(url)) return
    const message = `Credentials would go in clear text to ${new URL(url).origin}. Use https, or opt in to insecure HTTP.`
    throw new ToolsealError('insecure-transport', message)
  }
  for (const auth of auths) if (typeof auth !== 'function' && auth.type === 'oauth2') checkPrivate(tokenUrlOf(auth))

  const fixed = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]))
  const chain = middlewareOf(options)
  const settings = { ...http, providers, checkPrivate }
  return {
    baseUrl,
    maxResponseBytes,
    headers: fixed,
    keyHeaders: [
      ...Object.keys(fixed).filter((name) => credentialsIn({ headers: { [name]: fixed[name] as string } }).length > 0),
      ...auths.flatMap(keyHeaderOf),
    ],
    isAuthenticated: hasCredentials,
    stream(exchange, ofApi = []) {
      const declared = [...ofApi, ...(exchange.tool.http.credentials ?? [])]
      return transport(exchange, settings, { declared, mayStream: true })
    },
    checkDestination(url) {
      if (url === undefined || !isAbsolute(url) || !URL.canParse(url)) throw noBaseUrl()
      if (hasCredentials) checkPrivate(url)
    },
    async send({ request: decided, ...exchange }, ofApi = []) {
      const { tool } = exchange
      const declared = [...ofApi, ...(tool.http.credentials ?? [])]
      const inner = around(chain, (last) => transportIfUnchanged(last, { tool, request: decided }, settings, declared))
      // A middleware that builds a new response must not lose the record of what was taken out.
      let removed: Removed | undefined
      const outer = around(options.middleware ?? [], async (current) => {
        const response = await inner(current)
        removed = response.removed
        return response
      })
      const response = await outer({ ...exchange, request: { ...decided, headers: { ...decided.headers } } })
      return { removed, ...response }
    },
  }
}

function keyHeaderOf(auth: Auth): string[] {
  return typeof auth !== 'function' && auth.type === 'apiKey' && auth.in === 'header' ? [auth.name.toLowerCase()] : []
}

function around(steps: Middleware[], innermost: Send): Send {
  return steps.reduceRight<Send>((next, step) => async (current) => step(current, next), innermost)
}

function middlewareOf(options: UpstreamOptions): Middleware[] {
  return [
    options.cache && cache(options.cache === true ? {} : options.cache),
    options.retry !== false && retry(options.retry ?? {}),
    options.rateLimit && rateLimit(options.rateLimit),
    options.log && logging(options.log),
  ].filter((step) => typeof step === 'function')
}

function tokenUrlOf({ tokenUrl }: { tokenUrl: string }): string {
  if (isAbsolute(tokenUrl) && URL.canParse(tokenUrl)) return tokenUrl
  throw new ToolsealError('auth-invalid', '`auth.tokenUrl` must be an http or https URL.')
}

function noBaseUrl(): ToolsealError {
  const message =
    'The manifest names no absolute http or https server. Set `base_url` in the configuration, or `baseUrl`.'
  return new ToolsealError('base-url-missing', message)
}
