import type { InputRequiredResult, ServerContext } from '@modelcontextprotocol/server'
import type { Outcome, PendingCall } from '../gateway/types.js'
import type { Approval, Caller } from '../policy/types.js'
import type { Backend } from './backend.js'

/** The name of a signed approval, among a call's arguments or in its `_meta`. */
export const APPROVAL_KEY = 'toolseal/approval'

/** One `tools/call` request. */
export interface Attempt {
  name: string
  args: unknown
  caller: Caller
  /** The text that `toolseal approve` printed. */
  approvalToken?: string
  /** Whether the client can show its user a form. */
  canAsk: boolean
  request: ServerContext['mcpReq']
}

/** Why the call is not made yet, and the question for the client's user if there is one. */
interface Unapproved {
  refusal: Outcome
  question?: InputRequiredResult
}

const CANNOT_ASK =
  'This client cannot ask its user for approval. Use a client that supports MCP elicitation, or have the operator start the server with --trust-approvals, so that a person can approve the call with `toolseal approve`.'
const DECLINED = 'The user did not approve this call. Do not repeat it unless they ask.'

export async function seekApproval(
  { core, elicitations, acceptsSigned }: Backend,
  { approvalToken, canAsk, request }: Attempt,
  pending: PendingCall,
): Promise<Approval | Unapproved> {
  const { decision, caller } = pending
  if (elicitations && canAsk && !(acceptsSigned && approvalToken)) {
    const answer = elicitations.takeAnswer(pending, request)
    if (answer === undefined) return { refusal: decision, question: elicitations.ask(pending) }
    if (answer) return { approvedBy: `elicitation:${caller.id}` }
    return { refusal: { ...decision, outcome: 'deny', code: 'approval-declined', reasons: [DECLINED] } }
  }
  if (elicitations && !acceptsSigned) return { refusal: { ...decision, reasons: [...decision.reasons, CANNOT_ASK] } }
  const answer = await (approvalToken ? core.redeem(approvalToken, pending) : core.challenge(pending))
  return 'outcome' in answer ? { refusal: answer } : answer
}
