import { randomUUID } from 'node:crypto'
import { canonicalText } from '../../base/canonical.js'
import type { Departure } from '../../pipeline/departures.js'
import { denial } from '../../pipeline/pipeline.js'
import type { AuditEvent } from '../../pipeline/types.js'
import type { RecordedDecision } from '../types.js'
import { type AuditRecord, hashOf, LONGEST_LINE } from './format.js'
import type { AuditLog } from './log.js'
import type { Refusals } from './summary.js'

const MOST_REASONS = 8
const LONGEST_TEXT = 400
const MOST_HEADERS = 16
const LONGEST_NAME = 64
/** For a record's place in the chain, and the mark of a cut. */
const RESERVE = 256
const UNWRITTEN = 'The audit log cannot be written. Try again later.'

/** Gives the decision its receipt, and puts it in the log or in the summary to come. If it cannot, it is a denial. */
export async function recordDecision(
  event: AuditEvent,
  log?: AuditLog,
  refusals?: Refusals,
): Promise<RecordedDecision> {
  const summary = refusals?.count(event)
  const receipt = summary ?? randomUUID()
  const isKept = !log || summary !== undefined || (await log.append(decisionRecord(event, receipt)))
  return { receipt, ...(isKept ? event.decision : denial('audit-unavailable', UNWRITTEN, event.decision.tool)) }
}

/** It holds no token, and no value of a header, a query or a body, and its size is bounded. */
function decisionRecord(event: AuditEvent, receipt: string): AuditRecord {
  const { via, api, mode, digest, caller, decision, approval } = event
  const { method, path, departures = [] } = event.refused?.() ?? {}
  const record: AuditRecord = {
    type: 'decision',
    time: new Date().toISOString(),
    receipt,
    via,
    mode,
    api: shorten(api),
    caller: shorten(caller?.id),
    tool: shorten(decision.tool),
    method,
    path,
    outcome: decision.outcome,
    observed: decision.observed,
    code: decision.code,
    reasons: decision.reasons.slice(0, MOST_REASONS).map(shorten),
    manifest: digest,
    argumentsHash: argumentsHash(event),
    approvedBy: approval && shorten(approval.approvedBy),
    droppedHeaders: decision.droppedHeaders?.slice(0, MOST_HEADERS).map((name) => name.slice(0, LONGEST_NAME)),
  }
  if (departures.length > 0)
    record.departures = thatFit(departures, LONGEST_LINE - RESERVE - JSON.stringify(record).length)
  return record
}

function thatFit(departures: Departure[], room: number): Departure[] {
  let left = room
  const kept = departures.filter((departure) => {
    left -= JSON.stringify(departure).length + 1
    return left >= 0
  })
  return left >= 0 ? kept : [...kept, { kind: 'cut' }]
}

function argumentsHash({ decision, sent }: AuditEvent): string | null {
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
