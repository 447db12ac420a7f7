// A call that waits in a framework's own pause. The framework carries the answer, and we remember what was asked.
import { hash } from 'node:crypto'
import { canonicalText } from '../../base/canonical.js'
import { applyBudgets } from '../../pipeline/budget.js'
import { denial } from '../../pipeline/pipeline.js'
import type { Host, HostDecision, PolicySource, WayIn } from '../../pipeline/types.js'
import type { Caller, Policy } from '../../policy/types.js'
import { type Records, update } from '../../store/records.js'
import type { CallContext, ToolResult } from '../types.js'

/** What a person was shown, as plain JSON that holds no argument. */
export interface Shown {
  digest: string
  overBudget: string[]
}

/** The framework's id for a tool call, and what was called. Some providers give every conversation the same ids. */
export type PausedCall = [id: string, name: string, args: unknown]

/** A toolkit's side of a pause. It is for the adapters, and no part of the public API. */
export interface Pauses {
  /** The program's own, which takes the place of the framework's pause. */
  approve: CallContext['approve']
  /** The decision on a call that would wait for a person. It sends nothing and spends nothing. */
  preview(name: string, args: unknown): Promise<HostDecision | undefined>
  shownOf(decision: HostDecision): Shown
  /** Makes a model's call that did not pause. */
  call(name: string, args: unknown, context: CallContext): Promise<ToolResult>
  /** Makes the call if it is still the one that was shown, and `approve` says yes. */
  resume(shown: Shown, name: string, args: unknown, context: CallContext): Promise<ToolResult>
  remember(call: PausedCall, decision: HostDecision): Promise<void>
  /** Nothing for a call that never paused. After the first time, what it gives matches no call. */
  take(call: PausedCall): Promise<Shown | undefined>
}

export const PAUSES = Symbol('pauses')

export const NO_CALL: Shown = { digest: '', overBudget: [] }

const KEPT_SECONDS = 7 * 24 * 3600
const STALE = 'This is not the call that was shown for approval, or that approval is used. Nothing was sent.'

export function shownOf({ manifest }: Policy, caller: Caller | undefined, decision: HostDecision): Shown {
  const { tool, arguments: args, carried, request, overBudget = [] } = decision
  const effect = [manifest.api.id, caller?.id, tool, args, carried, request?.method, request?.url, request?.headers]
  // A history that went through a database may come back with its keys in another order.
  return { digest: hash('sha256', canonicalText(effect)), overBudget }
}

/** The steps up to the approval. Whatever else comes of them is left for the call itself to report. */
export async function preview<Source extends PolicySource>(
  host: Host & Pick<WayIn, 'identify'>,
  current: () => Source,
  way: Pick<WayIn<Source>, 'decide'>,
): Promise<HostDecision | undefined> {
  try {
    const [source, identity] = [current(), await host.identify()]
    if (identity.denial) return undefined
    const [{ policy }, { caller }] = [source, identity]
    const decided = await way.decide(source, caller)
    if (decided.outcome === 'deny') return undefined
    // A call that waits is tried against its budgets, and reserves nothing.
    const { decision } = await applyBudgets(host, { policy, caller, decision: waiting(decided) })
    if (decision.outcome === 'deny' || (decided.outcome === 'allow' && !decision.overBudget)) return undefined
    const recorded = await host.record({ via: 'toolkit', decision, caller, cause: 'call', digest: policy.digest })
    return recorded.outcome === 'deny' ? undefined : decision
  } catch {
    return undefined
  }
}

/** A call that paused waits for its answer even if it would now need none, since the answer may be no. */
export function resuming<Source extends PolicySource, Result>(
  way: WayIn<Source, Result>,
  shown: Shown,
): WayIn<Source, Result> {
  return {
    ...way,
    async decide(source, caller, approved) {
      const decision = await way.decide(source, caller, approved)
      return approved || decision.outcome !== 'allow' ? decision : waiting(decision)
    },
    async askApproval(held) {
      const { digest, overBudget } = shownOf(held.policy, held.caller, held.decision)
      const isShown = digest === shown.digest && overBudget.every((budget) => shown.overBudget.includes(budget))
      return isShown ? way.askApproval(held) : denial('approval-stale', STALE, held.decision.tool)
    },
  }
}

function waiting(decision: HostDecision): HostDecision {
  if (decision.outcome !== 'allow') return decision
  return { ...decision, outcome: 'needs-approval', code: 'approval-required', reasons: [] }
}

export async function rememberPause(records: Records, owner: unknown[], call: PausedCall, shown: Shown): Promise<void> {
  const put = (key: string, value: Shown) => update(records, key, () => ({ result: undefined, write: written(value) }))
  // The id alone is kept too, which tells an edited call from one that never paused.
  await Promise.all([put(keyOf([owner, call]), shown), put(keyOf([owner, call[0]]), NO_CALL)])
}

export async function takePause(records: Records, owner: unknown[], call: PausedCall): Promise<Shown | undefined> {
  const shown = await update<Shown | undefined>(records, keyOf([owner, call]), (text) =>
    text === undefined ? { result: undefined } : { result: JSON.parse(text), write: written(NO_CALL) },
  )
  return shown ?? ((await records.read(keyOf([owner, call[0]]))) && NO_CALL)
}

const keyOf = (key: unknown[]): string => hash('sha256', canonicalText(['pause', ...key]))
const written = (shown: Shown) => ({ text: JSON.stringify(shown), keptSeconds: KEPT_SECONDS })

/** LangGraph pauses by throwing, so this is no failure of `approve`. */
export function isInterrupt(error: unknown): boolean {
  return (error as { is_bubble_up?: unknown } | undefined)?.is_bubble_up === true
}
