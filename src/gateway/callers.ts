import { errors } from 'jose'
import { LRUCache } from 'lru-cache'
import { ToolsealError } from '../base/errors.js'
import { denial } from '../pipeline/pipeline.js'
import type { Identity } from '../pipeline/types.js'
import { frozen } from '../policy/tool-index.js'
import type { ServedApi } from './api.js'
import { claimWatcher } from './claims.js'
import { ANONYMOUS, audienceOf, namesFor } from './grant.js'
import { JwksUnavailable } from './jwks.js'
import type { Keys } from './keys.js'
import { TokenRefused, tokenVerifier, type VerifiedToken } from './tokens.js'
import type { CallerOptions, Core, Notify, Shared } from './types.js'

/** A token is verified again after this long, so that a key which the provider withdraws stops working. */
const REMEMBERED_MS = 60_000
const REMEMBERED_CHARACTERS = 16 * 1024 * 1024

const NO_TOKEN =
  'The request has no caller token. Send one as Toolseal-Token, or to `serve proxy` or MCP as the bearer token. `toolseal grant` issues one.'
const NOT_A_JWT =
  'The token is refused: it is not one whole JWT. Send it once, without quotes, and in Toolseal-Token without "Bearer".'

/** A token is filed under the end of its signature, since hashing all of it takes longer than comparing it. */
const keyOf = (token: string): string => token.slice(-12)

/** A server over HTTP that could admit nobody is a mistake. */
export function assertCallersConfigured({ grantKeys, jwks, issuer, anonymous }: CallerOptions): void {
  if (grantKeys?.length || jwks || issuer || anonymous) return
  const message =
    'No caller could be admitted. Give --trust-grants, --issuer or --anonymous (grantKeys, issuer, anonymous).'
  throw new ToolsealError('callers-not-configured', message)
}

export function describeAudience(audience: Core['audience']): string {
  return `"${[...new Set([audience].flat())].join('" or "')}"`
}

/** What a token is worth in the API with this id, or in none. */
type IdentityIn = (api?: string) => Identity

export function authenticator(
  options: CallerOptions,
  apis: ServedApi[],
  keys: Keys,
  notify: Notify,
): Pick<Shared, 'identify' | 'acceptAudiences'> {
  const ids = apis.map(({ id }) => id)
  /** An audience other than an API's id stands for all the APIs. */
  const forAll = options.audience === undefined ? [] : [options.audience].flat()
  const named = [audienceOf(options, ids)].flat()
  const verify = tokenVerifier(options, keys)
  const watchClaims = claimWatcher(options.grantsClaim, notify)
  const remembered = new LRUCache<string, { token: string; identityIn: IdentityIn; until: number }>({
    maxSize: REMEMBERED_CHARACTERS,
    sizeCalculation: ({ token }) => token.length,
  })
  const withoutToken: Identity = options.anonymous
    ? { caller: Object.freeze({ id: ANONYMOUS }) }
    : { denial: denial('token-missing', NO_TOKEN) }

  function scoped({ caller, payload, isProviders }: VerifiedToken): IdentityIn {
    const audiences = [payload.aud].flat()
    const isForAll = forAll.some((audience) => audiences.includes(audience))
    const reached = apis.filter(({ id }) => isForAll || audiences.includes(id))
    if (isProviders) for (const { deployments } of reached) watchClaims(payload, deployments.current.policy.manifest)
    function within(api?: string): Identity {
      const held = (names: readonly string[] = []): string[] => (api ? namesFor(api, names, reached.length === 1) : [])
      // Every request with this token shares the caller, so a host's function must not be able to change it.
      return frozen({
        caller: { ...caller, grants: held(caller.grants), ...(caller.roles && { roles: held(caller.roles) }) },
      })
    }
    const byApi = new Map(reached.map(({ id }) => [id, within(id)]))
    return (api) => (api === undefined ? within() : (byApi.get(api) ?? invalid(wrongAudience(api))))
  }

  async function admit(token: string, api?: string): Promise<Identity> {
    try {
      const verified = await verify(token, [...named, ...forAll])
      const identityIn = scoped(verified)
      const until = Math.min(Number(verified.payload.exp) * 1000, Date.now() + REMEMBERED_MS)
      remembered.set(keyOf(token), { token, identityIn, until })
      return identityIn(api)
    } catch (error) {
      if (!(error instanceof JwksUnavailable)) {
        const expected = options.audience === undefined && api !== undefined ? [api, ...forAll] : forAll
        return refusalOf(error, token, expected.length > 0 ? expected : undefined)
      }
      notify('jwks-unavailable', `Cannot fetch the identity provider's keys: ${error.message}`)
      return { denial: denial('jwks-unavailable', "The identity provider's keys cannot be fetched. Try again later.") }
    }
  }

  return {
    acceptAudiences: (urls) => void forAll.push(...urls),
    async identify(token, api) {
      if (!token) return withoutToken
      const known = remembered.get(keyOf(token))
      return known?.token === token && Date.now() < known.until ? known.identityIn(api) : admit(token, api)
    },
  }
}

/** The reasons are ours and not the library's, which may quote the token. */
function refusalOf(error: unknown, token: string, audience?: Core['audience']): Identity {
  if (!/^[\w-]+\.[\w-]+\.[\w-]*$/.test(token)) return { denial: denial('token-invalid', NOT_A_JWT) }
  if (error instanceof TokenRefused) return invalid(error.message)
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
