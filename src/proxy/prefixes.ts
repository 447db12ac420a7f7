// With several APIs, the first segment of a request's path is the id of the one that it is for.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { problemOf } from '../gateway/http/problem.js'
import type { Handler } from '../gateway/http/serve.js'
import type { Shared } from '../gateway/types.js'
import { denial } from '../pipeline/pipeline.js'
import type { HostDecision } from '../pipeline/types.js'
import { readCallerHeaders } from './headers.js'
import { type ProxyContext, proxyRequest, VIA } from './way-in.js'

export function prefixOf(api: string): string {
  return `/${encodeURIComponent(api)}`
}

export function routeByPrefix(shared: Shared, byApi: Map<string, ProxyContext>): Handler {
  const byPrefix = new Map<string, ProxyContext>()
  for (const [api, context] of byApi) {
    const prefix = prefixOf(api)
    byPrefix.set(prefix, { ...context, publicBaseOf: (request) => context.publicBaseOf(request) + prefix })
  }

  /** Only a token learns of any API, and only of those that it is for. */
  async function whereInstead(token: string | undefined): Promise<HostDecision> {
    const prefixes = []
    for (const api of token ? byApi.keys() : [])
      if (!(await shared.identify(token, api)).denial) prefixes.push(`${prefixOf(api)}/`)
    const choices = prefixes.length > 0 ? `: ${prefixes.join(' or ')}` : ''
    return denial('unknown-api', `This proxy serves several APIs. Start the path with the id of one${choices}.`)
  }

  async function refuse({ rawHeaders, headers }: IncomingMessage, response: ServerResponse): Promise<void> {
    const keyHeaders = [...byApi.values()].flatMap(({ current }) => current().keyHeaders)
    const { token } = readCallerHeaders(rawHeaders, keyHeaders)
    const identity = await shared.identify(token)
    const decision = identity.denial ?? (await shared.limitRate?.(identity.caller)) ?? (await whereInstead(token))
    const recorded = await shared.record({ via: VIA, decision, caller: identity.caller, cause: 'call', digest: '' })
    const problem = problemOf(recorded, undefined, headers)
    response.writeHead(problem.status, problem.headers).end(problem.body)
  }

  return (request, response) => {
    const [, prefix = '', rest = ''] = /^(\/[^/?]*)\/?(.*)/s.exec(request.url ?? '') ?? []
    const context = byPrefix.get(prefix.replace(/%[\da-f]{2}/g, (escaped) => escaped.toUpperCase()))
    return context ? proxyRequest(context, request, response, `/${rest}`) : refuse(request, response)
  }
}
