import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { getOwn } from '../../base/json.js'
import { didYouMean } from '../../base/suggest.js'
import { findConfig } from '../../config/find.js'
import { loadConfig } from '../../config/load.js'
import type { Config } from '../../config/types.js'
import { expand } from '../../config/variables.js'
import { claimsRead, pinnedClaims } from '../../gateway/claims.js'
import { audienceOf, checkNames, namesFor, signGrant } from '../../gateway/grant.js'
import { readPrivateKey } from '../../gateway/keys.js'
import { claimOf } from '../../manifest/roles.js'
import type { Manifest, Role } from '../../manifest/types.js'
import { unmatchedGrants } from '../../policy/access.js'
import type { Caller } from '../../policy/types.js'
import { durationSeconds } from '../../seal/seal.js'
import { listedApis } from '../flags/apis.js'
import { addCallerFlags, type CallerFlags, rolesAndClaims } from '../flags/caller.js'
import { refuseMissing } from '../flags/config.js'
import { collect } from '../flags/values.js'
import { type OutputFlags, print, printJson, tell } from '../output.js'
import { withManifest } from '../read-manifest.js'
import { warnIfStale } from '../stale-manifest.js'

interface Flags extends OutputFlags, CallerFlags {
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
  addCallerFlags(command).option('--expires <duration>', 'how long the token lasts', '1h').action(grant)
}

async function grant(id: string, flags: Flags): Promise<void> {
  const file = flags.config ?? (flags.key && flags.audience ? undefined : findConfig('.'))
  const config = file === undefined ? {} : await loadConfig(file)
  const { key = config.grant_key ?? refuseMissing('--key', 'grant_key', file), grant: grants = [] } = flags
  const { serve } = config
  const [named] = serve?.proxy?.audience ?? serve?.audience ?? []
  const configured = named === undefined ? undefined : expand(named, process.env, '/serve')
  const given = flags.audience ?? configured
  const manifests = await manifestsOf(config, file, given === undefined)
  const ids = manifests.map(({ api }) => api.id)
  const audience = audienceOf({ audience: given }, ids)

  const described = rolesAndClaims(flags)
  const caller = { id, grants, ...described }
  const token = await signGrant(caller, audience, await readPrivateKey(key), durationSeconds(flags.expires))
  const isReached = (api: string): boolean => [audience].flat().some((name) => name === api || name === configured)
  checkAgainst(
    manifests.filter(({ api }) => isReached(api.id)),
    caller,
  )
  if (flags.json) printJson({ token, caller: id, audience, grants, ...described })
  else print(token)
}

/** Those that the proxy serves with this configuration. A token can be issued where they are not, given its audience. */
async function manifestsOf(config: Config, file: string | undefined, areNeeded: boolean): Promise<Manifest[]> {
  const apis = (await listedApis(config)) ?? (config.manifest ? [{ config, manifest: config.manifest }] : [])
  if (areNeeded && apis.length === 0) refuseMissing('--audience', 'manifest', file)
  if (!areNeeded && !apis.every(({ manifest }) => existsSync(manifest))) return []
  const read = apis.map((api) =>
    withManifest(api.manifest, (manifest) => {
      warnIfStale(api.config, manifest)
      return manifest
    }),
  )
  return Promise.all(read)
}

/** A grant or role that matches nothing is a mistake. A claim may also be for the host's `auth` function. */
function checkAgainst(manifests: Manifest[], caller: Caller): void {
  if (manifests.length === 0) return
  const ids = manifests.map(({ api }) => api.id)
  checkNames(caller, ids, true)
  const isOnlyApi = ids.length === 1
  const claims = { ...caller.claims, sub: caller.id }
  for (const manifest of manifests) {
    const { api, roles = {} } = manifest
    const [unmatched] = unmatchedGrants(manifest, namesFor(api.id, caller.grants ?? [], isOnlyApi))
    if (unmatched) throw new ToolsealError('usage', unmatched)
    for (const name of namesFor(api.id, caller.roles ?? [], isOnlyApi)) {
      const role = getOwn(roles, name) as Role | undefined
      if (!role)
        throw new ToolsealError('usage', `${api.id} has no role "${name}".${didYouMean(name, Object.keys(roles))}`)
      for (const claim of new Set(role.allow.flatMap(pinnedClaims)))
        if (claimOf(claims, claim) === undefined)
          tell(`warning [claim-missing] The role ${name} has a pin that reads the claim "${claim}". Give --claim.`)
    }
  }
  const read = manifests.flatMap((manifest) => [...claimsRead(manifest).keys()])
  for (const name of Object.keys(caller.claims ?? {}))
    if (!read.some((each) => `${each}.`.startsWith(`${name}.`)))
      tell(`warning [claim-unread] No role or pin reads the claim "${name}".${didYouMean(name, read)}`)
}
