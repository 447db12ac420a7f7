import { deny } from '../base/denial.js'
import { checkLimit } from '../base/request-limits.js'

/** A request's URL, split but not normalised: `new URL` would resolve dot segments that a backend may not. */
export interface Target {
  origin?: string
  path: string
  query: string
}

const ORIGIN = /^https?:\/\/[^/?]*/i
const UNSAFE = /[^!-~\u00a0-\uffff]|#/

export function parseTarget(url: string): Target {
  checkLimit('urlLength', url.length, 'characters in a URL')
  if (UNSAFE.test(url)) deny('invalid-url', 'Percent-encode any space, control character or "#" in the URL.')
  const origin = url[0] === '/' ? undefined : originIn(url)
  const mark = url.indexOf('?')
  const path = url.slice(origin?.length, mark === -1 ? undefined : mark) || '/'
  checkLimit('pathLength', path.length, 'characters in a path')
  if (path.includes('%') && percentDecode(path).includes('\0')) deny('invalid-url', 'A path cannot hold a NUL.')
  return { origin: origin && new URL(origin).origin, path, query: mark === -1 ? '' : url.slice(mark + 1) }
}

function originIn(url: string): string {
  const [origin = ''] = ORIGIN.exec(url) ?? []
  if (URL.canParse(origin) && !/[@\\]/.test(origin)) return origin
  return deny('invalid-url', 'The URL must start with "/", or with http:// or https:// and a host.')
}

export function percentDecode(text: string): string {
  try {
    return text.includes('%') ? decodeURIComponent(text) : text
  } catch {
    return deny('invalid-url', 'Each "%" must start an escape, and the escapes must spell UTF-8.')
  }
}
