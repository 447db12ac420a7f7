import { findManifestConfig } from '../../config/find.js'
import { tell } from '../output.js'

export interface ConfigFlags {
  config?: string
  baseUrl?: string
}

export const CONFIG_FLAG = [
  '-c, --config <file>',
  'the configuration (default: toolseal.yaml, .json or .toml, here or beside the manifest)',
] as const

/** The file that `-c` names, or else the one that is found, which the user is told. */
export function configFileFor(
  manifest: string,
  flags: ConfigFlags & { trust: string[] },
  isLaunchedByHost = false,
): string | undefined {
  if (flags.config !== undefined) return flags.config
  const { file, passedOver } = findManifestConfig(manifest, flags.trust, isLaunchedByHost)
  if (file) tell(`Using the configuration in ${file}.`)
  for (const other of passedOver)
    tell(`Not using ${other}: an MCP host chooses the working folder. To use it, pass -c.`)
  return file
}
