import { ToolsealError } from '../base/errors.js'
import { HEADER_VALUE } from '../base/http.js'
import { getOwn, pointerTo } from '../base/json.js'
import type { ConnectionConfig } from '../config/types.js'
import type { UpstreamOptions } from './options.js'
import { isAbsolute } from './url.js'

type Environment = Record<string, string | undefined>

interface Connection {
  baseUrl?: string
  headers: Record<string, string>
}

/**
 * The options' base URL and headers over the configuration's, with each `${VARIABLE}` filled in. What an option
 * replaces is not read, so its variables need not be set. No error repeats a value, which could be a credential.
 */
export function connectionOf({ config = {}, env = process.env, baseUrl, headers = {} }: UpstreamOptions): Connection {
  const replaced = new Set(Object.keys(headers).map((name) => name.toLowerCase()))
  const kept = Object.entries(config.headers ?? {})
    .filter(([name]) => !replaced.has(name.toLowerCase()))
    .map(([name, written]) => [name, headerValue(name, written, env)])
  return { baseUrl: baseUrl ?? baseUrlOf(config, env), headers: { ...Object.fromEntries(kept), ...headers } }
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
  const url = written && expand(written, env, '/base_url')
  if (url === undefined || (isAbsolute(url) && URL.canParse(url))) return url
  throw new ToolsealError('config-invalid', '`base_url` must be an http or https URL.', { pointer: '/base_url' })
}

function expand(text: string, env: Environment, pointer: string): string {
  return text.replace(/\$\{(?:([A-Za-z_]\w*)\})?/g, (_, name?: string) => {
    if (name === undefined) {
      const message = `Write a variable as \${NAME}, with only letters, digits and "_" between the braces.`
      throw new ToolsealError('config-invalid', message, { pointer })
    }
    // A credential that was read from a file often ends in a line break.
    const value = getOwn(env, name)?.trim()
    if (value) return value
    const message = `The configuration needs the environment variable ${name}, which is unset or empty.`
    throw new ToolsealError('variable-unset', message, { pointer })
  })
}
