import { SignJWT } from 'jose'
import { ToolsealError } from '../base/errors.js'
import type { Caller } from '../policy/types.js'
import type { NamedKey } from './keys.js'

export const GRANT_TYPE = 'toolseal-grant+jwt'
/** The caller of a request with no token. No token may claim it. */
export const ANONYMOUS = 'anonymous'

export function isCallerId(id: unknown): id is string {
  return typeof id === 'string' && id.length > 0 && id.length <= 256 && id.isWellFormed() && id !== ANONYMOUS
}

export async function signGrant(caller: Caller, audience: string, signer: NamedKey, seconds: number): Promise<string> {
  if (!isCallerId(caller.id)) {
    throw new ToolsealError('usage', `A caller's id has 1 to 256 characters, and is not "${ANONYMOUS}".`)
  }
  const useless = caller.grants?.find((grant) => !/^[\w*-]+$/.test(grant))
  if (useless !== undefined) {
    throw new ToolsealError(
      'usage',
      `The grant "${useless}" can match no tool: a name has only letters, digits, _ and -. Repeat --grant for each.`,
    )
  }
  return new SignJWT({ sub: caller.id, aud: audience, grants: caller.grants ?? [] })
    .setProtectedHeader({ alg: 'Ed25519', typ: GRANT_TYPE, kid: signer.id })
    .setIssuedAt()
    .setExpirationTime(`${seconds}s`)
    .sign(signer.key)
}
