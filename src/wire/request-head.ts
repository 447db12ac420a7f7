import { deny } from '../base/denial.js'
import { groupBy } from '../base/maps.js'
import { checkLimit } from '../base/request-limits.js'
import type { Selector } from '../manifest/types.js'
import { foldCase } from '../router/fold.js'
import type { SelectorSource } from '../router/selectors.js'
import { CODECS, percentDecode } from './encoding.js'
import { denyMethodKey, denyOverride } from './field-set.js'
import { type Pair, parseCookies, parseForm } from './pairs.js'
import type { HeaderSource } from './types.js'

const ORIGIN = /^https?:\/\/[^/?]*/i
const UNSAFE = /[^!-~\u00a0-\uffff]|#/
const OVERRIDE_HEADER = /^x[-_.](http[-_.]method([-_.]override)?|method[-_.]override)$/

/**
 * A request's method, URL and headers, parsed but not yet tied to a tool. One that overrides its method is denied. The
 * URL is split and not normalised: `new URL` would resolve dot segments that a backend may not.
 */
export class RequestHead implements SelectorSource {
  readonly method: string
  readonly origin?: string
  readonly path: string
  readonly query: string
  readonly pairs: Pair[]
  /** Every line, with its name in lower case. */
  readonly headers: Pair[]
  #cookies?: Pair[]
  #byHeaderName?: Map<string, Pair[]>
  #byFoldedKey?: Map<string, Pair[]>

  constructor(method: string, url: string, headers?: HeaderSource) {
    if (typeof method !== 'string' || typeof url !== 'string')
      deny('not-evaluated', 'A request is { method, url }, and both are strings.')
    checkLimit('urlLength', url.length, 'characters in a URL')
    if (UNSAFE.test(url)) deny('invalid-url', 'Percent-encode any space, control character or "#" in the URL.')
    const origin = url[0] === '/' ? undefined : originIn(url)
    const mark = url.indexOf('?')
    this.method = method.toUpperCase()
    this.origin = origin && new URL(origin).origin
    this.path = checkPath(url.slice(origin?.length, mark === -1 ? undefined : mark) || '/')
    this.query = mark === -1 ? '' : url.slice(mark + 1)
    this.pairs = parseForm(this.query)
    this.headers = headers ? readHeaderLines(headers) : []
    for (const [key] of this.pairs) denyMethodKey(key)
  }

  /** Several lines of one header mean the same as one line with commas. */
  header(name: string): string | undefined {
    let joined: string | undefined
    for (const line of this.headers)
      if (line[0] === name) joined = joined === undefined ? line[1] : `${joined}, ${line[1]}`
    return joined
  }

  get cookies(): Pair[] {
    this.#cookies ??= this.header('cookie') === undefined ? [] : parseCookies(this.linesOf('cookie').join(';'))
    return this.#cookies
  }

  linesOf(name: string): string[] {
    this.#byHeaderName ??= groupBy(this.headers, ([name]) => name)
    return this.#byHeaderName.get(name)?.map(([, value]) => value) ?? []
  }

  valuesOf(place: Selector['in'], name: string, anyCase: boolean): string[] {
    if (place === 'header') return this.linesOf(name)
    this.#byFoldedKey ??= groupBy(this.pairs, ([key]) => foldCase(key))
    const pairs = this.#byFoldedKey.get(foldCase(name)) ?? []
    return pairs.filter(([key]) => anyCase || key === name).map(([, raw]) => CODECS.form.unescape(raw))
  }
}

function readHeaderLines(source: HeaderSource): Pair[] {
  const headers: Pair[] = []
  for (const line of Symbol.iterator in source ? (source as Headers) : Object.entries(source)) {
    if (typeof line === 'string')
      deny('not-evaluated', "A request's `headers` are by name, or pairs, and not `rawHeaders`.")
    const [written, value] = line
    if (value === undefined) continue
    const name = written.toLowerCase()
    if (OVERRIDE_HEADER.test(name)) denyOverride(written)
    for (const each of Array.isArray(value) ? value : [value]) headers.push([name, String(each)])
  }
  return headers
}

function originIn(url: string): string {
  const [origin = ''] = ORIGIN.exec(url) ?? []
  if (URL.canParse(origin) && !/[@\\]/.test(origin)) return origin
  return deny('invalid-url', 'The URL must start with "/", or with http:// or https:// and a host.')
}

function checkPath(path: string): string {
  checkLimit('pathLength', path.length, 'characters in a path')
  return percentDecode(path).includes('\0') ? deny('invalid-url', 'A path cannot hold a NUL.') : path
}
