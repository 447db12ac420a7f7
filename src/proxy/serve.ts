import type { IncomingMessage } from 'node:http'
import optionsSchema from '../../schemas/options/ProxyOptions.json' with { type: 'json' }
import { messageOf, ToolsealError } from '../base/errors.js'
import { checkOptions } from '../base/options.js'
import { assertCallersConfigured } from '../gateway/callers.js'
import { createCore } from '../gateway/core.js'
import { type ServeOptions, type Service, serve } from '../gateway/http/serve.js'
import type { Core, CoreOptions, Deployment } from '../gateway/types.js'
import type { UpstreamOptions } from '../upstream/options.js'
import { createUpstream } from '../upstream/upstream.js'
import { isAbsolute, splitUrl } from '../upstream/url.js'
import type { ProxiedApi } from './request.js'
import { proxyRequest } from './way-in.js'

export interface ProxyOptions
  extends CoreOptions,
    Omit<ServeOptions, 'onClientError'>,
    Pick<UpstreamOptions, 'auth' | 'headers' | 'env' | 'allowInsecure' | 'dispatcher'> {
  /** The longest wait for the API's headers, and for the whole of a response that is not streamed. Default: 60,000. @minimum 1 */
  timeoutMs?: number
  /** The largest request body, in bytes. Default: 32 MiB. */
  maxBody?: number
  /** The most of a response that is held at once, in bytes. Default: 32 MiB. @minimum 1 */
  maxResponseBytes?: number
  /** Further headers that go on to the API, although it does not declare them. */
  passHeaders?: string[]
  /** The proxy's URL as callers see it, where something stands in front. Default: from the request's `Host`. */
  publicUrl?: string
}

export interface ProxyService extends Service, Pick<Core, 'audience' | 'reload'> {}

/**
 * Stands in front of an API: it holds the credential, sends what was decided, and masks what comes back.
 *
 * @example
 * const listen = { host: '127.0.0.1', port: 9182 }
 * await serveProxy({ manifest: 'manifest.json', trust: ['signing.pub'], grantKeys: ['grants.pub'], listen })
 */
export async function serveProxy(options: ProxyOptions): Promise<ProxyService> {
  checkOptions(options, optionsSchema)
  assertCallersConfigured(options)
  const publicBaseOf = publicBase(options)
  const apis = new WeakMap<Deployment, ProxiedApi>()
  const core = await createCore(options, { prepare: (next) => void apis.set(next, proxiedApi(next, options)) })
  const context = { core, current: () => apis.get(core.current) as ProxiedApi, maxBody: options.maxBody, publicBaseOf }
  const service = await serve(
    core,
    (request, response) =>
      proxyRequest(context, request, response).catch((error) => {
        core.notify('gateway-error', `A request could not be answered: ${messageOf(error)}`)
        response.destroy()
      }),
    options,
  )
  return { ...service, audience: core.audience, reload: core.reload }
}

/** A deployment that the options do not fit fails the start, or is refused at a reload. */
function proxiedApi({ policy, config }: Deployment, options: ProxyOptions): ProxiedApi {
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

function publicBase({ publicUrl, tls }: ProxyOptions): (request: IncomingMessage) => string {
  if (publicUrl === undefined)
    return ({ headers }) => `${tls ? 'https' : 'http'}://${String(headers.host).replace(/[^\w.:[\]-]/g, '')}`
  if (!isAbsolute(publicUrl) || !URL.canParse(publicUrl))
    throw new ToolsealError('usage', 'A public URL starts with http:// or https://.')
  const base = new URL(publicUrl).href.replace(/\/$/, '')
  return () => base
}
