import { dirname, extname, isAbsolute, join } from 'node:path'
import { type Diagnostic, throwOnErrors } from '../base/errors.js'
import { readBytes } from '../base/files.js'
import { parseToml, parseYaml, syntaxError } from './parse.js'
import { positionsIn } from './positions.js'
import type { Config } from './types.js'
import { configProblems } from './validate.js'

/** Reads and checks a configuration file. `spec` and `overlays` come back resolved against its folder. */
export async function loadConfig(file: string): Promise<Config> {
  const text = readText(file)
  // A file cut short by a failed write must not pass for one with no rules.
  if (text.trim() === '') throw syntaxError('it is empty. Fill it in or delete it', { file })
  const config = await (isToml(file) ? parseToml : parseYaml)(text, file)
  const problems = (await configProblems(config)).map((problem) => ({ ...problem, file }))
  await locateInConfig(file, problems)
  throwOnErrors(problems)
  return resolvePaths(config as Config, dirname(file))
}

/** Adds a line and a column to the diagnostics that point into the file. The TOML parser keeps no positions. */
export async function locateInConfig(file: string, diagnostics: Diagnostic[]): Promise<void> {
  const inFile = diagnostics.filter((diagnostic) => diagnostic.file === file && diagnostic.pointer)
  if (inFile.length === 0 || isToml(file)) return
  const positionOf = await positionsIn(readText(file))
  for (const diagnostic of inFile) Object.assign(diagnostic, positionOf(diagnostic.pointer ?? ''))
}

function isToml(file: string): boolean {
  return extname(file).toLowerCase() === '.toml'
}

function readText(file: string): string {
  const bytes = readBytes(file, 'the configuration')
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch {
    throw syntaxError('it is not UTF-8', { file })
  }
}

function resolvePaths(config: Config, folder: string): Config {
  const resolve = (path: string): string => (isAbsolute(path) || /^https?:\/\//i.test(path) ? path : join(folder, path))
  const { spec, overlays } = config
  return { ...config, ...(spec && { spec: resolve(spec) }), ...(overlays && { overlays: overlays.map(resolve) }) }
}
