import { type Command, Option } from 'commander'
import { visibleJson } from '../../base/visible.js'
import { exportTools, FORMATS } from '../../export/index.js'
import type { ExporterOptions } from '../../export/types.js'
import { withoutUser } from '../../upstream/url.js'
import { withGivenOrConfigured } from '../configured-manifest.js'
import { addFilterFlags, addToolSetFlags, filtersFrom, type ToolSetFlags, toolSetFrom } from '../flags/tools.js'
import { wholeNumber } from '../flags/values.js'
import { type OutputFlags, printJson, tell, tellDiagnostics } from '../output.js'

type Flags = ExporterOptions & ToolSetFlags & OutputFlags & { config?: string }

export function define(command: Command): void {
  const format = new Option('--format <format>', 'the provider, or map for where each argument goes')
  command
    .argument('[manifest]', "the manifest, whose seal is not checked (default: the configuration's)")
    .option('-c, --config <file>', 'the configuration (default: toolseal.yaml, .json or .toml)')
    .addOption(format.choices(FORMATS).makeOptionMandatory())
    .option('--strict', "use OpenAI's or Anthropic's strict mode wherever it loses no input")
    .option('--description-limit <n>', "the most characters in a tool's description", wholeNumber(1))
    .option('--schema-limit <n>', "the most characters in a tool's input schema (default: 32000)", wholeNumber(1))
  addFilterFlags(addToolSetFlags(command)).action(exportManifest)
}

async function exportManifest(file: string | undefined, flags: Flags): Promise<void> {
  const { format, strict, descriptionLimit, schemaLimit } = flags
  const operations = filtersFrom(flags)
  const options = { format, strict, descriptionLimit, schemaLimit, operations, ...toolSetFrom(flags) }
  const { tools, diagnostics, baseUrl } = await withGivenOrConfigured(file, flags.config, (manifest, baseUrl) => ({
    ...exportTools(manifest, options),
    baseUrl,
  }))
  // A variable stays as it is written, since its value may be a secret.
  printJson(format === 'map' && baseUrl ? tools.map((tool) => ({ ...tool, baseUrl: withoutUser(baseUrl) })) : tools)
  // Standard output is the provider's array with `--json` too, so that it can be sent as it is.
  if (!flags.json) tellDiagnostics(diagnostics)
  else if (diagnostics.length > 0) tell(visibleJson({ diagnostics }))
}
