import {
  type CallToolResult,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
} from '@modelcontextprotocol/server'
import type { Entry, Verdict } from '../gateway/types.js'
import type { CallContext } from '../toolkit/types.js'
import { type Attempt, seekApproval } from './approval.js'
import type { Backend } from './backend.js'
import { refusalContent, resultContent } from './content.js'
import { sentArguments } from './sent.js'

export const VIA = 'mcp'

/** Takes a call through the rate limit, the toolkit and the approval that it needs, and records each decision. */
export async function callTool(backend: Backend, attempt: Attempt): Promise<CallToolResult | InputRequiredResult> {
  const { core } = backend
  const { name, args, caller } = attempt
  const { toolkit } = backend.offering()
  const { policy } = toolkit
  const sent = (): unknown => sentArguments(policy, attempt)
  const record = (entry: Pick<Entry, 'decision' | 'approval' | 'sent'>): Promise<Verdict> =>
    core.record({ via: VIA, digest: policy.digest, caller, sent, ...entry })

  const overLimit = await core.throttle?.(caller)
  if (overLimit) return refusalContent(await record({ decision: overLimit }))

  let verdict: Verdict | undefined
  let question: InputRequiredResult | undefined
  const onDecision: CallContext['onDecision'] = async ({ decision, approval, cause }) => {
    // `approve` comes next, and records what became of it.
    if (cause === 'call' && decision.outcome === 'needs-approval') return
    const recorded = await record({ decision, approval })
    if (cause === 'call') verdict = recorded
    if (recorded.outcome !== decision.outcome) throw new Error('The decision is not in the audit log.')
  }
  const approve: CallContext['approve'] = async (decision) => {
    const answer = await seekApproval(backend, attempt, { policy, caller, decision })
    if ('approvedBy' in answer) return answer
    verdict = await record({ decision: answer.refusal, sent: () => decision.arguments })
    if (verdict.outcome === 'needs-approval') question = answer.question
    return undefined
  }
  const result = await toolkit.call(name, args, { caller, onDecision, approve, signal: attempt.request.signal })

  // The toolkit has no decision to show when it could not make one, and that denial is recorded too.
  verdict ??= await record({ decision: result.decision })
  if (verdict.code === 'unknown-tool')
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, verdict.reasons.join(' '))
  return question ?? (verdict.outcome === 'allow' ? resultContent(result, verdict.receipt) : refusalContent(verdict))
}
