import type { Dispatcher } from 'undici'
import { ToolsealError } from '../base/errors.js'
import { refuseUnknownOptions } from '../base/options.js'
import type { Config } from '../config/types.js'
import type { ToolSetOptions } from '../export/types.js'
import type { CacheOptions } from './middleware/cache.js'
import type { LogEntry } from './middleware/log.js'
import type { RateLimitOptions } from './middleware/rate-limit.js'
import type { RetryOptions } from './middleware/retry.js'
import type { PaginationOptions } from './pages.js'
import type { Auth, CallContext, Middleware } from './types.js'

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

const KNOWN = Object.keys({
  ...{ mode: 0, typed: 0, methods: 0, discovery: 0, strict: 0, caller: 0, approve: 0, onDecision: 0, signal: 0 },
  ...{ config: 0, env: 0, baseUrl: 0, headers: 0, auth: 0, allowInsecure: 0, dispatcher: 0, log: 0, middleware: 0 },
  ...{ timeoutMs: 0, maxResponseBytes: 0, maxRedirects: 0, retry: 0, rateLimit: 0, cache: 0, pagination: 0 },
} satisfies Record<keyof ToolkitOptions, 0>)

/** The longest wait that a timer can hold. */
const LARGEST = 2 ** 31 - 1

/** A misspelt `baseUrl` or `methods` would silently reach further than was meant, so it is an error. */
export function checkOptions(options: ToolkitOptions): void {
  const { timeoutMs, maxResponseBytes, maxRedirects, retry, rateLimit, cache, pagination } = options
  refuseUnknownOptions(options, KNOWN)
  refuseUnknownOptions(retry, ['retries', 'delayMs', 'maxDelayMs'], 'retry.')
  refuseUnknownOptions(cache, ['ttlMs', 'maxBytes'], 'cache.')
  refuseUnknownOptions(rateLimit, ['requests', 'perMs', 'maxWaitMs'], 'rateLimit.')
  refuseUnknownOptions(pagination, ['maxPages', 'cursors'], 'pagination.')
  if (options.baseUrl === '') throw invalid('`baseUrl` is empty.')
  checkNumbers('', 1, { timeoutMs, maxResponseBytes })
  checkNumbers('', 0, { maxRedirects })
  if (retry) checkNumbers('retry.', 0, { ...retry })
  if (typeof cache === 'object') checkNumbers('cache.', 1, { ...cache })
  if (rateLimit) {
    checkNumbers('rateLimit.', 1, { requests: rateLimit.requests ?? 0, perMs: rateLimit.perMs })
    checkNumbers('rateLimit.', 0, { maxWaitMs: rateLimit.maxWaitMs })
  }
  if (pagination) checkNumbers('pagination.', 1, { maxPages: pagination.maxPages ?? 0 })
}

function checkNumbers(prefix: string, least: number, numbers: Record<string, number | undefined>): void {
  for (const [name, value] of Object.entries(numbers)) {
    if (value === undefined || (Number.isInteger(value) && value >= least && value <= LARGEST)) continue
    throw invalid(`\`${prefix}${name}\` must be a whole number from ${least} to ${LARGEST}.`)
  }
}

function invalid(message: string): ToolsealError {
  return new ToolsealError('option-invalid', message)
}
