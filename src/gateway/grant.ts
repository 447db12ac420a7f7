import { SignJWT } from 'jose'
import { ToolsealError } from '../base/errors.js'
import type { HostDecision } from '../pipeline/types.js'
import type { Caller } from '../policy/types.js'
import type { NamedKey } from './keys.js'

export const GRANT_TYPE = 'toolseal-grant+jwt'
/** The caller of a request with no token. No token may claim it. */
export const ANONYMOUS = 'anonymous'

export function isCallerId(id: unknown): id is string {
  return typeof id === 'string' && id.length > 0 && id.length <= 256 && id.isWellFormed() && id !== ANONYMOUS
}

export async function signGrant(
  caller: Caller,
  audience: string | string[],
  signer: NamedKey,
  seconds: number,
): Promise<string> {
  if (!isCallerId(caller.id)) {
    throw new ToolsealError('usage', `A caller's id has 1 to 256 characters, and is not "${ANONYMOUS}".`)
  }
  for (const grant of caller.grants ?? []) checkGrant(grant, [audience].flat())
  return new SignJWT({ sub: caller.id, aud: audience, grants: caller.grants ?? [] })
    .setProtectedHeader({ alg: 'Ed25519', typ: GRANT_TYPE, kid: signer.id })
    .setIssuedAt()
    .setExpirationTime(`${seconds}s`)
    .sign(signer.key)
}

function checkGrant(grant: string, audiences: string[]): void {
  const refuse = (cause: string): never => {
    throw new ToolsealError('usage', `The grant "${grant}" ${cause}.`)
  }
  const { api, name } = splitGrant(grant)
  if (!/^[\w*-]+$/.test(name))
    refuse('can match no tool: a name has only letters, digits, _ and -. Repeat --grant for each')
  if (api === '' || api?.includes('*')) refuse("needs an API's whole id before the colon. Repeat --grant for each API")
  if (audiences.length > 1 && (api === undefined || !audiences.includes(api)))
    refuse(`must say which of the token's APIs it is for. Write ${audiences.map((id) => `${id}:${name}`).join(' or ')}`)
}

/** `API_ID:NAME` or `NAME`. An API's id may hold a colon, and a tool's name cannot. */
function splitGrant(grant: string): { api?: string; name: string } {
  const colon = grant.lastIndexOf(':')
  return colon === -1 ? { name: grant } : { api: grant.slice(0, colon), name: grant.slice(colon + 1) }
}

/** The names that a token's grants open in one API. A bare name counts only where it can mean no other API's tool. */
export function grantsIn(api: string, grants: readonly string[], isOnlyApi: boolean): string[] {
  const isFor = (named: string | undefined): boolean => (named === undefined ? isOnlyApi : named === api)
  return grants.map(splitGrant).flatMap((grant) => (isFor(grant.api) ? grant.name : []))
}

/** For a server with several APIs. */
export function withGrantAdvice(decision: HostDecision, api: string): HostDecision {
  if (decision.code !== 'grant-required') return decision
  const advice = `In a token for several APIs, a grant counts only with its API's id, as in ${api}:${decision.tool}.`
  return { ...decision, reasons: [...decision.reasons, advice] }
}
