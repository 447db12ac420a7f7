import { Denial, quote } from '../base/denial.js'
import { ToolsealError } from '../base/errors.js'
import type { Tool } from '../manifest/types.js'
import { denial } from '../pipeline/pipeline.js'
import type { AllowedCall, WayIn } from '../pipeline/types.js'
import { suggestTool } from '../policy/access.js'
import type { Caller, Decision } from '../policy/types.js'
import type { OfferedLinks } from '../store/store.js'
import { DISCOVERY_TOOLS, type DiscoveryKind, type GenericTool } from '../tool-set/generic-tools.js'
import { type Catalog, listTools } from './catalog.js'
import { discover } from './generic/discovery.js'
import { asGenericCall, decideGeneric, genericArguments } from './generic/generic.js'
import { nameOfLink, type Offer, type Offers, offerPage, offersTo, withOffer } from './paging/offers.js'
import { fetchPages } from './paging/pages.js'
import { pathSeenBy } from './pinned.js'
import type { CallToSend } from './redirects.js'
import { denyMarked } from './results/marks.js'
import { allowedResult } from './results/result.js'
import { notesOnUndeclared } from './results/undeclared.js'
import { applyView, checkView, takeView, type View, viewArguments } from './results/view.js'
import type { ToolResult } from './types.js'

/**
 * The pipeline's steps for a call of a typed, generic or discovery tool. `argumentsIn` may throw a `Denial`. A server
 * gives the `links` of its store.
 */
export function toolCallSteps(
  name: string,
  argumentsIn: (catalog: Catalog, caller: Caller) => unknown,
  signal?: AbortSignal,
  links?: OfferedLinks,
): Pick<WayIn<Catalog, ToolResult>, 'decide' | 'send'> {
  const genericIn = ({ set }: Catalog): GenericTool | undefined => set.generic.find((tool) => tool.name === name)
  const offersIn = (catalog: Catalog, caller: Caller): Offers =>
    offersTo(caller, catalog.policy, links ?? catalog.offeredLinks)
  // These outlast an approval, which is given for the operation's own arguments.
  let view: View
  let offer: Offer | undefined

  async function decideAsked(catalog: Catalog, caller: Caller): Promise<Decision> {
    const { decision, args, view: asked } = decideToolCall(catalog, caller, name, argumentsIn(catalog, caller))
    view = asked
    if (view.page) offer = await offersIn(catalog, caller).find(view.page)
    const generic = genericIn(catalog)
    const isUndescribed = decision.code === 'undeclared-parameter' || decision.code === 'unknown-route'
    if (!generic || !isUndescribed || view.page) return decision
    // The endpoint may be a link that this caller was given.
    const { endpoint, params, ...rest } = args as { endpoint: string; params?: object }
    if (Object.keys(params ?? {}).length === 0) offer = await offersIn(catalog, caller).find(nameOfLink(endpoint))
    return offer ? decideGenericTool(catalog, caller, generic, { ...rest, endpoint: offer.url }) : decision
  }

  return {
    async decide(catalog, caller, approved) {
      const decided = approved
        ? catalog.decideCall(approved.call, caller, approved.approval)
        : await decideAsked(catalog, caller)
      const isKept = decided.outcome === 'allow' || decided.code === 'unknown-tool'
      const decision = isKept ? decided : { ...decided, reasons: withToolNames(catalog, decided.reasons, decided.tool) }
      if (decision.outcome === 'deny') return decision
      const { policy } = catalog
      const tool = isDiscovery(genericIn(catalog)?.kind) ? undefined : policy.tool(decision.tool as string)
      return unlessDenied(decision.tool, () => {
        checkView(view, tool, policy.manifest.$defs)
        if (tool && !tool.annotations.readOnly) denyMarked(decision.arguments)
        return view.page || offer ? withOffer(policy, decision, offer) : decision
      })
    },
    async send(call) {
      const { source, caller } = call
      const kind = genericIn(source)?.kind
      const result = isDiscovery(kind)
        ? await discoveryResult(call, kind, view)
        : await operationResult({ ...call, signal }, view, offersIn(source, caller), kind !== undefined)
      const notes = withToolNames(source, result.notes, result.tool)
      return { ...result, notes, view: { maxTokens: source.options.maxResultTokens, ...result.view } }
    },
  }
}

