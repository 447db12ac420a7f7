import { ToolMessage } from '@langchain/core/messages'
import { DynamicStructuredTool, type StructuredToolInterface, type ToolRunnableConfig } from '@langchain/core/tools'
import { refuseOption } from '../base/options.js'
import { type LangGraph, type Outcome, runInGraph } from './adapters/langgraph.js'
import { portableInput } from './adapters/portable-schema.js'
import type { Toolkit } from './toolkit.js'

export type { ApprovalInterrupt, LangGraph } from './adapters/langgraph.js'

/**
 * The toolkit's tools for LangChain.js. Each message's `artifact` is the whole result, binary content included. Given
 * LangGraph's `interrupt` and `task`, a call that needs approval pauses the graph.
 *
 * @example
 * const agent = createAgent({ model, tools: toLangChainTools(toolkit, { interrupt, task }), checkpointer })
 */
export function toLangChainTools(toolkit: Toolkit, langGraph?: LangGraph): StructuredToolInterface[] {
  if (langGraph !== undefined && !(typeof langGraph?.interrupt === 'function' && typeof langGraph.task === 'function'))
    refuseOption('Give both `interrupt` and `task`, from @langchain/langgraph.')
  return toolkit.tools('mcp').map(({ name, description, inputSchema }) => {
    const { schema, restore } = portableInput(inputSchema)
    // Gemini's client copies the schema key by key, and so sends the subset. The others write it as JSON, whole.
    Object.defineProperty(schema, 'toJSON', { value: () => inputSchema })
    const func = async (input: unknown, _: unknown, config?: ToolRunnableConfig): Promise<ToolMessage | string> => {
      const [id, { thread_id: thread, checkpoint_ns: node }] = [config?.toolCall?.id, config?.configurable ?? {}]
      const step = thread === undefined ? undefined : `${thread} ${node}`
      const call = { name, args: restore(input), id, step, context: config?.signal ? { signal: config.signal } : {} }
      const outcome = await runInGraph(toolkit, call, langGraph)
      return id === undefined ? outcome.content : messageOf(name, id, outcome)
    }
    const shown = new DynamicStructuredTool({ name, description, schema, func })
    // LangChain would check arguments itself, in another dialect, without saying what to correct or telling
    // `onDecision`. So the model is shown the schema, and the call runs through a twin that has none.
    const unchecked = new DynamicStructuredTool({ name, description, schema: {}, func })
    shown.call = unchecked.call.bind(unchecked)
    return shown
  })
}

function messageOf(name: string, id: string, { content, result }: Outcome): ToolMessage {
  return new ToolMessage({ name, tool_call_id: id, content, artifact: result, status: result.ok ? 'success' : 'error' })
}
