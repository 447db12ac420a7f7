import { EventEmitter } from 'node:events'
import { cancelled, ExchangeFailure, type Progress } from './failure.js'

/** Tells an attempt to stop. undici 6 takes it for a signal, and a real one costs a tenth of a proxied request. */
export class Deadline extends EventEmitter {
  aborted = false
  readonly progress: Progress = { sent: false, status: undefined }

  abort(): void {
    this.aborted = true
    this.emit('abort')
  }

  /** For the host's own code. */
  toSignal(): AbortSignal {
    if (this.aborted) return AbortSignal.abort()
    const controller = new AbortController()
    this.once('abort', () => controller.abort())
    return controller.signal
  }
}

/** One limit for credentials, connection, headers and body together, even if the work ignores it. */
export function withDeadline<T>(
  timeoutMs: number,
  outer: AbortSignal | undefined,
  work: (deadline: Deadline) => Promise<T>,
): Promise<T> {
  if (outer?.aborted) return Promise.reject(cancelled())
  return new Promise((resolve, reject) => {
    const deadline = new Deadline()
    const release = (): void => {
      clearTimeout(timer)
      outer?.removeEventListener('abort', cancel)
    }
    const stop = (failure: ExchangeFailure): void => {
      release()
      reject(failure)
      deadline.abort()
    }
    const cancel = (): void => stop(cancelled(deadline.progress))
    const timer = setTimeout(
      () => stop(new ExchangeFailure('timeout', `No whole response came within ${timeoutMs} ms.`, deadline.progress)),
      timeoutMs,
    )
    outer?.addEventListener('abort', cancel)
    work(deadline).then(resolve, reject).then(release)
  })
}
