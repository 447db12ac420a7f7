import { setMaxListeners } from 'node:events'
import type { ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { pipeline } from 'node:stream/promises'
import { setImmediate as endOfTurn } from 'node:timers/promises'
import { ToolsealError } from '../base/errors.js'
import { isJsonType } from '../base/media-type.js'
import { tellCredentialRefused } from '../gateway/events.js'
import { RECEIPT } from '../gateway/http/headers.js'
import type { Failure } from '../gateway/http/problem.js'
import type { Core, RecordedDecision } from '../gateway/types.js'
import type { Tool } from '../manifest/types.js'
import type { AllowedCall } from '../pipeline/types.js'
import { ExchangeFailure } from '../upstream/failure.js'
import type { StreamedResponse } from '../upstream/types.js'
import { splitUrl } from '../upstream/url.js'
import { asWritten, headersForCaller } from './headers.js'
import { Links, offersTo } from './links.js'
import { asItCame, observedTool } from './observed.js'
import { type CallerRequest, credentialsOf, type ProxiedApi } from './request.js'

/** The names of the fields that were masked. */
const MASKED = 'toolseal-masked'
const MOST_NAMED_FIELDS = 20
const CALLER_LEFT = /^(?:ABORT_ERR|ERR_STREAM_PREMATURE_CLOSE)$/

const leavings = new WeakMap<Socket, AbortSignal>()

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

  const start = performance.now()
  let answer: StreamedResponse
  try {
    if (splitUrl(request.url).origin !== api.origin) throw otherServer(tool)
    const exchange = { tool, caller, request, signal: whenCallerLeaves(response) }
    answer = await call.recordResult(decision, api.upstream.stream(exchange, api.policy.manifest.api.credentials))
  } catch (error) {
    if (!(error instanceof ToolsealError)) throw error
    return failureOf(error, tool)
  }

  if (answer.status === 401 && api.upstream.isAuthenticated)
    tellCredentialRefused(core.notify, api.policy.manifest.api.id)

  const links = new Links(request.url, publicBase)
  const headers = links.inHeaders(headersForCaller(answer.headers, credentialsOf(api.policy, tool)))
  headers.push([RECEIPT, (decision as RecordedDecision).receipt])
  const { fields = [] } = answer.removed ?? {}
  if (fields.length > 0) headers.push([MASKED, fields.slice(0, MOST_NAMED_FIELDS).map(asHeaderWord).join(', ')])
  const mayBePage = request.method === 'GET' && answer.status < 300
  const isJsonPage = mayBePage && isJsonType(answer.headers['content-type'] ?? '')
  // A link is in the store before the caller sees it.
  const withLinks = async (bytes: Uint8Array): Promise<Uint8Array> => {
    const linked = isJsonPage ? links.inJson(bytes) : bytes
    // An approval never covers a further page.
    if (mayBePage && decision.code === 'allowed' && links.pages.size > 0)
      await offersTo(caller, api.policy, core.offeredLinks).add(asked, links.pages)
    links.pages.clear()
    return linked
  }

  const body = await withLinks(answer.body)
  const statedLength = answer.headers['content-length']
  if (!answer.pieces) {
    const hasBody = request.method !== 'HEAD' && answer.status !== 304 && answer.status !== 204
    // Answers that leave together wake their reader once, which under load saves an eighth of the time.
    await endOfTurn()
    response.writeHead(answer.status, asWritten(headers, hasBody ? String(body.length) : statedLength)).end(body)
    return 'answered'
  }
  // `flushHeaders` would encode them a second time.
  response.writeHead(answer.status, asWritten(headers, statedLength)).write(Buffer.alloc(0))
  // A failure from here on can only cut the connection, which every client takes for an error.
  await pipeline(
    answer.pieces,
    async function* (pieces) {
      // A later piece starts in the midst of a page or with another event, so what looks like a link there is data.
      let isFirst = true
      for await (const piece of pieces) {
        yield isFirst ? await withLinks(piece) : piece
        isFirst &&= piece.every((byte) => byte <= 0x20)
      }
    },
    response,
  ).catch(({ code }: NodeJS.ErrnoException) => {
    // Its status is in the log already, where it would pass for a whole response.
    const failure = CALLER_LEFT.test(code ?? '') ? 'cancelled' : 'response-unreadable'
    const ms = Math.round(performance.now() - start)
    core.recordResult?.(decision as RecordedDecision, { status: answer.status, failure, ms })
  })
  return 'answered'
}

/** It follows the connection, since a pipelined response that waits for its turn is never closed. */
function whenCallerLeaves({ req: { socket } }: ServerResponse): AbortSignal {
  const known = leavings.get(socket)
  if (known) return known
  const leaving = new AbortController()
  setMaxListeners(0, leaving.signal)
  if (socket.destroyed) leaving.abort()
  socket.once('close', () => leaving.abort())
  leavings.set(socket, leaving.signal)
  return leaving.signal
}

const asHeaderWord = (name: string): string => encodeURIComponent(name.slice(0, 64).toWellFormed())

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
