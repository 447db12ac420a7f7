import type { IncomingMessage, ServerResponse } from 'node:http'
import { getOAuthProtectedResourceMetadataUrl } from '@modelcontextprotocol/server'
import { problemOf } from '../gateway/http/problem.js'
import type { Core } from '../gateway/types.js'
import type { Caller } from '../policy/types.js'
import { VIA } from './call.js'

/** This server as an OAuth protected resource, and who issues its tokens. */
export interface Resource {
  url: string
  issuer: string
}

/** Gives the caller whose bearer token the request carries, or records and sends the refusal. */
export async function admitBearer(
  core: Core,
  request: IncomingMessage,
  response: ServerResponse,
  resource: Resource | undefined,
): Promise<Caller | undefined> {
  // Any other scheme, or a second header, makes an invalid token rather than an anonymous caller.
  const token = request.headersDistinct.authorization?.join(', ').replace(/^Bearer +/i, '')
  const { caller, denial } = await core.authenticate(token)
  if (!denial) return caller
  const { status, headers, body } = problemOf(await core.refuse(VIA, denial, caller))
  if (status === 401) headers['www-authenticate'] = bearerChallenge(token, resource)
  response.writeHead(status, headers).end(body)
  return undefined
}

/** RFC 6750 §3 and RFC 9728 §5.1. */
function bearerChallenge(token: string | undefined, resource: Resource | undefined): string {
  const metadata = resource && getOAuthProtectedResourceMetadataUrl(new URL(resource.url))
  const fields = ['realm="toolseal"', token && 'error="invalid_token"', metadata && `resource_metadata="${metadata}"`]
  return `Bearer ${fields.filter(Boolean).join(', ')}`
}

/** Clients ask with the endpoint's path after the well-known one, and without. */
export function isMetadataPath(path: string): boolean {
  return `${path}/`.startsWith('/.well-known/oauth-protected-resource/')
}

/** RFC 9728 §3.2. */
export function describeResource({ url, issuer }: Resource, response: ServerResponse): void {
  const metadata = { resource: url, authorization_servers: [issuer], bearer_methods_supported: ['header'] }
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(metadata))
}
