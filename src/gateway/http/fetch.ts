import { readAtMost } from '../../base/streams.js'
import type { Core } from '../types.js'
import { connectionDenial } from './connection.js'
import { APPROVAL, allowedHeaders, OWN_HEADER, RECEIPT, TOKEN } from './headers.js'
import { problemOf } from './problem.js'
import { type BodyOptions, judgeRequest, type ReceivedRequest } from './way-in.js'

export type FetchHandler<Rest extends unknown[]> = (request: Request, ...rest: Rest) => Response | Promise<Response>

export function protectFetch<Rest extends unknown[]>(
  core: Core,
  options: BodyOptions,
  handler: FetchHandler<Rest>,
): (request: Request, ...rest: Rest) => Promise<Response> {
  return async (request, ...rest) => {
    const { method, signal } = request
    // A server may build the whole request only when its body is asked for.
    const body = method === 'GET' || method === 'HEAD' ? null : request.body
    const { pathname, search } = new URL(request.url)
    const headers = new Headers([...request.headers].filter(([name]) => !OWN_HEADER.test(name)))
    const received: ReceivedRequest = {
      via: 'fetch',
      token: request.headers.get(TOKEN) ?? undefined,
      approvalToken: request.headers.get(APPROVAL) ?? undefined,
      request: { method, url: pathname + search, headers, rebuild: false },
      denial: connectionDenial(method, headers),
      body: body ? (maxBytes) => readAtMost(body.values({ preventCancel: true }), maxBytes) : undefined,
    }
    const { decision, caller } = await judgeRequest(core, received, options)
    if (decision.outcome !== 'allow' || !caller) {
      const problem = problemOf(decision)
      return new Response(problem.body, problem)
    }
    for (const [name, value] of Object.entries(allowedHeaders(decision, caller.id))) headers.set(name, value)
    // The handler gets the very bytes that were checked.
    const checked = new Request(request.url, { method, headers, signal, body: received.request.body as BodyInit })
    return withReceipt(await handler(checked, ...rest), decision.receipt)
  }
}

/** A copy makes a stream of the body, which a server could have sent as it is. So it is the last resort. */
function withReceipt(answer: Response, receipt: string): Response {
  try {
    if (!mayBeShared(answer)) {
      answer.headers.set(RECEIPT, receipt)
      return answer
    }
  } catch {
    // The headers of a fetched response or a redirect cannot be changed.
  }
  const copy = new Response(answer.body, answer)
  copy.headers.set(RECEIPT, receipt)
  return copy
}

/** One without a body can answer many requests. The type comes first: a server may make the stream when asked for it. */
function mayBeShared(answer: Response): boolean {
  return answer.headers.has(RECEIPT) || (!answer.headers.has('content-type') && answer.body === null)
}
