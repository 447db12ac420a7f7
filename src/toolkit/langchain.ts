import { ToolMessage } from '@langchain/core/messages'
import { DynamicStructuredTool, type StructuredToolInterface, type ToolRunnableConfig } from '@langchain/core/tools'
import { resultText } from './result.js'
import type { Toolkit } from './toolkit.js'

/**
 * The toolkit's tools for LangChain.js. Each message's `artifact` is the whole result, binary content included.
 *
 * @example
 * const agent = createAgent({ model, tools: toLangChainTools(toolkit) })
 */
export function toLangChainTools(toolkit: Toolkit): StructuredToolInterface[] {
  return toolkit.tools('mcp').map(({ name, description, inputSchema }) => {
    const func = async (input: unknown, _: unknown, config?: ToolRunnableConfig): Promise<ToolMessage | string> => {
      const result = await toolkit.call(name, input, config?.signal && { signal: config.signal })
      const content = resultText(result)
      const id = config?.toolCall?.id
      if (id === undefined) return content
      return new ToolMessage({
        name,
        tool_call_id: id,
        content,
        artifact: result,
        status: result.ok ? 'success' : 'error',
      })
    }
    const shown = new DynamicStructuredTool({ name, description, schema: inputSchema as object, func })
    // LangChain would check arguments itself, in another dialect, without saying what to correct or telling
    // `onDecision`. So the model is shown the schema, and the call runs through a twin that has none.
    const unchecked = new DynamicStructuredTool({ name, description, schema: {}, func })
    shown.call = unchecked.call.bind(unchecked)
    return shown
  })
}
