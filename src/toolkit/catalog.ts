import { ToolsealError } from '../base/errors.js'
import { assertBuiltWith } from '../config/assert-built-with.js'
import { createExporter } from '../export/exporter.js'
import type { Exporter, ProviderFormat } from '../export/types.js'
import type { Tool } from '../manifest/types.js'
import { denial } from '../pipeline/pipeline.js'
import type { Caller, Decision, Policy } from '../policy/types.js'
import { createSearch, type RankedSearch, type Search } from '../search/index.js'
import { memoryOfferedLinks } from '../store/memory.js'
import type { OfferedLinks } from '../store/store.js'
import type { GenericTool } from '../tool-set/generic-tools.js'
import { chooseToolSet, type ToolSet } from '../tool-set/tool-set.js'
import type { ToolDefinition } from '../tool-set/types.js'
import type { Upstream } from '../upstream/upstream.js'
import type { ToolkitOptions } from './options.js'
import { asSeenBy } from './pinned.js'
import { withViewArguments } from './results/view.js'

/** What the toolkit derives from one version of the manifest. Its decisions keep to the tool set. */
export interface Catalog extends Pick<Policy, 'decideCall' | 'decideRequest'> {
  /** It decides for a host that masks and keeps budgets, so it must not reach one that does not. */
  policy: Policy
  /** The policy as the host gave it. */
  givenPolicy: Policy
  /** The same with the base URL applied. */
  hostPolicy: Policy
  options: ToolkitOptions
  upstream: Upstream
  set: ToolSet
  /** The page links that callers were given, unless a server keeps them. */
  offeredLinks: OfferedLinks
  search(...query: Parameters<Search>): ReturnType<Search | RankedSearch>
  exporter<F extends ProviderFormat>(format: F): Exporter<F>
  /** The tool that a model knows by this name, as this caller is shown it. */
  definition(name: string, caller?: Caller): ToolDefinition | undefined
  /** Whether this caller could be allowed some call of the operation, through this toolkit. */
  offers(tool: Tool, caller: Caller | undefined): boolean
}

export interface PageRequest {
  cursor?: string
  /** @anyNumber */
  limit?: number
}

export interface Page<T> {
  tools: T[]
  /** Absent from the last page. */
  nextCursor?: string
}

export function createCatalog(given: Policy, options: ToolkitOptions, upstream: Upstream): Catalog {
  const hostPolicy = upstream.baseUrl === undefined ? given : given.withBaseUrl(upstream.baseUrl)
  const policy = hostPolicy.withMasking().withBudgets()
  const { manifest } = policy
  const set = chooseToolSet(manifest, options, options.prefix)
  // An operation with a server of its own is checked when it is called, so that one such cannot stop the rest.
  const typical = manifest.tools.find((tool) => !tool.http.servers && set.reach(tool)) ?? manifest.tools.find(set.reach)
  if (typical) upstream.checkDestination(policy.baseUrl ?? (typical.http.servers ?? manifest.api.servers)[0])
  assertBuiltWith(options.config ?? {}, manifest)

  function withinSet(decision: Decision): Decision {
    const tool = decision.tool === undefined ? undefined : policy.tool(decision.tool)
    if (!tool || set.reach(tool)) return decision
    return denial('outside-tool-set', 'This toolkit does not offer that operation.', tool.name)
  }

  let search: Search | RankedSearch | undefined
  const exporters = new Map<ProviderFormat, unknown>()
  return {
    policy,
    givenPolicy: given,
    hostPolicy,
    options,
    upstream,
    set,
    offeredLinks: memoryOfferedLinks(),
    decideCall: (...question) => withinSet(policy.decideCall(...question)),
    decideRequest: (...question) => withinSet(policy.decideRequest(...question)),
    search(query, searchOptions) {
      search ??= createSearch(manifest, { ranker: options.ranker })
      return search(query, searchOptions)
    },
    exporter<F extends ProviderFormat>(format: F) {
      const strict = options.strict && format !== 'mcp' && format !== 'gemini'
      if (!exporters.has(format)) exporters.set(format, createExporter(manifest, { format, strict }))
      return exporters.get(format) as Exporter<F>
    },
    definition(name, caller) {
      const tool = set.typedNamed(name)
      const found = tool ? asSeenBy(policy, tool, caller) : set.generic.find((generic) => generic.name === name)
      return found && withViewArguments(found, manifest.$defs)
    },
    offers: (tool, caller) => set.reach(tool) !== undefined && policy.permits(tool.name, caller),
  }
}

/** The generic tools, which are the same for every caller, and then the typed ones that this caller could use. */
export function listTools(
  { policy, set, offers }: Catalog,
  caller?: Caller,
  page: PageRequest = {},
): Page<ToolDefinition> {
  const shows = (tool: Tool | GenericTool): boolean => ('kind' in tool ? Boolean(caller?.id) : offers(tool, caller))
  const { tools, ...onward } = pageOf([...set.generic, ...set.typed], shows, page)
  const seen = tools.map((tool) => {
    if ('kind' in tool) return withViewArguments(tool, policy.manifest.$defs)
    const [definition, name] = [
      withViewArguments(asSeenBy(policy, tool, caller), policy.manifest.$defs),
      set.nameOf(tool),
    ]
    return name === tool.name ? definition : { ...definition, name }
  })
  return { tools: seen, ...onward }
}

/**
 * The next items that pass, from a list that ends in the manifest's order. A cursor holds the last name given, so it
 * survives a change of manifest.
 */
export function pageOf<T extends { name: string }>(
  items: T[],
  passes: (item: T) => boolean,
  { cursor, limit = Number.POSITIVE_INFINITY }: PageRequest,
): Page<T> {
  const tools: T[] = []
  for (let position = cursor === undefined ? 0 : positionAfter(items, cursor); position < items.length; position++) {
    const item = items[position] as T
    if (!passes(item)) continue
    const last = tools.at(-1)
    if (last && tools.length >= limit) return { tools, nextCursor: CURSOR_PREFIX + last.name }
    tools.push(item)
  }
  return { tools }
}

const CURSOR_PREFIX = 'after:'

function positionAfter(items: { name: string }[], cursor: string): number {
  if (!cursor.startsWith(CURSOR_PREFIX))
    throw new ToolsealError('cursor-invalid', 'The cursor is not one that a listing gave. List again without it.')
  const last = cursor.slice(CURSOR_PREFIX.length)
  const exact = items.findIndex(({ name }) => name === last)
  return 1 + (exact === -1 ? items.findLastIndex(({ name }) => name < last) : exact)
}
