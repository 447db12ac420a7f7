import contextSchema from '../../schemas/options/CallContext.json' with { type: 'json' }
import pageSchema from '../../schemas/options/PageRequest.json' with { type: 'json' }
import optionsSchema from '../../schemas/options/ToolkitOptions.json' with { type: 'json' }
import { deny } from '../base/denial.js'
import { checkOptions, expectArgument } from '../base/options.js'
import type { ProviderFormat, ToolByFormat } from '../export/types.js'
import { runPipeline } from '../pipeline/pipeline.js'
import { parseWhole } from '../policy/secrets/mask.js'
import type { Caller, Policy } from '../policy/types.js'
import type { ToolDefinition } from '../tool-set/types.js'
import { createUpstream } from '../upstream/upstream.js'
import { parseJson } from '../wire/json.js'
import { recordNames, takeApi, unambiguousArguments } from './adapters/clashes.js'
import {
  PAUSES,
  type Pauses,
  preview,
  rememberPause,
  resuming,
  type Shown,
  shownOf,
  takePause,
} from './adapters/pause.js'
import { type AnswerTo, type ProviderToolCall, type Translation, translate } from './adapters/providers.js'
import { type BudgetStore, budgetStore } from './budgets.js'
import { toolCallSteps } from './call.js'
import { type Catalog, createCatalog, listTools, type Page, type PageRequest } from './catalog.js'
import { contextSteps, denialFor } from './context.js'
import type { ToolkitOptions } from './options.js'
import { refusalResult } from './results/result.js'
import { requiringViewArguments } from './results/view.js'
import type { CallContext, ToolResult } from './types.js'

export interface Toolkit {
  /** The current policy, with the base URL applied. */
  readonly policy: Policy
  /** The same toolkit for another caller. It shares connections, tokens, the cache, the rate limit and the record of budgets. */
  as(context: CallContext): Toolkit
  /** The definitions of the tools that the caller could use, a page at a time or all at once. */
  list(page?: PageRequest, context?: CallContext): Page<ToolDefinition>
  /** Those tools as a provider takes them. */
  tools<F extends ProviderFormat>(format: F, context?: CallContext): ToolByFormat[F][]
  /** Decides a call and, if it is allowed, makes it. A denial or a failure is a result, never an exception. */
  call(name: string, args?: unknown, context?: CallContext): Promise<ToolResult>
  /** Makes an OpenAI or Anthropic tool call, and returns what to send back to that provider. */
  answer<C extends ProviderToolCall>(toolCall: C, context?: CallContext): Promise<AnswerTo<C>>
  /** Ends the connection to Redis, for every view. Only the option `redis` makes it needed. */
  close(): Promise<void>
  /** For the adapters. */
  readonly [PAUSES]: Pauses
}

type ArgumentsIn = (catalog: Catalog, caller: Caller) => unknown

/**
 * Lets an agent call an API through a verified manifest. Give a function for a policy that can be swapped.
 *
 * @example
 * const toolkit = createToolkit(policy, { caller: { id: 'agent-7' }, auth: { type: 'bearer', token } })
 * const { ok, body } = await toolkit.call('getOrder', { orderId: '7' })
 */
export function createToolkit(source: Policy | (() => Policy), options: ToolkitOptions = {}): Toolkit {
  checkOptions(options, optionsSchema)
  const current = typeof source === 'function' ? source : () => source
  const upstream = createUpstream(options)
  const catalogs = new WeakMap<Policy, Catalog>()
  const catalog = (): Catalog => {
    const policy = current()
    expectArgument(policy, 'decideCall', 'the policy from `loadPolicy`, or a function that returns it')
    if (!catalogs.has(policy)) catalogs.set(policy, createCatalog(policy, options, upstream))
    return catalogs.get(policy) as Catalog
  }
  // Options that do not fit the first policy fail the start.
  catalog()
  const { caller, approve, onDecision, signal } = options
  return viewOf(catalog, budgetStore(options), { caller, approve, onDecision, signal })
}

