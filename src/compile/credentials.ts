import { compareText } from '../base/json.js'
import type { Credential } from '../manifest/types.js'
import type { Description } from '../openapi/description.js'
import type { CompileOptions } from './options.js'

/** Names that are a credential wherever they stand, without their punctuation and any leading `x`. */
const PLAIN_NAME =
  /^x?((access|api|auth|oauth|bearer|private|amzsecurity)token|(api|auth|subscription|rapidapi)key|(api|client)secret|(proxy)?authorization|amz(signature|credential))$/
const PLAIN_HEADER = /(apikey|apitoken|authtoken|accesstoken|subscriptionkey)$|^x?token$/
/** Names that are one only when their description opens by saying so: a `token` is as often a page cursor. */
const DOUBTFUL_NAME = /^(token|key|secret|auth)$/i
const SAYS_SO = /^(\S+ ){0,4}(authentication|authorization|auth|access|api|oauth2?|bearer) (token|key)\b/i

/** Tells credentials from arguments. A model must never see, choose or override one. */
export class Credentials {
  /** Those that hold for the whole API. */
  readonly shared: Credential[]
  readonly #sharedKeys = new Set<string>()
  readonly #configured: Set<string>

  constructor(description: Description, options: CompileOptions) {
    const supplied = ['authorization', ...Object.keys(options.headers ?? {})].map((name) =>
      credentialAt('header', name),
    )
    const all = [...supplied, ...schemeCredentials(description)].sort(compareCredentials)
    this.shared = all.filter((credential) => !this.isShared(credential) && this.#sharedKeys.add(keyOf(credential)))
    this.#configured = new Set(options.credentials?.map((name) => name.toLowerCase()))
  }

  isShared(credential: Credential): boolean {
    return this.#sharedKeys.has(keyOf(credential))
  }

  /** `about` is the parameter's or the field's description. */
  includes(credential: Credential, about = ''): boolean {
    const { in: place, name } = credential
    if (this.isShared(credential) || this.#configured.has(name.toLowerCase())) return true
    // A body's field with such a name is as often data to store, so it must be named exactly or say what it is.
    if (place === 'body') return name === 'token' && SAYS_SO.test(about) && /authenticat/i.test(about)
    if (!/token|key|secret|auth|amz/i.test(name)) return false
    const bare = name.toLowerCase().replace(/[^a-z0-9]/g, '')
    return (
      PLAIN_NAME.test(bare) ||
      (place === 'header' && PLAIN_HEADER.test(bare)) ||
      (DOUBTFUL_NAME.test(name) && SAYS_SO.test(about))
    )
  }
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

function schemeCredentials({ document, references }: Description): Credential[] {
  const components = references.object(document, 'components')
  const schemes =
    (components && references.object(components, 'securitySchemes')) ??
    references.object(document, 'securityDefinitions')
  return Object.keys(schemes?.value ?? {}).flatMap((key) => {
    const { type, in: place, name } = (schemes && references.object(schemes, key))?.value ?? {}
    const isPlaced = place === 'query' || place === 'header' || place === 'cookie'
    return String(type).toLowerCase() === 'apikey' && isPlaced && typeof name === 'string'
      ? [credentialAt(place, name)]
      : []
  })
}
