import { canonicalText } from '../../base/canonical.js'
import type { Entry, Outcome } from '../types.js'
import { hashOf } from './format.js'

const MOST_REASONS = 8
const LONGEST_TEXT = 400
const NEEDS_ESCAPE = /[^ !#-[\]-~]/

/**
 * Writes a decision as the log keeps it. A record holds no token, header or argument, and its size is bounded. The
 * parts that records share are written once, since `JSON.stringify` of the whole costs half as much as deciding.
 */
export function decisionRecorder(): (entry: Entry, receipt: string) => string {
  let opening = { at: 0, text: '' }
  const lastAllowed = new Map<string | undefined, { digest: string; reason?: string; text: string }>()

  function sharedRuling(decision: Outcome, digest: string): string {
    const { tool, code, reasons } = decision
    if (code !== 'allowed' || reasons.length !== 1) return ruling(decision, digest)
    const last = lastAllowed.get(tool)
    if (last?.digest === digest && last.reason === reasons[0]) return last.text
    const text = ruling(decision, digest)
    lastAllowed.set(tool, { digest, reason: reasons[0], text })
    return text
  }

  return (entry, receipt) => {
    const { via, digest, caller, decision, approval } = entry
    const at = Date.now()
    if (at !== opening.at)
      opening = { at, text: `"type":"decision","time":"${new Date(at).toISOString()}","receipt":"` }
    const who = `${receipt}","via":"${via}","caller":${quoted(caller?.id)},`
    const approver = approval ? `,"approvedBy":${quoted(approval.approvedBy)}` : ''
    return `${opening.text}${who}${sharedRuling(decision, digest)},"argumentsHash":${argumentsHash(entry)}${approver}}`
  }
}

function ruling({ tool, outcome, code, reasons }: Outcome, manifest: string): string {
  const kept = reasons.slice(0, MOST_REASONS).map(shorten)
  return JSON.stringify({ tool: shorten(tool), outcome, code, reasons: kept, manifest }).slice(1, -1)
}

function argumentsHash({ decision, sent }: Entry): string {
  try {
    const args = decision.arguments ?? sent?.()
    return args === undefined ? 'null' : `"${hashOf(canonicalText(args))}"`
  } catch {
    // What was sent may have no canonical form, and its denial must still be recorded.
    return 'null'
  }
}

function quoted(text: string | undefined): string {
  const kept = shorten(text)
  return kept === null || NEEDS_ESCAPE.test(kept) ? JSON.stringify(kept) : `"${kept}"`
}

function shorten(text: string | undefined): string | null {
  if (text === undefined) return null
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text
}
