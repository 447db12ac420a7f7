// A configuration that lists the configurations of several APIs.
import { ToolsealError } from '../../base/errors.js'
import { loadConfig } from '../../config/load.js'
import type { Config } from '../../config/types.js'

/** Any other key describes one API. */
const BESIDE_APIS = ['$schema', 'kind', 'apis', 'trust', 'grant_key', 'serve']

export interface ListedApi {
  file: string
  config: Config
  manifest: string
}

/** The APIs under `apis`, or nothing if the configuration is one API's own. */
export async function listedApis(outer: Config): Promise<ListedApi[] | undefined> {
  if (!outer.apis) return undefined
  const stray = Object.keys(outer).find((key) => !BESIDE_APIS.includes(key))
  if (stray) refuse(`\`${stray}\` is for one API, so it cannot stand beside \`apis\`. Move it to that API's file.`)
  const listed = []
  for (const file of outer.apis) {
    const config = await loadConfig(file)
    if (config.apis) refuse('A file under `apis` is for one API, and cannot list others.', file)
    listed.push({ file, config, manifest: config.manifest ?? refuse('A file under `apis` needs `manifest`.', file) })
  }
  return listed
}

function refuse(message: string, file?: string): never {
  throw new ToolsealError('config-invalid', message, { file })
}
