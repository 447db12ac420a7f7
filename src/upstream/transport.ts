import { addAbortSignal } from 'node:stream'
import type { Credential, Tool } from '../manifest/types.js'
import { latin1Of } from '../policy/secrets/json-bytes.js'
import { mustMask } from '../policy/secrets/mask.js'
import type { OutgoingRequest } from '../wire/types.js'
import { isShownHeader } from './content.js'
import { withCredentials } from './credentials/attach.js'
import type { Provided, Provider } from './credentials/providers.js'
import { credentialsIn, mayBeCredential } from './credentials/recognize.js'
import { type Deadline, withDeadline } from './deadline.js'
import { cancelled, ExchangeFailure } from './failure.js'
import { type HttpOptions, type Reading, transmit } from './http.js'
import { askingForJson, isRangeOfFields, maskResponse, mayHoldFields } from './mask-response.js'
import { leavingOpenStreams } from './open-streams.js'
import { type Redactor, redactorFor } from './redact.js'
import { piecesOf } from './streams.js'
import type { ApiResponse, Exchange, StreamedResponse } from './types.js'

export interface TransportOptions extends HttpOptions {
  providers: Provider[]
  /** Throws if credentials may not go to this URL. */
  checkPrivate(url: string): void
}

/** What differs from one request to the next. */
interface Sending extends Pick<Reading, 'mayStream'> {
  /** The credentials that the manifest declares for this request. */
  declared: Credential[]
  /** Those that a middleware has put in it. */
  added?: string[]
}

/** The step below all middleware, which may have added headers to the decided request. */
export async function transportIfUnchanged(
  exchange: Exchange,
  decided: Pick<Exchange, 'tool' | 'request'>,
  options: TransportOptions,
  declared: Credential[],
): Promise<StreamedResponse> {
  const { tool, request } = exchange
  if (tool !== decided.tool || !keepsDecision(request, decided.request))
    throw new ExchangeFailure('request-changed', 'A middleware changed the request that the policy allowed.')
  const addedHeaders = Object.entries(request.headers).filter(([name]) => !Object.hasOwn(decided.request.headers, name))
  if (addedHeaders.some(([name]) => mayBeCredential(name))) options.checkPrivate(request.url)
  const added = credentialsIn({ headers: Object.fromEntries(addedHeaders) }, declared)
  return transport(exchange, options, { declared, added })
}

/** Adds credentials to the request, and takes them and all secrets out of the response. */
export async function transport(
  exchange: Exchange,
  options: TransportOptions,
  sending: Sending,
): Promise<StreamedResponse> {
  const { tool, signal } = exchange
  const attempt = (): ReturnType<typeof sendOnce> =>
    withDeadline(options.timeoutMs, signal, (deadline) => sendOnce(exchange, options, sending, deadline))
  const first = await attempt()
  // The refused token is gone by now, so a second attempt gets a new one.
  const again =
    first.discarded && !first.response.pieces && tool.annotations[sending.mayStream ? 'readOnly' : 'idempotent']
  return again ? (await attempt()).response : first.response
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

async function sendOnce(
  exchange: Exchange,
  options: TransportOptions,
  { declared, added = [], mayStream }: Sending,
  deadline: Deadline,
): Promise<{ response: StreamedResponse; discarded: boolean }> {
  const { tool } = exchange
  const leaves = mayStream ? undefined : leavingOpenStreams(tool, options.timeoutMs, performance.now())
  const provided: Provided[] = []
  for (const provide of options.providers) provided.push(await provide(exchange, deadline))
  if (deadline.aborted) throw cancelled()
  const credentials = provided.flatMap((one) => [...one.certain, ...credentialsIn(one, declared)])
  const redactor = redactorFor([...added, ...credentials])
  const authenticated = provided.reduce((sofar, one) => withCredentials(sofar, tool, one), exchange.request)
  const request = askingForJson(tool, authenticated)
  deadline.progress.sent = true
  // A tool with fields to mask gives only whole JSON.
  const reading = { deadline, redactor, mayStream: mayStream && !mustMask(tool), leaves }
  let answer = await transmit(request, options, reading)
  if (request.headers.range && request.method === 'GET' && isRangeOfFields(tool, request, answer.received)) {
    answer.stream?.destroy()
    const { range: _, ...headers } = request.headers
    answer = await transmit({ ...request, headers }, options, reading)
  }
  const { stream, received } = answer
  const refused = received.status === 401 ? provided.filter(({ discard }) => discard) : []
  for (const { discard } of refused) discard?.()
  // Masking comes first, since removing the password "password" would hide a field's name from it.
  const masked = maskResponse(tool, request, received)
  const { maxResponseBytes } = options
  const unsure = Math.min(redactor.overlap, received.body.length - maxResponseBytes)
  const limit = masked.truncated ? Math.min(maxResponseBytes, masked.body.length - unsure) : masked.body.length
  const response = withoutCredentials(masked, redactor, Math.max(limit, 0), tool)
  const discarded = refused.length > 0
  if (!stream) return { response, discarded }
  if (exchange.signal) addAbortSignal(exchange.signal, stream)
  const isSearched = mayHoldFields(tool, request, received)
  if (isSearched) delete response.headers['content-length']
  const mask = (piece: string): string => {
    const { body } = maskResponse(tool, request, { ...received, body: Buffer.from(piece, 'latin1') })
    return latin1Of(redactor.bytes(body, body.length))
  }
  const pieces = piecesOf(stream, received, isSearched ? mask : undefined, redactor, maxResponseBytes)
  return { response: { ...response, pieces }, discarded }
}

function withoutCredentials(response: ApiResponse, redactor: Redactor, limit: number, tool: Tool): ApiResponse {
  const body = redactor.bytes(response.body, limit)
  const headers = { ...response.headers }
  let isEchoed = Buffer.compare(body, response.body.subarray(0, limit)) !== 0
  for (const [name, value] of Object.entries(headers)) {
    headers[name] = redactor.text(value)
    isEchoed ||= headers[name] !== value && isShownHeader(name, tool)
  }
  const clean = { ...response, headers, body }
  if (!isEchoed && !response.removed) return clean
  const fields = response.removed?.fields?.map(redactor.text)
  return { ...clean, removed: { ...response.removed, fields, ...(isEchoed && { credential: true }) } }
}
