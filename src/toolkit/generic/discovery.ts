import { ToolsealError } from '../../base/errors.js'
import { compareText, type JsonObject } from '../../base/json.js'
import { didYouMean } from '../../base/suggest.js'
import type { Tool } from '../../manifest/types.js'
import type { Caller } from '../../policy/types.js'
import { toFilter, toHit } from '../../search/index.js'
import type { SearchHit } from '../../search/types.js'
import type { DiscoveryKind } from '../../tool-set/generic-tools.js'
import { type Catalog, pageOf } from '../catalog.js'
import { asSeenBy, pathSeenBy } from '../pinned.js'
import { outputOf } from '../results/view.js'
import { outline } from './outline.js'

interface Arguments {
  query: string
  name: string
  tag?: string
  method?: string
  limit?: number
  cursor?: string
}

type Visible = (tool: Tool) => boolean
type Answer = JsonObject | Promise<JsonObject>

const DISCOVERIES: Record<
  DiscoveryKind,
  (catalog: Catalog, args: Arguments, visible: Visible, caller: Caller) => Answer
> = {
  search_operations: async (catalog, { query, limit, tag, method }, filter, caller) => ({
    operations: hitsSeenBy(catalog, await catalog.search(query, { limit, tag, method, filter }), caller),
  }),
  describe_operation: describeOperation,
  list_operations: listOperations,
  list_tags: listTags,
}

/** Answers a discovery tool, whose arguments are valid. What the caller could not be allowed does not exist here. */
export function discover(catalog: Catalog, caller: Caller, kind: DiscoveryKind, args: JsonObject): Answer {
  return DISCOVERIES[kind](catalog, args as unknown as Arguments, (tool) => catalog.offers(tool, caller), caller)
}

/** Nobody needs to look up a value that a pin gives. */
function hitsSeenBy({ policy, set }: Catalog, hits: SearchHit[], caller: Caller): SearchHit[] {
  const isIdle = ({ supplies }: SearchHit): boolean =>
    supplies !== undefined && policy.pinned(supplies.tool, caller).some(({ at }) => at.join('.') === supplies.argument)
  const toolOf = (name: string): Tool => policy.tool(name) as Tool
  return hits
    .filter((hit) => !isIdle(hit))
    .map(({ supplies, ...hit }) => ({
      ...hit,
      name: set.nameOf(toolOf(hit.name)),
      path: pathSeenBy(policy, toolOf(hit.name), caller),
      ...(supplies && { supplies: { ...supplies, tool: set.nameOf(toolOf(supplies.tool)) } }),
    }))
}

function listOperations(
  catalog: Catalog,
  { tag, method, limit = 50, cursor }: Arguments,
  filter: Visible,
  caller: Caller,
): JsonObject {
  const passes = toFilter({ tag, method, filter })
  const { tools, ...onward } = pageOf(catalog.policy.manifest.tools, passes, { limit, cursor: cursor || undefined })
  return { operations: hitsSeenBy(catalog, tools.map(toHit), caller), ...onward }
}

function listTags({ policy }: Catalog, _: Arguments, visible: Visible): JsonObject {
  const counts = new Map<string, number>()
  for (const tool of policy.manifest.tools.filter(visible))
    for (const tag of tool.tags) counts.set(tag, (counts.get(tag) ?? 0) + 1)
  const tags = Array.from(counts, ([name, operations]) => ({ name, operations }))
  return { tags: tags.sort((a, b) => compareText(a.name, b.name)) }
}

function describeOperation(catalog: Catalog, { name }: Arguments, visible: Visible, caller: Caller): JsonObject {
  const { policy, set } = catalog
  const tool = set.typedNamed(name) ?? policy.tool(name)
  if (!tool || !visible(tool)) {
    const names = policy.manifest.tools.filter(visible).map(set.nameOf)
    throw new ToolsealError(
      'operation-unknown',
      `No operation that you can call has that name.${didYouMean(name, names)}`,
    )
  }
  const { description, tags, annotations, http } = tool
  const output = outline(outputOf(tool, policy.manifest.$defs))
  const [seen, path] = [asSeenBy(policy, tool, caller), pathSeenBy(policy, tool, caller)]
  const isTyped = set.reach(tool) === 'typed'
  return {
    name: set.nameOf(tool),
    method: http.method,
    path: http.query ? `${path}?${http.query}` : path,
    description,
    tags,
    annotations,
    callWith: isTyped ? set.nameOf(tool) : set.generic.find(({ kind }) => kind === http.method)?.name,
    ...(!isTyped && { whereArgumentsGo: placesOf(seen) }),
    inputSchema: catalog.exporter('mcp').exportTool(seen).inputSchema,
    ...(output && { output }),
  }
}

/** For each argument, the part of a generic call that takes it. A query may have dozens, which are told of together. */
function placesOf({ http, inputSchema }: Tool): JsonObject {
  const asked = Object.entries(http.arguments).filter(([argument]) => Object.hasOwn(inputSchema.properties, argument))
  return Object.fromEntries(
    asked.map(([argument, place]) => {
      if (place.in === 'query' && place.name === argument) return ['any other', 'params']
      if (place.in === 'body') return [argument, place.name === undefined ? 'body' : `body.${place.name}`]
      if (place.in === 'path') return [argument, `endpoint, for {${place.name}}`]
      return [argument, `${place.in === 'header' ? 'headers' : 'params'}.${place.name}`]
    }),
  )
}
