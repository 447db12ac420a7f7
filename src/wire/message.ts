import { deny } from '../base/denial.js'
import { groupBy } from '../base/maps.js'
import type { Selector } from '../manifest/types.js'
import { foldCase, foldKey } from '../router/fold.js'
import type { SelectorSource } from '../router/selectors.js'
import { denyOverride, METHOD_KEY } from './field-set.js'
import { type Pair, parseCookies, parseForm } from './pairs.js'
import { parseTarget, type Target } from './target.js'
import { CODECS } from './text.js'
import type { HeaderSource } from './types.js'

const OVERRIDE_HEADER = /^x[-_.](http[-_.]method([-_.]override)?|method[-_.]override)$/

/** A request's method, URL and headers, parsed but not yet tied to a tool. One that overrides its method is denied. */
export class Message implements SelectorSource {
  readonly method: string
  readonly target: Target
  readonly pairs: Pair[]
  /** Every line, with its name in lower case. */
  readonly headers: Pair[]
  #cookies?: Pair[]
  #byHeaderName?: Map<string, Pair[]>
  #byFoldedKey?: Map<string, Pair[]>

  constructor(method: string, url: string, headers?: HeaderSource) {
    if (typeof method !== 'string' || typeof url !== 'string')
      deny('not-evaluated', 'A request is { method, url }, and both are strings.')
    this.method = method.toUpperCase()
    this.target = parseTarget(url)
    this.pairs = parseForm(this.target.query)
    this.headers = headers ? readHeaders(headers) : []
    for (const [key] of this.pairs)
      if (key.length >= METHOD_KEY.length && foldKey(key) === METHOD_KEY) denyOverride(key)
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

function readHeaders(source: HeaderSource): Pair[] {
  const headers: Pair[] = []
  for (const line of Symbol.iterator in source ? (source as Headers) : Object.entries(source)) {
    if (typeof line === 'string')
      deny('not-evaluated', "A request's `headers` are by name, or pairs, and not `rawHeaders`.")
    const [written, value] = line
    if (value === undefined) continue
    const name = written.toLowerCase()
    if (name[0] === 'x' && OVERRIDE_HEADER.test(name)) denyOverride(written)
    if (!Array.isArray(value)) headers.push([name, String(value)])
    else for (const each of value) headers.push([name, String(each)])
  }
  return headers
}
