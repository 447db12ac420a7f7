import { withoutSchemas } from '../manifest/alternatives.js'
import type { Api, Tool } from '../manifest/types.js'
import { mayDestroy } from '../tool-set/generic-tools.js'
import type { ToolDefinition } from '../tool-set/types.js'
import { ANTHROPIC, OPENAI, type StrictMode } from './strict/modes.js'
import type { ArgumentMap, ExportedSchema, Format, ProviderFormat, ToolByFormat } from './types.js'

/** What every format says of a tool, each in its own shape. */
export interface ToolContent {
  definition: ToolDefinition
  name: string
  description: string
  schema: ExportedSchema
  strict: boolean
}

export interface ModelProvider<F extends ProviderFormat = ProviderFormat> {
  label: string
  /** The most tools in one request, where the provider states it. */
  mostTools?: number
  strictMode?: StrictMode
  shape(content: ToolContent): ToolByFormat[F]
}

export const PROVIDERS: { [F in ProviderFormat]: ModelProvider<F> } = {
  openai: {
    label: 'OpenAI Chat Completions',
    mostTools: 128,
    strictMode: OPENAI,
    shape: ({ name, description, schema, strict }) => ({
      type: 'function',
      function: { name, description, parameters: schema, ...(strict && { strict }) },
    }),
  },
  'openai-responses': {
    label: 'OpenAI Responses',
    strictMode: OPENAI,
    // Without `strict`, this API tries strict mode and may make optional fields mandatory.
    shape: ({ name, description, schema, strict }) => ({
      type: 'function',
      name,
      description,
      parameters: schema,
      strict,
    }),
  },
  anthropic: {
    label: 'Anthropic',
    mostTools: 10_000,
    strictMode: ANTHROPIC,
    shape: ({ name, description, schema, strict }) => ({
      name,
      description,
      input_schema: schema,
      ...(strict && { strict }),
    }),
  },
  gemini: {
    label: 'Gemini',
    mostTools: 512,
    shape: ({ name, description, schema }) => ({ name, description, parametersJsonSchema: schema }),
  },
  mcp: {
    label: 'MCP',
    // No `outputSchema`: real responses depart from theirs, and a client then fails a call that has taken effect.
    shape: ({ name, description, schema, definition }) => ({
      name,
      description,
      inputSchema: schema,
      annotations: {
        readOnlyHint: definition.annotations.readOnly,
        destructiveHint: mayDestroy(definition),
        idempotentHint: definition.annotations.idempotent,
        openWorldHint: true,
      },
    }),
  },
}

export const PROVIDER_FORMATS = Object.keys(PROVIDERS) as ProviderFormat[]
export const FORMATS: readonly Format[] = [...PROVIDER_FORMATS, 'map']

export function tooManyTools({ label, mostTools }: ModelProvider, count: number): string | undefined {
  if (mostTools === undefined || count <= mostTools) return undefined
  return `${label} takes at most ${mostTools} tools in a request, and there are ${count}.`
}

export const WAYS_TO_NARROW =
  'Narrow them by tag, path prefix, method or name (--tag, --path-prefix, --method, --allow), or use --mode generic or hybrid.'

export function baseUrlOf(api: Api, { http }: Tool): string | null {
  return (http.servers ?? api.servers)[0] ?? null
}

export function argumentMap(api: Api, tool: Tool): ArgumentMap {
  const { method, path, servers: _servers, selectors: _selectors, credentials: own = [], omitted, ...rest } = tool.http
  const credentials = [...(api.credentials ?? []), ...own]
  return {
    name: tool.name,
    baseUrl: baseUrlOf(api, tool),
    method,
    path,
    ...rest,
    ...(rest.body?.alternatives && { body: { ...rest.body, alternatives: withoutSchemas(rest.body.alternatives) } }),
    ...(omitted && { omitted: omitted.map(({ in: place, name }) => ({ in: place, name })) }),
    ...(credentials.length > 0 && { credentials }),
  }
}
