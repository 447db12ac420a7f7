import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { ToolsealError } from '../base/errors.js'

const NAMES = ['toolseal.yaml', 'toolseal.yml', 'toolseal.json', 'toolseal.toml']

/** The folder's configuration file, if it has one. */
export function findConfig(folder: string): string | undefined {
  const found = NAMES.map((name) => join(folder, name)).filter(existsSync)
  if (found.length < 2) return found[0]
  throw new ToolsealError(
    'config-ambiguous',
    `There is more than one configuration: ${found.join(', ')}. Keep one, or choose with -c.`,
  )
}
