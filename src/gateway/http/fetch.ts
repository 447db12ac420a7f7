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
    const { method, body, signal } = request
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
    const answer = await handler(checked, ...rest)
    // The headers of a fetched response or a redirect cannot be changed, and those of a copy can.
    const response = new Response(answer.body, answer)
    response.headers.set(RECEIPT, decision.receipt)
    return response
  }
}
