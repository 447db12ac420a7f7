import type { OutgoingRequest } from '../../policy/types.js'
import type { ApiResponse, Exchange } from '../types.js'
import { withBodyCredentials } from './body-credentials.js'
import { type Attachment, attach, type Provider } from './credentials.js'
import { cancelled, ExchangeFailure } from './failure.js'
import { redactorFor } from './redact.js'
import { mayBeCredential, secretsIn } from './secrets.js'
import { transmit, type WireOptions } from './wire.js'

export interface TransportOptions extends WireOptions {
  providers: Provider[]
  timeoutMs: number
  /** Throws if credentials may not go to this URL. */
  checkPrivate(url: string): void
}

/** The innermost step: it adds credentials to the decided request, and takes them out of the response. */
export async function transport(
  exchange: Exchange,
  decided: Pick<Exchange, 'tool' | 'request'>,
  options: TransportOptions,
): Promise<ApiResponse> {
  const { tool, request } = exchange
  if (tool !== decided.tool || !keepsDecision(request, decided.request))
    throw new ExchangeFailure('request-changed', 'A middleware changed the request that the policy allowed.')
  const addedHeaders = Object.entries(request.headers).filter(([name]) => !Object.hasOwn(decided.request.headers, name))
  if (addedHeaders.some(([name]) => mayBeCredential(name))) options.checkPrivate(request.url)
  const added = secretsIn(Object.fromEntries(addedHeaders))

  const first = await attempt(exchange, added, options)
  // The refused token is gone by now, so a second attempt gets a new one.
  const again = first.discarded && tool.annotations.idempotent
  return again ? (await attempt(exchange, added, options)).response : first.response
}

function keepsDecision(request: OutgoingRequest, decided: OutgoingRequest): boolean {
  const names = Object.keys(request.headers).map((name) => name.toLowerCase())
  return (
    request.method === decided.method &&
    request.url === decided.url &&
    request.body === decided.body &&
    new Set(names).size === names.length &&
    Object.entries(decided.headers).every(([name, value]) => request.headers[name] === value)
  )
}

function attempt(
  exchange: Exchange,
  addedSecrets: string[],
  options: TransportOptions,
): Promise<{ response: ApiResponse; discarded: boolean }> {
  return withDeadline(options.timeoutMs, exchange.signal, async (signal, progress) => {
    const attachments: Attachment[] = []
    for (const provide of options.providers) attachments.push(await provide({ ...exchange, signal }))
    signal.throwIfAborted()
    const redactor = redactorFor([...addedSecrets, ...attachments.flatMap(({ secrets }) => secrets)])
    const request = attachments.reduce(
      (sofar, attachment) => withBodyCredentials(attach(sofar, attachment), exchange.tool, attachment.body),
      exchange.request,
    )
    progress.sent = true
    const response = await transmit(request, signal, redactor, options, (status) => {
      progress.status = status
    })
    const refused = response.status === 401 ? attachments.filter(({ discard }) => discard) : []
    for (const { discard } of refused) discard?.()
    return { response, discarded: refused.length > 0 }
  })
}

interface Progress {
  sent?: boolean
  status?: number
}

/** One limit for credentials, connection, headers and body together, even if the work ignores its signal. */
function withDeadline<T>(
  timeoutMs: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal, progress: Progress) => Promise<T>,
): Promise<T> {
  if (outer?.aborted) return Promise.reject(cancelled())
  return new Promise((resolve, reject) => {
    const controller = new AbortController()
    const progress: Progress = {}
    const release = (): void => {
      clearTimeout(timer)
      outer?.removeEventListener('abort', cancel)
    }
    const stop = (failure: ExchangeFailure): void => {
      release()
      reject(failure)
      controller.abort()
    }
    const cancel = (): void => stop(cancelled(progress))
    const timer = setTimeout(
      () => stop(new ExchangeFailure('timeout', `No whole response came within ${timeoutMs} ms.`, progress)),
      timeoutMs,
    )
    outer?.addEventListener('abort', cancel)
    work(controller.signal, progress).then(resolve, reject).finally(release)
  })
}
