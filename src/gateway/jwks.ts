import {
  calculateJwkThumbprint,
  createLocalJWKSet,
  createRemoteJWKSet,
  customFetch,
  errors,
  exportJWK,
  type JWTVerifyGetKey,
} from 'jose'
import { messageOf, ToolsealError } from '../base/errors.js'
import { readText } from '../base/files.js'
import { readAtMost } from '../base/streams.js'
import { defaultAgent } from '../upstream/agent.js'

const RETRY_MS = 2000
const DEADLINE_MS = 5000
const LARGEST_KEY_SET = 1024 * 1024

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
  let retryAt = 0
  let cause = ''
  const find = createRemoteJWKSet(url, {
    timeoutDuration: DEADLINE_MS,
    // Without a pause, every request with an unknown key would be passed on to a provider that is already in trouble.
    [customFetch]: (href, init) =>
      Date.now() < retryAt ? Promise.reject(new JwksUnavailable(cause)) : fetchKeySet(href, init),
  })
  return async (header, token) => {
    try {
      return await find(header, token)
    } catch (error) {
      const aboutTheToken = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported]
      if (error instanceof JwksUnavailable || aboutTheToken.some((kind) => error instanceof kind)) throw error
      retryAt = Date.now() + RETRY_MS
      cause = messageOf(error)
      throw new JwksUnavailable(cause)
    }
  }
}

/** The limit is on the decoded bytes. */
async function fetchKeySet(url: string, init: RequestInit): Promise<Response> {
  const { fetch } = await import('undici')
  const { status, body } = await fetch(url, { ...(init as object), dispatcher: await defaultAgent(url) })
  if (status !== 200 || !body) {
    await body?.cancel()
    throw new Error(`the provider answered ${status}`)
  }
  const bytes = await readAtMost(body, LARGEST_KEY_SET)
  if (!bytes) throw new Error(`the key set is over ${LARGEST_KEY_SET} bytes`)
  return new Response(bytes)
}
