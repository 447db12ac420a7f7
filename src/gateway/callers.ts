import { decodeProtectedHeader, errors, type JWTPayload, jwtVerify, type ProtectedHeaderParameters } from 'jose'
import { LRUCache } from 'lru-cache'
import { ToolsealError } from '../base/errors.js'
import { getOwn } from '../base/json.js'
import { refuseOption } from '../base/options.js'
import { denial } from '../pipeline/pipeline.js'
import type { Identity } from '../pipeline/types.js'
import { ANONYMOUS, GRANT_TYPE, grantsIn, isCallerId } from './grant.js'
import { JwksUnavailable, providerKeys } from './jwks.js'
import { type Keys, keyFinder } from './keys.js'
import type { CallerOptions, Core, Notify } from './types.js'

/** A token is verified again after this long, so that a key which the provider withdraws stops working. */
const REMEMBERED_MS = 60_000
const REMEMBERED_CHARACTERS = 16 * 1024 * 1024

const NO_TOKEN =
  'The request has no caller token. Send one as Toolseal-Token, or over MCP as the bearer token. `toolseal grant` issues one.'
const NOT_A_JWT =
  'The token is refused: it is not one whole JWT. Send it once, without quotes, and in Toolseal-Token without "Bearer".'
const BOUND_TO_A_KEY =
  'it is bound to a key ("cnf"), and the gateway cannot check a proof of possession, so it takes only bearer tokens'

/** A token is filed under the end of its signature, since hashing all of it takes longer than comparing it. */
const keyOf = (token: string): string => token.slice(-12)

/** A server over HTTP that could admit nobody is a mistake. */
export function assertCallersConfigured({ grantKeys, jwks, anonymous }: CallerOptions): void {
  if (grantKeys?.length || jwks || anonymous) return
  const message =
    'No caller could be admitted. Give --trust-grants, --jwks or --anonymous (grantKeys, jwks, anonymous).'
  throw new ToolsealError('callers-not-configured', message)
}

/** One audience is text, however it was given. */
export function audienceOf({ audience }: CallerOptions, apis: string[]): Core['audience'] {
  const names = [...new Set([audience ?? apis].flat())]
  if (names.length === 0 || names.some((name) => typeof name !== 'string' || name === ''))
    refuseOption('Give --audience (audience) a name, or a list of names.')
  return names.length === 1 ? (names[0] as string) : names
}

export function describeAudience(audience: Core['audience']): string {
  return `"${[...new Set([audience].flat())].join('" or "')}"`
}

/** What a token is worth in the API with this id, or in none. */
type IdentityIn = (api?: string) => Identity

export function authenticator(
  options: CallerOptions,
  apis: string[],
  keys: Keys,
  notify: Notify,
): (token: string | undefined, api?: string) => Identity | Promise<Identity> {
  const verify = tokenVerifier({ ...options, audience: audienceOf(options, apis) }, keys)
  const remembered = new LRUCache<string, { token: string; identityIn: IdentityIn; until: number }>({
    maxSize: REMEMBERED_CHARACTERS,
    sizeCalculation: ({ token }) => token.length,
  })
  const withoutToken: Identity = options.anonymous
    ? { caller: Object.freeze({ id: ANONYMOUS }) }
    : { denial: denial('token-missing', NO_TOKEN) }

  /** An audience of the operator's choice stands for all the APIs. */
  function scoped(identity: Identity, { aud }: JWTPayload): IdentityIn {
    if (identity.denial) return () => identity
    const { caller } = identity
    const reached = options.audience === undefined ? apis.filter((api) => [aud].flat().includes(api)) : apis
    const holding = (grants: string[]): Identity => ({
      caller: Object.freeze({ ...caller, grants: Object.freeze(grants) }),
    })
    const byApi = new Map(
      reached.map((api) => [api, holding(grantsIn(api, caller.grants ?? [], reached.length === 1))]),
    )
    return (api) => (api === undefined ? holding([]) : (byApi.get(api) ?? invalid(wrongAudience(api))))
  }

  async function admit(token: string, api?: string): Promise<Identity> {
    try {
      const header = decodeProtectedHeader(token)
      const objection = headerObjection(header)
      if (objection) return invalid(objection)
      const { claims, grantsClaim } = await verify(token, header.kid)
      const identityIn = scoped(identityOf(claims, grantsClaim), claims)
      const until = Math.min(Number(claims.exp) * 1000, Date.now() + REMEMBERED_MS)
      remembered.set(keyOf(token), { token, identityIn, until })
      return identityIn(api)
    } catch (error) {
      if (!(error instanceof JwksUnavailable)) return refusalOf(error, token, options.audience ?? api)
      notify('jwks-unavailable', `Cannot fetch the identity provider's keys: ${error.message}`)
      return { denial: denial('jwks-unavailable', "The identity provider's keys cannot be fetched. Try again later.") }
    }
  }

  return (token, api) => {
    if (!token) return withoutToken
    const known = remembered.get(keyOf(token))
    return known?.token === token && Date.now() < known.until ? known.identityIn(api) : admit(token, api)
  }
}

