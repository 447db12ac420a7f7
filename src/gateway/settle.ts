import { randomUUID } from 'node:crypto'
import { messageOf } from '../base/errors.js'
import type { Decision } from '../policy/types.js'
import type { AuditLog } from './audit/log.js'
import { decisionRecorder } from './audit/record.js'
import type { Refusals } from './audit/summary.js'
import { deny } from './denials.js'
import type { Floor } from './floor.js'
import type { Metrics } from './metrics.js'
import type { Core, Outcome, Question, Verdict } from './types.js'

const NO_RECORD = Promise.resolve(true)
const UNWRITTEN = 'The audit log cannot be written. Try again later.'

export function settler({
  challenge,
  redeem,
  record,
  notify,
}: Pick<Core, 'challenge' | 'redeem' | 'record' | 'notify'>): Core['settle'] {
  async function seekApproval(question: Question, decision: Decision): Promise<Verdict> {
    const { via, policy, caller, approvalToken, decide } = question
    const pending = { policy, caller, decision }
    const valid = { via, digest: policy.digest, caller, sent: () => decision.arguments }
    const answer = await (approvalToken ? redeem(approvalToken, pending) : challenge(pending))
    if ('outcome' in answer) return record({ ...valid, decision: answer })
    return record({ ...valid, decision: decide(answer), approval: answer })
  }

  function conclude({ via, policy, caller, sent }: Question, decision: Outcome): Promise<Verdict> {
    return record({ via, digest: policy.digest, caller, decision, sent })
  }

  function fail(question: Question, error: unknown): Promise<Verdict> {
    notify('gateway-error', `A request could not be decided: ${messageOf(error)}`)
    return conclude(question, deny('gateway-error', 'The gateway could not decide this request.'))
  }

  return (question) => {
    try {
      const decision = question.decide()
      if (decision.outcome !== 'needs-approval') return conclude(question, decision)
      return seekApproval(question, decision).catch((error) => fail(question, error))
    } catch (error) {
      return fail(question, error)
    }
  }
}

interface RecorderParts {
  log?: AuditLog
  refusals?: Refusals
  metrics?: Metrics
  floor: Floor
}

export function recorder({ log, refusals, metrics, floor }: RecorderParts): Core['record'] {
  const decisionRecord = decisionRecorder()
  return (given) => {
    const entry = floor.denial && given.caller ? { ...given, decision: floor.denial } : given
    const { decision, caller } = entry
    const summary = refusals?.count(entry)
    // Node joins a UUID from twenty strings. Changing its case makes it one, which is then quick to keep and to copy.
    const receipt = summary ?? randomUUID().toLowerCase()
    return (log && !summary ? log.append(decisionRecord(entry, receipt)) : NO_RECORD).then((isWritten) => {
      const answer: Outcome = isWritten ? decision : deny('audit-unavailable', UNWRITTEN, decision.tool)
      metrics?.countDecision(answer)
      const { outcome, code, tool, reasons, challenge, retryAfter } = answer
      return { outcome, code, tool, reasons, challenge, retryAfter, receipt, caller }
    })
  }
}
