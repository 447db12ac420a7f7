import { isObject } from '../../base/json.js'
import { essenceOf, isFormType, parametersOf } from '../../base/media-type.js'
import type { Tool } from '../../manifest/types.js'
import { parseWhole } from '../../policy/secrets/mask.js'
import { prependParts } from '../../wire/multipart.js'
import type { OutgoingRequest } from '../../wire/types.js'
import { ExchangeFailure } from '../failure.js'
import type { Credentials } from '../types.js'
import { withQuery } from '../url.js'

/** Credentials win over a header or a query parameter of the same name, and join the cookies. */
export function withCredentials(request: OutgoingRequest, tool: Tool, credentials: Credentials): OutgoingRequest {
  const { headers = {}, query = {}, cookies = {}, body = {} } = credentials
  const cookie = [request.headers.cookie, headers.cookie, ...Object.entries(cookies).map((pair) => pair.join('='))]
    .filter(Boolean)
    .join('; ')
  const pairs = Object.entries(query).map((pair) => pair.map(encodeURIComponent).join('='))
  // The body was written, and checked, as the decided media type.
  const decidedType = request.headers['content-type']
  const own = { ...(decidedType && { 'content-type': decidedType }), ...(cookie && { cookie }) }
  const url = withQuery(withoutKeys(request.url, Object.keys(query)), pairs.join('&'))
  return withFields({ ...request, url, headers: { ...request.headers, ...headers, ...own } }, tool, body)
}

function withoutKeys(url: string, keys: string[]): string {
  const [start = '', query] = keys.length > 0 ? url.split(/\?(.*)/) : []
  if (query === undefined) return url
  const others = query.split('&').filter((pair) => !keys.some((key) => new URLSearchParams(pair).has(key)))
  return withQuery(start, others.join('&'))
}

/** Adds the fields that this tool declares as credentials. Any other operation might store one as data. */
function withFields(request: OutgoingRequest, { http }: Tool, given: Record<string, string>): OutgoingRequest {
  const fields = Object.entries(given).filter(([field]) =>
    http.credentials?.some(({ in: place, name }) => place === 'body' && name === field),
  )
  if (fields.length === 0 || !http.body) return request
  const { body = '' } = request
  const headers = { 'content-type': http.body.mediaType, ...request.headers }
  const type = essenceOf(headers['content-type'])
  if (type === 'multipart/form-data') return withParts(request, fields)
  if (isFormType(type))
    return { ...request, headers, body: [body, `${new URLSearchParams(fields)}`].filter(Boolean).join('&') }
  const value = parseWhole(String(body) || '{}')
  if (!isObject(value)) throw new ExchangeFailure('auth-failed', 'The body must be an object, to hold the credential.')
  return { ...request, headers, body: JSON.stringify({ ...value, ...Object.fromEntries(fields) }) }
}

function withParts(request: OutgoingRequest, fields: [string, string][]): OutgoingRequest {
  const boundary = parametersOf(request.headers['content-type'] ?? '')?.get('boundary')
  if (!boundary || request.body === undefined)
    throw new ExchangeFailure('auth-failed', 'Give a body, to hold the credential.')
  return { ...request, body: prependParts(fields, request.body, boundary) }
}
