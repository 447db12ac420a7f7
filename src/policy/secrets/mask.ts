import { ToolsealError } from '../../base/errors.js'
import { type FieldPath, fieldMatcher } from '../../manifest/response-fields.js'
import { isPlainSecretName } from '../../manifest/secret-names.js'
import type { Tool, ToolPolicy } from '../../manifest/types.js'
import { decodeJson } from './json-bytes.js'
import { LONGEST_KEY, type Replace, replaceValues, textOfString } from './json-values.js'

export const REDACTED = '[redacted]'

export interface Masked {
  text: string
  /** The names of the fields that were masked, each once. */
  names: string[]
  /** The JSON text of each value that was masked. */
  values: string[]
}

/** What a key says alone, wherever it stands. */
interface Key {
  isPlainSecret: boolean
  lastName: string
}

/** A database's `uri` repeats the password that stands beside it. */
export const PASSWORD_IN_URL = /^([a-z][a-z\d+.:-]{0,31}:\/\/[^\s/?#:]*:)([^\s/?#]+)(?=@)/i

/** Far below the depth at which `JSON.stringify` overflows the stack. */
export const DEEPEST_JSON = 256

/** An object or a list, perhaps after a record separator (RFC 7464) or a prefix against script inclusion. */
export const JSON_START = /^(?:\)\]\}',?)?[\0-\x20\ufeff\xef\xbb\xbf]*[[{]/

