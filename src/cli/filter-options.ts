import { type Command, Option } from 'commander'
import type { Filters } from '../manifest/filter.js'
import { collect } from './output.js'

const FLAGS: [key: keyof Filters, flag: string, description: string][] = [
  ['allow', '--allow <name>', 'keep only these tools; * is any run of characters'],
  ['block', '--block <name>', 'leave these tools out, after --allow'],
  ['tags', '--tag <tag>', 'keep only operations with this tag'],
  ['exclude_tags', '--exclude-tag <tag>', 'leave out operations with this tag'],
  ['methods', '--method <method>', 'keep only operations with this method'],
  ['exclude_methods', '--exclude-method <method>', 'leave out operations with this method'],
  ['paths', '--path-prefix <prefix>', 'keep only operations at or below this path'],
  ['exclude_paths', '--exclude-path <prefix>', 'leave out operations at or below this path'],
]

/** Each flag may be repeated. */
export function addFilterOptions(command: Command): Command {
  for (const [, flag, description] of FLAGS) {
    command.option(flag, `${description} (repeatable)`, collect)
  }
  return command
}

export function filtersFrom(options: object): Filters | undefined {
  const given = FLAGS.flatMap(([key, flag]) => {
    const values: string[] | undefined = Reflect.get(options, new Option(flag).attributeName())
    return values ? [[key, values]] : []
  })
  return given.length > 0 ? Object.fromEntries(given) : undefined
}
