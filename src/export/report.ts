import type { Manifest } from '../manifest/types.js'
import { advise } from './advice.js'
import { assertLimits, contentOf } from './exporter.js'
import { PROVIDER_FORMATS, PROVIDERS, type ToolContent, tooManyTools } from './formats.js'
import { DEFAULT_SCHEMA_LIMIT, fitSchema } from './schema/fit.js'
import { Inliner } from './schema/inline.js'
import { jsonSize } from './schema/size.js'
import { type Summary, summarize } from './summary.js'
import type { ExportedSchema, ExporterOptions, ProviderFormat, ToolDiagnostic } from './types.js'

export interface Cost {
  /** Of compact JSON. */
  characters: number
  /** An estimate: each provider counts in its own way. */
  tokens: number
}

export interface FormatCost extends Cost {
  format: ProviderFormat
  /** Present when there are more tools than the provider takes in a request. */
  excess?: string
}

export interface Report extends Summary {
  /** What the typed, non-strict export costs in each format. */
  formats: FormatCost[]
  /** The ten largest tools, by name, description and input schema. */
  costliest: (Cost & { name: string })[]
}

export type ReportOptions = Pick<ExporterOptions, 'descriptionLimit' | 'schemaLimit'>

const CHARACTERS_PER_TOKEN = 4
const COSTLIEST = 10

/** What a manifest holds, what its tools cost a model's context, and what could be better. */
export function createReport(manifest: Manifest, options: ReportOptions = {}): Report {
  const { schemaLimit = DEFAULT_SCHEMA_LIMIT } = assertLimits(options)
  const inliner = new Inliner(manifest.$defs)
  const diagnostics: ToolDiagnostic[] = []
  const wrappers = new Map(PROVIDER_FORMATS.map((format) => [format, 0]))
  const tools = manifest.tools.map((tool) => {
    const content = contentOf(tool, fitSchema(inliner, tool.inputSchema, schemaLimit), options, diagnostics)
    for (const [format, sum] of wrappers) wrappers.set(format, sum + wrapperSize(format, content))
    return {
      name: tool.name,
      ...costOf(jsonSize(tool.name) + jsonSize(content.description) + jsonSize(content.schema)),
    }
  })
  const punctuation = Math.max(tools.length + 1, 2)
  const contents = tools.reduce((sum, { characters }) => sum + characters, punctuation)
  const formats = [...wrappers].map(([format, sum]) => {
    const excess = tooManyTools(PROVIDERS[format], tools.length)
    return { format, ...costOf(contents + sum), ...(excess && { excess }) }
  })
  const summary = summarize(manifest)
  const exportAdvice = (['recursion-cut', 'schema-cut', 'description-shortened'] as const).flatMap((code) =>
    advise(
      code,
      diagnostics.flatMap((diagnostic) => (diagnostic.code === code && diagnostic.tool) || []),
    ),
  )
  return {
    ...summary,
    formats,
    costliest: tools.sort((a, b) => b.characters - a.characters).slice(0, COSTLIEST),
    advice: [...summary.advice, ...exportAdvice],
  }
}

/** What a format adds around a tool's name, description and schema, which are the same in all. */
function wrapperSize(format: ProviderFormat, content: ToolContent): number {
  const empty = { ...content, name: '', description: '', schema: {} as ExportedSchema }
  return JSON.stringify(PROVIDERS[format].shape(empty)).length - '""""{}'.length
}

function costOf(characters: number): Cost {
  return { characters, tokens: Math.ceil(characters / CHARACTERS_PER_TOKEN) }
}
