import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server'
import type { RecordedDecision } from '../gateway/types.js'
import { attachableOf, imageOf } from '../toolkit/adapters/providers.js'
import { refusalResult, resultText } from '../toolkit/results/result.js'
import type { ToolResult } from '../toolkit/types.js'

/** The name of a signed approval, among a call's arguments or in its `_meta`. */
export const APPROVAL_KEY = 'toolseal/approval'
const RECEIPT_KEY = 'toolseal/receipt'
const HELD_KEY = 'toolseal/held'
const CHALLENGE_KEY = 'toolseal/challenge'

export function resultContent(result: ToolResult, receipt: string): CallToolResult {
  const bytes = attachableOf(result)
  const text = resultText(result, { attached: bytes !== undefined })
  const attachments = bytes ? [attachment(result, bytes, receipt)] : []
  return { content: [{ type: 'text', text }, ...attachments], isError: !result.ok, _meta: { [RECEIPT_KEY]: receipt } }
}

export function refusalContent(decision: RecordedDecision): CallToolResult {
  const { challenge, approval, receipt } = decision
  const result = refusalResult(decision)
  // Where there is a page, a model has nothing to copy.
  const how = [`Send the approval as the extra argument "${APPROVAL_KEY}".`, `The challenge is ${challenge}`]
  const content = resultContent(
    { ...result, notes: [...result.notes, ...(challenge && !approval ? how : [])] },
    receipt,
  )
  const meta = { ...(challenge && { [CHALLENGE_KEY]: challenge }), ...(approval && { [HELD_KEY]: approval }) }
  return { ...content, _meta: { ...content._meta, ...meta } }
}

function attachment(result: ToolResult, bytes: Uint8Array, receipt: string): ContentBlock {
  const image = imageOf(result)
  if (image) return { type: 'image', data: image.base64, mimeType: image.mediaType }
  const { mediaType: mimeType = 'application/octet-stream', truncated } = result
  const data = Buffer.from(bytes).toString('base64')
  if (!truncated && mimeType.startsWith('audio/')) return { type: 'audio', data, mimeType }
  return { type: 'resource', resource: { uri: `urn:uuid:${receipt}`, mimeType, blob: data } }
}