function tokenVerifier(
  { jwks, issuer, audience, grantsClaim = 'grants' }: CallerOptions,
  keys: Keys,
): (token: string, kid?: string) => Promise<{ claims: JWTPayload; grantsClaim: string }> {
  if (!jwks !== !issuer) throw new ToolsealError('usage', 'Give --jwks and --issuer together.')
  const findOwn = keyFinder(keys.grants)
  const findProviders = jwks && providerKeys(jwks, keys.notForGrants)
  const checks = { audience, requiredClaims: ['exp', 'sub'] }
  return async (token, kid) => {
    if (findProviders && !keys.grants.some(({ id }) => id === kid)) {
      return { claims: (await jwtVerify(token, findProviders, { ...checks, issuer })).payload, grantsClaim }
    }
    const { payload } = await jwtVerify(token, findOwn, { ...checks, algorithms: ['Ed25519', 'EdDSA'] })
    return { claims: payload, grantsClaim: 'grants' }
  }
}

/** A trusted key may sign other things too, and an approval or a logout token has a `sub` and an `aud` (RFC 8725 §3.11). */
function headerObjection({ typ, crit }: ProtectedHeaderParameters): string | undefined {
  if (crit !== undefined) return 'its "crit" header demands an extension that the gateway does not know'
  const type = String(typ)
    .toLowerCase()
    .replace(/^application\//, '')
  if (!type.includes('+') || type === GRANT_TYPE || /(^|-)at\+jwt$/.test(type)) return undefined
  return 'its "typ" header says that it is not an access token, but an approval, a proof or the like'
}

function identityOf(claims: JWTPayload, grantsClaim: string): Identity {
  // Its issuer meant a stolen copy to be useless (RFC 7800).
  if (Object.hasOwn(claims, 'cnf')) return invalid(BOUND_TO_A_KEY)
  if (Object.hasOwn(claims, 'events')) return invalid('its "events" claim makes it a notice, and not an access token')
  const claim = getOwn(claims, grantsClaim) ?? []
  // OAuth writes `scope` as one string with spaces.
  const grants = typeof claim === 'string' ? claim.split(' ').filter(Boolean) : claim
  if (!isCallerId(claims.sub)) return invalid('its "sub" cannot be the id of a caller')
  if (!Array.isArray(grants) || grants.some((grant) => typeof grant !== 'string')) {
    return invalid(`its "${grantsClaim}" is not a list of tool names`)
  }
  return { caller: Object.freeze({ id: claims.sub, grants: Object.freeze(grants) }) }
}

/** The reasons are ours and not the library's, which may quote the token. */
function refusalOf(error: unknown, token: string, audience?: Core['audience']): Identity {
  if (!/^[\w-]+\.[\w-]+\.[\w-]*$/.test(token)) return { denial: denial('token-invalid', NOT_A_JWT) }
  if (error instanceof errors.JWTExpired)
    return { denial: denial('token-expired', 'The token has expired. Get a new one.') }
  if (error instanceof errors.JWTClaimValidationFailed)
    return invalid(error.claim === 'aud' ? wrongAudience(audience) : `its "${error.claim}" is missing or wrong`)
  return invalid('it is not a JWT that a key trusted for callers signed')
}

function wrongAudience(audience?: Core['audience']): string {
  return `its "aud" must be ${audience === undefined ? 'the id of an API that is served here' : describeAudience(audience)}`
}

function invalid(cause: string): Identity {
  return { denial: denial('token-invalid', `The token is refused: ${cause}. Get one for this gateway.`) }
}
