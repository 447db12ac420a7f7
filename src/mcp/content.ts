import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server'
import type { RecordedDecision } from '../gateway/types.js'
import { imageOf } from '../toolkit/providers.js'
import { refusalResult, resultText } from '../toolkit/result.js'
import type { ToolResult } from '../toolkit/types.js'

/** The name of a signed approval, among a call's arguments or in its `_meta`. */
export const APPROVAL_KEY = 'toolseal/approval'
const RECEIPT_KEY = 'toolseal/receipt'
const CHALLENGE_KEY = 'toolseal/challenge'

export function resultContent(result: ToolResult, receipt: string): CallToolResult {
  const text = resultText(result, { attached: true })
  const attachments = result.body instanceof Uint8Array ? [attachment(result, result.body, receipt)] : []
  return { content: [{ type: 'text', text }, ...attachments], isError: !result.ok, _meta: { [RECEIPT_KEY]: receipt } }
}

export function refusalContent(decision: RecordedDecision): CallToolResult {
  const { challenge, receipt } = decision
  const result = refusalResult(decision)
  if (!challenge) return resultContent(result, receipt)
  const how = [`Send the approval as the extra argument "${APPROVAL_KEY}".`, `The challenge is ${challenge}`]
  const content = resultContent({ ...result, notes: [...result.notes, ...how] }, receipt)
  return { ...content, _meta: { ...content._meta, [CHALLENGE_KEY]: challenge } }
}

function attachment(result: ToolResult, bytes: Uint8Array, receipt: string): ContentBlock {
  const image = imageOf(result)
  if (image) return { type: 'image', data: image.base64, mimeType: image.mediaType }
  const { mediaType: mimeType = 'application/octet-stream', truncated } = result
  const data = Buffer.from(bytes).toString('base64')
  if (!truncated && mimeType.startsWith('audio/')) return { type: 'audio', data, mimeType }
  return { type: 'resource', resource: { uri: `urn:uuid:${receipt}`, mimeType, blob: data } }
}