const MASKED_VALUE = JSON.stringify(REDACTED)
const WRITTEN_CHARACTER = /\\u[\dA-Fa-f]{4}|\\["\\/bfnrt]|./gs
const MOST_KNOWN_KEYS = 4096

const maskers = new WeakMap<ToolPolicy, Replace>()
const knownKeys = new Map<string, Key>()

/** Whether the tool has fields to mask. Its response may then be passed on only as whole, masked JSON. */
export function mustMask({ policy }: Tool): boolean {
  return policy.secrets !== undefined || policy.mask !== undefined
}

/** Masks JSON text, whole or not, and changes nothing else in it. */
export function maskText(tool: Tool, json: string): Masked {
  const maskedValue = maskerOf(tool)
  const names = new Set<string>()
  const values: string[] = []
  const replace: Replace = (path, token) => {
    const masked = maskedValue(path, token)
    if (masked !== undefined) names.add(path.at(-1) ?? '$')
    return masked
  }
  const text = replaceValues(json, replace, (value) => values.push(value))
  return { text, names: [...names], values }
}

function maskerOf({ policy }: Tool): Replace {
  const masker = maskers.get(policy) ?? createMasker(policy)
  maskers.set(policy, masker)
  return masker
}

function createMasker({ mask, secrets, reveal }: ToolPolicy): Replace {
  const isMasked = mask && matcherByLastName(mask)
  const isMarked = secrets && matcherByLastName(secrets)
  const isRevealed = fieldMatcher(reveal)
  return (path: FieldPath, token) => {
    if (token === 'null' || token === '""') return undefined
    const { isPlainSecret, lastName } = readKey(path[path.length - 1] ?? '$')
    if (isMasked?.(path, lastName)) return MASKED_VALUE
    if (token === 'true' || token === 'false') return undefined
    if (isMarked?.(path, lastName)) return isRevealed(path) ? undefined : MASKED_VALUE
    if (token === '{' || token === '[') return undefined
    const masked = isPlainSecret ? MASKED_VALUE : withoutUrlPassword(token)
    return masked !== undefined && !isRevealed(path) ? masked : undefined
  }
}

/** Tries only the fields that end as the path does, which for most values is none. */
function matcherByLastName(fields: string[]): (path: FieldPath, lastName: string) => boolean {
  const groups = new Map<string, string[]>()
  for (const field of fields) groups.set(lastNameOf(field), [...(groups.get(lastNameOf(field)) ?? []), field])
  const matchers = new Map(Array.from(groups, ([name, group]) => [name, fieldMatcher(group)]))
  const endsInAnyKey = matchers.get('*')
  return (path, lastName) => Boolean(matchers.get(lastName)?.(path) || endsInAnyKey?.(path))
}

function lastNameOf(dotted: string): string {
  return dotted.slice(dotted.lastIndexOf('.') + 1).toLowerCase()
}

/** An API uses the same few keys over and over. */
function readKey(given: string): Key {
  const known = knownKeys.get(given)
  if (known) return known
  // A copy, since a slice would keep its whole response in memory.
  const name = JSON.parse(JSON.stringify(given)) as string
  const key = { isPlainSecret: isPlainSecretName(name), lastName: lastNameOf(name) }
  if (knownKeys.size === MOST_KNOWN_KEYS) knownKeys.clear()
  if (name.length <= LONGEST_KEY) knownKeys.set(name, key)
  return key
}

function withoutUrlPassword(token: string): string | undefined {
  if (!token.includes('@') && !token.includes('\\u0040')) return undefined
  const [whole, before = ''] = PASSWORD_IN_URL.exec(textOfString(token)) ?? []
  if (whole === undefined) return undefined
  const characters = token.match(WRITTEN_CHARACTER) as string[]
  return characters.toSpliced(1 + before.length, whole.length - before.length, REDACTED).join('')
}

/** Masks a body that is JSON text, its bytes or a parsed value, and gives it back in the same form. */
export function maskBody(tool: Tool, body: unknown): unknown {
  if (typeof body === 'string') return maskWhole(tool, body) ?? body
  if (!(body instanceof Uint8Array)) return maskParsed(tool, body, [], 0)
  const { text, encode } = decodeJson(body)
  const masked = maskWhole(tool, text)
  return masked === undefined ? body : encode(masked)
}

/** Nothing if the text stays as it is. */
function maskWhole(tool: Tool, json: string): string | undefined {
  if (mustMask(tool) && json !== '' && parseWhole(json) === undefined) throw unmaskable(tool, 'is not whole JSON')
  if (!mustMask(tool) && !JSON_START.test(json)) return undefined
  const { text, names } = maskText(tool, json)
  return names.length > 0 ? text : undefined
}

/** Writing the value as JSON and parsing it again would change `-0`, a date or a `BigInt`. */
function maskParsed(tool: Tool, given: unknown, path: FieldPath, depth: number): unknown {
  const { toJSON } = Object(given)
  const value: unknown = typeof toJSON === 'function' ? toJSON.call(given) : given
  if (value === undefined || value === null) return given
  const isContainer = typeof value === 'object'
  const token = isContainer ? '{' : typeof value === 'string' ? JSON.stringify(value) : String(value)
  const replacement = maskerOf(tool)(path, token)
  if (replacement !== undefined) return JSON.parse(replacement)
  if (!isContainer) return given
  const isList = Array.isArray(value)
  if (!isList && Object.prototype.toString.call(value) !== '[object Object]') throw unmaskable(tool, 'is not JSON')
  if (depth > DEEPEST_JSON) throw unmaskable(tool, `nests deeper than ${DEEPEST_JSON} levels`)
  const members = Object.entries(value)
  const masked = members.map(([key, member]) => maskParsed(tool, member, isList ? path : [...path, key], depth + 1))
  if (members.every(([, member], index) => Object.is(member, masked[index]))) return given
  return isList ? masked : Object.fromEntries(members.map(([key], index) => [key, masked[index]]))
}

/** The value, if the text is one whole JSON value. */
export function parseWhole(text: string): unknown {
  try {
    return JSON.parse(text.trim())
  } catch {
    return undefined
  }
}

export function unmaskable({ name }: Tool, why: string): ToolsealError {
  const message = `The response of ${name} may hold a secret, and ${why}, so it cannot be masked and is not passed on.`
  return new ToolsealError('response-unmaskable', message)
}
