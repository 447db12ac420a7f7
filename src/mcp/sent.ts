import { isObject, type JsonObject } from '../base/json.js'
import { APPROVAL } from '../gateway/http/headers.js'
import type { Policy } from '../policy/types.js'
import { mapMembers } from '../wire/layout.js'
import { APPROVAL_KEY, type Attempt } from './approval.js'

const NEVER_HASHED = ['authorization', 'cookie', APPROVAL, APPROVAL_KEY]

/**
 * What the audit log hashes for a denied call: its arguments as given, without any credential or approval that a model
 * put among them, or in `body`, `params` or `headers`.
 */
export function sentArguments(policy: Policy, { name, args }: Attempt): unknown {
  if (!isObject(args)) return args
  const { api, tools } = policy.manifest
  const tool = policy.tool(name)
  // A generic tool's call may be meant for any operation.
  const routes = (tool ? [tool] : tools).map(({ http }) => http)
  const credentials = [api, ...routes].flatMap((owner) => owner.credentials ?? [])
  const secret = new Set([...NEVER_HASHED, ...credentials.map((credential) => credential.name.toLowerCase())])
  const withoutSecrets = (object: JsonObject): JsonObject =>
    mapMembers(object, (value, key) => (secret.has(key.toLowerCase()) ? undefined : value))

  return mapMembers(withoutSecrets(args), (value, key) => {
    if (isObject(value)) return withoutSecrets(value)
    if (typeof value !== 'string') return value
    if (key === 'endpoint' && !tool) return value.split('?', 1)[0]
    return key === 'body' && credentials.some((credential) => credential.in === 'body') ? undefined : value
  })
}
