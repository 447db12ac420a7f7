// Which of the values that the host adds to a request are credentials.
import type { Credential } from '../../manifest/types.js'
import type { Credentials } from '../types.js'

const CREDENTIAL_NAME = /auth|token|secret|(?<!idempotency-)key|pass|cookie|session|signature|credential/i
const CREDENTIAL_ABBREVIATION = /(^|[^a-z])(pat|pwd?|pin|otp|sig|sid|sas)$|jwt|sess|bearer|hmac|[cx]srf/i
/** Words that only contain one of those, and keys that may only name something. */
const LOOKALIKE =
  /author(?!i[sz])|keyword|keyspace|(mon|tur|hot)key|(by|com)pass|pass(enger|ive|through)|assess|(idempotency|partition|cache|routing|sort|shard|row|project|space|tenant|org|organi[sz]ation|environment|team|issue)[-_]?key/gi
const STANDARD_NAME = /^(accept.*|content-.*|user-agent|prefer|origin|referer|host|cache-control|x-requested-with)$/i
/**
 * These say which data is meant, or label a request. Their values turn up in responses, and must stay there. Only the
 * end of a name says what its value is: `X-Account-JWT` is no account.
 */
const LABEL_NAME =
  /(version|tenant|account|org|organi[sz]ation|project|workspace|region|locale|language|timezone|env|environment|host|domain|trace(parent|state)?|request[-_]id|correlation|idempotency-key)([-_]?(id|name|slug))?$/i
/** An id, or the party whose id it is. Some APIs take an application's id as its key. */
const ID_NAME = /(?<!(app|application|client|api|access)[-_]?)id$|(^|[-_])(customer|merchant|company|team)$/i
/** `X-Auth-User` and `X-Token-Type` are about a credential, and are none. */
const DESCRIPTIVE_NAME = /(user|name|email|type|method|scheme|provider|realm|mode|scope|role|stage|tier|theme|lang)$/i

/** Under a name that says nothing, a shorter value is more likely a word of the data than a credential. */
const SHORTEST_UNNAMED_CREDENTIAL = 8
/** From this length, even plain words may be a passphrase. */
const SHORTEST_PASSPHRASE = 20
const DATE = /^\d{4}-\d\d-\d\d[\dTZ:.+ -]*$/
/** A URL, an email address, a host, or a product and its version. */
const ADDRESS = /^https?:\/\/|@[a-z\d-]+\.|\.[a-z]{2,4}$|\/v?\d+\.\d/
const SEPARATOR = /[-_./:@,;()'&+ ]/
const WORDS = [
  /^[A-Z]?[a-z]{2,}([A-Z]{1,4}[a-z]{3,})*[A-Z]{0,3}\d{0,4}$/, // shop, OpenAIAgent, GmbH, staging2
  /^[A-Z]+([a-z]{3,})?\d{0,4}$/, // PLATFORM, APIClient
  /^(\d{0,19}|\w{1,3})$/, // 2024, k8s
  /^\p{L}*[^ -~]\p{L}*$/u, // Müller
]
const UNSPEAKABLE = /[a-z]{24}|[b-df-hj-np-tv-xz]{6}|^(?=[a-z]{8}).*(q[^ul]|j[^aeiouysw]|[^aeiouynx]x[^aeiouy])/i
const CALLS_ITSELF_ONE =
  /^(bearer|basic) \S+$|secret(?!ar)|token(?!i[sz])|passw|(^|[-_])(key|[sr]k|gh[opsu]|glpat|xox.)[-_]/i

/** Whether a header must not go in clear text. Refusing loses no data, so here any doubt counts. */
export function mayBeCredential(name: string): boolean {
  return CREDENTIAL_NAME.test(name) || !isLabel(name)
}

function isLabel(name: string): boolean {
  return STANDARD_NAME.test(name) || LABEL_NAME.test(name)
}

function isCredential(name: string, value: string): boolean {
  const meant = name.replace(LOOKALIKE, '-')
  if (!CREDENTIAL_NAME.test(meant) && !CREDENTIAL_ABBREVIATION.test(meant))
    return !isLabel(name) && !ID_NAME.test(name) && !isPlain(value)
  return isLabel(name) || DESCRIPTIVE_NAME.test(name) ? !isPlain(value) : true
}

/** Whether a value is plainly data: short, a date, an address or a few words. Anything else could be a credential. */
function isPlain(value: string): boolean {
  if (value.length < SHORTEST_UNNAMED_CREDENTIAL || DATE.test(value)) return true
  if (CALLS_ITSELF_ONE.test(value) || (value.length >= SHORTEST_PASSPHRASE && !ADDRESS.test(value))) return false
  return value.split(SEPARATOR).every((piece) => WORDS.some((word) => word.test(piece)) && !UNSPEAKABLE.test(piece))
}

/** The strings in these values that must not come back: those that the manifest, their name or their look gives away. */
export function credentialsIn(given: Credentials, declared: Credential[] = []): string[] {
  return valuesIn(given).flatMap(({ in: place, name, value }) => {
    const isDeclared = declared.some((credential) => credential.in === place && credential.name === name)
    if (!isDeclared && !isCredential(name, value)) return []
    return place === 'header' ? credentialsInHeader(value) : [value]
  })
}

/** The only value that an auth function gives is its credential, whatever it looks like, unless its name says not. */
export function soleCredentialIn(given: Credentials): string[] {
  const [only, ...others] = valuesIn(given)
  if (!only || others.length > 0) return []
  return isLabel(only.name) || ID_NAME.test(only.name) || DESCRIPTIVE_NAME.test(only.name) ? [] : [only.value]
}

function valuesIn({ headers = {}, query = {}, cookies = {}, body = {} }: Credentials) {
  const at = (place: Credential['in'], entries: string[][]) =>
    entries.map(([name = '', value]) => ({ in: place, name, value: String(value) }))
  const lines = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])
  const { cookie, ...others }: Record<string, string> = Object.fromEntries(lines)
  const inLine = cookie === undefined ? [] : String(cookie).split(';').map(cookieOf)
  return [
    ...at('header', Object.entries(others)),
    ...at('cookie', [...inLine, ...Object.entries(cookies)]),
    ...at('query', Object.entries(query)),
    ...at('body', Object.entries(body)),
  ]
}

function cookieOf(pair: string): string[] {
  const equals = pair.indexOf('=')
  return [pair.slice(0, Math.max(equals, 0)).trim(), pair.slice(equals + 1).trim()]
}

/** An API echoes a token without its scheme, and a password without its base64. */
export function credentialsInHeader(value: string): string[] {
  const [, scheme = '', rest = value] = /^([A-Za-z][\w-]{0,19}) +(.+)$/.exec(value) ?? []
  if (scheme.toLowerCase() !== 'basic') {
    const parameters = Array.from(rest.matchAll(/(?<![\w-])([\w-]*)="?([^",\s=]{8,})/g))
    const found = parameters.filter(([, name = '', parameter = '']) => isCredential(name, parameter))
    return [rest, ...found.map(([, , parameter]) => parameter as string)]
  }
  const pair = Buffer.from(rest, 'base64').toString()
  const username = pair.slice(0, pair.indexOf(':'))
  const password = pair.slice(username.length + 1)
  // Where the user name is the key, the password is empty or a filler.
  const usernameIsKey = password.length < 2 || (username.length >= 20 && !username.includes('@'))
  return usernameIsKey ? [rest, pair, password, username] : [rest, pair, password]
}
