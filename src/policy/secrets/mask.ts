import { ToolsealError } from '../../base/errors.js'
import { type FieldPath, fieldMatcher } from '../../manifest/response-fields.js'
import { isPlainSecretName } from '../../manifest/secret-names.js'
import type { Tool } from '../../manifest/types.js'
import { replaceValues, textOfString } from './json-values.js'

export const REDACTED = '[redacted]'

export interface Masked {
  text: string
  /** The names of the fields that were masked, each once. */
  names: string[]
}

/** A database's `uri` repeats the password that stands beside it. */
export const PASSWORD_IN_URL = /^([a-z][a-z\d+.:-]{0,31}:\/\/[^\s/?#:]*:)([^\s/?#]+)(?=@)/i

const MASKED_VALUE = JSON.stringify(REDACTED)

/** Whether the tool has fields to mask. Its response may then be passed on only as whole, masked JSON. */
export function mustMask({ policy }: Tool): boolean {
  return policy.secrets !== undefined || policy.mask !== undefined
}

/** Masks JSON text, whole or not, and changes nothing else in it. */
export function maskText({ policy }: Tool, json: string): Masked {
  const isMasked = fieldMatcher(policy.mask)
  const isMarked = fieldMatcher(policy.secrets)
  const isRevealed = fieldMatcher(policy.reveal)

  function maskedValue(path: FieldPath, token: string): string | undefined {
    if (token === 'null' || token === '""') return undefined
    if (isMasked(path)) return MASKED_VALUE
    if (token === 'true' || token === 'false') return undefined
    if (isMarked(path)) return isRevealed(path) ? undefined : MASKED_VALUE
    if (token === '{' || token === '[') return undefined
    const masked = isPlainSecretName(path.at(-1) ?? '') ? MASKED_VALUE : withoutUrlPassword(token)
    return masked !== undefined && !isRevealed(path) ? masked : undefined
  }

  const names = new Set<string>()
  const text = replaceValues(json, (path, token) => {
    const masked = maskedValue(path, token)
    if (masked !== undefined) names.add(path.at(-1) ?? '$')
    return masked
  })
  return { text, names: [...names] }
}

function withoutUrlPassword(token: string): string | undefined {
  const url = token.includes('@') ? textOfString(token) : ''
  return PASSWORD_IN_URL.test(url) ? JSON.stringify(url.replace(PASSWORD_IN_URL, `$1${REDACTED}`)) : undefined
}

/** Masks a body that is JSON text, its bytes or a parsed value, and gives it back in the same form. */
export function maskBody(tool: Tool, body: unknown): unknown {
  if (body === undefined) return body
  if (typeof body === 'string') return maskWhole(tool, body) ?? body
  if (!(body instanceof Uint8Array)) return JSON.parse(maskText(tool, JSON.stringify(body)).text)
  const masked = maskWhole(tool, new TextDecoder().decode(body))
  return masked === undefined ? body : Buffer.from(masked)
}

/** Nothing if the text stays as it is. */
function maskWhole(tool: Tool, json: string): string | undefined {
  if (!isJson(json) && mustMask(tool) && json !== '') {
    const message = `The response of ${tool.name} may hold a secret, and is not whole JSON, so it cannot be masked.`
    throw new ToolsealError('response-unmaskable', message)
  }
  if (!mustMask(tool) && !/^\s*[[{]/.test(json)) return undefined
  const { text, names } = maskText(tool, json)
  return names.length > 0 ? text : undefined
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text.trim())
    return true
  } catch {
    return false
  }
}
