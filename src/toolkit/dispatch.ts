import { Denial, quote } from '../base/denial.js'
import { ToolsealError } from '../base/errors.js'
import { suggestTool } from '../policy/suggest.js'
import type { Decision } from '../policy/types.js'
import { DISCOVERY_TOOLS, type DiscoveryKind, type GenericTool } from '../tool-set/generic-tools.js'
import type { Upstream } from '../upstream/upstream.js'
import { type Catalog, listTools } from './catalog.js'
import { discover } from './discovery.js'
import { type Call, decideCall, denial, record, seekApproval } from './gate.js'
import { decideGeneric, genericArguments } from './generic.js'
import { execute } from './pages.js'
import { allowedResult, refusalResult } from './result.js'
import type { ToolResult } from './types.js'

/** What outlives a call. */
export interface Engine {
  upstream: Upstream
  /** The catalog of the policy that is current. */
  catalog(): Catalog
}

/** The one way from a tool's name to the API: decide, record, seek approval, execute. */
export async function dispatch(engine: Engine, first: Call, name: string, args: unknown): Promise<ToolResult> {
  const generic = first.catalog.set.generic.find((tool) => tool.name === name)
  const asked = await record(
    first,
    generic ? decideGenericTool(first, generic, args) : decideTyped(first, name, args),
    'call',
  )
  const [call, decision] =
    asked.outcome === 'needs-approval' ? await seekApproval(first, asked, engine.catalog) : [first, asked]
  if (decision.outcome !== 'allow') return refusalResult(decision)
  if (generic && isDiscovery(generic.kind)) return discoveryResult(call, generic.kind, decision)
  return execute(engine.upstream, call, decision)
}

function decideTyped(call: Call, name: string, args: unknown): Decision {
  const { catalog, context } = call
  if (catalog.definition(name) || !context.caller) return decideCall(call, { tool: name, arguments: args })
  const tool = catalog.policy.tool(name)
  const names = listTools(catalog, context.caller).tools.map((listed) => listed.name)
  const advice =
    tool && catalog.offers(tool, context.caller)
      ? ` Call ${tool.http.method} with the endpoint ${tool.http.path}.`
      : suggestTool(String(name), names, catalog.definition)
  return denial('unknown-tool', `There is no tool named ${quote(String(name))}.${advice}`)
}

function decideGenericTool(call: Call, tool: GenericTool, given: unknown): Decision {
  if (!call.context.caller?.id) return denial('no-caller', 'There is no authenticated caller.', tool.name)
  try {
    const args = genericArguments(tool, given)
    if (!isDiscovery(tool.kind)) return decideGeneric(call, tool.kind, args)
    const reasons = ['Discovery shows only what the caller could be allowed.']
    return { outcome: 'allow', code: 'allowed', tool: tool.name, reasons, arguments: args }
  } catch (error) {
    if (!(error instanceof Denial)) throw error
    return { outcome: 'deny', code: error.code, tool: tool.name, reasons: error.reasons }
  }
}

function isDiscovery(kind: string): kind is DiscoveryKind {
  return DISCOVERY_TOOLS.some((discovery) => discovery === kind)
}

function discoveryResult(call: Call, kind: DiscoveryKind, decision: Decision): ToolResult {
  try {
    return allowedResult(decision, { body: discover(call, kind, decision.arguments ?? {}) })
  } catch (error) {
    if (!(error instanceof ToolsealError)) throw error
    return allowedResult(decision, { ok: false, code: error.code, notes: [error.message] })
  }
}
