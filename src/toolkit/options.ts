import type { Dispatcher } from 'undici'
import { getOwn } from '../base/json.js'
import { checkNumbers, checkSwitches, optionNames, refuseOption, refuseUnknownOptions } from '../base/options.js'
import type { Config } from '../config/types.js'
import { TOOL_SET_OPTIONS } from '../export/tool-set.js'
import type { ToolSetOptions } from '../export/types.js'
import type { CacheOptions } from './middleware/cache.js'
import type { LogEntry } from './middleware/log.js'
import type { RateLimitOptions } from './middleware/rate-limit.js'
import type { RetryOptions } from './middleware/retry.js'
import type { CursorPlace } from './next-page.js'
import type { PaginationOptions } from './pages.js'
import type { Auth, CallContext, Middleware, OAuth2Auth } from './types.js'

export interface ToolkitOptions extends ToolSetOptions, CallContext {
  /** A loaded configuration. Its `base_url` and `headers` are used, with each `${VARIABLE}` filled in from `env`. */
  config?: Config
  /** Default: `process.env`. */
  env?: Record<string, string | undefined>
  /** Replaces every server, base path included, and the configuration's `base_url`. */
  baseUrl?: string
  /** Sent with every request, over the configuration's. */
  headers?: Record<string, string>
  auth?: Auth | Auth[]
  /** Lets credentials go over plain HTTP to a host other than loopback. */
  allowInsecure?: boolean
  /** For one request, from its credentials to the end of its body. Default: 30,000. */
  timeoutMs?: number
  /** The most bytes of a body, after decompression, and of all pages together. Default: 1 MiB. */
  maxResponseBytes?: number
  /** Default: 5. */
  maxRedirects?: number
  /** For idempotent tools only. On by default. */
  retry?: RetryOptions | false
  rateLimit?: RateLimitOptions
  /** For read-only tools only. Off by default. */
  cache?: CacheOptions | boolean
  /** For read-only tools only. Off by default. */
  pagination?: PaginationOptions
  log?: (entry: LogEntry) => void
  /** The first is the outermost. All run outside the cache, retries and rate limit. */
  middleware?: Middleware[]
  /** An undici dispatcher, for a proxy or client certificates. It must not follow redirects. */
  dispatcher?: Dispatcher
  /** Whether `tools` uses the provider's strict mode, and so whether `answer` maps strict calls back. */
  strict?: boolean
}

/** What a server that owns the callers, the configuration and the format leaves to its operator. */
export type ServiceOptions = Omit<ToolkitOptions, keyof CallContext | 'config' | 'baseUrl' | 'strict'>

export const CONTEXT_OPTIONS = optionNames<CallContext>({ caller: 0, approve: 0, onDecision: 0, signal: 0 })
export const SERVICE_OPTIONS = [
  ...TOOL_SET_OPTIONS,
  ...optionNames<Omit<ServiceOptions, keyof ToolSetOptions>>({
    ...{ env: 0, headers: 0, auth: 0, allowInsecure: 0, dispatcher: 0, log: 0, middleware: 0 },
    ...{ timeoutMs: 0, maxResponseBytes: 0, maxRedirects: 0, retry: 0, rateLimit: 0, cache: 0, pagination: 0 },
  }),
]
const KNOWN = [...SERVICE_OPTIONS, ...CONTEXT_OPTIONS, 'config', 'baseUrl', 'strict']

const NESTED = {
  config: optionNames<Config>({
    $schema: 0,
    kind: 0,
    spec: 0,
    overlays: 0,
    base_url: 0,
    headers: 0,
    credentials: 0,
    operations: 0,
    rules: 0,
  }),
  retry: optionNames<RetryOptions>({ retries: 0, delayMs: 0, maxDelayMs: 0 }),
  cache: optionNames<CacheOptions>({ ttlMs: 0, maxBytes: 0 }),
  rateLimit: optionNames<RateLimitOptions>({ requests: 0, perMs: 0, maxWaitMs: 0 }),
  pagination: optionNames<PaginationOptions>({ maxPages: 0, cursors: 0 }),
}
const CURSOR_OPTIONS = optionNames<CursorPlace>({ field: 0, argument: 0 })
const AUTH_OPTIONS: Record<string, string[]> = {
  bearer: optionNames<Extract<Auth, { type: 'bearer' }>>({ type: 0, token: 0 }),
  basic: optionNames<Extract<Auth, { type: 'basic' }>>({ type: 0, username: 0, password: 0 }),
  apiKey: optionNames<Extract<Auth, { type: 'apiKey' }>>({ type: 0, in: 0, name: 0, value: 0 }),
  oauth2: optionNames<OAuth2Auth>({
    type: 0,
    tokenUrl: 0,
    clientId: 0,
    clientSecret: 0,
    scopes: 0,
    parameters: 0,
    clientAuth: 0,
  }),
}

/** A misspelt `baseUrl` or `methods` would silently reach further than was meant, so it is an error. */
export function checkOptions(options: ToolkitOptions): void {
  const { timeoutMs, maxResponseBytes, maxRedirects, retry, rateLimit, cache, pagination } = options
  checkNames(options)
  if (options.baseUrl === '') refuseOption('`baseUrl` is empty.')
  checkNumbers('', 1, { timeoutMs, maxResponseBytes })
  checkNumbers('', 0, { maxRedirects })
  checkSwitches(options, ['allowInsecure', 'strict'])
  if (retry) checkNumbers('retry.', 0, { ...retry })
  if (typeof cache === 'object') checkNumbers('cache.', 1, { ...cache })
  if (rateLimit) {
    checkNumbers('rateLimit.', 1, { requests: rateLimit.requests ?? 0, perMs: rateLimit.perMs })
    checkNumbers('rateLimit.', 0, { maxWaitMs: rateLimit.maxWaitMs })
  }
  if (pagination) checkNumbers('pagination.', 1, { maxPages: pagination.maxPages ?? 0 })
}

function checkNames(options: ToolkitOptions): void {
  refuseUnknownOptions(options, KNOWN)
  for (const [name, known] of Object.entries(NESTED))
    refuseUnknownOptions(options[name as keyof typeof NESTED], known, `${name}.`)
  for (const cursor of options.pagination?.cursors ?? [])
    refuseUnknownOptions(cursor, CURSOR_OPTIONS, 'pagination.cursors.')
  for (const auth of [options.auth ?? []].flat()) {
    const known = typeof auth === 'object' && getOwn(AUTH_OPTIONS, auth.type)
    if (known) refuseUnknownOptions(auth, known, 'auth.')
  }
}
