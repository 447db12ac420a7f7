import type { Outcome } from './types.js'

/** The gateway's own denials, with their HTTP statuses. Those of the policy are all 403. */
const STATUSES = {
  'token-missing': 401,
  'token-invalid': 401,
  'token-expired': 401,
  'jwks-unavailable': 503,
  'rate-limited': 429,
  'redis-unavailable': 503,
  'audit-unavailable': 503,
  'manifest-outdated': 503,
  'approvals-not-configured': 403,
  'body-unseen': 403,
  'body-too-large': 413,
  'headers-too-large': 431,
  'request-malformed': 400,
  'header-forbidden': 403,
  'proxy-misconfigured': 403,
  'gateway-error': 500,
}

export function deny(code: keyof typeof STATUSES, reason: string, tool?: string): Outcome {
  return { outcome: 'deny', code, tool, reasons: [reason] }
}

export function statusOf({ code }: Outcome): number {
  return STATUSES[code as keyof typeof STATUSES] ?? 403
}

export function redisUnavailable(tool?: string): Outcome {
  return deny('redis-unavailable', 'The gateway cannot use Redis, which this request needs. Try again later.', tool)
}

export function bodyTooLarge(): Outcome {
  return deny('body-too-large', "The request's body is over the gateway's limit. Send a smaller one.")
}
