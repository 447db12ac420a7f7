import type { Command } from 'commander'
import { audienceOf } from '../../gateway/callers.js'
import { signGrant } from '../../gateway/grant.js'
import { readPrivateKey } from '../../gateway/keys.js'
import { durationSeconds } from '../../seal/seal.js'
import { collect } from '../flags/values.js'
import { type OutputFlags, print, printJson } from '../output.js'

interface Flags extends OutputFlags {
  key: string
  expires: string
  audience: string[]
  grant?: string[]
}

export function define(command: Command): void {
  command
    .argument('<caller>', "the caller's id")
    .requiredOption('--key <file>', 'the private key for grants')
    .requiredOption(
      '--audience <aud>',
      "the gateway's audience, which by default is the manifest's API id (repeatable)",
      collect,
    )
    .option(
      '--grant <glob>',
      'a tool that the caller may use, as NAME or API_ID:NAME, with * for any characters (repeatable)',
      collect,
    )
    .option('--expires <duration>', 'how long the token lasts', '1h')
    .action(grant)
}

async function grant(id: string, flags: Flags): Promise<void> {
  const { grant: grants = [] } = flags
  const audience = audienceOf(flags, [])
  const token = await signGrant(
    { id, grants },
    audience,
    await readPrivateKey(flags.key),
    durationSeconds(flags.expires),
  )
  if (flags.json) printJson({ token, caller: id, audience, grants })
  else print(token)
}
