import type { Command } from 'commander'
import { findConfig } from '../../config/find.js'
import { loadConfig } from '../../config/load.js'
import type { Config } from '../../config/types.js'
import { expand } from '../../config/variables.js'
import { audienceOf } from '../../gateway/callers.js'
import { signGrant } from '../../gateway/grant.js'
import { readPrivateKey } from '../../gateway/keys.js'
import { durationSeconds } from '../../seal/seal.js'
import { listedApis } from '../flags/apis.js'
import { refuseMissing } from '../flags/config.js'
import { collect } from '../flags/values.js'
import { type OutputFlags, print, printJson } from '../output.js'
import { withManifest } from '../read-manifest.js'

interface Flags extends OutputFlags {
  config?: string
  key?: string
  expires: string
  audience?: string[]
  grant?: string[]
}

export function define(command: Command): void {
  command
    .argument('<caller>', "the caller's id")
    .option('-c, --config <file>', 'the configuration (default: toolseal.yaml, .json or .toml)')
    .option('--key <file>', 'the private key for grants (default: grant_key)')
    .option(
      '--audience <aud>',
      "the server's audience (repeatable; default: the configuration's, or its manifest's API id)",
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
  const file = flags.config ?? (flags.key && flags.audience ? undefined : findConfig('.'))
  const config = file === undefined ? {} : await loadConfig(file)
  const { key = config.grant_key ?? refuseMissing('--key', 'grant_key'), grant: grants = [] } = flags
  const audience = flags.audience ? audienceOf(flags, []) : await audienceIn(config)
  const token = await signGrant({ id, grants }, audience, await readPrivateKey(key), durationSeconds(flags.expires))
  if (flags.json) printJson({ token, caller: id, audience, grants })
  else print(token)
}

/** The audience of all that the proxy serves, when it is started with this configuration. */
async function audienceIn(config: Config): Promise<string | string[]> {
  const { serve, manifest } = config
  const [named] = serve?.proxy?.audience ?? serve?.audience ?? []
  if (named !== undefined) return expand(named, process.env, '/serve')
  const apis = (await listedApis(config)) ?? [{ manifest: manifest ?? refuseMissing('--audience', 'manifest') }]
  return audienceOf({}, await Promise.all(apis.map((each) => withManifest(each.manifest, ({ api }) => api.id))))
}
