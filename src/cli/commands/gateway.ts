import type { Command } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { readText } from '../../base/files.js'
import { visibleJson } from '../../base/visible.js'
import type { CallToApprove } from '../../gateway/approvals/challenge.js'
import { collect, EXIT_NO, print, printJson, tell } from '../output.js'

interface TokenFlags {
  key: string
  expires: string
  json?: boolean
}

export function addGatewayCommands(parent: Command): void {
  parent
    .command('grant')
    .description("issue a caller's token")
    .argument('<caller>', "the caller's id")
    .requiredOption('--key <file>', 'the private key for grants')
    .requiredOption('--audience <aud>', "the gateway's audience, which by default is the manifest's API id")
    .option('--grant <glob>', 'a tool that the caller may use, with * for any characters (repeatable)', collect)
    .option('--expires <duration>', 'how long the token lasts', '1h')
    .action(grant)
  parent
    .command('approve')
    .description('show a call that needs approval, and sign it')
    .argument('<challenge|file>', 'the challenge, or a file with the needs-approval answer')
    .requiredOption('--key <file>', "the approver's private key")
    .option('--expires <duration>', 'how long the approval lasts, at most 15m', '5m')
    .option('-y, --yes', 'sign without asking')
    .action(approve)
}

async function grant(id: string, flags: TokenFlags & { audience: string; grant?: string[] }): Promise<void> {
  const { readPrivateKey } = await import('../../gateway/keys.js')
  const { signGrant } = await import('../../gateway/grant.js')
  const { audience, grant: grants = [] } = flags
  const token = await signGrant({ id, grants }, audience, await readPrivateKey(flags.key), await lifetime(flags))
  if (flags.json) printJson({ token, caller: id, audience, grants })
  else print(token)
}

async function approve(source: string, flags: TokenFlags & { yes?: boolean }): Promise<void> {
  const { readPrivateKey } = await import('../../gateway/keys.js')
  const { CHALLENGE_PREFIX, readChallenge } = await import('../../gateway/approvals/challenge.js')
  const { LONGEST_APPROVAL_SECONDS, signApproval } = await import('../../gateway/approvals/token.js')
  const challenge = readChallenge(source.includes(CHALLENGE_PREFIX) ? source : readText(source, 'the challenge'))
  const [signer, seconds] = [await readPrivateKey(flags.key), await lifetime(flags)]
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
  const { createInterface } = await import('node:readline')
  process.stderr.write(question)
  const lines = createInterface({ input: process.stdin })
  const { value = '' } = await lines[Symbol.asyncIterator]().next()
  lines.close()
  if (!process.stdin.isTTY) tell('')
  return value.trim().toLowerCase() === 'yes'
}

async function lifetime({ expires }: TokenFlags): Promise<number> {
  const { durationSeconds } = await import('../../seal/claims.js')
  return durationSeconds(expires)
}
