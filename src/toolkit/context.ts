import { messageOf, ToolsealError } from '../base/errors.js'
import { denial } from '../pipeline/pipeline.js'
import type { DecisionEvent, Host, HostDecision, WayIn } from '../pipeline/types.js'
import type { Approval, Caller, Decision } from '../policy/types.js'
import { kindOf } from '../upstream/failure.js'
import { isInterrupt } from './adapters/pause.js'
import type { Catalog } from './catalog.js'
import type { CallContext } from './types.js'

const UNRECORDED = 'The decision could not be recorded, so the call was not made.'

/** The pipeline's steps as a program gives them, in the context of one call. `onInterrupt` gets what `approve` threw to pause. */
export function contextSteps(
  context: CallContext,
  budgets: Host['budgets'],
  onInterrupt?: (error: unknown) => void,
): Host & Pick<WayIn<Catalog>, 'identify' | 'askApproval'> {
  /** `onDecision` sees that a call needs approval before anyone is asked, and not again if it stays so. */
  let shown: Decision | undefined

  async function record({ decision, caller, cause, digest, approval }: DecisionEvent): Promise<Decision> {
    try {
      if (decision !== shown)
        await context.onDecision?.({ decision, caller, cause, digest, ...(approval && { approval }) })
      return decision
    } catch {
      return denial('decision-unrecorded', UNRECORDED, decision.tool)
    }
  }

  async function ask(decision: Decision, caller: Caller): Promise<Approval | undefined> {
    try {
      const answer = await context.approve?.(decision, caller)
      if (answer === true) return { approvedBy: 'host' }
      return answer && typeof answer.approvedBy === 'string' ? answer : undefined
    } catch (error) {
      if (isInterrupt(error)) onInterrupt?.(error)
      return undefined
    }
  }

  return {
    record,
    denialFor,
    budgets,
    adviseOnBudgetFault: messageOf,
    identify() {
      const { caller } = context
      if (typeof caller?.id === 'string' && caller.id !== '') return { caller }
      return { caller, denial: denial('no-caller', 'There is no authenticated caller.') }
    },
    async askApproval({ policy, caller, decision }) {
      shown = await record({ decision, caller, cause: 'call', digest: policy.digest })
      return (shown === decision && (await ask(decision, caller))) || shown
    },
  }
}

export function denialFor(error: unknown): HostDecision {
  if (error instanceof ToolsealError) return { ...denial('not-evaluated', error.message), errorCode: error.code }
  return denial('internal-error', `The call could not be evaluated (${kindOf(error)}).`)
}
