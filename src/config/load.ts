import { dirname, extname, isAbsolute, join } from 'node:path'
import { throwOnErrors } from '../base/errors.js'
import { readBytes } from '../base/files.js'
import { parseConfig } from './parse.js'
import type { Config } from './types.js'
import { configProblems } from './validate.js'

/** Reads and checks a configuration file. `spec` and `overlays` come back resolved against its folder. */
export async function loadConfig(file: string): Promise<Config> {
  const format = extname(file).toLowerCase() === '.toml' ? 'toml' : 'yaml'
  const { value, locate } = await parseConfig(readBytes(file, 'the configuration'), format, file)
  const problems = await configProblems(value)
  throwOnErrors(problems.map((problem) => ({ ...problem, file, ...locate(problem.pointer ?? '') })))
  const config = value as Config
  const resolve = (path: string): string =>
    isAbsolute(path) || /^https?:\/\//i.test(path) ? path : join(dirname(file), path)
  if (config.spec !== undefined) config.spec = resolve(config.spec)
  if (config.overlays) config.overlays = config.overlays.map(resolve)
  return config
}
