import { existsSync } from 'node:fs'
import { type Command, Option } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { counted, grouped, listSome } from '../../base/text.js'
import { createReport } from '../../export/report.js'
import { filterTools } from '../../manifest/filter.js'
import type { Manifest, Tool } from '../../manifest/types.js'
import { unmatchedNames } from '../../policy/access.js'
import type { Caller } from '../../policy/types.js'
import { withGivenOrConfigured } from '../configured-manifest.js'
import { addCallerFlags, type CallerFlags, rolesAndClaims } from '../flags/caller.js'
import type { ConfigFlags } from '../flags/config.js'
import { addFilterFlags, filtersFrom } from '../flags/tools.js'
import { collect } from '../flags/values.js'
import type { CallerView } from '../inspect-caller.js'
import { findOperation, operationLines, toolEntry, toolTable } from '../inspect-text.js'
import { type OutputFlags, print, printJson, tell } from '../output.js'
import { reportLines } from '../report-text.js'

interface InspectFlags extends CallerFlags, ConfigFlags, OutputFlags {
  grant?: string[]
  open?: boolean
}

export function define(command: Command): void {
  command
    .argument('[manifest]', "the manifest, whose seal is not checked (default: the configuration's)")
    .argument('[tool]', 'the name of one tool')
    .option('-c, --config <file>', 'the configuration (default: toolseal.yaml, .json or .toml)')
  addCallerFlags(command)
    .option('--grant <glob>', 'a grant that the caller has (repeatable)', collect)
    .addOption(new Option('--open', 'show what any authenticated caller can do').conflicts(['role', 'claim', 'grant']))
  addFilterFlags(command).action(inspect)
}

async function inspect(first: string | undefined, second: string | undefined, flags: InspectFlags): Promise<void> {
  const isTool = second === undefined && /^[\w-]+$/.test(first ?? '') && !existsSync(first as string)
  const [given, name] = isTool ? [undefined, first] : [first, second]
  const filters = filtersFrom(flags)
  if (filters && name !== undefined) throw new ToolsealError('usage', 'Give the name of one tool, or filters.')
  await withGivenOrConfigured(given, flags.config, async (manifest, baseUrl) => {
    const operation = name === undefined ? undefined : findOperation(manifest, name)
    const tools = filters ? filterTools(manifest.tools, filters) : manifest.tools
    if (flags.open || flags.role || flags.claim || flags.grant)
      await showCaller(manifest, operation ? tools.filter((tool) => tool === operation) : tools, flags)
    else if (!operation) showAll(manifest, tools, flags, baseUrl)
    else if (flags.json) printJson({ verified: false, ...operation })
    else print(operationLines(manifest, operation, baseUrl))
  })
  tell('The seal was not checked: `toolseal verify` does that.')
}

function showAll(manifest: Manifest, tools: Tool[], { json }: InspectFlags, baseUrl?: string): void {
  const isFiltered = tools !== manifest.tools
  const shown = isFiltered ? { ...manifest, tools, withheld: [] } : manifest
  const report = createReport(shown)
  const roles = Object.keys(manifest.roles ?? {})
  const kept = `The filters keep ${grouped(tools.length)} of ${counted(manifest.tools.length, 'tool')}, and the report is of those.`
  const ofRoles = `Roles: ${listSome(roles, 10)}. --role NAME shows what one can do.`
  if (json) printJson({ verified: false, report, tools: tools.map(toolEntry) })
  else
    print(toolTable(shown), '', isFiltered ? kept : [], roles.length > 0 ? ofRoles : [], reportLines(report, baseUrl))
}

async function showCaller(manifest: Manifest, tools: Tool[], flags: InspectFlags): Promise<void> {
  // Only this form needs the policy engine, which is slow to load.
  const { callerLines, callerView } = await import('../inspect-caller.js')
  const caller: Caller = { id: 'toolseal inspect', grants: flags.grant, ...rolesAndClaims(flags) }
  const unmatched = unmatchedNames(manifest, caller)
  if (unmatched.length > 0) throw new ToolsealError('matches-nothing', unmatched.join(' '))
  const view = callerView(manifest, tools, caller)
  const entries = (some: CallerView['tools']): object[] =>
    some.map(({ tool, ...terms }) => ({ ...toolEntry(tool), ...terms }))
  if (!flags.json) print(callerLines(view, tools.length))
  else printJson({ verified: false, ...view, tools: entries(view.tools), needingClaims: entries(view.needingClaims) })
}
