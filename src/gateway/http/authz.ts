import { type ServerResponse, STATUS_CODES } from 'node:http'
import { goesOn } from '../../pipeline/observe.js'
import { denial } from '../../pipeline/pipeline.js'
import type { Caller } from '../../policy/types.js'
import type { Core, RecordedDecision } from '../types.js'
import { APPROVAL, allowedHeaders, PROBLEM, TOKEN } from './headers.js'
import { type Problem, problemOf, statusOf } from './problem.js'
import { CONVENTIONS, type ProxyName, readSubrequest } from './proxies.js'
import { type Handler, type ServeOptions, type Service, serve } from './serve.js'
import { type BodyOptions, judgeRequest } from './way-in.js'

export interface AuthzOptions extends BodyOptions, Omit<ServeOptions, 'onClientError'> {
  proxy: ProxyName
}

const NOT_FOR_THE_API = [TOKEN, APPROVAL].join(',')

/** Answers a proxy's authorisation subrequests. On this listener every path is a question, and 200 means allow. */
export function serveAuthz(core: Core, options: AuthzOptions): Promise<Service> {
  const { proxy } = options
  // Node may find a request malformed after it has shown us the headers. That refusal is then the only answer.
  const broken = new WeakSet<object>()
  const answer: Handler = (subrequest, response) =>
    judgeRequest(core, readSubrequest(proxy, subrequest), options).then(({ decision, caller }) => {
      if (!broken.has(subrequest.socket)) respond(proxy, decision, caller, response)
    })
  return serve(core, answer, { ...options, onClientError: clientErrorHandler(core, proxy, broken) })
}

function respond(
  proxy: ProxyName,
  decision: RecordedDecision,
  caller: Caller | undefined,
  response: ServerResponse,
): void {
  if (!goesOn(decision) || !caller) {
    const { status, headers, body } = problemFor(proxy, decision)
    return void response.writeHead(status, headers).end(body)
  }
  const headers = allowedHeaders(decision, caller.id)
  headers['content-length'] = '0'
  if (proxy === 'envoy') headers['x-envoy-auth-headers-to-remove'] = NOT_FOR_THE_API
  response.writeHead(200, headers).end()
}

function problemFor(proxy: ProxyName, decision: RecordedDecision): Problem {
  const status = statusOf(decision)
  const problem = problemOf(decision, CONVENTIONS[proxy].relays(status) ? status : 403)
  // With the wrong `--proxy`, it may be nginx that asks.
  if (proxy === 'nginx' || decision.code === 'proxy-misconfigured') problem.headers[PROBLEM] = problem.body
  return problem
}

/** Node's own 400 and 431 would explain nothing, and nginx would turn them into a 500. */
function clientErrorHandler(core: Core, proxy: ProxyName, broken: WeakSet<object>): ServeOptions['onClientError'] {
  return async ({ code = '' }, socket) => {
    if (broken.has(socket)) return
    broken.add(socket)
    if (!code.startsWith('HPE_') || code === 'HPE_INVALID_EOF_STATE') return void socket.destroy()
    const decision =
      code === 'HPE_HEADER_OVERFLOW'
        ? denial('headers-too-large', "The request's headers are over the gateway's limit. Send smaller ones.")
        : denial('request-malformed', 'The gateway cannot read this as an HTTP request.')
    const { status, headers, body } = problemFor(proxy, await core.refuse(proxy, decision))
    const lines = Object.entries({ ...headers, connection: 'close' }).map(([name, value]) => `${name}: ${value}\r\n`)
    socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join('')}\r\n${body}`, () => socket.destroy())
  }
}
