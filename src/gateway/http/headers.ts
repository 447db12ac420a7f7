import type { Verdict } from '../types.js'

/** From the caller. Neither goes on to the API. */
export const TOKEN = 'toolseal-token'
export const APPROVAL = 'toolseal-approval'

/** To the API, with an allowed request. */
const CALLER = 'toolseal-caller'
export const RECEIPT = 'toolseal-receipt'

/** To nginx, which drops the body of a denial. */
export const PROBLEM = 'toolseal-problem'

export function allowedHeaders({ receipt }: Verdict, callerId: string): Record<string, string> {
  return { [CALLER]: callerId.replace(/[^!-$&-~]+/gu, encodeURIComponent), [RECEIPT]: receipt }
}

export type HeaderMap = Map<string, string | string[]>

/** Node's `rawHeaders` by lower-case name. Unlike `request.headers`, it keeps every value of a repeated header. */
export function headerMap(raw: string[]): HeaderMap {
  const headers: HeaderMap = new Map()
  for (let index = 0; index < raw.length; index += 2) {
    const name = (raw[index] as string).toLowerCase()
    const value = raw[index + 1] as string
    const earlier = headers.get(name)
    if (Array.isArray(earlier)) earlier.push(value)
    else headers.set(name, earlier === undefined ? value : [earlier, value])
  }
  return headers
}

/** Removes a header and gives its value. Repeats are joined, which no token survives. */
export function take(headers: HeaderMap, name: string): string | undefined {
  const value = headers.get(name)
  headers.delete(name)
  return Array.isArray(value) ? value.join(', ') : value
}

/** Once ours are taken out, any header of this name is forged. CGI and its heirs read `_` as `-`, and PHP `.` too. */
export const OWN_HEADER = /^toolseal[-_.]/i
