// LangGraph resumes by running a node again from its start, with the answers so far in the order of their questions.
import { setImmediate } from 'node:timers/promises'
import { AsyncLocalStorageProviderSingleton } from '@langchain/core/singletons'
import { getOrCreate } from '../../base/maps.js'
import type { HostDecision } from '../../pipeline/types.js'
import type { Approval } from '../../policy/types.js'
import { resultText } from '../results/result.js'
import type { Toolkit } from '../toolkit.js'
import type { CallContext, ToolResult } from '../types.js'
import { isInterrupt, NO_CALL, PAUSES, type Pauses } from './pause.js'

/** The two functions of `@langchain/langgraph` with these names. */
export interface LangGraph {
  interrupt(value: ApprovalInterrupt): unknown
  task<Result>(name: string, run: () => Promise<Result>): () => Promise<Result>
}

/** The `value` of an interrupt. Resume it with `true` or `{ approvedBy }`. Anything else is a no. */
export interface ApprovalInterrupt {
  toolCallId?: string
  /** The operation, also for a generic call. */
  tool: string
  arguments: unknown
  method: string
  url: string
  reasons: string[]
}

export interface Outcome {
  content: string
  result: ToolResult
}

interface GraphCall {
  name: string
  args: unknown
  id?: string
  context: CallContext
  /** The same for the calls of one run of a node. Nothing can pause without a thread, and then there is none. */
  step?: string
}

type Task = LangGraph['task']
type Interrupt = { interrupts: unknown[] }

const DECLINED = 'The person who was asked did not approve this call. Do not repeat it unless they ask.'

/** The calls under way, by their step. */
const steps = new Map<string, Promise<unknown>[]>()
let nextTurn: Promise<void> | undefined

export async function runInGraph(toolkit: Toolkit, call: GraphCall, langGraph?: LangGraph): Promise<Outcome> {
  const { name, args, id, step, context } = call
  const pauses = toolkit[PAUSES]
  const task = langGraph?.task ?? (pauses.approve && taskOfRunningGraph())
  if (step === undefined || !task) return outcomeOf(await pauses.call(name, args, context))
  const done = await inStep(
    step,
    // A task has answers of its own, and is not run again when another call of the same node is resumed.
    task('toolseal', async () => ({ id, ...outcomeOf(await callOrPause(pauses, call, task, langGraph?.interrupt)) })),
  )
  if (done.id !== id) throw new Error('The calls of this step changed order on resuming. This one may have been sent.')
  return done
}

/** LangGraph's `task`, for a program that did not give it but whose `approve` may interrupt. */
function taskOfRunningGraph(): Task | undefined {
  const scheduler = () => AsyncLocalStorageProviderSingleton.getRunnableConfig()?.configurable?.__pregel_call
  return scheduler() && ((name, run) => () => scheduler()(run, name, [], {}))
}

/**
 * A node shows only the first interrupt that it meets, while an answer without an id goes to each of its tasks. So the
 * first carries the questions of all.
 */
async function inStep<Result>(step: string, run: () => Promise<Result>): Promise<Result> {
  // The node's other tools go first, so that one which was resumed takes its answer before our tasks can see it.
  nextTurn ??= setImmediate().then(() => {
    nextTurn = undefined
  })
  const calls = getOrCreate(steps, step, () => [])
  const running = nextTurn.then(run)
  calls.push(running)
  void Promise.allSettled(calls).then(() => calls.at(-1) === running && steps.delete(step))
  try {
    return await running
  } catch (error) {
    if (!isInterrupt(error)) throw error
    const questions: unknown[] = []
    for (const call of calls) await call.catch((own: Interrupt) => questions.push(...(own?.interrupts ?? [])))
    throw Object.assign(error as Interrupt, { interrupts: [...new Set(questions)] })
  }
}

async function callOrPause(
  pauses: Pauses,
  { name, args, id, context }: GraphCall,
  task: Task,
  interrupt?: LangGraph['interrupt'],
): Promise<ToolResult> {
  const own = pauses.approve
  let isNew = false
  // The checkpoint keeps the question, so any process can tell what the answer is to.
  const held = await task('toolseal_decision', async () => {
    isNew = true
    const decision = await pauses.preview(name, args)
    return decision ? { shown: pauses.shownOf(decision), question: questionOf(decision, id) } : null
  })()
  if (!held) return pauses.call(name, args, { ...context, approve: own && withoutPause(own) })
  if (own) return pauses.resume(held.shown, name, args, context)
  let answer: unknown
  try {
    answer = interrupt?.(held.question)
  } catch (error) {
    // With no checkpointer there is no answer.
    if (isInterrupt(error)) throw error
    return pauses.call(name, args, context)
  }
  // An answer that is there before its question was asked was given to something else.
  const shown = isNew ? NO_CALL : held.shown
  const result = await pauses.resume(shown, name, args, { ...context, approve: () => answer as Approval })
  return result.outcome === 'needs-approval' ? { ...result, notes: [...result.notes, DECLINED] } : result
}

/** For a call that passed its budget only as it ran: the checkpoint would not know what was shown. */
function withoutPause(approve: NonNullable<CallContext['approve']>): CallContext['approve'] {
  return (...asked) => (async () => approve(...asked))().catch(() => false)
}

function questionOf({ tool, arguments: args, request, reasons }: HostDecision, toolCallId?: string): ApprovalInterrupt {
  return { toolCallId, tool, arguments: args, method: request?.method, url: request?.url, reasons } as ApprovalInterrupt
}

function outcomeOf(result: ToolResult): Outcome {
  return { content: resultText(result), result }
}
