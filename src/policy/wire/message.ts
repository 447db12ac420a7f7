import type { Selector } from '../../manifest/types.js'
import { foldCase, foldKey } from '../../router/fold.js'
import type { Carried } from '../../router/selectors.js'
import { deny } from '../denial.js'
import type { HeaderSource } from '../types.js'
import { denyOverride, METHOD_KEY } from './field-set.js'
import { groupBy, type Pair, parseForm } from './pairs.js'
import { parseTarget, type Target } from './target.js'
import { CODECS } from './text.js'

const OVERRIDE_HEADER = /^x[-_](http[-_]method([-_]override)?|method[-_]override)$/
const NO_HEADERS: ReadonlyMap<string, string[]> = new Map()

/** A request's method, URL and headers, parsed but not yet tied to a tool. One that overrides its method is denied. */
export class Message implements Carried {
  readonly method: string
  readonly target: Target
  readonly pairs: Pair[]
  /** By name in lower case. */
  readonly headers: ReadonlyMap<string, string[]>
  #byFoldedKey?: Map<string, Pair[]>

  constructor(method: string, url: string, headers?: HeaderSource) {
    if (typeof method !== 'string' || typeof url !== 'string')
      deny('not-evaluated', 'A request is { method, url }, and both are strings.')
    this.method = method.toUpperCase()
    this.target = parseTarget(url)
    this.pairs = parseForm(this.target.query)
    this.headers = headers ? readHeaders(headers) : NO_HEADERS
    for (const [key] of this.pairs)
      if (key.length >= METHOD_KEY.length && foldKey(key) === METHOD_KEY) denyOverride(key)
  }

  /** Several lines of one header mean the same as one line with commas. */
  header(name: string): string | undefined {
    return this.headers.get(name)?.join(', ')
  }

  valuesOf(place: Selector['in'], name: string, anyCase: boolean): string[] {
    if (place === 'header') return this.headers.get(name) ?? []
    this.#byFoldedKey ??= groupBy(this.pairs, ([key]) => foldCase(key))
    const pairs = this.#byFoldedKey.get(foldCase(name)) ?? []
    return pairs.filter(([key]) => anyCase || key === name).map(([, raw]) => CODECS.form.unescape(raw))
  }
}

function readHeaders(source: HeaderSource): Map<string, string[]> {
  const headers = new Map<string, string[]>()
  for (const [written, value] of Symbol.iterator in source ? (source as Headers) : Object.entries(source)) {
    if (value === undefined) continue
    const name = written.toLowerCase()
    if (name[0] === 'x' && OVERRIDE_HEADER.test(name)) denyOverride(written)
    const lines = Array.isArray(value) ? value.map(String) : [String(value)]
    headers.set(name, headers.get(name)?.concat(lines) ?? lines)
  }
  return headers
}
