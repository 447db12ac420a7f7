import { messageOf, ToolsealError } from '../base/errors.js'
import { readAtMost } from '../base/streams.js'
import { LIMITS, tooLarge } from './limits.js'

const MOST_REDIRECTS = 5

/** A URL as it may be shown: its user name, password and query can hold secrets. */
export function shownUrl({ origin, pathname }: URL): string {
  return origin + pathname
}

/** Fetches one file of a description, within the time and size limits. `mayFollow` judges each redirect. */
export async function fetchFile(
  first: URL,
  mayFollow: (url: URL) => boolean,
): Promise<{ bytes: Uint8Array; url: URL }> {
  const file = shownUrl(first)
  const failure = (cause: string): ToolsealError =>
    new ToolsealError('fetch-failed', `Cannot fetch ${file}: ${cause}.`, { file })
  if (first.username || first.password) throw failure('its URL holds a user name or password. Download it first')
  const signal = AbortSignal.timeout(LIMITS.fetchSeconds * 1000)
  try {
    let url = first
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await fetch(url, { signal, redirect: 'manual' })
      if (response.ok) return { bytes: await readAll(response.body ?? [], file), url }
      await response.body?.cancel()
      const location = response.status >= 300 && response.status < 400 && response.headers.get('location')
      if (!location) throw failure(`the server answered ${response.status}`)
      url = new URL(location, url)
      if (!mayFollow(url)) throw failure(`it redirects to ${url.origin}. To follow, pass --allow-origin ${url.origin}`)
    }
    throw failure('it redirects too many times')
  } catch (error) {
    if (error instanceof ToolsealError) throw error
    throw failure(
      signal.aborted ? `it took over ${LIMITS.fetchSeconds} seconds` : messageOf((error as Error).cause ?? error),
    )
  }
}

/** Reads a stream to its end, or to the size limit. */
export async function readAll(stream: AsyncIterable<Uint8Array> | Uint8Array[], file: string): Promise<Uint8Array> {
  const bytes = await readAtMost(stream, LIMITS.bytes)
  if (!bytes) throw tooLarge(file)
  return bytes
}
