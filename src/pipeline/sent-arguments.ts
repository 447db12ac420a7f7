import { isObject, type JsonObject } from '../base/json.js'
import type { Credential, Manifest } from '../manifest/types.js'
import type { Policy, ToolCall } from '../policy/types.js'
import { mapMembers } from '../wire/layout.js'

const NEVER_HASHED = /^(authorization|cookie|toolseal[-/]approval)$/i

const ofWholeApi = new WeakMap<Manifest, Credential[]>()

/**
 * What the audit log hashes for a denied call: its arguments as sent, without any credential or approval among them or
 * one level down. A reader of the log could otherwise test guesses of one.
 */
export function withoutCredentials(policy: Policy, sent: Partial<ToolCall>): unknown {
  if (!isObject(sent.arguments)) return sent.arguments
  const tool = policy.tool(sent.tool ?? '')
  const credentials = tool
    ? [...(policy.manifest.api.credentials ?? []), ...(tool.http.credentials ?? [])]
    : everyCredential(policy.manifest)
  const isCredential = (key: string): boolean =>
    NEVER_HASHED.test(key) || credentials.some(({ name }) => name.toLowerCase() === key.toLowerCase())
  const without = (object: JsonObject): JsonObject =>
    mapMembers(object, (value, key) => (isCredential(key) ? undefined : value))

  return mapMembers(without(sent.arguments), (value, key) => {
    if (isObject(value)) return without(value)
    if (typeof value !== 'string') return value
    if (key === 'endpoint' && !tool) return value.split('?', 1)[0]
    return key === 'body' && credentials.some((credential) => credential.in === 'body') ? undefined : value
  })
}

/** A generic tool's call may be meant for any operation. */
export function everyCredential(manifest: Manifest): Credential[] {
  const known = ofWholeApi.get(manifest)
  if (known) return known
  const all = [manifest.api, ...manifest.tools.map(({ http }) => http)].flatMap((owner) => owner.credentials ?? [])
  const distinct = [...new Map(all.map((each) => [`${each.in} ${each.name}`, each])).values()]
  ofWholeApi.set(manifest, distinct)
  return distinct
}