/** The policy's decision on a call, without the toolkit's own arguments. */
export function decideToolCall(catalog: Catalog, caller: Caller, name: string, given: unknown) {
  const generic = catalog.set.generic.find((tool) => tool.name === name)
  const [view, args] = takeView(catalog.set.typedNamed(name), given)
  const decision = generic
    ? decideGenericTool(catalog, caller, generic, args)
    : decideTyped(catalog, caller, name, args)
  return { decision, view, args }
}

async function operationResult(call: CallToSend, view: View, offers: Offers, isGeneric: boolean): Promise<ToolResult> {
  const { policy } = call.source
  const { $defs } = policy.manifest
  const tool = policy.tool(call.decision.tool as string) as Tool
  const undeclared = notesOnUndeclared(tool, call.decision.arguments ?? {}, $defs)
  const { result, onward } = await fetchPages(call)
  const shown = applyView({ ...result, notes: [...undeclared, ...result.notes] }, view, tool, $defs)
  if (!onward) return shown
  const page = await offerPage(offers, onward)
  const args = isGeneric ? asGenericCall(policy, tool, onward.decision) : onward.decision.arguments
  return { ...shown, next: { ...args, ...viewArguments(view, page) } }
}

/** The policy names operations, and a model knows them with the prefix. What is quoted, or a grant, stays as it is. */
function withToolNames({ options, policy, set }: Catalog, texts: string[], called?: string): string[] {
  if (options.prefix === undefined) return texts
  const rename = (word: string): string => {
    // Another operation's name may be a plain word of the sentence.
    const tool = word === called || /.[^a-z]/.test(word) ? policy.tool(word) : undefined
    return tool ? set.nameOf(tool) : word
  }
  return texts.map((text) => text.replace(/"[^"]*"|[\w:/-]*[\w-]/g, rename))
}

function decideTyped(catalog: Catalog, caller: Caller, name: string, args: unknown): Decision {
  const { policy, set } = catalog
  const typed = set.typedNamed(name)
  if (typed) return catalog.decideCall({ tool: typed.name, arguments: args }, caller)
  const tool = policy.tool(name)
  const names = listTools(catalog, caller).tools.map((listed) => listed.name)
  const howToCall = (known: Tool): string =>
    set.reach(known) === 'typed'
      ? ` Call ${set.nameOf(known)}.`
      : ` Call ${set.generic.find(({ kind }) => kind === known.http.method)?.name} with the endpoint ${pathSeenBy(policy, known, caller)}.`
  const advice =
    tool && catalog.offers(tool, caller) ? howToCall(tool) : suggestTool(String(name), names, catalog.definition)
  return denial('unknown-tool', `There is no tool named ${quote(String(name))}.${advice}`)
}

function decideGenericTool(catalog: Catalog, caller: Caller, tool: GenericTool, given: unknown): Decision {
  return unlessDenied(tool.name, () => {
    const args = genericArguments(tool, given)
    if (!isDiscovery(tool.kind)) return decideGeneric(catalog, caller, tool.kind, args)
    const reasons = ['Discovery shows only what the caller could be allowed.']
    return { outcome: 'allow', code: 'allowed', tool: tool.name, reasons, arguments: args }
  })
}

function unlessDenied(tool: string | undefined, decide: () => Decision): Decision {
  try {
    return decide()
  } catch (error) {
    if (!(error instanceof Denial)) throw error
    return { outcome: 'deny', code: error.code, tool, reasons: error.reasons }
  }
}

export function isDiscovery(kind: string | undefined): kind is DiscoveryKind {
  return DISCOVERY_TOOLS.some((discovery) => discovery === kind)
}

async function discoveryResult(
  { source, caller, decision }: AllowedCall<Catalog>,
  kind: DiscoveryKind,
  { offset, find, names }: View,
): Promise<ToolResult> {
  // An input schema is of no use in part.
  const view =
    kind === 'describe_operation'
      ? { maxTokens: Number.MAX_SAFE_INTEGER }
      : { offset, find, repeatWith: { offset: names.offset } }
  try {
    return allowedResult(decision, { body: await discover(source, caller, kind, decision.arguments ?? {}), view })
  } catch (error) {
    if (!(error instanceof ToolsealError)) throw error
    return allowedResult(decision, { ok: false, code: error.code, notes: [error.message] })
  }
}
