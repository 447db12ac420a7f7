import { compareText, textOf } from '../base/json.js'
import type { Credential } from '../manifest/types.js'
import { componentMaps, type Description } from '../openapi/description.js'
import type { Node } from '../openapi/node.js'
import type { Operation } from '../openapi/types.js'
import { choosesUser } from './impersonation.js'
import type { CompileOptions } from './options.js'

/** Names that are a credential wherever they stand, without their punctuation and any leading `x`. */
const PLAIN_NAME =
  /^x?((access|api|auth|oauth|bearer|private|amzsecurity)token|(api|app|auth|secret|subscription|rapidapi)key|(api|app|client)secret|(proxy)?authorization|authentication|jwt|amz(signature|credential))$/
const PLAIN_HEADER = /((api|app|auth|access|secret|subscription)key|token|secret|jwt)$/
/** Headers whose token marks a place or a request, and proves nothing. */
const MARKER_HEADER = /page|next|continu|cursor|skip|delta|sync|lock|idempot|request|clienttoken|upload|resume|version/
const PLAIN_FORM_FIELD = /^(access_token|api_key|apikey)$/
/** Names that are one only when their description opens by saying so: a `token` is as often a page cursor. */
const DOUBTFUL_NAME = /^(token|key|secret|auth)$/i
const SAYS_SO = /^(\S+ ){0,4}(authentication|authorization|auth|access|api|oauth2?|bearer) (token|key)\b/i
/** The credential is what the operation acts on, not what lets the caller in. */
const IS_SUBJECT = /\bto (be )?(revoke|delete|remove|disable|rotate|validate|inspect|introspect|look up)|^filter/i

/** Tells credentials from arguments. A model must never see, choose or override one. */
export class Credentials {
  /** Those that hold for the whole API. */
  readonly shared: Credential[]
  /** The security schemes that do not say who is calling, but whom to act as. */
  readonly impersonation: Credential[]
  readonly #sharedKeys: Set<string>
  readonly #configured: Set<string>

  constructor(description: Description, options: CompileOptions) {
    const keys = [options.auth ?? []].flat().filter((auth) => auth.type === 'apiKey')
    const supplied = [
      ...['authorization', ...Object.keys(options.headers ?? {})].map((name) => credentialAt('header', name)),
      ...keys.flatMap((key) => (key.in === 'body' ? [] : credentialAt(key.in, key.name))),
    ]
    const schemes = componentMaps(description, 'securitySchemes').flatMap((schemes) => keySchemes(description, schemes))
    const chosen = (isImpersonation: boolean): Credential[] =>
      schemes.filter(([place, about]) => choosesUser(place, about, true) === isImpersonation).map(([place]) => place)
    this.impersonation = distinct(chosen(true))
    this.shared = distinct([...supplied, ...chosen(false)])
    this.#sharedKeys = new Set(this.shared.map(keyOf))
    // A field is a credential only of the operations whose body has it.
    const fields = keys.flatMap((key) => (key.in === 'body' ? key.name : []))
    this.#configured = new Set([...(options.credentials ?? []), ...fields].map((name) => name.toLowerCase()))
  }

  isShared(credential: Credential): boolean {
    return this.#sharedKeys.has(keyOf(credential))
  }

  /** Whether the description's security schemes or the configuration name it. */
  isDeclared(credential: Credential): boolean {
    return this.isShared(credential) || this.isConfigured(credential.name)
  }

  isConfigured(name: string): boolean {
    return this.#configured.has(name.toLowerCase())
  }
}

/** Whether a parameter plainly is a credential. `about` gives its description. */
export function looksLikeCredential({ in: place, name }: Credential, about: () => string): boolean {
  if (!/token|key|secret|auth|amz|jwt/i.test(name) || IS_SUBJECT.test(about())) return false
  const bare = name.toLowerCase().replace(/[^a-z0-9]/g, '')
  if (place === 'header' && PLAIN_HEADER.test(bare) && !MARKER_HEADER.test(bare)) return true
  return PLAIN_NAME.test(bare) || (DOUBTFUL_NAME.test(name) && SAYS_SO.test(about()))
}

export function mayBeCredentialField(name: string): boolean {
  return name === 'token' || PLAIN_FORM_FIELD.test(name)
}

/**
 * A body's field with such a name is as often data to store, so it must say what it is or be a form's usual one. Where a
 * security scheme lets the caller in, a `token` in JSON is someone else's.
 */
export function looksLikeCredentialField(name: string, about: string, isForm: boolean, hasScheme: boolean): boolean {
  const isToken = name === 'token' && (isForm || !hasScheme) && SAYS_SO.test(about) && /authenticat/i.test(about)
  return (isToken || (isForm && PLAIN_FORM_FIELD.test(name))) && !IS_SUBJECT.test(about)
}

export function hasSecurityScheme(description: Description, { node }: Operation): boolean {
  const security = node.value.security ?? description.document.value.security
  const lists = Array.isArray(security)
    ? security
    : componentMaps(description, 'securitySchemes').map(({ value }) => value)
  return lists.some((schemes) => Object.keys(schemes ?? {}).length > 0)
}

export function credentialAt(place: Credential['in'], name: string): Credential {
  return { in: place, name: place === 'header' ? name.toLowerCase() : name }
}

export function compareCredentials(a: Credential, b: Credential): number {
  return compareText(keyOf(a), keyOf(b))
}

function keyOf(credential: Credential): string {
  return `${credential.in} ${credential.name}`
}

function distinct(credentials: Credential[]): Credential[] {
  return [...new Map(credentials.map((credential) => [keyOf(credential), credential])).values()].sort(
    compareCredentials,
  )
}

/** The parameter of each `apiKey` security scheme, with its description. */
function keySchemes({ references }: Description, schemes: Node): [Credential, string][] {
  return Object.keys(schemes.value).flatMap((key): [Credential, string][] => {
    const { type, in: place, name, description = '' } = references.object(schemes, key)?.value ?? {}
    const isPlaced = place === 'query' || place === 'header' || place === 'cookie'
    return textOf(type).toLowerCase() === 'apikey' && isPlaced && typeof name === 'string'
      ? [[credentialAt(place, name), textOf(description)]]
      : []
  })
}
