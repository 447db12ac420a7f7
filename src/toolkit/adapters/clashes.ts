// A framework keeps one tool of each name, and we never see its merged list. So where the toolkits of two APIs have
// handed out one name, a model's call that either could take must say which API it means.
import { deny, quote } from '../../base/denial.js'
import { isObject } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import type { Caller, Policy } from '../../policy/types.js'
import type { ToolDefinition } from '../../tool-set/types.js'
import { decideToolCall, isDiscovery } from '../call.js'
import type { Catalog } from '../catalog.js'

/** By a tool's name and then by API id. The process must not keep a manifest that the program has let go. */
const owners = new Map<string, Map<string, WeakRef<Policy>>>()
/** For each policy and name: who last handed it out. */
const listings = new WeakMap<Policy, Map<string, { catalog: Catalog; caller: Caller }>>()
const warned = new Set<string>()

export function recordNames(catalog: Catalog, caller: Caller, tools: ToolDefinition[]): void {
  const policy = catalog.givenPolicy
  const [api, reference, listing] = [policy.manifest.api.id, new WeakRef(policy), { catalog, caller }]
  for (const { name } of tools) {
    getOrCreate(listings, policy, () => new Map()).set(name, listing)
    const [first] = getOrCreate(owners, name, () => new Map())
      .set(api, reference)
      .keys()
    if (first === api || warned.has(`${first} ${api}`)) continue
    warned.add(`${first} ${api}`)
    const message = `The toolkits for ${first} and ${api} both have a tool named ${name}, so a model's call that either could take is refused until it names its API. Give each the option \`prefix\`.`
    process.emitWarning(message, { type: 'ToolsealWarning', code: 'tool-names-clash' })
  }
}

/** A model's arguments without `_api`, and the API that they name. */
export function takeApi({ set }: Catalog, name: string, given: unknown): { args: unknown; meant?: unknown } {
  const key = apiArgument(set.typedNamed(name))
  if (!isObject(given) || !Object.hasOwn(given, key)) return { args: given }
  const { [key]: meant, ...args } = given
  return { args, meant }
}

/** The arguments of a model's call that is surely for this toolkit's API. It throws a `Denial`. */
export function unambiguousArguments(catalog: Catalog, name: string, given: unknown): unknown {
  const { id, title } = catalog.policy.manifest.api
  const { args, meant } = takeApi(catalog, name, given)
  const isRival = ([api, policy]: [string, WeakRef<Policy>]): boolean => api !== id && couldTake(policy, name, args)
  if (isDiscovery(catalog.set.generic.find((tool) => tool.name === name)?.kind)) return args
  if (meant ? meant === id : ![...(owners.get(name) ?? [])].some(isRival)) return args
  return deny(
    'api-ambiguous',
    `This call could be meant for another API, whose tool is also named ${quote(name)}. Nothing was sent. This tool reaches only ${title}: if you mean that API, call again with the extra argument "${apiArgument(catalog.set.typedNamed(name))}": "${id}". If not, tell the user that each toolkit needs the option \`prefix\`.`,
  )
}

function couldTake(reference: WeakRef<Policy>, name: string, args: unknown): boolean {
  const policy = reference.deref()
  const listing = policy && listings.get(policy)?.get(name)
  // A toolkit whose tools were all replaced may be gone, and then nothing tells its calls from ours.
  if (!listing) return true
  const { code, tool } = decideToolCall(listing.catalog, listing.caller, name, args).decision
  return code === 'undeclared-parameter' || (tool !== undefined && policy.tool(tool) !== undefined)
}

function apiArgument(tool: ToolDefinition | undefined, name = '_api'): string {
  return tool?.http && Object.hasOwn(tool.http.arguments, name) ? apiArgument(tool, `${name}_`) : name
}
