import optionsSchema from '../../schemas/options/ExportOptions.json' with { type: 'json' }
import { checkOptions } from '../base/options.js'
import { createFilter, filterTools } from '../manifest/filter.js'
import { expectManifest } from '../manifest/read.js'
import type { Manifest, Tool } from '../manifest/types.js'
import { isGenericMethod } from '../tool-set/generic-tools.js'
import { chooseToolSet } from '../tool-set/tool-set.js'
import { createExporter, invalidOption } from './exporter.js'
import { argumentMap } from './formats.js'
import type { Exporter, ExportOptions, ExportResult, Format, ProviderFormat, ToolDiagnostic } from './types.js'

/**
 * A manifest's tools as one provider takes them, with a diagnostic for whatever had to give way.
 *
 * @example
 * const { tools } = exportTools(manifest, { format: 'anthropic', operations: { tags: ['issues'] } })
 */
export function exportTools<F extends Format>(manifest: Manifest, options: ExportOptions<F>): ExportResult<F>
export function exportTools(manifest: Manifest, options: ExportOptions): ExportResult {
  const { definitions, operations, diagnostics } = chooseDefinitions(manifest, options)
  const { format } = options
  if (format === 'map') {
    if (options.strict) throw invalidOption('The argument map has no strict mode.')
    return { tools: operations.map((tool) => argumentMap(manifest.api, tool)), diagnostics }
  }
  const exported = exporterFor(manifest, { ...options, format }).exportTools(definitions)
  return { tools: exported.tools, diagnostics: [...exported.diagnostics, ...diagnostics] }
}

/**
 * The manifest's form of a call that a model made to a strict export: without the nulls that stand for absent fields,
 * and with every real null. Give it the export's options. Any other call comes back as it is.
 *
 * @example
 * policy.decideCall(restoreCall(manifest, { tool, arguments: JSON.parse(text) }, options), caller)
 */
export function restoreCall<Given extends { tool: string; arguments?: unknown }>(
  manifest: Manifest,
  call: Given,
  options: ExportOptions<ProviderFormat> = { format: 'openai', strict: true },
): Omit<Given, 'arguments'> & { arguments?: unknown } {
  const definition = chooseDefinitions(manifest, options).definitions.find(({ name }) => name === call.tool)
  if (!definition) return call
  return { ...call, arguments: exporterFor(manifest, options).restoreArguments(definition, call.arguments) }
}

function exporterFor(manifest: Manifest, options: ExportOptions<ProviderFormat>): Exporter {
  const { format, strict, descriptionLimit, schemaLimit } = options
  return createExporter(manifest, { format, strict, descriptionLimit, schemaLimit })
}

/** `operations` are those that the definitions reach. */
function chooseDefinitions(manifest: Manifest, options: ExportOptions) {
  expectManifest(manifest)
  checkOptions(options, optionsSchema)
  const { operations: filters = {} } = options
  const set = chooseToolSet(manifest, options)
  const kept = options.operations ? filterTools(manifest.tools, filters) : manifest.tools
  const { methods, exclude_methods, ...finerFilters } = filters
  const byMethod = createFilter({ methods, exclude_methods })
  const generic = set.generic.filter(
    ({ kind }) => !isGenericMethod(kind) || byMethod.keeps({ name: kind, method: kind, path: '/', tags: [] }),
  )
  // Whoever chose the methods meant to leave the others out.
  const diagnostics = options.methods ? [] : kept.filter((tool) => !set.reach(tool)).map(notReached)
  if (generic.length > 0 && Object.values(finerFilters).some(Boolean)) {
    const message = 'A generic tool reaches every operation of its method, whatever the filters. Give them to `build`.'
    diagnostics.push({ severity: 'warning', code: 'filter-not-enforced', message })
  }
  const typed = kept.filter((tool) => set.reach(tool) === 'typed')
  return { definitions: [...typed, ...generic], operations: kept.filter(set.reach), diagnostics }
}

function notReached({ name, http }: Tool): ToolDiagnostic {
  const message = `${name} uses ${http.method}, which no generic tool sends. Make it a typed tool in hybrid mode.`
  return { severity: 'advice', code: 'method-not-generic', message, tool: name }
}
