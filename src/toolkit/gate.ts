import type { DecisionCode } from '../base/codes.js'
import type { Approval, Caller, Decision, ToolCall } from '../policy/types.js'
import type { IncomingRequest } from '../wire/types.js'
import type { Catalog } from './catalog.js'
import type { CallContext, DecisionEvent } from './types.js'

/** One call: who it is for, and the manifest that decides it. */
export interface Call {
  catalog: Catalog
  context: CallContext
}

export function denial(code: DecisionCode, reason: string, tool?: string): Decision {
  return { outcome: 'deny', code, reasons: [reason], ...(tool !== undefined && { tool }) }
}

/** The policy's decision, narrowed to the operations that the tool set reaches. */
export function decideCall({ catalog, context }: Call, call: ToolCall, approval?: Approval): Decision {
  return withinSet(catalog, catalog.policy.decideCall(call, context.caller, approval))
}

/** For a request that the API proposes. No approval ever applies to one. */
export function decideRequest({ catalog, context }: Call, request: IncomingRequest): Decision {
  return withinSet(catalog, catalog.policy.decideRequest(request, context.caller))
}

function withinSet({ policy, set }: Catalog, decision: Decision): Decision {
  const tool = decision.tool === undefined ? undefined : policy.tool(decision.tool)
  if (!tool || set.reach(tool)) return decision
  return denial('outside-tool-set', 'This toolkit does not offer that operation.', tool.name)
}

/** Shows a decision to the host. One that the host could not record does not take effect. */
export async function record(
  { catalog, context: { caller, onDecision } }: Call,
  decision: Decision,
  cause: DecisionEvent['cause'],
  approval?: Approval,
): Promise<Decision> {
  try {
    await onDecision?.({ decision, caller, cause, digest: catalog.policy.digest, ...(approval && { approval }) })
    return decision
  } catch {
    return denial('decision-unrecorded', 'The decision could not be recorded, so the call was not made.', decision.tool)
  }
}

/**
 * Asks for the approval that a decision needs. A person takes time, so the call is decided again, by the manifest
 * that is current by then, and must still be the one that was shown.
 */
export async function seekApproval(call: Call, pending: Decision, current: () => Catalog): Promise<[Call, Decision]> {
  const { context } = call
  const shown = { tool: pending.tool as string, arguments: structuredClone(pending.arguments) }
  const { method, url } = pending.request ?? {}
  const approval = await ask(context, pending)
  if (!approval) return [call, pending]
  const renewed = { catalog: current(), context }

  const decision = decideCall(renewed, shown, approval)
  const changed = decision.request && (decision.request.method !== method || decision.request.url !== url)
  const stale = denial('approval-stale', 'The manifest changed while the approval was sought. Call again.', shown.tool)
  return [renewed, await record(renewed, changed ? stale : decision, 'call', approval)]
}

async function ask({ approve, caller }: CallContext, decision: Decision): Promise<Approval | undefined> {
  try {
    const answer = await approve?.(decision, caller as Caller)
    if (answer === true) return { approvedBy: 'host' }
    return answer && typeof answer.approvedBy === 'string' ? answer : undefined
  } catch {
    return undefined
  }
}
