import type { RecordedDecision } from '../types.js'

/** From the caller. Neither goes on to the API. */
export const TOKEN = 'toolseal-token'
export const APPROVAL = 'toolseal-approval'

/** To the caller, and to the API with an allowed request. */
export const RECEIPT = 'toolseal-receipt'

/** To nginx, which drops the body of a denial. */
export const PROBLEM = 'toolseal-problem'

/** What the API is told of an allowed request. */
export function allowedHeaders({ receipt }: RecordedDecision, callerId: string): Record<string, string> {
  const isPlain = /^[!-$&-~]*$/.test(callerId)
  const caller = isPlain ? callerId : callerId.replace(/[^!-$&-~]+/gu, encodeURIComponent)
  return { 'toolseal-caller': caller, 'toolseal-receipt': receipt }
}

/** Every line of a request's headers, with its name in lower case. */
export type HeaderLines = [name: string, value: string][]

/** Joins the values of a repeated header. No header can hold it, and no token survives it. */
export const REPEAT = ',\n'

/** Divides Node's `rawHeaders` into the values of the `wanted` headers, in their order, and all other lines. */
export function takeHeaders(raw: string[], wanted: string[]): { taken: (string | undefined)[]; headers: HeaderLines } {
  const taken = new Array<string | undefined>(wanted.length)
  const headers: HeaderLines = []
  for (let index = 0; index < raw.length; index += 2) {
    const name = (raw[index] as string).toLowerCase()
    const value = raw[index + 1] as string
    const place = wanted.indexOf(name)
    if (place === -1) headers.push([name, value])
    else taken[place] = taken[place] === undefined ? value : taken[place] + REPEAT + value
  }
  return { taken, headers }
}

/** Envoy joins repeated headers with a bare comma. These are the lines that it may have joined, if there are any. */
export function splitMerged(headers: HeaderLines): HeaderLines | undefined {
  const lines = headers.flatMap(([name, value]): HeaderLines => value.split(/,(?! )/).map((part) => [name, part]))
  return lines.length > headers.length ? lines : undefined
}

/** Once ours are taken out, any header of this name is forged. CGI and its heirs read `_` as `-`, and PHP `.` too. */
export const OWN_HEADER = /^toolseal[-_.]/i
