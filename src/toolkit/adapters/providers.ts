import { ToolsealError } from '../../base/errors.js'
import { resultText } from '../results/result.js'
import type { ToolResult } from '../types.js'

/** An entry of `message.tool_calls` in OpenAI's Chat Completions API. */
export interface OpenAiToolCall {
  type: 'function'
  id: string
  function: { name: string; arguments: string }
}

/** An item of `output` in OpenAI's Responses API. */
export interface OpenAiResponsesToolCall {
  type: 'function_call'
  call_id: string
  name: string
  arguments: string
}

/** A block of `content` in Anthropic's Messages API. */
export interface AnthropicToolCall {
  type: 'tool_use'
  id: string
  name: string
  input: unknown
}

export type ProviderToolCall = OpenAiToolCall | OpenAiResponsesToolCall | AnthropicToolCall

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const

/** A picture that the providers' models can see. */
export interface Image {
  mediaType: (typeof IMAGE_TYPES)[number]
  base64: string
}

export interface OpenAiAnswer {
  role: 'tool'
  tool_call_id: string
  content: string
}

export interface OpenAiResponsesAnswer {
  type: 'function_call_output'
  call_id: string
  output: string | ({ type: 'input_text'; text: string } | { type: 'input_image'; image_url: string })[]
}

type AnthropicImage = { type: 'image'; source: { type: 'base64'; media_type: Image['mediaType']; data: string } }

export interface AnthropicAnswer {
  type: 'tool_result'
  tool_use_id: string
  content: string | ({ type: 'text'; text: string } | AnthropicImage)[]
  is_error: boolean
}

export type AnswerTo<C extends ProviderToolCall> = C extends OpenAiToolCall
  ? OpenAiAnswer
  : C extends OpenAiResponsesToolCall
    ? OpenAiResponsesAnswer
    : AnthropicAnswer

/** A provider's tool call in common terms, and how to answer it in the provider's. */
export interface Translation {
  format: 'openai' | 'openai-responses' | 'anthropic'
  name: string
  /** A value from Anthropic, and JSON text from OpenAI. */
  input: unknown
  answer(result: ToolResult): AnswerTo<ProviderToolCall>
}

export function translate(call: ProviderToolCall): Translation {
  switch (call?.type) {
    case 'function':
      return {
        format: 'openai',
        name: call.function.name,
        input: call.function.arguments,
        answer: (result) => ({ role: 'tool', tool_call_id: call.id, content: resultText(result) }),
      }
    case 'function_call':
      return {
        format: 'openai-responses',
        name: call.name,
        input: call.arguments,
        answer: (result) => ({ type: 'function_call_output', call_id: call.call_id, output: responsesOutput(result) }),
      }
    case 'tool_use':
      return {
        format: 'anthropic',
        name: call.name,
        input: call.input,
        answer: (result) => ({
          type: 'tool_result',
          tool_use_id: call.id,
          content: anthropicContent(result),
          is_error: !result.ok,
        }),
      }
    default:
      throw new ToolsealError(
        'tool-call-invalid',
        'Give one tool call, whose type is function, function_call or tool_use.',
      )
  }
}

function responsesOutput(result: ToolResult): OpenAiResponsesAnswer['output'] {
  const image = imageOf(result)
  if (!image) return resultText(result)
  return [
    { type: 'input_text', text: resultText(result, { attached: true }) },
    { type: 'input_image', image_url: `data:${image.mediaType};base64,${image.base64}` },
  ]
}

function anthropicContent(result: ToolResult): AnthropicAnswer['content'] {
  const image = imageOf(result)
  if (!image) return resultText(result)
  return [
    { type: 'text', text: resultText(result, { attached: true }) },
    { type: 'image', source: { type: 'base64', media_type: image.mediaType, data: image.base64 } },
  ]
}

/** A provider refuses the whole request for a picture that was cut, so only a whole one is attached. */
export function imageOf(result: ToolResult): Image | undefined {
  const { ok, mediaType, truncated } = result
  const bytes = attachableOf(result)
  const type = IMAGE_TYPES.find((known) => known === mediaType)
  if (!ok || truncated || !type || !bytes) return undefined
  return { mediaType: type, base64: Buffer.from(bytes).toString('base64') }
}

/** As base64 it stays under Anthropic's 5 MB for a picture, and the official MCP client's 10 MB for a message. */
const MOST_ATTACHED_BYTES = 3 * 1024 * 1024

/** Binary content that is small enough to go beside the text. */
export function attachableOf({ body }: ToolResult): Uint8Array | undefined {
  return body instanceof Uint8Array && body.length <= MOST_ATTACHED_BYTES ? body : undefined
}
