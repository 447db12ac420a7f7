import { Command, CommanderError } from 'commander'
import { messageOf, ToolsealError } from '../base/errors.js'
import { EXIT_BAD_INPUT, printJson, tellDiagnostics } from './output.js'

declare const TOOLSEAL_VERSION: string

/** A command's words, what it does, and its module. A group of commands, such as `serve`, has no module. */
export type CommandEntry = [name: string, summary: string, load?: () => Promise<{ define(command: Command): void }>]

/** Only the command that the arguments name is loaded, which keeps start-up short. */
async function createProgram(args: string[], commands: CommandEntry[]): Promise<Command> {
  const program = new Command('toolseal')
    .description('Compile an OpenAPI description into a signed manifest of tools, and enforce its policy.')
    .version(TOOLSEAL_VERSION)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'error [usage]')) })
    // Each command then parses all the words after its name, which `--trust` relies on.
    .enablePositionalOptions()
  const given = args.filter((word) => word !== 'help' && word !== '--')
  for (const [name, summary, load] of commands) {
    const words = name.split(' ')
    const parent = program.commands.find((group) => group.name() === words[0]) ?? program
    const command = parent.command(words.at(-1) as string).description(summary)
    if (!load || !words.every((word, index) => word === given[index])) continue
    const { define } = await load()
    define(command)
    refuseRepeats(command.option('--json', 'print the result as JSON'))
  }
  return program
}

/** Commander would keep the last value of a repeated flag, and lose the others in silence. */
function refuseRepeats(command: Command): void {
  for (const option of command.options.filter(({ required, optional }) => required || optional)) {
    let count = 0
    command.on(`option:${option.name()}`, () => {
      if (++count === 1 || Array.isArray(command.getOptionValue(option.attributeName()))) return
      command.error(`error: ${option.long} takes one value, and is given more than once. Keep one.`)
    })
  }
}

/** Runs one command. The outcome is left in `process.exitCode`. */
export async function run(args: string[], commands: CommandEntry[]): Promise<void> {
  try {
    const program = await createProgram(args, commands)
    await program.parseAsync(args, { from: 'user' })
  } catch (error) {
    const isUsage = error instanceof CommanderError
    if (isUsage && error.exitCode === 0) return
    const { code, message, diagnostics } =
      error instanceof ToolsealError ? error : new ToolsealError(isUsage ? 'usage' : 'unexpected', messageOf(error))
    // Commander has already explained a usage error.
    if (!isUsage) tellDiagnostics(diagnostics)
    if (args.includes('--json')) printJson({ error: { code, message }, diagnostics })
    process.exitCode ||= EXIT_BAD_INPUT
  }
}