function viewOf(catalog: () => Catalog, budgets: BudgetStore, base: CallContext): Toolkit {
  const list: Toolkit['list'] = (page, context = {}) => {
    checkOptions(page, pageSchema)
    return listTools(catalog(), merge(base, context).caller, page)
  }

  /** The toolkit's way in. What cannot be evaluated is denied, and nothing that throws here has sent a request. */
  async function call(name: string, argumentsIn: ArgumentsIn, own: CallContext, shown?: Shown): Promise<ToolResult> {
    let interrupt: unknown
    try {
      const context = merge(base, own)
      const { identify, askApproval, ...host } = contextSteps(context, budgets.open, (error) => {
        interrupt = error
      })
      const steps = toolCallSteps(name, argumentsIn, context.signal)
      const way = { via: 'toolkit', current: catalog, identify, askApproval, ...steps }
      const { decision, result } = await runPipeline(host, shown ? resuming(way, shown) : way)
      if (!interrupt) return result ?? refusalResult(decision)
    } catch (error) {
      return refusalResult(denialFor(error))
    }
    throw interrupt
  }

  const pauseOwner = (): unknown[] => [catalog().policy.manifest.api.id, base.caller?.id]
  const pauses: Pauses = {
    approve: base.approve,
    preview: (name, args) =>
      preview(
        // The call itself tells `onDecision` before it asks the program's `approve`.
        contextSteps(base.approve ? { caller: base.caller } : base, budgets.open),
        catalog,
        toolCallSteps(name, (current) => unambiguousArguments(current, name, args)),
      ),
    shownOf: (decision) => shownOf(catalog().policy, base.caller, decision),
    call: (name, args, context) => call(name, (current) => unambiguousArguments(current, name, args), context),
    // What was shown names its API.
    resume: (shown, name, args, context) => call(name, (current) => takeApi(current, name, args).args, context, shown),
    async remember(paused, decision) {
      const shown = pauses.shownOf(decision)
      await rememberPause(await budgets.pauses(), pauseOwner(), paused, shown)
    },
    take: async (paused) => takePause(await budgets.pauses(), pauseOwner(), paused),
  }

  return {
    get policy() {
      return catalog().hostPolicy
    },
    as: (context) => viewOf(catalog, budgets, merge(base, context)),
    close: budgets.close,
    [PAUSES]: pauses,
    list,
    tools(format, context) {
      const { tools } = list({}, context)
      recordNames(catalog(), merge(base, context ?? {}).caller as Caller, tools)
      const isCounted = format === 'anthropic' && catalog().options.strict
      return catalog()
        .exporter(format)
        .exportTools(isCounted ? tools.map(requiringViewArguments) : tools).tools
    },
    call: (name, args, context = {}) => call(name, () => args, context),
    async answer(toolCall, context = {}) {
      const translation = translate(toolCall)
      const result = await call(translation.name, (...asked) => argumentsOf(translation, ...asked), context)
      return translation.answer(result) as AnswerTo<typeof toolCall>
    },
  }
}

/** The nearer value wins, even `undefined`, but no view can hide decisions from a hook further out. */
function merge(outer: CallContext, inner: CallContext): CallContext {
  // A misspelt `caller` would leave the outer one, and its grants, in force.
  checkOptions(inner, contextSchema)
  const [first, second] = [outer.onDecision, inner.onDecision]
  const both: CallContext['onDecision'] = async (event) => {
    await first?.(event)
    await second?.(event)
  }
  return { ...outer, ...inner, onDecision: first && second ? both : (first ?? second) }
}

function argumentsOf({ format, name, input }: Translation, catalog: Catalog, caller: Caller): unknown {
  const args = format === 'anthropic' ? input : parseArguments(String(input || '{}'))
  const definition = catalog.definition(name, caller)
  const restored = definition ? catalog.exporter(format).restoreArguments(definition, args) : args
  return unambiguousArguments(catalog, name, restored)
}

function parseArguments(text: string): unknown {
  if (parseWhole(text) === undefined) deny('invalid-arguments', 'The arguments are not valid JSON.')
  return parseJson(text, 'The text of the arguments', 'invalid-arguments')
}
