import { createExporter } from '../export/index.js'
import type { Exporter } from '../export/types.js'
import { type CoreSetup, createCore } from '../gateway/core.js'
import type { Prepare } from '../gateway/deployment.js'
import type { Core, Deployment } from '../gateway/types.js'
import { type Catalog, createCatalog } from '../toolkit/catalog.js'
import { createUpstream } from '../upstream/upstream.js'
import { createElicitations, type Elicitations } from './elicitation.js'
import type { McpOptions } from './types.js'

/** What every connection and request of one server shares. */
export interface Backend {
  core: Core
  /** The tools of the deployment in force. */
  catalog(): McpCatalog
  /** Absent when only signed approvals count. */
  elicitations?: Elicitations
  acceptsSigned: boolean
}

export interface McpCatalog extends Catalog {
  /** Fits each tool into its share of a page. */
  pageExporter: Exporter<'mcp'>
  pageSize: number
}

/** Some hosts read only the first page, so pages are large. The official client reads 64 at most. */
const SMALLEST_PAGE = 200
const MOST_PAGES = 60
/** The official client drops a connection over standard I/O on a message of 10 MB. */
const SCHEMA_CHARACTERS_A_PAGE = 8_000_000

/** Verifies the manifest. A deployment that the options do not fit fails the start, or is refused at a reload. */
export async function openBackend(options: McpOptions, setup: CoreSetup = {}): Promise<Backend> {
  const { prepare, backendOf } = mcpParts(options)
  return backendOf(await createCore(options, { ...setup, prepare }))
}

/** MCP's side of an API: `prepare` sees each deployment of the core that `backendOf` is then given. */
export function mcpParts(options: Partial<McpOptions>): { prepare: Prepare; backendOf(core: Core): Backend } {
  const catalogs = new WeakMap<Deployment, McpCatalog>()
  return {
    prepare: (deployment) => void catalogs.set(deployment, catalogOf(deployment, options)),
    backendOf: (core) => ({
      core,
      catalog: () => catalogs.get(core.current) as McpCatalog,
      elicitations: options.clientApprovals ? createElicitations() : undefined,
      acceptsSigned: Boolean(options.approvalKeys?.length),
    }),
  }
}

function catalogOf({ policy, config }: Deployment, { toolkit, baseUrl }: Partial<McpOptions>): McpCatalog {
  const options = { ...toolkit, config, baseUrl }
  const pageSize = Math.max(SMALLEST_PAGE, Math.ceil(policy.manifest.tools.length / MOST_PAGES))
  const schemaLimit = Math.floor(SCHEMA_CHARACTERS_A_PAGE / pageSize)
  return {
    ...createCatalog(policy, options, createUpstream(options)),
    pageExporter: createExporter(policy.manifest, { format: 'mcp', schemaLimit }),
    pageSize,
  }
}
