// A log's calls, for a person to read.
import { compareText, isObject, textOf } from '../base/json.js'
import { getOrCreate } from '../base/maps.js'
import { counted, grouped, shorten } from '../base/text.js'
import { type LoggedCall, textOrEmpty, wentOn } from '../gateway/audit/join-results.js'
import { table } from './table.js'

const LONGEST_VALUE = 40
const MOST_GROUPS = 10_000

const toSecond = (time: unknown): string => textOrEmpty(time).slice(0, 19).replace('T', ' ')

export const toolOf = ({ tool, withheld }: LoggedCall): string => textOrEmpty(withheld ?? tool)

/** The request comes last, since only its length has no bound. */
export function callLines(calls: LoggedCall[]): string[] {
  const rows = calls.map((call) => [
    ...[toSecond(call.time), textOrEmpty(call.caller), toolOf(call)].map((cell) => cell || '-'),
    decisionOf(call),
    answerOf(call),
    requestOf(call),
  ])
  return table([['TIME (UTC)', 'CALLER', 'TOOL', 'DECISION', 'API', 'REQUEST'], ...rows])
}

function decisionOf({ outcome, code, observed, role, grant, approval, approvedBy, verdict, by }: LoggedCall): string {
  const id = approval ? ` (${textOf(approval).slice(0, 8)})` : ''
  if (observed) return `let through: ${code}`
  if (outcome === 'needs-approval') return verdict ? `held, then ${verdict} by ${by}${id}` : `held${id}`
  if (outcome !== 'allow') return `denied: ${code}${id}`
  if (approvedBy) return `approved by ${approvedBy}${id}`
  return role ? `allowed: role ${role}` : grant ? `allowed: grant ${grant}` : 'allowed'
}

function answerOf({ status, failure, ms }: LoggedCall): string {
  return ms === undefined ? '-' : `${[status, failure].filter(Boolean).join(' ')} in ${ms} ms`
}

function requestOf({ method, path, arguments: args, cause, outcome, reasons }: LoggedCall): string {
  if (!path && !args) return outcome === 'deny' ? textOrEmpty([reasons].flat()[0]) : ''
  const segments = `${textOrEmpty(path)}/`.replaceAll(/%2F/gi, '/')
  // A path's values come first, and it shows them itself.
  const entries = Object.entries(isObject(args) ? args : {})
  const first = entries.findIndex(([, value]) => !segments.includes(`/${textOf(value)}/`))
  const others = first === -1 ? [] : entries.slice(first)
  const written = others.map(([name, value]) => {
    const text = typeof value === 'string' && /^[^\s"]+$/.test(value) ? value : JSON.stringify(value)
    return `${name}=${shorten(text, typeof value === 'object' ? 4 * LONGEST_VALUE : LONGEST_VALUE)}`
  })
  return [method, path, ...written, cause && `(${cause})`].filter(Boolean).join(' ')
}

/** What one caller did with one tool. */
export interface Group {
  caller: string
  tool: string
  allowed: number
  /** Let through under `observe`. */
  observed: number
  held: number
  denied: number
  /** Of those that were sent: how many failed, or got a status from 400 up. */
  failed: number
  first: string
  last: string
}

export async function groupCalls(calls: AsyncIterable<LoggedCall>): Promise<Group[]> {
  const groups: Group[] = []
  const byCaller = new Map<string, Map<string, Group>>()
  function groupOf(caller: string, tool: string, time: string): Group {
    const byTool = getOrCreate(byCaller, caller, () => new Map())
    return getOrCreate(byTool, tool, () => {
      const group = { caller, tool, allowed: 0, observed: 0, held: 0, denied: 0, failed: 0, first: time, last: time }
      groups.push(group)
      return group
    })
  }
  for await (const call of calls) {
    const [caller, tool, time] = [textOrEmpty(call.caller), toolOf(call), textOrEmpty(call.time)]
    const group =
      byCaller.get(caller)?.get(tool) ??
      (groups.length < MOST_GROUPS ? groupOf(caller, tool, time) : groupOf('(others)', '', time))
    if (wentOn(call)) group[call.observed ? 'observed' : 'allowed']++
    else group[call.outcome === 'deny' ? 'denied' : 'held']++
    if (call.failure || Number(call.status) >= 400) group.failed++
    if (time < group.first) group.first = time
    if (time > group.last) group.last = time
  }
  const order = (a: Group, b: Group): number => totalOf(b) - totalOf(a) || compareText(a.tool, b.tool)
  return groups.sort((a, b) => compareText(a.caller, b.caller) || order(a, b))
}

const totalOf = ({ allowed, observed, held, denied }: Group): number => allowed + observed + held + denied

export function groupLines(groups: Group[]): string[] {
  const counts = (['allowed', 'observed', 'held', 'denied', 'failed'] as const).filter(
    (count) => count !== 'observed' || groups.some(({ observed }) => observed > 0),
  )
  const rows = groups.map((group) => [
    ...[group.caller || '-', group.tool || '-', toSecond(group.last)],
    ...counts.map((count) => grouped(group[count])),
  ])
  const heading = ['CALLER', 'TOOL', 'LAST (UTC)', ...counts.map((count) => count.toUpperCase())]
  const total = groups.reduce((sum, group) => sum + totalOf(group), 0)
  return [...table([heading, ...rows], { alignRightFrom: 3 }), `${counted(total, 'call')} in all.`]
}
