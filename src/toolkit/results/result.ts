import optionsSchema from '../../../schemas/options/ResultTextOptions.json' with { type: 'json' }
import { quote } from '../../base/denial.js'
import { ToolsealError } from '../../base/errors.js'
import { checkOptions } from '../../base/options.js'
import type { Tool } from '../../manifest/types.js'
import type { HostDecision } from '../../pipeline/types.js'
import { REDACTED } from '../../policy/secrets/mask.js'
import type { Decision } from '../../policy/types.js'
import { isShownHeader, readContent } from '../../upstream/content.js'
import { writeJson } from '../../upstream/exact-json.js'
import { ExchangeFailure, kindOf } from '../../upstream/failure.js'
import type { Removed } from '../../upstream/types.js'
import { resolveLink } from '../../upstream/url.js'
import { type Hop, isRedirect, mayBeDone } from '../redirects.js'
import type { ToolResult } from '../types.js'
import { fitBody } from './fit.js'
import { withFileDecoded } from './readable.js'
import { estimateTokens } from './tokens.js'
import { cutJsonOf } from './view.js'

const MAY_HAVE_ACTED = 'The request may have taken effect. Check before you repeat it.'
const STILL_OPEN = 'The response is a stream that was still open. This is what had come when it was closed.'
const NOT_SEARCHED = 'The content was not searched, since it cannot be read as text.'
const PAST_THE_CUT =
  'The rest was not read, searched or selected from. Ask for less if the API allows, or have the operator raise maxResponseBytes (--max-response).'
const MOST_NAMED_FIELDS = 10

export function refusalResult(decision: HostDecision): ToolResult {
  const { outcome, tool, reasons } = decision
  const code = decision.errorCode ?? decision.code
  const notes = outcome === 'needs-approval' ? [...reasons, 'No approval was given, so nothing was sent.'] : reasons
  return { ok: false, outcome, code, ...(tool !== undefined && { tool }), notes, decision }
}

export function allowedResult(decision: Decision, rest: Partial<ToolResult>): ToolResult {
  return {
    ok: true,
    outcome: 'allow',
    code: 'ok',
    tool: decision.tool,
    ...rest,
    notes: [...(decision.notes ?? []), ...(rest.notes ?? [])],
    decision,
  }
}

export function responseResult(decision: Decision, hop: Hop, maxBytes: number): ToolResult {
  const { tool, response } = hop
  const { status, truncated, repeated } = response
  const { notes, ...content } = readContent(response)
  const ok = succeeded(hop)
  const isInDoubt = mayBeDone(hop) || (!tool.annotations.readOnly && (repeated || status >= 500))
  if (!ok && isInDoubt) notes.push(MAY_HAVE_ACTED)
  if (response.open) notes.push(STILL_OPEN + (tool.annotations.readOnly ? '' : ' Do not repeat the call for more.'))
  if (truncated) notes.push(`The body was cut after ${maxBytes} bytes. ${PAST_THE_CUT}`)
  return allowedResult(decision, {
    ok,
    code: isRedirect(response) ? 'redirect' : ok ? 'ok' : 'http-error',
    status,
    headers: Object.fromEntries(Object.entries(response.headers).filter(([name]) => isShownHeader(name, tool))),
    ...content,
    ...(truncated && { truncated }),
    notes: [...hop.notes, ...notesOnRemoved(response.removed), ...notes],
  })
}

function succeeded({ tool, request, response }: Hop): boolean {
  const { status, headers } = response
  if (!isRedirect(response)) return (status >= 200 && status < 300) || status === 304
  // For a download, the address on another origin is the answer.
  return tool.annotations.readOnly ? !resolveLink(headers.location as string, request.url) : status === 303
}

function notesOnRemoved({ fields = [], credential, body }: Removed = {}): string[] {
  const more = fields.length - MOST_NAMED_FIELDS
  const names = fields.slice(0, MOST_NAMED_FIELDS).map(quote).join(', ') + (more > 0 ? ` and ${more} more` : '')
  return [
    names && `These fields are masked as ${REDACTED}: ${names}. Leave them out when you write the data back.`,
    credential && `The response repeated a credential of the request, which is shown as ${REDACTED}.`,
    body,
  ].filter((note): note is string => Boolean(note))
}

export function failureResult(decision: Decision, tool: Tool | undefined, error: unknown): ToolResult {
  const isWrite = !tool?.annotations.readOnly
  const mayHaveActed = isWrite ? [MAY_HAVE_ACTED] : []
  if (!(error instanceof ToolsealError)) {
    const notes = [`A middleware of the host failed (${kindOf(error)}).`, ...mayHaveActed]
    return allowedResult(decision, { ok: false, code: 'internal-error', notes })
  }
  const { code, message } = error
  const { status, sent } = error instanceof ExchangeFailure ? error : { status: undefined, sent: false }
  if (isWrite && status !== undefined && status < 300)
    return allowedResult(decision, {
      code,
      status,
      notes: ['The request succeeded, so do not repeat it, but its response was lost.', message],
    })
  return allowedResult(decision, {
    ok: false,
    code,
    ...(status && { status }),
    notes: [message, ...(sent ? mayHaveActed : [])],
  })
}

const DEFAULT_TOKENS = 10_000
const PAGE_LINK = /<[^<>]*>\s*;\s*rel="?(?:next|prev|first)"?\s*(?:,\s*|$)/g

export interface ResultTextOptions {
  /** The host sends binary content beside the text. */
  attached?: boolean
  /** In place of the toolkit's `maxResultTokens`. @anyNumber @minimum 500 */
  maxTokens?: number
}

/** A result as JSON text for a model, within a budget of tokens. */
export function resultText(result: ToolResult, options: ResultTextOptions = {}): string {
  checkOptions(options, optionsSchema)
  const { ok, code, status, truncated, next, view = {} } = result
  const { attached, maxTokens = view.maxTokens ?? DEFAULT_TOKENS } = options
  const headers = { ...result.headers }
  // `next` says the same in fewer tokens.
  if (next && headers.link) headers.link = headers.link.replace(PAGE_LINK, '').replace(/,\s*$/, '')
  if (headers.link === '') delete headers.link
  const write = (notes: string[], content?: object): string =>
    writeJson({
      ok,
      code: code === 'ok' ? undefined : code,
      status,
      notes: notes.length > 0 ? notes : undefined,
      headers: Object.keys(headers).length > 0 ? headers : undefined,
      truncated,
      next,
      ...content,
    })
  const tokensAfter = (notes: string[]): number => maxTokens - estimateTokens(write(notes, { body: 0 }))

  if (result.body instanceof Uint8Array) {
    const { mediaType, body } = result
    const notes = view.find ? [...result.notes, NOT_SEARCHED] : result.notes
    // A token holds about one byte of base64.
    const base64 = attached || body.length * 1.1 > tokensAfter(notes) ? undefined : Buffer.from(body).toString('base64')
    const note = attached ? 'The content is attached.' : 'The content is binary, and too large to show.'
    return write(base64 === undefined ? [...notes, note] : notes, { mediaType, bytes: body.length, base64 })
  }
  const readable = withFileDecoded(cutJsonOf(result) ?? result.body, view, truncated)
  const isUnsearched = view.find && readable.isUndecoded
  const notes = [...result.notes, ...readable.notes, ...(isUnsearched ? [NOT_SEARCHED] : [])]
  const fitted = fitBody(readable.body, tokensAfter(notes), isUnsearched ? { ...view, find: undefined } : view)
  return write([...notes, ...fitted.notes], { body: fitted.body })
}
