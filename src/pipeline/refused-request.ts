// What the audit log keeps of a refused HTTP request.
import { isPlainSecretName } from '../manifest/secret-names.js'
import { REDACTED } from '../policy/secrets/mask.js'
import type { Policy } from '../policy/types.js'
import type { IncomingRequest } from '../wire/types.js'
import { type Departure, departuresOf } from './departures.js'
import { routesOf } from './routes.js'

export interface RefusedRequest {
  method: string
  path: string
  departures: Departure[]
}

const LONGEST_METHOD = 32
const LONGEST_PATH = 1024
const LONGEST_NAME = 100

/** `headers` are the names of those that neither the description nor the host knows. */
export function describeRefused(
  policy: Policy,
  request: IncomingRequest,
  tool: string | undefined,
  headers: string[] = [],
): RefusedRequest {
  const departures: Departure[] = [
    ...departuresOf(routesOf(policy), request, tool),
    ...headers.map((name): Departure => ({ kind: 'undeclared', in: 'header', name })),
  ]
  return {
    method: request.method.slice(0, LONGEST_METHOD).replace(/[^\w-]/g, '_'),
    path: safePath(request.url, policy.tool(tool ?? '')?.http.path),
    departures: departures.map((each) => ({
      ...each,
      name: each.name && safeName(each.name),
      at: each.at?.map(safeName),
    })),
  }
}

/** No name is so long a run of letters and digits, and most keys, tokens and hashes are. */
function looksRandom(text: string): boolean {
  const runs = text.match(/[A-Za-z\d]{16,}/g) ?? []
  const isMixed = (run: string): boolean => (run.match(/\d+|[A-Z]{2,}/g)?.length ?? 0) > 2
  return (
    runs.some((run) => isMixed(run) || /^[a-f\d]{24}/i.test(run)) ||
    /^(?:eyJ|[srp]k_|gh[opsu]_|glpat-|xox.-)/.test(text)
  )
}

function safeName(name: string): string {
  return name.length > LONGEST_NAME || looksRandom(name) ? REDACTED : name
}

/** Of a variable, or of the word before a segment. */
export function namesASecret(name: string): boolean {
  return /^\{?(?:(?:api|access)[-_]?keys?|.*tokens?|passwords?)\}?$/i.test(name) || isPlainSecretName(name)
}

/** Without origin and query, in ASCII, and with a mask for each segment that may be a credential. */
function safePath(url: string, template = ''): string {
  const path = (url.split(/[?#]/, 1)[0] as string).replace(/^[a-z]+:\/\/[^/]*/i, '')
  const segments = path.slice(0, 2 * LONGEST_PATH).split('/')
  const described = template.split('/')
  const isSecret = (segment: string, index: number): boolean => {
    const variable = described.at(index - segments.length) ?? ''
    if (variable === segment) return false
    const name = template ? variable : (segments[index - 1] ?? '')
    return looksRandom(segment) || segment.includes(';') || namesASecret(name)
  }
  const masked = segments.map((segment, index) => (isSecret(segment, index) ? REDACTED : segment)).join('/')
  const ascii = masked.toWellFormed().replace(/[^!#-[\]-~]+/g, encodeURIComponent)
  return path.length > LONGEST_PATH || ascii.length > LONGEST_PATH ? `${ascii.slice(0, LONGEST_PATH)}…` : ascii
}
