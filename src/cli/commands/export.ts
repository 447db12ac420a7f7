import { type Command, InvalidArgumentError, Option } from 'commander'
import { visibleJson } from '../../base/visible.js'
import type { ExporterOptions, Format } from '../../export/types.js'
import { addFilterOptions, filtersFrom } from '../filter-options.js'
import { printJson, tell, tellDiagnostics } from '../output.js'
import { addToolSetOptions, type ToolSetFlags, toolSetFrom } from '../tool-set-options.js'

type Flags = ExporterOptions & ToolSetFlags & { json?: boolean }

const FORMATS: Format[] = ['openai', 'openai-responses', 'anthropic', 'gemini', 'mcp', 'map']

export function addExport(parent: Command): void {
  const format = new Option('--format <format>', 'the provider, or map for where each argument goes')
  const command = parent
    .command('export')
    .description("print a manifest's tools as a model provider takes them")
    .argument('<manifest>', 'the manifest; its seal is not checked')
    .addOption(format.choices(FORMATS).makeOptionMandatory())
    .option('--strict', "use OpenAI's or Anthropic's strict mode wherever it loses no input")
    .option('--description-limit <n>', "the most characters in a tool's description", parseLimit)
    .option('--schema-limit <n>', "the most characters in a tool's input schema (default: 32000)", parseLimit)
  addFilterOptions(addToolSetOptions(command)).action(exportManifest)
}

async function exportManifest(file: string, flags: Flags): Promise<void> {
  const [{ withManifest }, { exportTools }] = await Promise.all([
    import('../read-manifest.js'),
    import('../../export/export-tools.js'),
  ])
  const { format, strict, descriptionLimit, schemaLimit } = flags
  const options = {
    format,
    strict,
    descriptionLimit,
    schemaLimit,
    ...toolSetFrom(flags),
    operations: filtersFrom(flags),
  }
  const { tools, diagnostics } = await withManifest(file, (manifest) => exportTools(manifest, options))
  printJson(tools)
  // Standard output is the provider's array with `--json` too, so that it can be sent as it is.
  if (!flags.json) tellDiagnostics(diagnostics)
  else if (diagnostics.length > 0) tell(visibleJson({ diagnostics }))
}

function parseLimit(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.')
  return Number(text)
}
