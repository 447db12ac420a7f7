import type { Diagnostic } from '../base/errors.js'
import type { Filters } from '../manifest/filter.js'
import type { Http, JsonSchema } from '../manifest/types.js'
import type { ToolDefinition, ToolSetOptions } from '../tool-set/types.js'

type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue }

/** A tool's input schema, standing alone. Tools share parts of their schemas, so copy one before changing it. */
export type ExportedSchema = {
  type: 'object'
  properties: Record<string, { [keyword: string]: JsonValue }>
  required?: string[]
  additionalProperties: false
}

export interface OpenAiTool {
  type: 'function'
  function: { name: string; description: string; parameters: ExportedSchema; strict?: boolean }
}

export interface OpenAiResponsesTool {
  type: 'function'
  name: string
  description: string
  parameters: ExportedSchema
  strict: boolean
}

export interface AnthropicTool {
  name: string
  description: string
  input_schema: ExportedSchema
  strict?: boolean
}

/** One entry of `functionDeclarations`. */
export interface GeminiTool {
  name: string
  description: string
  parametersJsonSchema: ExportedSchema
}

export interface McpTool {
  name: string
  description: string
  inputSchema: ExportedSchema
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; idempotentHint: boolean; openWorldHint: boolean }
}

/** Where a tool's request goes and where each argument belongs in it, for an executor of your own. */
export interface ArgumentMap extends Omit<Http, 'servers' | 'selectors'> {
  name: string
  /** The tool's first server. It may be relative, and is null when the description names none. */
  baseUrl: string | null
}

export interface ToolByFormat {
  openai: OpenAiTool
  'openai-responses': OpenAiResponsesTool
  anthropic: AnthropicTool
  gemini: GeminiTool
  mcp: McpTool
  map: ArgumentMap
}

export type Format = keyof ToolByFormat
export type ProviderFormat = Exclude<Format, 'map'>

export interface ExporterOptions<F extends Format = Format> {
  /** @errorCode export-option-invalid */
  format: F
  /** Use OpenAI's or Anthropic's strict mode for each tool that loses no input by it. */
  strict?: boolean
  /**
   * The most characters in a tool's description. No limit by default.
   * @minimum 1 @maximum 9007199254740991 @errorCode export-option-invalid
   */
  descriptionLimit?: number
  /**
   * The most characters of JSON in a tool's input schema. 32,000 by default.
   * @minimum 1 @maximum 9007199254740991 @errorCode export-option-invalid
   */
  schemaLimit?: number
}

export interface ExportOptions<F extends Format = Format> extends ExporterOptions<F>, ToolSetOptions {
  /** Which operations to export: the same filters as a build's. */
  operations?: Filters
}

export interface ToolDiagnostic extends Diagnostic {
  /** The tool that it is about, if it is about one. */
  tool?: string
}

export interface ExportResult<F extends Format = Format> {
  tools: ToolByFormat[F][]
  diagnostics: ToolDiagnostic[]
}

/** Exports tools of one manifest on demand, and remembers the work on the schemas that they share. */
export interface Exporter<F extends ProviderFormat = ProviderFormat> {
  /** The tools of one request to the provider, whose limits on a request apply to them together. */
  exportTools(tools: readonly ToolDefinition[]): ExportResult<F>
  /** One tool, as if it were alone in its request. */
  exportTool(tool: ToolDefinition): ToolByFormat[F]
  /** Any schema of the manifest, such as a tool's `outputSchema`, standing alone and within the size limit. */
  inline(schema: JsonSchema): { [keyword: string]: unknown }
  /** The manifest's arguments for what a model sent to this export of the tool. */
  restoreArguments(tool: ToolDefinition, input: unknown): unknown
}
