import { hash } from 'node:crypto'
import type { Policy } from '../../policy/types.js'
import type { IncomingRequest } from '../../wire/types.js'

/**
 * What the audit log hashes for a denied request: the arguments in its URL and headers, and the hash of any body that
 * was read. No declared credential enters it, so a request that cannot be read gives only its method and path.
 */
export function sentArguments(policy: Policy, request: IncomingRequest): unknown {
  const { method, url, body } = request
  const call = policy.readCall(request)
  if ('outcome' in call) return { method, path: url.split('?', 1)[0] }
  if (!body?.length) return call.arguments
  const credentials = [policy.manifest.api.credentials, policy.tool(call.tool)?.http.credentials].flat()
  if (credentials.some((credential) => credential?.in === 'body')) return call.arguments
  return { ...call.arguments, body: hash('sha256', body) }
}
