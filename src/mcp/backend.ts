import { createExporter } from '../export/index.js'
import type { Exporter } from '../export/types.js'
import { createCore, type Host } from '../gateway/core.js'
import type { Core, Deployment } from '../gateway/types.js'
import { createToolkit, type Toolkit } from '../toolkit/toolkit.js'
import { createElicitations, type Elicitations } from './elicitation.js'
import type { McpOptions } from './types.js'

/** What every connection and request of one server shares. */
export interface Backend {
  core: Core
  /** The tools of the deployment in force. Read it once for each request. */
  offering(): Offering
  /** Absent when only signed approvals count. */
  elicitations?: Elicitations
  acceptsSigned: boolean
}

export interface Offering {
  toolkit: Toolkit
  exporter: Exporter<'mcp'>
  pageSize: number
}

/** Some hosts read only the first page, so pages are large. The official client reads 64 at most. */
const SMALLEST_PAGE = 200
const MOST_PAGES = 60
/** The official client drops a connection over standard I/O on a message of 10 MB. */
const SCHEMA_CHARACTERS_A_PAGE = 8_000_000

/** Verifies the manifest. A deployment that the options do not fit fails the start, or is refused at a reload. */
export async function openBackend(options: McpOptions, host: Host = {}): Promise<Backend> {
  const offerings = new WeakMap<Deployment, Offering>()
  const prepare = (deployment: Deployment): void => void offerings.set(deployment, offer(deployment, options))
  const core = await createCore(options, { ...host, prepare })
  return {
    core,
    offering: () => offerings.get(core.current) as Offering,
    elicitations: options.clientApprovals ? createElicitations() : undefined,
    acceptsSigned: Boolean(options.approvalKeys?.length),
  }
}

function offer({ policy, config }: Deployment, { toolkit, baseUrl }: McpOptions): Offering {
  const { manifest } = policy
  const pageSize = Math.max(SMALLEST_PAGE, Math.ceil(manifest.tools.length / MOST_PAGES))
  const schemaLimit = Math.floor(SCHEMA_CHARACTERS_A_PAGE / pageSize)
  return {
    toolkit: createToolkit(policy, { ...toolkit, config, baseUrl }),
    exporter: createExporter(manifest, { format: 'mcp', schemaLimit }),
    pageSize,
  }
}
