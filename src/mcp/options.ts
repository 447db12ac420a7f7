import { checkNumbers, checkSwitches, optionNames, refuseOption, refuseUnknownOptions } from '../base/options.js'
import type { Address } from '../gateway/http/serve.js'
import { CALLER_OPTIONS, checkCoreOptions } from '../gateway/options.js'
import type { CoreOptions } from '../gateway/types.js'
import type { Caller } from '../policy/types.js'
import { SERVICE_OPTIONS } from '../toolkit/options.js'
import type { McpHttpOptions, McpOptions, McpStdioOptions } from './types.js'

const MCP_OPTIONS = optionNames<Omit<McpOptions, keyof CoreOptions>>({ toolkit: 0, clientApprovals: 0 })
const STDIO_OPTIONS = optionNames<Omit<McpStdioOptions, keyof McpOptions>>({ caller: 0 })
const HTTP_OPTIONS = optionNames<Omit<McpHttpOptions, keyof McpOptions>>({
  listen: 0,
  adminListen: 0,
  publicUrl: 0,
  allowedHosts: 0,
  maxBody: 0,
  maxHeaders: 0,
})
const ADDRESS = optionNames<Address>({ host: 0, port: 0 })

export function checkStdioOptions(options: McpStdioOptions): void {
  checkMcpOptions(options, STDIO_OPTIONS)
  refuseUnknownOptions(options.caller, optionNames<Caller>({ id: 0, grants: 0 }), 'caller.')
  const grants = options.caller?.grants ?? []
  if (!Array.isArray(grants) || grants.some((grant) => typeof grant !== 'string'))
    refuseOption('`caller.grants` must be a list of tool names.')
}

export function checkHttpOptions(options: McpHttpOptions): void {
  checkMcpOptions(options, [...CALLER_OPTIONS, ...HTTP_OPTIONS])
  checkNumbers('', 0, { maxBody: options.maxBody, maxHeaders: options.maxHeaders })
  checkAddress('listen', options.listen)
  if (options.adminListen !== undefined) checkAddress('adminListen', options.adminListen)
}

function checkMcpOptions(options: McpOptions, own: string[]): void {
  checkCoreOptions(options, [...MCP_OPTIONS, ...own])
  checkSwitches(options, ['clientApprovals'])
  refuseUnknownOptions(options.toolkit, SERVICE_OPTIONS, 'toolkit.')
}

/** Without a host, Node would listen on every interface. */
function checkAddress(name: string, address: Address): void {
  refuseUnknownOptions(address, ADDRESS, `${name}.`)
  if (!address?.host || address.port === undefined)
    refuseOption(`Give \`${name}\` a host and a port, such as { host: '127.0.0.1', port: 9181 }.`)
}
