import optionsSchema from '../../schemas/options/ExporterOptions.json' with { type: 'json' }
import type { DiagnosticCode } from '../base/codes.js'
import { ToolsealError } from '../base/errors.js'
import { getOwn } from '../base/json.js'
import { checkOptions } from '../base/options.js'
import { shorten } from '../base/text.js'
import { expectManifest } from '../manifest/read.js'
import type { Manifest } from '../manifest/types.js'
import type { ToolDefinition } from '../tool-set/types.js'
import {
  type ModelProvider,
  PROVIDER_FORMATS,
  PROVIDERS,
  type ToolContent,
  tooManyTools,
  WAYS_TO_NARROW,
} from './formats.js'
import { type Inlined, LOSS } from './schema/detail.js'
import { DEFAULT_SCHEMA_LIMIT, fitSchema } from './schema/fit.js'
import { Inliner } from './schema/inline.js'
import { NotStrict } from './strict/location.js'
import { createRequestBudget, toStrict } from './strict/transform.js'
import type {
  ExportedSchema,
  Exporter,
  ExporterOptions,
  ExportResult,
  ProviderFormat,
  ToolByFormat,
  ToolDiagnostic,
} from './types.js'

type Limits = Pick<ExporterOptions, 'descriptionLimit' | 'schemaLimit'>

const STILL_CHECKED = 'The policy still checks all of it.'

export function createExporter<F extends ProviderFormat>(
  manifest: Pick<Manifest, '$defs'>,
  options: ExporterOptions<F>,
): Exporter<F> {
  expectManifest(manifest)
  checkOptions(options, optionsSchema)
  const provider = providerOf(options)
  const strictMode = options.strict ? provider.strictMode : undefined
  const { schemaLimit = DEFAULT_SCHEMA_LIMIT } = options
  const inliner = new Inliner(manifest.$defs)
  const inlineInput = (tool: ToolDefinition): Inlined => fitSchema(inliner, tool.inputSchema, schemaLimit)

  function exportTools(definitions: readonly ToolDefinition[]): ExportResult<F> {
    const diagnostics: ToolDiagnostic[] = []
    const spend = createRequestBudget(strictMode)
    const tools = definitions.map((definition) => {
      const inlined = inlineInput(definition)
      const content = contentOf(definition, inlined, options, diagnostics)
      if (!strictMode) return provider.shape(content)
      const strict = spend(toStrict(inlined, strictMode, schemaLimit))
      if (strict instanceof NotStrict) {
        const message = `${content.name} goes out non-strict: ${strict.reason}.`
        diagnostics.push({ severity: 'warning', code: 'not-strict', message, tool: content.name })
        return provider.shape(content)
      }
      return provider.shape({ ...content, schema: strict.schema as ExportedSchema, strict: true })
    })
    const excess = tooManyTools(provider, tools.length)
    if (excess)
      diagnostics.push({ severity: 'warning', code: 'too-many-tools', message: `${excess} ${WAYS_TO_NARROW}` })
    return { tools, diagnostics }
  }

  return {
    exportTools,
    exportTool: (tool) => exportTools([tool]).tools[0] as ToolByFormat[F],
    inline: (schema) => fitSchema(inliner, schema, schemaLimit).schema,
    restoreArguments(tool, input) {
      if (!strictMode?.nullMeansAbsent) return input
      const strict = toStrict(inlineInput(tool), strictMode, schemaLimit)
      return strict instanceof NotStrict ? input : strict.root.restore(input)
    },
  }
}

/** The tool as every non-strict format gives it, with a diagnostic for each thing that it leaves out. */
export function contentOf(
  definition: ToolDefinition,
  { schema, loss }: Inlined,
  limits: Limits,
  diagnostics: ToolDiagnostic[],
): ToolContent {
  const { name, http } = definition
  const full = definition.description || (http ? `${http.method} ${http.path}` : name)
  const description = shorten(full, limits.descriptionLimit ?? full.length)
  const note = (severity: 'warning' | 'advice', code: DiagnosticCode, predicate: string): void => {
    diagnostics.push({ severity, code, message: `${name} ${predicate}`, tool: name })
  }
  if (description !== full)
    note(
      'warning',
      'description-shortened',
      `has its description cut from ${full.length} to ${description.length} characters.`,
    )
  if (loss & LOSS.recursion)
    note('advice', 'recursion-cut', `has a recursive schema, left open where it repeats. ${STILL_CHECKED}`)
  if (loss & LOSS.size)
    note('warning', 'schema-cut', `has a schema over the size limit, so detail is left out. ${STILL_CHECKED}`)
  return { definition, name, description, schema: schema as ExportedSchema, strict: false }
}

function providerOf<F extends ProviderFormat>({ format, strict }: ExporterOptions<F>): ModelProvider<F> {
  if (!getOwn<unknown>(PROVIDERS, format))
    throw invalidOption(`There is no format "${format}". Use ${PROVIDER_FORMATS.join(', ')}.`)
  if (strict && !PROVIDERS[format].strictMode)
    throw invalidOption(`The format ${format} has no strict mode. OpenAI's and Anthropic's have.`)
  return PROVIDERS[format]
}

export function invalidOption(message: string): ToolsealError {
  return new ToolsealError('export-option-invalid', message)
}
