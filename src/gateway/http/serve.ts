import { once } from 'node:events'
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { messageOf, ToolsealError } from '../../base/errors.js'
import { readText } from '../../base/files.js'
import type { Address, Shared } from '../types.js'

export type { Address }

export interface ServeOptions {
  listen: Address
  /** Where `/healthz`, `/readyz` and `/metrics` are served. */
  adminListen?: Address
  maxHeaders?: number
  /** The files of a certificate chain and its private key, to serve TLS. */
  tls?: { cert: string; key: string }
  /** Answers what Node could not parse as a request. */
  onClientError?: (error: NodeJS.ErrnoException, socket: Duplex) => void
}

export interface Service {
  url: string
  adminUrl?: string
  approvalsUrl?: string
  /** Stops listening, lets the requests in hand finish, and closes the core. */
  close(): Promise<void>
}

export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<unknown> | undefined

const DEFAULT_MAX_HEADERS = 64 * 1024
const GRACE_MS = 10_000
/** Longer than the proxies keep an idle connection, so that they never send on one that we are closing. */
const KEEP_ALIVE_MS = 125_000

const connectionsOf = new WeakMap<Server, Set<Socket>>()

/** Listens for `handler`. The service owns the core from here on, and closes it if it cannot start. */
export async function serve(core: Shared, handler: Handler, options: ServeOptions): Promise<Service> {
  const main = await createListener(options).catch(async (error) => {
    await core.close()
    throw error
  })
  main.on('request', (request, response) => {
    if (!main.listening) response.setHeader('connection', 'close')
    handler(request, response)?.catch((error) => {
      core.notify('gateway-error', `A request could not be answered: ${messageOf(error)}`)
      response.destroy()
    })
  })
  // By default Node drops headers past a count, and the API would then see some that we did not.
  main.maxHeadersCount = 0
  if (options.onClientError) main.on('clientError', options.onClientError)
  // A listener of its own: on the main one, a proxy could take the 200 of a health check for an allow.
  const admin = createServer(adminHandler(core, main))
  const close = async (): Promise<void> => {
    await drain(main)
    await drain(admin)
    await core.close()
  }
  try {
    const url = await listen(main, options.listen)
    const adminUrl = options.adminListen && (await listen(admin, options.adminListen))
    return { url, adminUrl, approvalsUrl: core.approvalsPage?.url, close }
  } catch (error) {
    await close()
    throw error
  }
}

export async function createListener({
  maxHeaders = DEFAULT_MAX_HEADERS,
  tls,
}: Partial<ServeOptions>): Promise<Server> {
  const settings = { maxHeaderSize: maxHeaders, keepAliveTimeout: KEEP_ALIVE_MS }
  if (!tls) return createServer(settings)
  const [cert, key] = [readText(tls.cert, 'the TLS certificate'), readText(tls.key, 'the TLS key')]
  try {
    return (await import('node:https')).createServer({ ...settings, cert, key })
  } catch (error) {
    throw new ToolsealError(
      'listen-failed',
      `${tls.cert} and ${tls.key} are not a PEM certificate and its key: ${messageOf(error)}.`,
    )
  }
}

/** SIGTERM and SIGINT close the service, and SIGHUP reloads it. Resolves once it is closed. */
export async function runUntilSignal(core: Pick<Shared, 'reload'>, service: Pick<Service, 'close'>): Promise<void> {
  process.on('SIGHUP', () => core.reload())
  await untilSignal()
  await service.close()
}

export function untilSignal(): Promise<unknown> {
  return Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')])
}

function adminHandler(core: Shared, main: Server): RequestListener {
  return async ({ url = '' }, response) => {
    const answer = (status: number, text: string): unknown =>
      response.writeHead(status, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(text)
    const [path] = url.split('?')
    if (path === '/healthz') return answer(200, 'ok\n')
    if (path === '/metrics') return answer(200, await core.metrics())
    if (path !== '/readyz') return answer(404, 'There are /healthz, /readyz and /metrics.\n')
    const faults = main.listening ? await core.faults() : ['shutting-down']
    return faults.length > 0 ? answer(503, `${faults.join('\n')}\n`) : answer(200, 'ok\n')
  }
}

export async function listen(server: Server, { host, port }: Address): Promise<string> {
  const connections = new Set<Socket>()
  const track = (socket: Socket): unknown => connections.add(socket.once('close', () => connections.delete(socket)))
  connectionsOf.set(server.on('connection', track).on('secureConnection', track), connections)
  try {
    await once(server.listen(port, host), 'listening')
  } catch (error) {
    throw new ToolsealError('listen-failed', `Cannot listen on ${host}:${port}: ${messageOf(error)}.`)
  }
  return `${'setSecureContext' in server ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`
}

export async function drain(server: Server): Promise<void> {
  const sweep = setInterval(() => {
    server.closeIdleConnections()
    // Node counts a connection as busy until its first request, and a browser keeps a spare one.
    for (const socket of connectionsOf.get(server) ?? []) if (socket.bytesRead === 0) socket.destroy()
  }, 50)
  const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS)
  await new Promise((resolve) => server.close(resolve))
  clearInterval(sweep)
  clearTimeout(deadline)
}
