// The manifest that a command reads without its seal, where the configuration names it.
import { loadConfig } from '../config/load.js'
import type { Manifest } from '../manifest/types.js'
import { foundFile, refuseMissing } from './flags/config.js'
import { withManifest } from './read-manifest.js'
import { warnIfStale } from './stale-manifest.js'

export async function withGivenOrConfigured<Result>(
  given: string | undefined,
  named: string | undefined,
  use: (manifest: Manifest, baseUrl?: string) => Result | Promise<Result>,
): Promise<Result> {
  if (given !== undefined) return withManifest(given, (manifest) => use(manifest))
  const file = named ?? foundFile(undefined, undefined, false)
  const config = file === undefined ? {} : await loadConfig(file)
  return withManifest(config.manifest ?? refuseMissing('the manifest', 'manifest', file), (manifest) => {
    warnIfStale(config, manifest)
    return use(manifest, config.base_url)
  })
}
