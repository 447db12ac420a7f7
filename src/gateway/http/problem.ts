import { STATUS_CODES } from 'node:http'
import type { HostDecision } from '../../pipeline/types.js'

import type { RecordedDecision } from '../types.js'
import { RECEIPT } from './headers.js'

/** The statuses of the gateway's own denials. All others, and the policy's, are 403. */
const STATUSES: Partial<Record<HostDecision['code'], number>> = {
  'request-malformed': 400,
  'token-missing': 401,
  'token-invalid': 401,
  'token-expired': 401,
  'body-too-large': 413,
  'rate-limited': 429,
  'headers-too-large': 431,
  'gateway-error': 500,
  'jwks-unavailable': 503,
  'redis-unavailable': 503,
  'audit-unavailable': 503,
  'manifest-outdated': 503,
}

export function statusOf({ code }: HostDecision): number {
  return STATUSES[code] ?? 403
}

export interface Problem {
  status: number
  headers: Record<string, string>
  body: string
}

/** A refusal as RFC 9457 problem details. The body is ASCII, so that it can also travel in a header. */
export function problemOf(decision: RecordedDecision, status = statusOf(decision)): Problem {
  const { outcome, code, tool, reasons, receipt, challenge, retryAfter } = decision
  const body = JSON.stringify({
    title: STATUS_CODES[status],
    status,
    outcome,
    code,
    detail: reasons.join(' '),
    tool,
    receipt,
    challenge,
  }).replace(/[\u007f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  const headers: Record<string, string> = {
    'content-type': 'application/problem+json',
    'content-length': String(body.length),
    'cache-control': 'no-store',
    [RECEIPT]: receipt,
  }
  if (status === 401) headers['www-authenticate'] = 'Toolseal'
  if (retryAfter !== undefined) headers['retry-after'] = String(retryAfter)
  return { status, headers, body }
}
