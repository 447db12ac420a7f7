import { deny, quote } from '../base/denial.js'
import { HEADER_VALUE } from '../base/http.js'
import type { JsonObject } from '../base/json.js'
import { toBuffer } from './encoding.js'
import type { Layout, WireCall } from './layout.js'
import { type FileHead, readFileHeads } from './multipart.js'
import type { Pair } from './pairs.js'
import { ownCookies, readHeaders } from './read-request.js'
import { RequestHead } from './request-head.js'

/** What a description provides for and no argument holds: optional headers and cookies, and each file's name and type. */
export interface KeptValues {
  headers: Pair[]
  cookies: Pair[]
  files: FileHead[]
  /** The query's keys that stand with no `=`, which some backends tell from an empty value. */
  bareKeys: string[]
}

const NEGOTIATING = /^accept-(?:charset|encoding|language)$/
const PREFERENCE = /^\s*(?:\*|[a-z][a-z\d-]*)(?:\s*;\s*q=[01](?:\.\d{0,3})?)?\s*$/i

/** HTTP clients add these unasked, and the API chooses from them. A schema lists what it may choose (RFC 9110, 12.5). */
function isNegotiation([name, value]: Pair): boolean {
  return NEGOTIATING.test(name) && value.split(',').every((item) => PREFERENCE.test(item))
}

/** The values of the optional headers and cookies, for their schemas to judge. */
export function readOmitted(omitted: Layout, head: RequestHead): JsonObject {
  const judged = head.headers.filter((line) => !isNegotiation(line))
  return readHeaders(omitted, new RequestHead(head.method, '/', judged))
}

/** They go on as they were written. */
export function readKept({ layout, format }: WireCall, head: RequestHead, body: string | Uint8Array): KeptValues {
  const { omitted } = layout
  const contentType = head.header('content-type') ?? ''
  const files =
    format?.encoding === 'multipart' ? readFileHeads(toBuffer(body), contentType, layout.form('multipart')) : []
  const headers = (omitted?.placed('header') ?? []).flatMap((parameter): Pair[] => {
    const name = parameter.name.toLowerCase()
    const value = head.header(name)
    if (value === undefined) return []
    if (!HEADER_VALUE.test(value))
      deny('invalid-arguments', `${quote(parameter.name)} holds a character that no header can.`)
    return [[name, value]]
  })
  const cookies = omitted?.placed('cookie').length ? ownCookies(omitted, head) : []
  const hasEmpty = head.pairs.some(([, raw]) => raw === '')
  return {
    headers,
    cookies,
    files,
    bareKeys: hasEmpty ? head.query.split('&').filter((key) => /^[^=]+$/.test(key)) : [],
  }
}
