import { type JSONSchema7, jsonSchema, type Tool } from 'ai'
import { type Image, imageOf } from './providers.js'
import { resultText } from './result.js'
import type { Toolkit } from './toolkit.js'
import type { ToolResult } from './types.js'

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
 * The toolkit's tools for the Vercel AI SDK.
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
      execute: async (input, { abortSignal }) =>
        outputOf(await toolkit.call(name, input, abortSignal && { signal: abortSignal })),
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

function outputOf(result: ToolResult): VercelToolOutput {
  const { ok, code, status, mediaType, body } = result
  const summary = { ok, code, status, mediaType }
  const image = imageOf(result)
  if (image) return { ...summary, text: resultText(result, { attached: true }), base64: image.base64, isImage: true }
  const base64 = body instanceof Uint8Array ? Buffer.from(body).toString('base64') : undefined
  return { ...summary, text: resultText(result), base64 }
}
