import { type Command, Option } from 'commander'
import type { Mode, ToolSetOptions } from '../tool-set/types.js'
import { collect } from './output.js'

export interface ToolSetFlags {
  mode: Mode
  typedTag?: string[]
  typed?: string[]
  discovery: boolean
}

export function addToolSetOptions(command: Command): Command {
  const mode = new Option('--mode <mode>', 'a tool for each operation, nine tools for all, or some of each')
  return command
    .addOption(mode.choices(['typed', 'generic', 'hybrid']).default('typed'))
    .option(
      '--typed-tag <tag>',
      'in hybrid mode, give the operations with this tag their own tools (repeatable)',
      collect,
    )
    .option('--typed <name>', 'in hybrid mode, give this operation its own tool; * is allowed (repeatable)', collect)
    .option('--no-discovery', 'leave out the generic tools that search, list and describe operations')
}

export function toolSetFrom({ mode, typedTag, typed, discovery }: ToolSetFlags): ToolSetOptions {
  return { mode, typed: { tags: typedTag, operations: typed }, discovery }
}
