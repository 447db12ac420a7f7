import { SignJWT } from 'jose'
import { ToolsealError } from '../base/errors.js'
import { refuseOption } from '../base/options.js'
import type { HostDecision } from '../pipeline/types.js'
import type { Caller } from '../policy/types.js'
import type { NamedKey } from './keys.js'
import type { CallerOptions, Core } from './types.js'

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
  const { id, grants = [], roles, claims } = caller
  if (claims && Object.hasOwn(claims, 'sub') && claims.sub !== id)
    throw new ToolsealError('usage', `The claim "sub" is the caller's id, and cannot be another.`)
  checkNames(caller, [audience].flat())
  return new SignJWT({ sub: id, aud: audience, grants, roles, claims })
    .setProtectedHeader({ alg: 'Ed25519', typ: GRANT_TYPE, kid: signer.id })
    .setIssuedAt()
    .setExpirationTime(`${seconds}s`)
    .sign(signer.key)
}

/** Refuses a grant or a role that could count in none of these APIs. A lone audience may be no API's id, and stand for any. */
export function checkNames({ grants = [], roles = [] }: Caller, apis: string[], areIds = apis.length > 1): void {
  for (const grant of grants) checkName('grant', grant, areIds ? apis : undefined)
  for (const role of roles) checkName('role', role, areIds ? apis : undefined)
}

function checkName(kind: 'grant' | 'role', written: string, apis?: string[]): void {
  const refuse = (cause: string): never => {
    throw new ToolsealError('usage', `The ${kind} "${written}" ${cause}.`)
  }
  const { api, name } = splitName(written)
  if (kind === 'grant' && !/^[\w*-]+$/.test(name))
    refuse('can match no tool: a name has only letters, digits, _ and -. Repeat --grant for each')
  if (kind === 'role' && !/^[^\s,*]+$/.test(name)) refuse('is not one whole name. Repeat --role for each')
  if (api === '' || api?.includes('*'))
    refuse(`needs an API's whole id before the colon. Repeat --${kind} for each API`)
  if (apis && (api === undefined ? apis.length > 1 : !apis.includes(api)))
    refuse(`must say which of the token's APIs it is for. Write ${apis.map((id) => `${id}:${name}`).join(' or ')}`)
}

/** `API_ID:NAME` or `NAME`. An API's id may hold a colon, and the name of a tool or a role cannot. */
function splitName(written: string): { api?: string; name: string } {
  const colon = written.lastIndexOf(':')
  return colon === -1 ? { name: written } : { api: written.slice(0, colon), name: written.slice(colon + 1) }
}

/** Those of a token's grants or roles that hold in one API. A bare name counts only where it can mean no other API's. */
export function namesFor(api: string, written: readonly string[], isOnlyApi: boolean): string[] {
  const isFor = (named: string | undefined): boolean => (named === undefined ? isOnlyApi : named === api)
  return written.map(splitName).flatMap((each) => (isFor(each.api) ? each.name : []))
}

/** For a server with several APIs. */
export function withGrantAdvice(decision: HostDecision, api: string): HostDecision {
  if (decision.code !== 'grant-required') return decision
  const advice = `In a token for several APIs, a grant or role counts only with its API's id, as in ${api}:${decision.tool}.`
  return { ...decision, reasons: [...decision.reasons, advice] }
}

/** One audience is text, however it was given. */
export function audienceOf({ audience }: CallerOptions, apis: string[]): Core['audience'] {
  const names = [...new Set([audience ?? apis].flat())]
  if (names.length === 0 || names.some((name) => typeof name !== 'string' || name === ''))
    refuseOption('Give --audience (audience) a name, or a list of names.')
  return names.length === 1 ? (names[0] as string) : names
}
