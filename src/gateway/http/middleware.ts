import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Http2ServerRequest } from 'node:http2'
import type { Core } from '../types.js'
import { hasBody, isBodyTaken, peekBody } from './body.js'
import { connectionDenial } from './connection.js'
import { APPROVAL, allowedHeaders, OWN_HEADER, RECEIPT, TOKEN, takeHeaders } from './headers.js'
import { problemOf } from './problem.js'
import { type BodyOptions, judgeRequest, type ReceivedRequest } from './way-in.js'

export type Middleware = (
  request: IncomingMessage & { originalUrl?: string },
  response: ServerResponse,
  next: (error?: unknown) => void,
) => void

const ALREADY_READ = {
  unseen:
    'Other code reads the body before the gateway sees it. The operator must put the gateway before any body parser.',
}
const OVER_HTTP2 = { unseen: 'The middleware cannot read a body over HTTP/2. The operator can use the Fetch handler.' }

export function createMiddleware(core: Core, options: BodyOptions): Middleware {
  return async (request, response, next) => {
    const { taken, headers } = takeHeaders(request.rawHeaders, [TOKEN, APPROVAL])
    const [token, approvalToken] = taken
    const method = request.method ?? ''
    const received: ReceivedRequest = {
      via: 'middleware',
      token,
      approvalToken,
      // Under a mount point `url` has lost its start.
      request: { method, url: request.originalUrl ?? request.url ?? '', headers, rebuild: false },
      denial: connectionDenial(method, headers),
      body: bodyOf(request),
    }
    const { decision, caller } = await judgeRequest(core, received, options)
    // A timeout further up may have answered while we waited.
    if (response.headersSent) return
    if (decision.outcome !== 'allow' || !caller) {
      const problem = problemOf(decision)
      return void response.writeHead(problem.status, problem.headers).end(problem.body)
    }
    replaceOwnHeaders(request, allowedHeaders(decision, caller.id))
    response.setHeader(RECEIPT, decision.receipt)
    next()
  }
}

function bodyOf(request: IncomingMessage): ReceivedRequest['body'] {
  if (request.httpVersionMajor > 1) {
    return (request as unknown as Http2ServerRequest).stream.endAfterHeaders ? undefined : OVER_HTTP2
  }
  if (!hasBody(request)) return undefined
  return isBodyTaken(request) ? ALREADY_READ : (maxBytes) => peekBody(request, maxBytes)
}

/** Node keeps three views of the headers, and makes two of them from the third when they are first read. */
function replaceOwnHeaders(request: IncomingMessage, added: Record<string, string>): void {
  const { headers, headersDistinct = {}, rawHeaders } = request
  for (const view of [headers, headersDistinct]) {
    for (const name of Object.keys(view)) if (OWN_HEADER.test(name)) delete view[name]
  }
  const kept = rawHeaders.filter((_, index) => !OWN_HEADER.test(rawHeaders[index - (index % 2)] as string))
  rawHeaders.splice(0, rawHeaders.length, ...kept, ...Object.entries(added).flat())
  for (const [name, value] of Object.entries(added)) {
    headers[name] = value
    headersDistinct[name] = [value]
  }
}
