import { ToolsealError } from '../base/errors.js'
import { HEADER_VALUE } from '../base/http.js'
import { pointerKeys, pointerTo } from '../base/json.js'
import type { AuthConfig, ConnectionConfig } from '../config/types.js'
import { type Environment, expand } from '../config/variables.js'
import type { UpstreamOptions } from './options.js'
import type { Auth } from './types.js'
import { isAbsolute } from './url.js'

interface Connection {
  baseUrl?: string
  headers: Record<string, string>
  auths: Auth[]
}

/**
 * The options' base URL, headers and `auth` over the configuration's, with each `${VARIABLE}` filled in. What an option
 * replaces is not read, so its variables need not be set. No error repeats a value, which could be a credential.
 */
export function connectionOf(options: UpstreamOptions): Connection {
  const { config = {}, env = process.env, baseUrl, headers = {}, auth } = options
  const replaced = new Set(Object.keys(headers).map((name) => name.toLowerCase()))
  const kept = Object.entries(config.headers ?? {})
    .filter(([name]) => !replaced.has(name.toLowerCase()))
    .map(([name, written]) => [name, headerValue(name, written, env)])
  return {
    baseUrl: baseUrl ?? baseUrlOf(config, env),
    headers: { ...Object.fromEntries(kept), ...headers },
    auths: auth ? [auth].flat() : configuredAuths(config, replaced, env),
  }
}

function configuredAuths({ auth = [] }: ConnectionConfig, replacedHeaders: Set<string>, env: Environment): Auth[] {
  return [auth].flat().flatMap((written, index) => {
    const header = written.type !== 'apiKey' ? 'authorization' : written.in === 'header' && written.name.toLowerCase()
    if (header && replacedHeaders.has(header)) return []
    return authOf(written, env, Array.isArray(auth) ? `/auth/${index}` : '/auth')
  })
}

function authOf(written: AuthConfig, env: Environment, pointer: string): Auth {
  const fill = (text: string, key: string): string => expand(text, env, pointerTo(pointer, key))
  if (written.type === 'bearer') return { ...written, token: fill(written.token, 'token') }
  if (written.type === 'apiKey') return { ...written, value: fill(written.value, 'value') }
  if (written.type === 'basic')
    return { ...written, username: fill(written.username, 'username'), password: fill(written.password, 'password') }
  const parameters = Object.entries(written.parameters ?? {}).map(([name, text]) => [name, fill(text, 'parameters')])
  return {
    type: 'oauth2',
    tokenUrl: urlOf(written.token_url, env, `${pointer}/token_url`),
    clientId: fill(written.client_id, 'client_id'),
    clientSecret: fill(written.client_secret, 'client_secret'),
    scopes: written.scopes?.map((scope) => fill(scope, 'scopes')),
    parameters: Object.fromEntries(parameters),
    clientAuth: written.client_auth,
  }
}

function headerValue(name: string, written: string, env: Environment): string {
  const pointer = pointerTo('/headers', name)
  const value = expand(written, env, pointer)
  if (HEADER_VALUE.test(value)) return value
  const message = `The value of the header ${name} has a line break or another character that a header cannot hold.`
  throw new ToolsealError('config-invalid', message, { pointer })
}

/** The configuration's `base_url`, filled in. */
export function baseUrlOf({ base_url: written }: ConnectionConfig, env: Environment): string | undefined {
  return written === undefined ? undefined : urlOf(written, env, '/base_url')
}

function urlOf(written: string, env: Environment, pointer: string): string {
  const url = expand(written, env, pointer)
  if (isAbsolute(url) && URL.canParse(url)) return url
  const message = `\`${pointerKeys(pointer).join('.')}\` must be an http or https URL.`
  throw new ToolsealError('config-invalid', message, { pointer })
}
