import type { IncomingMessage } from 'node:http'
import optionsSchema from '../../schemas/options/ProxyOptions.json' with { type: 'json' }
import { ToolsealError } from '../base/errors.js'
import { checkOptions, refuseOption } from '../base/options.js'
import { assertCallersConfigured } from '../gateway/callers.js'
import { createCores } from '../gateway/core.js'
import type { Prepare } from '../gateway/deployment.js'
import { type Handler, type ServeOptions, type Service, serve } from '../gateway/http/serve.js'
import type { ApiOptions, Core, Deployment, SharedOptions } from '../gateway/types.js'
import type { ObserveOptions } from '../pipeline/observe.js'
import type { UpstreamOptions } from '../upstream/options.js'
import { createUpstream } from '../upstream/upstream.js'
import { isAbsolute, splitUrl } from '../upstream/url.js'
import { prefixOf, routeByPrefix } from './prefixes.js'
import type { ProxiedApi } from './request.js'
import { type ProxyContext, proxyRequest } from './way-in.js'

/** How an API is reached. With several, each has its own. */
type Connection = Pick<UpstreamOptions, 'auth' | 'headers' | 'env' | 'allowInsecure' | 'dispatcher'>

export interface ProxiedApiOptions extends Omit<ApiOptions, 'trust'>, Partial<Pick<ApiOptions, 'trust'>>, Connection {
  /** The longest wait for the API's headers, and for the whole of a response that is not streamed. Default: 60,000. @minimum 1 */
  timeoutMs?: number
  /** The largest request body, in bytes. Default: 32 MiB. */
  maxBody?: number
  /** The most of a response that is held at once, in bytes. Default: 32 MiB. @minimum 1 */
  maxResponseBytes?: number
  /** Further headers that go on to the API, although it does not declare them. */
  passHeaders?: string[]
}

export interface ProxyOptions
  extends SharedOptions,
    ObserveOptions,
    Partial<ProxiedApiOptions>,
    Omit<ServeOptions, 'onClientError'> {
  /**
   * In place of `manifest`. With more than one, each is served under `/ITS_API_ID`. The trusted keys, the limits and
   * `passHeaders` beside the list are the defaults of each.
   */
  apis?: ProxiedApiOptions[]
  /** The proxy's URL as callers see it, where something stands in front. Default: from the request's `Host`. */
  publicUrl?: string
}

export interface ProxyService extends Service, Pick<Core, 'audience' | 'reload'> {
  /** What a client of each API puts in the place of that API's origin, by the API's id. */
  apis: Record<string, string>
}

/** These name a manifest, a destination or a credential, and so are never a default. */
const OF_ONE_API = [
  'manifest',
  'seal',
  'api',
  'minSerial',
  'config',
  'baseUrl',
  'auth',
  'headers',
  'dispatcher',
] as const

/**
 * Stands in front of an API, or several: it holds the credential, sends what was decided, and masks what comes back.
 *
 * @example
 * const listen = { host: '127.0.0.1', port: 9182 }
 * await serveProxy({ manifest: 'manifest.json', trust: ['signing.pub'], grantKeys: ['grants.pub'], listen })
 */
export async function serveProxy(options: ProxyOptions): Promise<ProxyService> {
  checkOptions(options, optionsSchema)
  assertCallersConfigured(options)
  const apis = apisOf(options).map((api) => ({ ...api, trust: api.trust ?? [], ...proxyParts(api) }))
  const { shared, byApi } = await createCores(options, apis)
  const contexts = new Map([...byApi].map(([id, core], index) => [id, apis[index]?.contextOf(core) as ProxyContext]))
  const [first] = contexts.values()
  const isAlone = contexts.size === 1
  const handler: Handler = isAlone
    ? (request, response) => proxyRequest(first as ProxyContext, request, response)
    : routeByPrefix(shared, contexts)
  const service = await serve(shared, handler, options)
  const urls = [...byApi.keys()].map((id) => [id, service.url + (isAlone ? '' : prefixOf(id))])
  return { ...service, apis: Object.fromEntries(urls), audience: shared.audience, reload: shared.reload }
}

function apisOf({ apis, ...common }: ProxyOptions): (ProxiedApiOptions & ProxyOptions)[] {
  const { manifest } = common
  if (!apis?.length) return [{ ...common, manifest: manifest ?? refuseOption('Give `manifest`, or a list of `apis`.') }]
  const stray = OF_ONE_API.find((name) => common[name] !== undefined)
  if (stray) refuseOption(`\`${stray}\` is for one API, so it cannot stand beside \`apis\`. Give it to that API.`)
  return apis.map((api) => {
    const given = Object.entries(api).filter(([, value]) => value !== undefined)
    return { ...common, ...Object.fromEntries(given), manifest: api.manifest }
  })
}

/** The proxy's side of one API: `prepare` sees each deployment of the core that `contextOf` is then given. */
export function proxyParts(options: Partial<ProxyOptions>): {
  prepare: Prepare
  contextOf(core: Core): ProxyContext
} {
  const prepared = new WeakMap<Deployment, ProxiedApi>()
  const fixed = { maxBody: options.maxBody, publicBaseOf: publicBase(options) }
  return {
    prepare: (next) => void prepared.set(next, proxiedApi(next, options)),
    contextOf: (core) => ({ ...fixed, core, current: () => prepared.get(core.current) as ProxiedApi }),
  }
}

/** A deployment that the options do not fit fails the start, or is refused at a reload. */
function proxiedApi({ policy, config }: Deployment, options: Partial<ProxiedApiOptions>): ProxiedApi {
  const { auth, headers, env, allowInsecure, dispatcher, baseUrl } = options
  const { timeoutMs = 60_000, maxResponseBytes = 32 * 1024 * 1024, passHeaders = [] } = options
  const connection = { config, auth, headers, env, allowInsecure, dispatcher, baseUrl }
  const upstream = createUpstream({ ...connection, timeoutMs, maxResponseBytes })
  const server = policy.baseUrl ?? policy.manifest.api.servers[0]
  upstream.checkDestination(server)
  const declared = (policy.manifest.api.credentials ?? []).flatMap(({ in: place, name }) =>
    place === 'header' ? name : [],
  )
  return {
    policy: policy.withMasking(),
    upstream,
    origin: splitUrl(server as string).origin,
    keyHeaders: [...declared, ...upstream.keyHeaders],
    passHeaders: passHeaders.map((name) => name.toLowerCase()),
  }
}

function publicBase({ publicUrl, tls }: Partial<ProxyOptions>): (request: IncomingMessage) => string {
  if (publicUrl === undefined)
    return ({ headers }) => `${tls ? 'https' : 'http'}://${String(headers.host).replace(/[^\w.:[\]-]/g, '')}`
  if (!isAbsolute(publicUrl) || !URL.canParse(publicUrl))
    throw new ToolsealError('usage', 'A public URL starts with http:// or https://.')
  const base = new URL(publicUrl).href.replace(/\/$/, '')
  return () => base
}
