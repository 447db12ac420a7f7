import type { ServerResponse } from 'node:http'
import { pipeline } from 'node:stream/promises'
import { ToolsealError } from '../base/errors.js'
import { isJsonType } from '../base/media-type.js'
import { RECEIPT } from '../gateway/http/headers.js'
import type { Failure } from '../gateway/http/problem.js'
import type { Core, RecordedDecision } from '../gateway/types.js'
import type { Tool } from '../manifest/types.js'
import type { AllowedCall } from '../pipeline/types.js'
import { ExchangeFailure } from '../upstream/failure.js'
import type { StreamedResponse } from '../upstream/types.js'
import { splitUrl } from '../upstream/url.js'
import { headersForCaller } from './headers.js'
import { isUndescribed, Links, linkKey } from './links.js'
import { asItCame, observedTool } from './observed.js'
import { type CallerRequest, credentialsOf, type ProxiedApi } from './request.js'

/** The names of the fields that were masked. */
const MASKED = 'toolseal-masked'
const MOST_NAMED_FIELDS = 20

/** Sends an allowed request and passes its response on, or says why there is none. */
export async function forward(
  core: Core,
  call: AllowedCall<ProxiedApi>,
  asked: CallerRequest,
  response: ServerResponse,
  publicBase: string,
): Promise<'answered' | Failure> {
  const { source: api, caller, decision } = call
  const tool = decision.observed
    ? observedTool(api, asked, decision)
    : (api.policy.tool(decision.tool as string) as Tool)
  const request = decision.request ?? asItCame(api, asked, tool)
  const leaving = new AbortController()
  response.on('close', () => response.writableFinished || leaving.abort())
  if (response.destroyed) leaving.abort()

  let answer: StreamedResponse
  try {
    if (splitUrl(request.url).origin !== api.origin) throw otherServer(tool)
    const exchange = { tool, caller, request, signal: leaving.signal }
    answer = await api.upstream.stream(exchange, api.policy.manifest.api.credentials)
  } catch (error) {
    if (!(error instanceof ToolsealError)) throw error
    return failureOf(error, tool)
  }

  const links = new Links(request.url, publicBase)
  const headers = links.inHeaders(headersForCaller(answer.headers, credentialsOf(api.policy, tool)))
  headers[RECEIPT] = (decision as RecordedDecision).receipt
  const { fields = [] } = answer.removed ?? {}
  if (fields.length > 0) headers[MASKED] = fields.slice(0, MOST_NAMED_FIELDS).map(asHeaderWord).join(', ')
  const mayBePage = request.method === 'GET' && answer.status < 300
  const isJsonPage = mayBePage && isJsonType(headers['content-type'] ?? '')
  // A link is in the store before the caller sees it.
  const withLinks = async (bytes: Uint8Array): Promise<Uint8Array> => {
    const text = isJsonPage && bytes.length > 0 ? Buffer.from(bytes).toString('latin1') : ''
    const linked = links.inJson(text)
    if (mayBePage && links.pages.size > 0) await offer(core, call, asked, links.pages)
    return linked === text ? bytes : Buffer.from(linked, 'latin1')
  }

  const body = await withLinks(answer.body)
  if (!answer.pieces) {
    if (request.method !== 'HEAD' && answer.status !== 304 && answer.status !== 204)
      headers['content-length'] = String(body.length)
    response.writeHead(answer.status, headers).end(body)
    return 'answered'
  }
  response.writeHead(answer.status, headers).flushHeaders()
  // A failure from here on can only cut the connection, which every client takes for an error.
  await pipeline(
    answer.pieces,
    async function* (pieces) {
      for await (const piece of pieces) yield await withLinks(piece)
    },
    response,
  ).catch(() => {})
  return 'answered'
}

const asHeaderWord = (name: string): string => encodeURIComponent(name.slice(0, 64).toWellFormed())

/** Only the links that the description lacks need remembering, and an approval never covers a further page. */
async function offer(
  { offeredLinks }: Core,
  { source: { policy }, caller, decision }: AllowedCall<ProxiedApi>,
  { url, headers }: CallerRequest,
  targets: Set<string>,
): Promise<void> {
  const undescribed = [...targets].filter((url) => isUndescribed(policy.readCall({ method: 'GET', url, headers })))
  targets.clear()
  if (decision.code !== 'allowed' || undescribed.length === 0) return
  const isOwn = policy.lookup('GET', url, headers) !== undefined
  const ownPath = isOwn ? url.split('?', 1)[0] : await offeredLinks.find(linkKey(policy, caller, url))
  if (ownPath)
    await Promise.all(undescribed.map((target) => offeredLinks.add(linkKey(policy, caller, target), ownPath)))
}

function otherServer({ name }: Tool): ToolsealError {
  const message = `${name} has a server of its own, and the proxy's credential goes to one origin only. Serve that one apart, with its own \`base_url\`.`
  return new ToolsealError('base-url-missing', message)
}

function failureOf(error: ToolsealError, { annotations }: Tool): Failure {
  const { sent = false, status } = error instanceof ExchangeFailure ? error : {}
  const hasSucceeded = status !== undefined && status < 300
  const warning = hasSucceeded
    ? 'The request succeeded, so do not repeat it.'
    : 'The request may have taken effect. Check before you repeat it.'
  return { failure: error.code, reasons: [error.message, ...(sent && !annotations.readOnly ? [warning] : [])] }
}
