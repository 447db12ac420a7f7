// Which of the values that the host adds to a request are credentials.
import type { Credential } from '../../manifest/types.js'
import type { Credentials } from '../types.js'

const CREDENTIAL_NAME = /auth|token|secret|(?<!idempotency-)key|pass|cookie|session|signature|credential/i
const CREDENTIAL_ABBREVIATION = /(^|[^a-z])(pat|pwd?|pin|otp|sig|sid|sas)$|jwt|sess|bearer|hmac|[cx]srf/i
/** Words that only contain one of those, and keys that open nothing. */
const LOOKALIKE =
  /author(?!i[sz])|keyword|keyspace|(mon|tur|hot)key|(by|com)pass|pass(enger|ive|through)|assess|(idempotency|partition|cache|routing|sort|shard|row)[-_]?key/gi
const STANDARD_NAME = /^(accept.*|content-.*|user-agent|prefer|origin|referer|host|cache-control|x-requested-with)$/i
/**
 * These say which data is meant, or label a request. Their values turn up in responses, and must stay there. Only the
 * end of a name says what its value is: `X-Account-JWT` is no account.
 */
const LABEL_NAME =
  /(version|tenant|account|org|organi[sz]ation|project|workspace|region|locale|language|timezone|env|environment|host|domain|trace(parent|state)?|request[-_]id|correlation|idempotency-key)([-_]?(id|name|slug))?$/i
/** Some APIs take an application's id as its key. */
const ID_NAME = /(?<!(app|application|client|api|access)[-_]?)id$/i
/** `X-Auth-User` and `X-Token-Type` are about a credential, and are none. */
const DESCRIPTIVE_NAME = /(user|name|email|type|method|scheme|mode|scope|role|stage|tier|theme|lang)$/i

/** Under a name that says nothing, a shorter value is more likely a word of the data than a credential. */
const SHORTEST_UNNAMED_CREDENTIAL = 8
const TOKEN_SIGNS = [
  /^(bearer|basic) \S+$|secret(?!ar)|token(?!i[sz])|passw|(^|[-_])(key|[sr]k|gh[opsu]|glpat|xox.)[-_]/i,
  // The symbols of base64 and of passwords, which names, dates and addresses lack.
  /[!#$%^*~]|=$|[a-z]\+[a-z\d]*[A-Z]/,
  /[a-z]{24}|[A-Z]{20}|\d{20}/,
  /\b(?=\d*[a-f])(?=[a-f]*\d)[a-f\d]{12}/i,
]
/** Where a letter meets a digit, or a capital that starts no word follows a small letter. */
const CHANGE_OF_KIND = /[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))/g
const MOST_ODD_VALUE = 6
const MOST_ODD_RUN = 2
const LONG_RUN = /[a-z\d]{8,}/gi
const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g
const NO_WORD = /^.$|^[^aeiouy]+$/i
const UNSPEAKABLE = /[^aeiouy]{6}|q[^ul]|j[^aeiouysw]|[^aeiouynx]x[^aeiouy]/i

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
    return !isLabel(name) && !ID_NAME.test(name) && isToken(value)
  return isLabel(name) || DESCRIPTIVE_NAME.test(name) ? isToken(value) : true
}

/** Whether a value reads as a token, and not as words, a date, a version or an address. */
function isToken(value: string): boolean {
  if (value.length < SHORTEST_UNNAMED_CREDENTIAL) return false
  if (TOKEN_SIGNS.some((sign) => sign.test(value)) || oddness(value) > MOST_ODD_VALUE) return true
  return (value.match(LONG_RUN) ?? []).some(
    (run) => oddness(run) > MOST_ODD_RUN || run.match(WORD)?.some((word) => UNSPEAKABLE.test(word)),
  )
}

/** Counts changes of kind and pieces that are no words. A name such as `k8s-eu1` has a few. */
function oddness(text: string): number {
  const nonWords = text.match(WORD)?.filter((word) => NO_WORD.test(word))
  return (text.match(CHANGE_OF_KIND)?.length ?? 0) + (nonWords?.length ?? 0)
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
