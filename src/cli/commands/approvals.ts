import { Argument, type Command } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { counted } from '../../base/text.js'
import { marked, markedJson } from '../../base/visible.js'
import { linesOfCall } from '../../gateway/approvals/challenge.js'
import { warningOf } from '../../gateway/approvals/shown.js'
import type { ListedCall } from '../../gateway/approvals-page/routes.js'
import { type Ask, connectToPage, type PageFlags } from '../approvals-client.js'
import { confirm } from '../confirm.js'
import { EXIT_NO, type OutputFlags, print, printJson, tell } from '../output.js'
import { table } from '../table.js'

const ACTIONS = ['list', 'show', 'approve', 'decline', 'link'] as const

type Action = (typeof ACTIONS)[number]

type CallList = { calls: ListedCall[]; unlisted: number; damaged: number }

interface Flags extends PageFlags, OutputFlags {
  reason?: string
  yes?: boolean
}

export function define(command: Command): void {
  command
    .addArgument(new Argument('[action]', '`link` prints a link that signs you in').choices(ACTIONS).default('list'))
    .argument('[call]', "a held call's id or link")
    .option('--url <url>', "the approvals page (default: from the call's link, or the configuration)")
    .option('--key <file>', "the approver's private key (default: the one beside trust_approvals)")
    .option('--reason <text>', 'for decline: what the caller is told')
    .option('-y, --yes', 'approve without asking')
    .option('-c, --config <file>', 'the configuration (default: toolseal.yaml, .json or .toml)')
    .action(approvals)
}

async function approvals(action: Action, call: string | undefined, flags: Flags): Promise<void> {
  const [, linkedUrl, given] = /^(?:(.+)\/calls\/)?([\da-f]{8,32})$/.exec(call ?? '') ?? []
  if (action === 'list' ? call !== undefined : !given && (action !== 'link' || call !== undefined))
    throw new ToolsealError(
      'usage',
      action === 'list'
        ? 'To see one call, use `show`.'
        : "Give the call's link, or at least the first 8 characters of its id.",
    )
  if (flags.reason !== undefined && action !== 'decline') throw new ToolsealError('usage', '--reason is for `decline`.')
  const ask = await connectToPage({ ...flags, url: flags.url ?? linkedUrl })
  const answer = (result: object, lines: string[]): void => (flags.json ? printJson(result) : print(lines))

  if (action === 'list') {
    const { calls, unlisted, damaged } = await ask<CallList>('GET', '/')
    if (unlisted > 0) tell(`Not listed: ${counted(unlisted, 'older waiting call')}. A call's link still opens it.`)
    if (damaged > 0)
      tell(
        `Not listed: the calls in ${counted(damaged, 'damaged record')}. The gateway's standard error says what to delete.`,
      )
    return answer(
      { calls, unlisted, damaged },
      calls.length > 0 ? tableOf(calls) : ['No call waits, and none was decided in the last week.'],
    )
  }
  const id = given && (await wholeId(given, ask))
  if (action === 'link') {
    const link = await ask<{ url: string; seconds: number }>('POST', '/links', { next: id ?? '' })
    tell(`This link signs you in once, within ${link.seconds / 60} minutes:`)
    return answer(link, [link.url])
  }
  const held = await ask<ListedCall>('GET', `/calls/${id}`)
  if (action === 'show') return answer(held, linesOf(held))
  if (action === 'approve' && held.state === 'waiting') {
    tell(...linesOf(held))
    if (!flags.yes && !(await confirm('Approve this call, once? Type yes: '))) {
      process.exitCode = EXIT_NO
      return answer(held, ['Not approved. The call still waits.'])
    }
  }
  const decided = await ask<ListedCall>('POST', `/calls/${id}/${action}`, { reason: flags.reason ?? '' })
  answer(decided, [action === 'approve' ? `Approved. The call passes once, until ${decided.expiresAt}.` : 'Declined.'])
}

/** `toolseal audit` prints only the start of an id. */
async function wholeId(start: string, ask: Ask): Promise<string> {
  if (start.length === 32) return start
  const [call, rival] = (await ask<CallList>('GET', '/')).calls.filter(({ id }) => id.startsWith(start))
  if (call && !rival) return call.id
  const count = call ? 'More than one' : 'No listed'
  throw new ToolsealError('usage', `${count} call has an id that starts with ${start}. Give the whole id, or the link.`)
}

function tableOf(calls: ListedCall[]): string[] {
  const rows = calls.map(({ id, state, heldAt, call, decidedBy = '-' }) => {
    return [id, state, `${heldAt.slice(0, 16)}Z`, marked(call.caller), call.tool, decidedBy, call.request]
  })
  return table([['ID', 'STATE', 'HELD', 'CALLER', 'TOOL', 'DECIDED BY', 'REQUEST'], ...rows])
}

function linesOf({ call, state, decidedBy, reason }: ListedCall): string[] {
  const { aliases, summary, effect, server, why } = call
  const facts = {
    Names: aliases.length > 1 && markedJson(aliases),
    Does: `${summary} (${effect})`,
    Server: server,
    Why: why.join(' '),
    State: state + (decidedBy ? `, decided by ${decidedBy}` : ''),
    Reason: reason,
    Note: state === 'waiting' && warningOf(call),
  }
  const lines = Object.entries(facts).flatMap(([label, text]) => (text ? `${label}:`.padEnd(8) + text : []))
  return [...linesOfCall(call), ...lines]
}
