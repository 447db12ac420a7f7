import { createInterface } from 'node:readline'
import type { Command } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { readText } from '../../base/files.js'
import { visibleJson } from '../../base/visible.js'
import { type CallToApprove, CHALLENGE_PREFIX, readChallenge } from '../../gateway/approvals/challenge.js'
import { LONGEST_APPROVAL_SECONDS, signApproval } from '../../gateway/approvals/token.js'
import { readPrivateKey } from '../../gateway/keys.js'
import { durationSeconds } from '../../seal/seal.js'
import { EXIT_NO, type OutputFlags, print, printJson, tell } from '../output.js'

interface Flags extends OutputFlags {
  key: string
  expires: string
  yes?: boolean
}

export function define(command: Command): void {
  command
    .argument('<challenge|file>', 'the challenge, or a file with the needs-approval answer')
    .requiredOption('--key <file>', "the approver's private key")
    .option('--expires <duration>', 'how long the approval lasts, at most 15m', '5m')
    .option('-y, --yes', 'sign without asking')
    .action(approve)
}

async function approve(source: string, flags: Flags): Promise<void> {
  const challenge = readChallenge(source.includes(CHALLENGE_PREFIX) ? source : readText(source, 'the challenge'))
  const [signer, seconds] = [await readPrivateKey(flags.key), durationSeconds(flags.expires)]
  if (seconds > LONGEST_APPROVAL_SECONDS) throw new ToolsealError('option-invalid', 'An approval may last at most 15m.')
  tell(...describeCall(challenge.call))
  const isApproved = flags.yes || (await confirm(`Approve this call, once, within ${flags.expires}? Type yes: `))
  const approval = isApproved ? await signApproval(challenge, signer, seconds) : undefined
  if (flags.json) printJson({ approved: isApproved, approval, call: challenge.call })
  else if (approval) print(approval)
  else tell('Not approved.')
  if (!isApproved) process.exitCode = EXIT_NO
}

/** Every value is JSON, so none can pose as a label. The arguments come first, so they cannot scroll the rest away. */
function describeCall({ arguments: args, carried, api, caller, tool, route }: CallToApprove): string[] {
  const block = (heading: string, value: object): string[] => [
    heading,
    ...visibleJson(value, 2)
      .split('\n')
      .map((line) => `  ${line}`),
  ]
  const labelled = Object.entries({ API: api, Caller: caller, Tool: tool, Route: route })
  return [
    block('Arguments:', args),
    carried ? block('Sent with them:', carried) : [],
    labelled.map(([label, value]) => `${label}:`.padEnd(8) + visibleJson(value)),
  ].flat()
}

async function confirm(question: string): Promise<boolean> {
  process.stderr.write(question)
  const lines = createInterface({ input: process.stdin })
  const { value = '' } = await lines[Symbol.asyncIterator]().next()
  lines.close()
  if (!process.stdin.isTTY) tell('')
  return value.trim().toLowerCase() === 'yes'
}
