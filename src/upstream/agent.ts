import type { Dispatcher } from 'undici'
import { ExchangeFailure } from './failure.js'
import { isLoopback } from './url.js'

/** The time-out is ours alone. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 }

let direct: Promise<Dispatcher> | undefined
let outbound: Promise<Dispatcher> | undefined

/**
 * Not the global dispatcher, which a host may have set to follow redirects. Loopback never goes through the
 * environment's proxy, which would mean its own by that name, and see credentials that may go there in clear text.
 */
export function defaultAgent(origin: string): Promise<Dispatcher> {
  direct ??= import('undici').then(({ Agent }) => new Agent(NO_TIMEOUTS))
  if (isLoopback(origin)) return direct
  outbound ??= proxyAgent().then((agent) => agent ?? (direct as Promise<Dispatcher>))
  return outbound
}

async function proxyAgent(): Promise<Dispatcher | undefined> {
  const [httpProxy, httpsProxy] = [proxyUrl('HTTP_PROXY'), proxyUrl('HTTPS_PROXY')]
  if (!httpProxy && !httpsProxy) return undefined
  const { EnvHttpProxyAgent, Pool } = await import('undici')
  // As for curl and Go, and unlike in undici, a name stands for its subdomains too.
  const noProxy = variable('NO_PROXY').replace(/(?<=^|[,\s])\.?(\w[^,\s]*)/g, '$1,.$1')
  const clientFactory = (origin: URL, options: object): Dispatcher => failingFast(new Pool(origin, options))
  return new EnvHttpProxyAgent({ ...NO_TIMEOUTS, httpProxy, httpsProxy, noProxy, ...{ clientFactory } })
}

/** undici would ask a proxy that hangs up again without end, and report a refusal as a request that was cut off. */
function failingFast(proxy: Dispatcher): Dispatcher {
  const connect: (options: Dispatcher.ConnectOptions) => Promise<Dispatcher.ConnectData> = proxy.connect.bind(proxy)
  return Object.assign(proxy, {
    async connect(options: Dispatcher.ConnectOptions) {
      const tunnel = await connect(options).catch(({ code }) => refuse(`gave no answer (${code})`))
      if (tunnel.statusCode === 200) return tunnel
      tunnel.socket.on('error', () => {}).destroy()
      return refuse(`answered ${tunnel.statusCode}`)
    },
  })
}

/** The value may hold a password, so no error repeats it. */
function proxyUrl(name: string): string {
  const value = variable(name)
  const url = value === '' || value.includes('://') ? value : `http://${value}`
  if (url === '' || (/^https?:/i.test(url) && URL.canParse(url))) return url
  return refuse(`is not an http or https URL. Correct ${name}`)
}

function variable(name: string): string {
  return (process.env[name.toLowerCase()] || process.env[name] || '').trim()
}

function refuse(predicate: string): never {
  throw new ExchangeFailure('network-error', `The API was not reached: the environment's proxy ${predicate}.`)
}
