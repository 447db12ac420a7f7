import { STATUS_CODES } from 'node:http'
import { statusOf } from '../denials.js'
import type { Verdict } from '../types.js'
import { RECEIPT } from './headers.js'

export interface Problem {
  status: number
  headers: Record<string, string>
  body: string
}

/** A refusal as RFC 9457 problem details. The body is ASCII, so that it can also travel in a header. */
export function problemOf(verdict: Verdict, status = statusOf(verdict)): Problem {
  const { outcome, code, tool, reasons, receipt, challenge, retryAfter } = verdict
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
