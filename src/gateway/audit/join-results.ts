// Reads a log as calls: each decision, joined with its result.
import type { JsonObject } from '../../base/json.js'

/**
 * A decision's record, with the `status`, `failure` and `ms` of its result, or for a held call the `verdict` and who it
 * was `by`. In a log that is not verified it may hold anything.
 */
export type LoggedCall = JsonObject

/** How many calls are kept back in the log's order, and how many more may wait for a slow API out of it. */
const WINDOW = 4096

export const textOrEmpty = (value: unknown): string => (typeof value === 'string' ? value : '')

export const wentOn = ({ outcome, observed }: LoggedCall): boolean => outcome === 'allow' || observed === true

/** The calls that are wanted, in memory that does not grow with the log. */
export async function* joinResults(
  batches: AsyncIterable<JsonObject[]>,
  isWanted: (decision: JsonObject) => boolean,
): AsyncGenerator<LoggedCall> {
  const inOrder = new Map<unknown, LoggedCall>()
  const slow = new Map<unknown, LoggedCall>()
  const [takeOldest, takeSlowest] = [takerOf(inOrder), takerOf(slow)]
  // Where another server's page decided a call, the verdict is in that server's log, which may be read first.
  const verdicts = new Map<unknown, JsonObject>()
  const takeOldestVerdict = takerOf(verdicts)
  for await (const records of batches)
    for (const record of records) {
      const { type, receipt } = record
      if (type === 'result') {
        const call = inOrder.get(receipt) ?? slow.get(receipt)
        if (call) Object.assign(call, { status: record.status, failure: record.failure, ms: record.ms })
        if (call && slow.delete(receipt)) yield call
      }
      if (type === 'approval' && !isEarlier(record, verdicts.get(record.approval))) {
        verdicts.set(record.approval, record)
        if (verdicts.size > WINDOW) takeOldestVerdict()
        for (const call of inOrder.values()) if (call.approval === record.approval) addVerdict(call, record)
      }
      if (type !== 'decision' || !isWanted(record)) continue
      const verdict = verdicts.get(record.approval)
      if (verdict && !isEarlier(verdict, record)) addVerdict(record, verdict)
      inOrder.set(inOrder.has(receipt) ? Symbol() : receipt, record)
      if (inOrder.size <= WINDOW) continue
      const oldest = takeOldest()
      if (awaitsResult(oldest)) slow.set(oldest.receipt, oldest)
      else yield oldest
      if (slow.size > WINDOW) yield takeSlowest()
    }
  yield* slow.values()
  yield* inOrder.values()
}

const isEarlier = (record: JsonObject, other?: JsonObject): boolean =>
  textOrEmpty(record.time) < textOrEmpty(other?.time)

function addVerdict(call: LoggedCall, { verdict, by }: JsonObject): void {
  if (call.outcome === 'needs-approval') Object.assign(call, { verdict, by })
}

/** Takes the oldest from a map that is not empty. A new iterator would pass over all that were taken before. */
function takerOf(calls: Map<unknown, LoggedCall>): () => LoggedCall {
  const entries = calls.entries()
  return () => {
    const [receipt, call] = entries.next().value as [unknown, LoggedCall]
    calls.delete(receipt)
    return call
  }
}

function awaitsResult(call: LoggedCall): boolean {
  const isSentByUs = (call.via === 'proxy' || call.via === 'mcp') && call.method !== undefined
  return isSentByUs && wentOn(call) && call.ms === undefined
}
