import { getOwn } from '../base/json.js'
import { checkNumbers, checkSwitches, optionNames, refuseOption, refuseUnknownOptions } from '../base/options.js'
import type { Config } from '../config/types.js'
import { TOOL_SET_OPTIONS } from '../tool-set/tool-set.js'
import type { ToolSetOptions } from '../tool-set/types.js'
import type { CacheOptions } from '../upstream/middleware/cache.js'
import type { RateLimitOptions } from '../upstream/middleware/rate-limit.js'
import type { RetryOptions } from '../upstream/middleware/retry.js'
import type { UpstreamOptions } from '../upstream/options.js'
import type { Auth, OAuth2Auth } from '../upstream/types.js'
import type { CallContext, CursorPlace, PaginationOptions } from './types.js'

export interface ToolkitOptions extends ToolSetOptions, UpstreamOptions, CallContext {
  /** Default: 5. */
  maxRedirects?: number
  /** For read-only tools only. Off by default. */
  pagination?: PaginationOptions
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
