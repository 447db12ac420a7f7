import { type RequestListener, type ServerResponse, STATUS_CODES } from 'node:http'
import { deny, statusOf } from '../denials.js'
import type { Core, Verdict } from '../types.js'
import { APPROVAL, allowedHeaders, PROBLEM, TOKEN } from './headers.js'
import { type BodyOptions, judge, refuse } from './judge.js'
import { type Problem, problemOf } from './problem.js'
import { CONVENTIONS, type ProxyName, readSubrequest } from './proxies.js'
import { type ServeOptions, type Service, serve } from './serve.js'

export interface AuthzOptions extends BodyOptions, Omit<ServeOptions, 'onClientError'> {
  proxy: ProxyName
}

const NOT_FOR_THE_API = [TOKEN, APPROVAL].join(',')

/** Answers a proxy's authorisation subrequests. On this listener every path is a question, and 200 means allow. */
export function serveAuthz(core: Core, options: AuthzOptions): Promise<Service> {
  const { proxy } = options
  // Node may find a request malformed after it has shown us the headers. That refusal is then the only answer.
  const broken = new WeakSet<object>()
  const answer: RequestListener = (subrequest, response) =>
    judge(core, readSubrequest(proxy, subrequest), options).then((verdict) => {
      if (!broken.has(subrequest.socket)) respond(proxy, verdict, response)
    })
  return serve(core, answer, { ...options, onClientError: clientErrorHandler(core, proxy, broken) })
}

function respond(proxy: ProxyName, verdict: Verdict, response: ServerResponse): void {
  if (verdict.outcome !== 'allow' || !verdict.caller) {
    const { status, headers, body } = problemFor(proxy, verdict)
    return void response.writeHead(status, headers).end(body)
  }
  const headers = allowedHeaders(verdict, verdict.caller.id)
  headers['content-length'] = '0'
  if (proxy === 'envoy') headers['x-envoy-auth-headers-to-remove'] = NOT_FOR_THE_API
  response.writeHead(200, headers).end()
}

function problemFor(proxy: ProxyName, verdict: Verdict): Problem {
  const status = statusOf(verdict)
  const problem = problemOf(verdict, CONVENTIONS[proxy].relays(status) ? status : 403)
  // With the wrong `--proxy`, it may be nginx that asks.
  if (proxy === 'nginx' || verdict.code === 'proxy-misconfigured') problem.headers[PROBLEM] = problem.body
  return problem
}

/** Node's own 400 and 431 would explain nothing, and nginx would turn them into a 500. */
function clientErrorHandler(core: Core, proxy: ProxyName, broken: WeakSet<object>): ServeOptions['onClientError'] {
  return async ({ code = '' }, socket) => {
    if (broken.has(socket)) return
    broken.add(socket)
    if (!code.startsWith('HPE_') || code === 'HPE_INVALID_EOF_STATE') return void socket.destroy()
    const denial =
      code === 'HPE_HEADER_OVERFLOW'
        ? deny('headers-too-large', "The request's headers are over the gateway's limit. Send smaller ones.")
        : deny('request-malformed', 'The gateway cannot read this as an HTTP request.')
    const { status, headers, body } = problemFor(proxy, await refuse(core, proxy, undefined, denial))
    const lines = Object.entries({ ...headers, connection: 'close' }).map(([name, value]) => `${name}: ${value}\r\n`)
    socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join('')}\r\n${body}`, () => socket.destroy())
  }
}
