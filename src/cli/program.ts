import { Command, CommanderError } from 'commander'
import { messageOf, ToolsealError } from '../base/errors.js'
import { addAudit } from './commands/audit.js'
import { addBuild } from './commands/build.js'
import { addCheck } from './commands/check.js'
import { addDiff } from './commands/diff.js'
import { addExport } from './commands/export.js'
import { addGatewayCommands } from './commands/gateway.js'
import { addInspect } from './commands/inspect.js'
import { addPlayground } from './commands/playground.js'
import { addSealCommands } from './commands/seal.js'
import { addSearch } from './commands/search.js'
import { addServeAuthz } from './commands/serve-authz.js'
import { addServeMcp } from './commands/serve-mcp.js'
import { EXIT_BAD_INPUT, printJson, tellDiagnostics } from './output.js'

declare const TOOLSEAL_VERSION: string

/** Each command only declares itself here and imports its work when it runs, which keeps start-up short. */
function createProgram(): Command {
  const program = new Command('toolseal')
    .description('Compile an OpenAPI description into a signed manifest of tools, and enforce its policy.')
    .version(TOOLSEAL_VERSION)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'error [usage]')) })
    // Each command then parses all the words after its name, which `--trust` relies on.
    .enablePositionalOptions()
  for (const add of [addBuild, addSealCommands, addCheck, addInspect, addDiff, addExport, addSearch, addPlayground]) {
    add(program)
  }
  const serve = program.command('serve').description('enforce a manifest as an MCP server, or for a proxy')
  addServeMcp(serve)
  addServeAuthz(serve)
  addGatewayCommands(program)
  addAudit(program)
  for (const command of leavesOf(program)) refuseRepeats(command.option('--json', 'print the result as JSON'))
  return program
}

function leavesOf(command: Command): Command[] {
  return command.commands.length === 0 ? [command] : command.commands.flatMap(leavesOf)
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
export async function run(args: string[]): Promise<void> {
  try {
    await createProgram().parseAsync(args, { from: 'user' })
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
