import { type JSONSchema7, jsonSchema, type ModelMessage, type Tool, type ToolExecutionOptions } from 'ai'
import { PAUSES } from './adapters/pause.js'
import { type Image, imageOf } from './adapters/providers.js'
import { resultText } from './results/result.js'
import type { Toolkit } from './toolkit.js'
import type { ToolResult } from './types.js'

const NOT_PAUSED = 'Call again, and a person will be asked.'
const UNKNOWN_PAUSE =
  'This process has no record of the call that was shown. Processes share it through the option `state` or `redis`.'

/** What a step records of a call. The SDK stores and streams it, so it is plain JSON. */
export interface VercelToolOutput extends Pick<ToolResult, 'ok' | 'code' | 'status' | 'mediaType'> {
  /** What the model reads. */
  text: string
  /** Binary content, whole. */
  base64?: string
  /** The model is shown the binary content as a picture. */
  isImage?: true
}

/**
 * The toolkit's tools for the Vercel AI SDK. Unless the toolkit has `approve`, a call that needs approval pauses the loop.
 *
 * @example
 * await generateText({ model, tools: toVercelTools(toolkit), prompt, stopWhen: stepCountIs(10) })
 */
export function toVercelTools(toolkit: Toolkit): Record<string, Tool<unknown, VercelToolOutput>> {
  const tools = toolkit.tools('mcp').map(({ name, description, inputSchema }) => {
    const tool: Tool<unknown, VercelToolOutput> = {
      description,
      // With no `validate`, the SDK checks nothing: that is the policy's job.
      inputSchema: jsonSchema(inputSchema as JSONSchema7),
      strict: false,
      needsApproval: toolkit[PAUSES].approve ? undefined : (input, call) => needsApproval(toolkit, name, input, call),
      execute: async (input, call) => outputOf(await execute(toolkit, name, input, call)),
      toModelOutput: ({ output: { ok, text, isImage, base64, mediaType } }) => {
        if (!isImage) return { type: ok ? 'text' : 'error-text', value: text }
        const image = {
          type: 'image-data',
          data: base64 as string,
          mediaType: mediaType as Image['mediaType'],
        } as const
        return { type: 'content', value: [{ type: 'text', text }, image] }
      },
    }
    return [name, tool] as const
  })
  return Object.fromEntries(tools)
}

type Call = Pick<ToolExecutionOptions, 'toolCallId' | 'messages' | 'abortSignal'>

/** The SDK asks again on resuming. What was shown must not be replaced then, and `execute` judges it. */
async function needsApproval(toolkit: Toolkit, name: string, input: unknown, call: Call): Promise<boolean> {
  if (isApprovedIn(call)) return true
  const decision = await toolkit[PAUSES].preview(name, input)
  if (decision) await toolkit[PAUSES].remember([call.toolCallId, name, input], decision)
  return decision !== undefined
}

/** The SDK also runs a call that it never paused, and a history can be edited. So a yes counts only with our record. */
async function execute(toolkit: Toolkit, name: string, input: unknown, call: Call): Promise<ToolResult> {
  const pauses = toolkit[PAUSES]
  const context = call.abortSignal ? { signal: call.abortSignal } : {}
  const isResumed = !pauses.approve && isApprovedIn(call)
  const shown = isResumed && (await pauses.take([call.toolCallId, name, input]))
  if (shown) return pauses.resume(shown, name, input, { ...context, approve: () => true })
  const result = await pauses.call(name, input, context)
  if (pauses.approve || result.outcome !== 'needs-approval') return result
  return { ...result, notes: [...result.notes, isResumed ? UNKNOWN_PAUSE : NOT_PAUSED] }
}

/** As the SDK reads a history: only its last message resumes a call, and only one that has no result there. */
function isApprovedIn({ toolCallId, messages = [] }: Call): boolean {
  const last = messages.at(-1)
  if (last?.role !== 'tool') return false
  if (last.content.some((part) => part.type === 'tool-result' && part.toolCallId === toolCallId)) return false
  const isAsked = (approvalId: string, { role, content }: ModelMessage): boolean =>
    role === 'assistant' &&
    typeof content !== 'string' &&
    content.some(
      (part) =>
        part.type === 'tool-approval-request' && part.approvalId === approvalId && part.toolCallId === toolCallId,
    )
  return last.content.some(
    (part) =>
      part.type === 'tool-approval-response' &&
      part.approved === true &&
      messages.some((message) => isAsked(part.approvalId, message)),
  )
}

function outputOf(result: ToolResult): VercelToolOutput {
  const { ok, code, status, mediaType, body } = result
  const summary = { ok, code, status, mediaType }
  const image = imageOf(result)
  if (image) return { ...summary, text: resultText(result, { attached: true }), base64: image.base64, isImage: true }
  const base64 = body instanceof Uint8Array ? Buffer.from(body).toString('base64') : undefined
  return { ...summary, text: resultText(result), base64 }
}
