import { pipeline, type Readable, type Transform } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import type { Dispatcher } from 'undici'
import { messageOf } from '../base/errors.js'
import type { OutgoingRequest } from '../wire/types.js'
import { defaultAgent } from './agent.js'
import type { Deadline } from './deadline.js'
import { ExchangeFailure } from './failure.js'
import { endOf, type StopSign, wholeEvents } from './open-streams.js'
import type { Redactor } from './redact.js'
import { PIECE } from './streams.js'
import type { ApiResponse } from './types.js'
import { splitUrl } from './url.js'

export interface HttpOptions {
  timeoutMs: number
  maxResponseBytes: number
  dispatcher?: Dispatcher
}

/** How one response is read. */
export interface Reading {
  deadline: Deadline
  redactor: Redactor
  /** A long or slow body is left to be read, where it would otherwise be cut or waited for. */
  mayStream?: boolean
  /** For a response with these headers, when to stop waiting for the end of its body. */
  leaves?: (headers: Record<string, string>) => StopSign | undefined
}

interface Transmitted {
  received: ApiResponse
  /** The body, if it is left to be read. */
  stream?: Readable
}

/** How often a body of unknown length is looked at, to see whether it is a stream. */
const PATIENCE_MS = 100

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
])

/**
 * Sends one request as it is written, which `fetch` would not: no URL is normalised and no redirect is followed. The
 * response is not yet masked or redacted, and a body that is too large is read past the limit by the redactor's overlap.
 */
export async function transmit(
  { method, url, headers: sent, body }: OutgoingRequest,
  { maxResponseBytes, dispatcher }: HttpOptions,
  { deadline, redactor, mayStream, leaves }: Reading,
): Promise<Transmitted> {
  const { origin, target } = splitUrl(url)
  let status: number | undefined
  try {
    const response = await (dispatcher ?? (await defaultAgent(origin))).request({
      origin,
      path: target,
      method: method as Dispatcher.HttpMethod,
      // GitHub, among others, refuses a request that has no User-Agent.
      headers: { 'user-agent': 'toolseal', ...sent },
      body,
      // A host's dispatcher may be of undici 8, which takes anything with `aborted` for a real signal.
      signal: dispatcher ? deadline.toSignal() : deadline,
      // Otherwise undici may send a request again by itself.
      idempotent: false,
    })
    status = response.statusCode
    deadline.progress.status = status
    const headers = readHeaders(response.headers)
    const hasBody = method !== 'HEAD' && status !== 204 && status !== 304 && headers['content-length'] !== '0'
    if (!hasBody) {
      // undici would wait for the length that a 304 may state.
      response.body.on('error', () => {}).destroy()
      return { received: { status, headers, body: new Uint8Array() } }
    }
    const content = decompress(response.body, headers['content-encoding'])
    if (content !== response.body) delete headers['content-length']
    const limit = mayStream ? Math.min(PIECE, maxResponseBytes) : maxResponseBytes + redactor.overlap
    const { bytes, isWhole } = await readUpTo(content, limit, mayStream ? streamSign(headers) : leaves?.(headers))
    if (mayStream && !isWhole) {
      content.unshift(bytes)
      return { received: { status, headers, body: new Uint8Array() }, stream: content }
    }
    if (!isWhole) content.destroy()
    if (!isWhole && bytes.length <= maxResponseBytes)
      return { received: { status, headers, body: wholeEvents(bytes, headers), open: true } }
    const isCut = bytes.length > maxResponseBytes
    return { received: { status, headers, body: bytes, ...(isCut && { truncated: true }) } }
  } catch (error) {
    throw failureOf(error, status, redactor)
  }
}

function readHeaders(headers: Dispatcher.ResponseData['headers']): Record<string, string> {
  const read = { ...headers } as Record<string, string>
  for (const [name, value] of Object.entries(headers)) if (Array.isArray(value)) read[name] = value.join(', ')
  // undici reads headers as UTF-8, except this one where there is a length.
  if (read['content-disposition'] && read['content-length'])
    read['content-disposition'] = Buffer.from(read['content-disposition'], 'latin1').toString()
  return read
}

function decompress(body: Readable, encoding = 'identity'): Readable {
  const name = encoding.trim().toLowerCase()
  if (name === 'identity' || name === '') return body
  const decoder = DECODERS.get(name)
  // An error reaches the reader through the last stream.
  if (decoder) return pipeline(body, decoder(), () => {})
  body.on('error', () => {}).destroy()
  throw new Error(`its Content-Encoding, "${encoding}", is not gzip, deflate or br`)
}

/** Whether a body that has paused after these chunks is a stream. In the midst of a JSON value it is only slow. */
function streamSign(headers: Record<string, string>): StopSign | undefined {
  if (Number(headers['content-length']) <= PIECE) return undefined
  const isJson = /json/i.test(headers['content-type'] ?? '')
  return (chunks) => !isJson || chunks.length === 0 || /[\n}]$/.test(endOf(chunks))
}

/** Pauses the stream as soon as there is more than `limit`, or it shows the sign of a stream. */
function readUpTo(stream: Readable, limit: number, isStream?: StopSign): Promise<{ bytes: Buffer; isWhole: boolean }> {
  const chunks: Buffer[] = []
  let size = 0
  return new Promise((resolve, reject) => {
    const stop = (isWhole: boolean): void => {
      stream.off('data', onData).off('end', onEnd).pause()
      clearInterval(timer)
      const read = chunks.splice(0)
      resolve({ bytes: read.length === 1 ? (read[0] as Buffer) : Buffer.concat(read, size), isWhole })
    }
    const onEnd = (): void => stop(true)
    const onData = (chunk: Buffer): void => {
      chunks.push(chunk)
      size += chunk.length
      if (size > limit) stop(false)
    }
    const onError = (error: Error): void => {
      clearInterval(timer)
      reject(error)
    }
    const timer = isStream && setInterval(() => isStream(chunks) && stop(false), PATIENCE_MS)
    stream.on('data', onData).on('end', onEnd).on('error', onError)
  })
}

function failureOf(error: unknown, status: number | undefined, redactor: Redactor): ExchangeFailure {
  if (error instanceof ExchangeFailure) return error
  const code = (error as NodeJS.ErrnoException).code ?? ''
  const cause = redactor.text(messageOf(error) || code)
  if (status !== undefined)
    return new ExchangeFailure('response-unreadable', `The response could not be read: ${cause}.`, {
      sent: true,
      status,
    })
  if (/^UND_ERR_(INVALID_ARG|NOT_SUPPORTED|REQ_CONTENT_LENGTH_MISMATCH)$/.test(code))
    return new ExchangeFailure('request-invalid', `The request cannot be sent over HTTP: ${cause}.`)
  const neverConnected = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT|^ERR_(TLS|SSL)/.test(code)
  return new ExchangeFailure('network-error', `The API did not answer: ${cause}.`, { sent: !neverConnected })
}
