import { type Command, Option } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { type Address, runUntilSignal } from '../../gateway/http/serve.js'
import { serveProxy } from '../../proxy/serve.js'
import { CONFIG_FLAG, configure, MANIFEST_ARGUMENT } from '../flags/config.js'
import {
  addServerFlags,
  callerOptions,
  OBSERVE_FLAG,
  parseAddress,
  printListening,
  type ServerFlags,
  serverOptions,
} from '../flags/server.js'
import { addTrustFlags, exitNoIfUnverified } from '../flags/trust.js'
import { collect, wholeNumber } from '../flags/values.js'

interface ProxyFlags extends ServerFlags {
  listen: Address
  tlsCert?: string
  tlsKey?: string
  publicUrl?: string
  passHeader?: string[]
  allowInsecure?: boolean
  observe?: boolean
  timeout?: number
  maxResponse?: number
}

export function define(command: Command): void {
  command
    .argument(...MANIFEST_ARGUMENT)
    .addOption(
      new Option('--listen <host:port>', 'where callers connect')
        .argParser(parseAddress)
        .default(parseAddress('9182'), '127.0.0.1:9182'),
    )
    .option('--tls-cert <file>', 'serve TLS with this certificate chain')
    .option('--tls-key <file>', "the certificate's private key")
    .option('--public-url <url>', "the proxy's URL as callers see it (default: from Host)")
    .option(...CONFIG_FLAG)
    .option(...OBSERVE_FLAG)
    .option('--base-url <url>', "where the API is (default: base_url, else the manifest's server)")
    .option('--pass-header <name>', 'a further header that goes on to the API (repeatable)', collect)
    .option('--allow-insecure', 'let credentials go over plain HTTP to a host other than loopback')
    .option('--timeout <ms>', "the longest wait for the API's answer (default: 60000)", wholeNumber(1))
    .option('--max-response <bytes>', 'the most of a response that is held at once (default: 33554432)', wholeNumber(1))
  addServerFlags(addTrustFlags(command)).action(serveProxyCommand)
}

async function serveProxyCommand(_: unknown, flags: ProxyFlags, command: Command): Promise<void> {
  const { manifest } = await configure(command, 'proxy')
  const { listen, adminListen, maxBody, maxHeaders, publicUrl, allowInsecure, tlsCert: cert, tlsKey: key } = flags
  if (!cert !== !key) throw new ToolsealError('usage', 'Give --tls-cert and --tls-key together.')
  const service = await serveProxy({
    ...serverOptions(manifest, flags),
    ...callerOptions(flags),
    ...{ listen, adminListen, maxBody, maxHeaders, publicUrl, allowInsecure },
    tls: cert && key ? { cert, key } : undefined,
    passHeaders: flags.passHeader,
    observe: flags.observe,
    timeoutMs: flags.timeout,
    maxResponseBytes: flags.maxResponse,
  }).catch(exitNoIfUnverified)
  const stopped = runUntilSignal(service, service)
  printListening('Proxying', service, flags)
  await stopped
}
