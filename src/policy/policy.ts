import { Denial, deny, quote } from '../base/denial.js'
import { ToolsealError } from '../base/errors.js'
import { metered } from '../base/request-limits.js'
import type { Tool } from '../manifest/types.js'
import { Router } from '../router/router.js'
import { Message } from '../wire/message.js'
import { readPathValues } from '../wire/path.js'
import { readParameters } from '../wire/read-request.js'
import type { HeaderSource } from '../wire/types.js'
import { refusalOf } from './access.js'
import { type Catalog, frozen } from './catalog.js'
import { decideCall, decideRequest, firstThatFits, type Inquiry } from './decide.js'
import { byStrictness, denyUnrouted, findRouting } from './routing.js'
import { maskBody } from './secrets/mask.js'
import type { Approval, Caller, Decision, Policy, ReadCall } from './types.js'

export interface Source extends Pick<Policy, 'digest' | 'seal'> {
  catalog: Catalog
  now: () => number
  masking: boolean
}

/** Makes the policy of a manifest that has been verified. It is not public: `loadPolicy` is the only way in. */
export function createPolicy(source: Source, givenBaseUrl?: string): Policy {
  const { catalog, digest, seal, now, masking } = source
  const baseUrl = givenBaseUrl === undefined ? undefined : checkBaseUrl(givenBaseUrl)
  const router = new Router(catalog.manifest, baseUrl)
  const expiry = seal.expiresAt === undefined ? undefined : Date.parse(seal.expiresAt)
  const isExpired = (): boolean => expiry !== undefined && !(now() < expiry)

  function decide(
    caller: Caller | undefined,
    approval: Approval | undefined,
    steps: (inquiry: Inquiry) => Decision,
  ): Decision {
    const inquiry = { catalog, router, baseUrl, masking, caller, approval } as Inquiry
    try {
      if (!isCaller(caller)) deny('no-caller', 'There is no authenticated caller.')
      if (isExpired())
        deny('seal-expired', `The manifest's seal expired at ${seal.expiresAt}. Load one that is newly signed.`)
      return metered(() => steps(inquiry))
    } catch (error) {
      return toDenial(error, inquiry.tool)
    }
  }

  function lookup(method: string, url: string, headers?: HeaderSource): Tool | undefined {
    try {
      const routing = isExpired() ? undefined : findRouting(router, new Message(method, url, headers))
      if (!routing) return undefined
      const { owners, candidates } = routing
      return frozen(byStrictness(owners === candidates ? owners : [...owners, ...candidates])[0]?.operation)
    } catch {
      return undefined
    }
  }

  function permits(name: string, caller: Caller | undefined): boolean {
    const tool = catalog.find(name)
    return tool !== undefined && isCaller(caller) && !isExpired() && !refusalOf(tool, caller, masking)
  }

  function mask<Body>(given: string | Tool, body: Body, status?: number): Body {
    const name = typeof given === 'string' ? given : given?.name
    const tool = catalog.find(name)
    if (!tool) throw new ToolsealError('unknown-tool', `There is no tool named ${quote(String(name))}.`)
    return maskBody(tool, body, status) as Body
  }

  return Object.freeze<Policy>({
    manifest: catalog.manifest,
    digest,
    seal: frozen(seal),
    baseUrl,
    tool: (name) => frozen(catalog.find(name)),
    permits,
    lookup,
    decideCall: (call, caller, approval) => decide(caller, approval, (inquiry) => decideCall(inquiry, call)),
    decideRequest: (request, caller, approval) =>
      decide(caller, approval, (inquiry) => decideRequest(inquiry, request)),
    readCall: (request) => readCall(catalog, router, request),
    withBaseUrl: (url) => createPolicy(source, url),
    withMasking: () => createPolicy({ ...source, masking: true }, baseUrl),
    mask,
  })
}

function isCaller(caller: Caller | undefined): caller is Caller {
  return typeof caller?.id === 'string' && caller.id !== ''
}

function readCall(catalog: Catalog, router: Router, request: Parameters<Policy['readCall']>[0]): ReadCall | Decision {
  try {
    const message = new Message(request.method, request.url, request.headers)
    const { owners } = findRouting(router, message) ?? denyUnrouted(router, message)
    const [{ operation }, args] = metered(() =>
      firstThatFits(byStrictness(owners), (route) => {
        const layout = catalog.layout(route.operation)
        return readParameters(layout, message, readPathValues(route, message.target.path))
      }),
    )
    return { tool: operation.name, arguments: args }
  } catch (error) {
    return toDenial(error)
  }
}

/** Whatever went wrong, the answer is no. */
function toDenial(error: unknown, tool?: string): Decision {
  const cause = error instanceof Error ? `: ${error.message}` : '.'
  const { code, reasons } =
    error instanceof Denial ? error : new Denial('not-evaluated', [`This could not be evaluated${cause}`])
  return { outcome: 'deny', code, ...(tool && { tool }), reasons }
}

function checkBaseUrl(baseUrl: string): string {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname)
    return url.href.replace(/\/+$/, '')
  // The URL is not repeated, since it may hold a password.
  throw new ToolsealError(
    'base-url-invalid',
    'The base URL must be an http or https URL with no user, query or fragment.',
  )
}
