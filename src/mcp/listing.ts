// The tools that one caller is shown, over all the APIs that it may use.
import type { ListToolsResult } from '@modelcontextprotocol/server'
import { quote } from '../base/denial.js'
import { ToolsealError } from '../base/errors.js'
import { getOrCreate } from '../base/maps.js'
import type { Caller } from '../policy/types.js'
import type { ToolDefinition } from '../tool-set/types.js'
import { listTools } from '../toolkit/catalog.js'
import { estimateTokens } from '../toolkit/results/tokens.js'
import { VIEW_INSTRUCTIONS } from '../toolkit/results/view.js'
import type { Backend, McpCatalog } from './backend.js'

/** An API, and who the caller is there. */
export interface Access {
  backend: Backend
  caller: Caller
}

interface Size {
  tools: number
  tokens: number
}

/** OpenAI takes no more tools in a request, and more tokens would leave a model little room to work. */
const FITS: Size = { tools: 128, tokens: 100_000 }

const sizes = new WeakMap<McpCatalog, WeakMap<Caller, Size>>()
const tokensByTool = new WeakMap<ToolDefinition, number>()
const reported = new WeakSet<McpCatalog>()

/** Where no mode was chosen, the largest APIs give way to generic tools until the whole fits a model. */
function listedCatalogs(accesses: Access[]): McpCatalog[] {
  const listed = accesses.map(({ backend, caller }) => ({ backend, caller, catalog: backend.catalog() }))
  const shareOf = ({ catalog, caller }: (typeof listed)[number], of: keyof Size): number =>
    sizeOf(catalog, caller)[of] / FITS[of]
  for (;;) {
    const open = listed.filter(({ catalog }) => catalog.generic)
    const isOver = (of: keyof Size): boolean => listed.reduce((sum, each) => sum + shareOf(each, of), 0) > 1
    const over = open.length > 0 && (['tools', 'tokens'] as const).find(isOver)
    if (!over) return listed.map(({ catalog }) => catalog)
    const largest = open.reduce((most, each) => (shareOf(each, over) > shareOf(most, over) ? each : most))
    const { backend, caller, catalog } = largest
    const generic = catalog.generic?.() as McpCatalog
    // Beside an API whose mode was chosen, a small one would only grow.
    if (sizeOf(generic, caller)[over] >= sizeOf(catalog, caller)[over]) return listed.map((each) => each.catalog)
    if (!reported.has(catalog)) backend.core.notify('tools-too-many', TO_OPERATOR, catalog.policy.manifest.api.id)
    reported.add(catalog)
    largest.catalog = generic
  }
}

const TO_OPERATOR = `A caller whose tools would not fit a model (over ${FITS.tools}, or ${FITS.tokens} tokens) is served the generic tools. To choose yourself, give --mode.`

function sizeOf(catalog: McpCatalog, caller: Caller): Size {
  const byCaller = getOrCreate(sizes, catalog, () => new WeakMap<Caller, Size>())
  const tokensOf = (tool: ToolDefinition): number =>
    getOrCreate(tokensByTool, tool, () => estimateTokens(JSON.stringify(catalog.pageExporter.exportTool(tool))))
  return getOrCreate(byCaller, caller, () => {
    const { tools } = listTools(catalog, caller, { limit: FITS.tools + 1 })
    const tokens = tools.length > FITS.tools ? 0 : tools.reduce((sum, tool) => sum + tokensOf(tool), 0)
    return { tools: tools.length, tokens }
  })
}

/** They start with the APIs that gave way, if any did. */
export function instructionsFor(accesses: Access[]): string {
  const sentences = listedCatalogs(accesses).flatMap((catalog, index) => {
    if (catalog === accesses[index]?.backend.catalog()) return []
    const names = catalog.set.generic.map(({ name }) => name).join(', ')
    return `${catalog.policy.manifest.api.title} has too many operations to list each as a tool. Reach them with ${names}.`
  })
  return [...sentences, VIEW_INSTRUCTIONS].join('\n')
}

/** The API whose tool this is. A typed tool can be called even where generic ones are listed in its place. */
export function accessFor(accesses: Access[], name: string): Access & { ifUnknown?: string } {
  const isOwner = ({ backend }: Access): boolean => name.startsWith(`${backend.catalog().options.prefix}_`)
  const index = Math.max(0, accesses.findIndex(isOwner))
  const { backend, caller } = accesses[index] as Access
  const catalog = (): McpCatalog => {
    const [own, listed] = [backend.catalog(), listedCatalogs(accesses)[index] as McpCatalog]
    const isGeneric = listed.set.generic.some((tool) => tool.name === name)
    return !isGeneric && own.set.typedNamed(name) ? own : listed
  }
  const found = { backend: { ...backend, catalog }, caller }
  if (accesses.length === 1 || accesses.some(isOwner)) return found
  // The nearest name of the first API would lead a call that is meant for another there.
  const prefixes = accesses.map((access) => `${access.backend.catalog().options.prefix}_`).join(', ')
  return { ...found, ifUnknown: `There is no tool named ${quote(name)}. A name starts with its API: ${prefixes}.` }
}

/** With several APIs, a cursor starts with the prefix of the one that it is in. */
export function pageOfTools(accesses: Access[], cursor = ''): ListToolsResult {
  const catalogs = listedCatalogs(accesses)
  const labelOf = ({ options }: McpCatalog): string => (catalogs.length > 1 ? `${options.prefix}/` : '')
  const first = cursor ? catalogs.findIndex((catalog) => cursor.startsWith(labelOf(catalog))) : 0
  if (first === -1) throw new ToolsealError('cursor-invalid', 'The cursor is not one that a listing gave.')
  const tools: ListToolsResult['tools'] = []
  for (const [index, catalog] of catalogs.entries()) {
    if (index < first) continue
    const [label, limit] = [labelOf(catalog), Math.min(catalog.pageSize, catalogs[first]?.pageSize ?? 0) - tools.length]
    if (limit <= 0) return { tools, nextCursor: label }
    const within = (index === first && cursor.slice(label.length)) || undefined
    const page = listTools(catalog, accesses[index]?.caller, { cursor: within, limit })
    tools.push(...(page.tools.map((tool) => catalog.pageExporter.exportTool(tool)) as typeof tools))
    if (page.nextCursor) return { tools, nextCursor: label + page.nextCursor }
  }
  return { tools }
}
