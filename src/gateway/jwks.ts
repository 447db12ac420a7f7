import {
  calculateJwkThumbprint,
  createLocalJWKSet,
  createRemoteJWKSet,
  errors,
  exportJWK,
  type JWTVerifyGetKey,
} from 'jose'
import { messageOf, ToolsealError } from '../base/errors.js'
import { readText } from '../base/files.js'

const RETRY_MS = 2000

export class JwksUnavailable extends Error {}

/** An identity provider's keys. One that is also trusted for another purpose, named in `reserved`, is refused. */
export function providerKeys(source: string, reserved: ReadonlySet<string>): JWTVerifyGetKey {
  const find = /^https?:\/\//i.test(source) ? remoteKeys(source) : localKeys(source)
  return async (header, token) => {
    const key = await find(header, token)
    if (reserved.has(await calculateJwkThumbprint(await exportJWK(key as CryptoKey)))) {
      throw new errors.JWKSNoMatchingKey('its key is trusted for another purpose')
    }
    return key
  }
}

function localKeys(file: string): JWTVerifyGetKey {
  const text = readText(file, 'the key set')
  try {
    return createLocalJWKSet(JSON.parse(text))
  } catch {
    throw new ToolsealError('jwks-invalid', 'This is not a JSON Web Key Set: {"keys": [...]}.', { file })
  }
}

function remoteKeys(source: string): JWTVerifyGetKey {
  const url = URL.canParse(source) ? new URL(source) : undefined
  if (!url || (url.protocol !== 'https:' && !['127.0.0.1', '[::1]', 'localhost'].includes(url.hostname))) {
    throw new ToolsealError('jwks-invalid', 'The URL of a key set must be https, unless it is on loopback.')
  }
  const find = createRemoteJWKSet(url)
  let retryAt = 0
  let cause = ''
  return async (header, token) => {
    // Without a pause, every request with a token would be passed on to a provider that is already in trouble.
    if (!find.fresh && Date.now() < retryAt) throw new JwksUnavailable(cause)
    try {
      return await find(header, token)
    } catch (error) {
      const aboutTheToken = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported]
      if (aboutTheToken.some((kind) => error instanceof kind)) throw error
      retryAt = Date.now() + RETRY_MS
      cause = messageOf(error)
      throw new JwksUnavailable(cause)
    }
  }
}
