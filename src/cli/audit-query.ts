// Answers a question from logs that have been verified to their end.
import { once } from 'node:events'
import { matchesGlob } from '../base/glob.js'
import { compareText, type JsonObject } from '../base/json.js'
import { visibleJson } from '../base/visible.js'
import { joinResults, type LoggedCall, textOrEmpty } from '../gateway/audit/join-results.js'
import { callLines, groupCalls, groupLines } from './audit-text.js'
import { type OutputFlags, print, tell } from './output.js'

export interface Question extends OutputFlags {
  caller?: string[]
  tool?: string[]
  outcome?: string[]
  /** In milliseconds since 1970. */
  since?: number
  summary?: boolean
}

/** A longer answer is not kept while the log is verified, but read again. */
const MOST_KEPT = 10_000
const ROWS_OF_A_TABLE = 1000
const NONE = 'No call matches.'

export function isQuestion({ caller, tool, outcome, since, summary }: Question): boolean {
  return [caller, tool, outcome, since, summary].some((part) => part !== undefined)
}

/** `read` gives the signed records, and throws if the log has a fault. */
export async function answer(question: Question, read: () => AsyncIterable<JsonObject[]>): Promise<void> {
  const calls = (): AsyncIterable<LoggedCall> => joinResults(read(), (decision) => matches(question, decision))
  const show = <Row>(rows: Row[], lines: (rows: Row[]) => string[]): void =>
    rows.length === 0 ? tell(NONE) : print(question.json ? rows.map((row) => visibleJson(row)) : lines(rows))
  if (question.summary) return show(await groupCalls(calls()), groupLines)

  const kept: LoggedCall[] = []
  for await (const call of calls()) if (kept.length <= MOST_KEPT) kept.push(call)
  const byTime = (a: LoggedCall, b: LoggedCall): number => compareText(textOrEmpty(a.time), textOrEmpty(b.time))
  if (kept.length <= MOST_KEPT) return show(kept.sort(byTime), callLines)

  // It is verified again as it is read, since the file may have changed.
  kept.length = 0
  for await (const call of calls()) {
    if (kept.push(call) < ROWS_OF_A_TABLE) continue
    show(kept.splice(0), callLines)
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain')
  }
  if (kept.length > 0) show(kept, callLines)
}

function matches({ caller, tool, outcome, since }: Question, decision: JsonObject): boolean {
  const fits = (globs: string[] | undefined, ...values: unknown[]): boolean =>
    !globs || globs.some((glob) => values.some((value) => matchesGlob(glob, textOrEmpty(value))))
  return (
    fits(caller, decision.caller) &&
    fits(tool, decision.tool, decision.withheld) &&
    fits(outcome, decision.outcome) &&
    (since === undefined || Date.parse(textOrEmpty(decision.time)) >= since)
  )
}
