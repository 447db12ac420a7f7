import { deny, quote } from '../base/denial.js'
import type { JsonObject } from '../base/json.js'
import type { Layout } from './layout.js'
import { Message } from './message.js'
import type { FileHead } from './multipart.js'
import type { Pair } from './pairs.js'
import { ownCookies, readHeaders } from './read-request.js'

/** What a description provides for and no argument holds: optional headers and cookies, and each file's name and type. */
export interface Extras {
  headers: Pair[]
  cookies: Pair[]
  files: FileHead[]
}

const NEGOTIATING = /^accept-(?:charset|encoding|language)$/
const PREFERENCE = /^\s*(?:\*|[a-z][a-z\d-]*)(?:\s*;\s*q=[01](?:\.\d{0,3})?)?\s*$/i

/** HTTP clients add these unasked, and the API chooses from them. A schema lists what it may choose (RFC 9110, 12.5). */
function isNegotiation([name, value]: Pair): boolean {
  return NEGOTIATING.test(name) && value.split(',').every((item) => PREFERENCE.test(item))
}

/** The values of the optional headers and cookies, for their schemas to judge. */
export function readOmitted(omitted: Layout, message: Message): JsonObject {
  const judged = message.headers.filter((line) => !isNegotiation(line))
  const isWhole = judged.length === message.headers.length
  return readHeaders(omitted, isWhole ? message : new Message(message.method, '/', judged))
}

/** They go on as they were written. */
export function extrasOf({ omitted }: Layout, message: Message, files: FileHead[]): Extras {
  const headers = (omitted?.placed('header') ?? []).flatMap((parameter): Pair[] => {
    const name = parameter.name.toLowerCase()
    const value = message.header(name)
    if (value === undefined) return []
    if (/[^\t -~\x80-\xff]/.test(value))
      deny('invalid-arguments', `${quote(parameter.name)} holds a character that no header can.`)
    return [[name, value]]
  })
  return { headers, cookies: omitted?.placed('cookie').length ? ownCookies(omitted, message) : [], files }
}
