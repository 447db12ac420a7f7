import { ToolsealError } from '../base/errors.js'
import { getOwn, pointerTo } from '../base/json.js'
import type { Config } from '../config/types.js'

type Environment = Record<string, string | undefined>

export interface Connection {
  baseUrl?: string
  headers: Record<string, string>
}

/** The values for request time, with each `${VARIABLE}` filled in. No error repeats a value, which could be a secret. */
export function resolveConnection(config: Pick<Config, 'base_url' | 'headers'>, env: Environment): Connection {
  const headers = Object.entries(config.headers ?? {}).map(([name, written]) => {
    const pointer = pointerTo('/headers', name)
    const value = expand(written, env, pointer)
    if (!/[^\t\x20-\x7e\x80-\xff]/.test(value)) return [name, value]
    const message = `The value of the header ${name} has a line break or another character that a header cannot hold.`
    throw new ToolsealError('config-invalid', message, { pointer })
  })
  if (config.base_url === undefined) return { headers: Object.fromEntries(headers) }
  const baseUrl = expand(config.base_url, env, '/base_url')
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new ToolsealError('config-invalid', '`base_url` must be an http or https URL.', { pointer: '/base_url' })
  }
  return { baseUrl, headers: Object.fromEntries(headers) }
}

function expand(text: string, env: Environment, pointer: string): string {
  return text.replace(/\$\{(?:([A-Za-z_]\w*)\})?/g, (_, name?: string) => {
    if (name === undefined) {
      const message = `Write a variable as \${NAME}, with only letters, digits and "_" between the braces.`
      throw new ToolsealError('config-invalid', message, { pointer })
    }
    // A secret that was read from a file often ends in a line break.
    const value = getOwn(env, name)?.trim()
    if (value) return value
    const message = `The configuration needs the environment variable ${name}, which is unset or empty.`
    throw new ToolsealError('variable-unset', message, { pointer })
  })
}
