import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { ToolsealError } from '../base/errors.js'
import type { Config } from './types.js'

const NAMES = ['toolseal.yaml', 'toolseal.yml', 'toolseal.json', 'toolseal.toml']

/** Also the names that other tools' habits, or an editor's added `.txt`, would give a configuration. */
const LIKELY_NAME = /^\.?tool[-_]?seal(?:rc|(?:rc|[-_.]conf(?:ig)?)?\.(?:ya?ml|json[c5]?|toml)(?:\.txt)?)$/i

export interface ChosenConfig {
  file?: string
  config: Config
  /** Configurations beside the description that are not used. */
  passedOver: string[]
}

/** The configuration of a build: the one named, the working folder's, or the one beside the description. */
export async function chooseConfig(description: string | undefined, named: string | undefined): Promise<ChosenConfig> {
  const file = named ?? findConfig('.', description)
  const config = file === undefined ? {} : await load(file)
  const spec = description ?? config.spec
  if (spec === undefined || spec === '-' || !existsSync(spec)) return { file, config, passedOver: [] }
  const beside = candidatesIn(dirname(spec), spec).filter((candidate) => !isSameFile(candidate, file))
  if (beside.length === 0 || named !== undefined || isSameFile(config.spec, spec)) {
    return { file, config, passedOver: beside }
  }
  if (file !== undefined) {
    refuse(`Both ${file} and ${beside.join(', ')} could be the configuration of ${spec}. Choose with -c.`)
  }
  const neighbour = findConfig(dirname(spec), spec) as string
  const own = await load(neighbour)
  if (own.spec !== undefined && !isSameFile(own.spec, spec)) {
    refuse(`${neighbour} lies beside ${spec}, but its \`spec\` is ${own.spec}. Choose it, or another, with -c.`)
  }
  return { file: neighbour, config: own, passedOver: [] }
}

/** The folder's configuration file, if it has one. */
export function findConfig(folder: string, description?: string): string | undefined {
  const found = candidatesIn(folder, description)
  const [file] = found
  if (found.length > 1)
    refuse(`There is more than one configuration: ${found.join(', ')}. Keep one, or choose with -c.`)
  if (file === undefined || NAMES.includes(basename(file))) return file
  return refuse(`${file} looks like a configuration. Name it one of ${NAMES.join(', ')}, or choose with -c.`)
}

function candidatesIn(folder: string, description: string | undefined): string[] {
  return namesIn(folder)
    .filter((name) => LIKELY_NAME.test(name))
    .map((name) => join(folder, name))
    .filter((file) => !isSameFile(file, description))
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort()
  } catch {
    // A folder may let its files be read, and not be listed.
    return NAMES.filter((name) => existsSync(join(folder, name)))
  }
}

function isSameFile(one: string | undefined, other: string | undefined): boolean {
  if (one === undefined || other === undefined || !existsSync(one) || !existsSync(other)) return false
  return realpathSync(one) === realpathSync(other)
}

async function load(file: string): Promise<Config> {
  return (await import('./load.js')).loadConfig(file)
}

function refuse(message: string): never {
  throw new ToolsealError('config-ambiguous', message)
}
