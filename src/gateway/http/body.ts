import type { IncomingMessage } from 'node:http'

export const DEFAULT_MAX_BODY = 1024 * 1024

/**
 * Reads a request's body and puts it back, so that whatever handles the request next can read it too. It gives
 * nothing if the body is over the limit, and rejects if the client goes away or something else takes the body.
 */
export function peekBody(request: IncomingMessage, maxBytes: number): Promise<Buffer | undefined> {
  if (isBodyTaken(request)) return Promise.reject(new Error('Something else reads the body.'))
  if (Number(request.headers['content-length']) > maxBytes) return Promise.resolve(undefined)
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let size = 0
    const onClose = (): void => reject(new Error('The client closed the connection.'))
    const stop = (): unknown => request.off('readable', onReadable).off('close', onClose)
    const onReadable = (): void => {
      if (request.readableEncoding) {
        stop()
        reject(new Error('Something else has the body decoded.'))
        return
      }
      // Reading only what is there keeps the stream from ending, after which nothing could be put back.
      while (request.readableLength > 0) {
        const chunk: Buffer = request.read(request.readableLength)
        chunks.push(chunk)
        size += chunk.length
      }
      const fits = size <= maxBytes
      if (fits && !request.complete) return
      stop()
      const body = fits ? Buffer.concat(chunks) : undefined
      if (body) request.unshift(body)
      else request.resume()
      resolve(body)
    }
    if (request.complete) onReadable()
    else if (request.destroyed) onClose()
    else request.on('readable', onReadable).on('close', onClose)
  })
}

/** Whether other code has read the body, is waiting to, or has it decoded. We would then not see the bytes that it sees. */
export function isBodyTaken(request: IncomingMessage): boolean {
  const { readableDidRead, readableFlowing, readableEncoding } = request
  const listeners = request.listenerCount('data') + request.listenerCount('readable')
  return readableDidRead || readableFlowing === true || readableEncoding !== null || listeners > 0
}

/** In HTTP/1, one of these two headers announces every body. */
export function hasBody({ headers }: IncomingMessage): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length'] ?? 0) !== 0
}
