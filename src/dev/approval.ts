import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { callOf, describeCall } from '../gateway/approvals/challenge.js'
import { denial } from '../pipeline/pipeline.js'
import type { HeldCall, HostDecision } from '../pipeline/types.js'
import type { Approval } from '../policy/types.js'

/** What arrives sooner was typed for an earlier question, or for none. */
const TYPED_AHEAD_MS = 300
const NO_TERMINAL =
  'Nobody can be asked, since `toolseal dev` has no terminal. Start it in one, or with --stdio from an MCP host that supports elicitation.'
const DECLINED = 'This call was not approved in the terminal. Do not repeat it unless the user asks.'

/** `leaving` says that the caller no longer waits. */
export type AskPerson = (held: HeldCall, leaving?: AbortSignal) => Promise<Approval | HostDecision>

/** Asks about one call at a time. `input` is read only while a question is open, so a background job is not stopped. */
export function terminalApprovals(
  input: Readable & { isTTY?: boolean },
  say: (...lines: string[]) => void,
  stopping: AbortSignal,
): AskPerson {
  if (!input.isTTY) return async ({ decision }) => ({ ...decision, reasons: [...decision.reasons, NO_TERMINAL] })

  async function ask(held: HeldCall, signal: AbortSignal): Promise<boolean> {
    if (signal.aborted || input.readableEnded) return false
    const lines = createInterface({ input, signal, terminal: false })
    let question: NodeJS.Timeout | undefined
    const answer = await new Promise<string>((resolve) => {
      lines.once('close', () => resolve(''))
      question = setTimeout(() => {
        lines.once('line', resolve)
        say('', ...describeCall(callOf(held)), 'Approve this call? Type yes or no, and press Enter.')
      }, TYPED_AHEAD_MS)
    })
    clearTimeout(question)
    lines.close()
    return /^y(es)?$/i.test(answer.trim())
  }

  let queue = Promise.resolve(false)
  return async (held, leaving = stopping) => {
    queue = queue.catch(() => false).then(() => ask(held, AbortSignal.any([leaving, stopping])))
    return (await queue) ? { approvedBy: 'terminal' } : denial('approval-declined', DECLINED, held.decision.tool)
  }
}
