import { ToolsealError } from '../base/errors.js'
import { getOwn } from '../base/json.js'

export type Environment = Record<string, string | undefined>

/** Fills in each `${VARIABLE}` of the value at `pointer`. */
export function expand(text: string, env: Environment, pointer: string): string {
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
