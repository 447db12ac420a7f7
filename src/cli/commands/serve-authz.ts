import { type Command, Option } from 'commander'
import type { ProxyName } from '../../gateway/http/proxies.js'
import type { Address } from '../../gateway/http/serve.js'
import { tuneEngineForDeciding } from '../engine.js'
import {
  addGatewayOptions,
  callerOptions,
  type GatewayFlags,
  gatewayOptions,
  parseAddress,
} from '../gateway-options.js'
import { print, printJson } from '../output.js'
import { addTrustOptions, exitNoIfUnverified, type TrustFlags, trustOptions } from '../trust-options.js'

interface AuthzFlags extends TrustFlags, GatewayFlags {
  proxy: ProxyName
  listen: Address
  config?: string
  baseUrl?: string
  uncheckedBody?: boolean
  json?: boolean
}

export function addServeAuthz(parent: Command): void {
  const command = parent
    .command('authz')
    .description("answer a reverse proxy's authorisation subrequests")
    .argument('<manifest>')
    .usage('<manifest> --trust <file|dir...> --proxy <name> [options]')
    .addOption(
      new Option('--proxy <name>', 'the proxy whose headers are read')
        .choices(['nginx', 'traefik', 'caddy', 'envoy'] satisfies ProxyName[])
        .makeOptionMandatory(),
    )
    .addOption(
      new Option('--listen <host:port>', 'where the proxy asks')
        .argParser(parseAddress)
        .default(parseAddress('9180'), '127.0.0.1:9180'),
    )
    .option('-c, --config <file>', 'the configuration that the manifest was built with')
    .option('--base-url <url>', "routes sit under this URL's path (default: base_url, else the manifest's servers)")
    .option('--unchecked-body', 'allow a body that the proxy does not send, unless a rule or an approval depends on it')
  addGatewayOptions(addTrustOptions(command)).action(serveAuthzCommand)
}

async function serveAuthzCommand(manifest: string, flags: AuthzFlags): Promise<void> {
  const { assertCallersConfigured, describeAudience } = await import('../../gateway/callers.js')
  const { createCore } = await import('../../gateway/core.js')
  const { serveAuthz } = await import('../../gateway/http/authz.js')
  const { runUntilSignal } = await import('../../gateway/http/serve.js')
  const { config, baseUrl, seal } = flags
  const options = {
    ...trustOptions(flags),
    ...callerOptions(flags),
    ...gatewayOptions(flags),
    manifest,
    seal,
    config,
    baseUrl,
  }
  assertCallersConfigured(options)
  const core = await createCore(options).catch(exitNoIfUnverified)
  await tuneEngineForDeciding()
  const service = await serveAuthz(core, flags)
  const stopped = runUntilSignal(core, service)
  const { url, adminUrl } = service
  if (flags.json) printJson({ url, adminUrl, audience: core.audience, manifest: core.current.policy.digest })
  else print(`Answering ${flags.proxy} on ${url}, for the audience ${describeAudience(core.audience)}.`)
  if (adminUrl && !flags.json) print(`Health, readiness and metrics are on ${adminUrl}.`)
  await stopped
}
