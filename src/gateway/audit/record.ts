import { canonicalText } from '../../base/canonical.js'
import type { Entry } from '../types.js'
import { hashOf } from './format.js'

const MOST_REASONS = 8
const LONGEST_TEXT = 400

let stamp = { at: 0, text: '' }

/** A decision as the log keeps it. It holds no token, header or argument, and its size is bounded. */
export function decisionRecord(entry: Entry, receipt: string): string {
  const { via, digest, caller, decision, approval } = entry
  const now = Date.now()
  if (now !== stamp.at) stamp = { at: now, text: new Date(now).toISOString() }
  return JSON.stringify({
    type: 'decision',
    time: stamp.text,
    receipt,
    via,
    caller: shorten(caller?.id),
    tool: shorten(decision.tool),
    outcome: decision.outcome,
    code: decision.code,
    reasons: decision.reasons.slice(0, MOST_REASONS).map(shorten),
    manifest: digest,
    argumentsHash: argumentsHash(entry),
    approvedBy: approval && shorten(approval.approvedBy),
  })
}

function argumentsHash({ decision, sent }: Entry): string | null {
  try {
    const args = decision.arguments ?? sent?.()
    return args === undefined ? null : hashOf(canonicalText(args))
  } catch {
    // What was sent may have no canonical form, and its denial must still be recorded.
    return null
  }
}

function shorten(text: string | undefined): string | null {
  if (text === undefined) return null
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text
}
