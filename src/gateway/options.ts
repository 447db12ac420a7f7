import { checkSwitches, optionNames, refuseOption, refuseUnknownOptions } from '../base/options.js'
import type { CallerOptions, CoreOptions } from './types.js'

export const CALLER_OPTIONS = optionNames<CallerOptions>({
  grantKeys: 0,
  jwks: 0,
  issuer: 0,
  audience: 0,
  grantsClaim: 0,
  anonymous: 0,
})

const CORE_OPTIONS = optionNames<Omit<CoreOptions, keyof CallerOptions>>({
  ...{ manifest: 0, seal: 0, trust: 0, threshold: 0, minSerial: 0, api: 0, baseUrl: 0, config: 0 },
  ...{ approvalKeys: 0, audit: 0, state: 0, redis: 0, rateLimit: 0, metrics: 0, onEvent: 0 },
})
const AUDIT_OPTIONS = optionNames<NonNullable<CoreOptions['audit']>>({ file: 0, key: 0 })
const RATE_OPTIONS = optionNames<NonNullable<CoreOptions['rateLimit']>>({ requests: 0, seconds: 0 })

/** `own` names the options that one way in adds to those that all share. */
export function checkCoreOptions(options: CoreOptions, own: string[]): void {
  refuseUnknownOptions(options, [...CORE_OPTIONS, ...own])
  if (typeof options?.manifest !== 'string') refuseOption("Give `manifest`, the path of the manifest's file.")
  checkSwitches(options, ['anonymous', 'metrics'])
  const { audit, rateLimit, state } = options
  if (state !== undefined && (typeof state !== 'string' || state === '')) refuseOption("Give `state` a folder's path.")
  refuseUnknownOptions(audit, AUDIT_OPTIONS, 'audit.')
  refuseUnknownOptions(rateLimit, RATE_OPTIONS, 'rateLimit.')
  if (audit && !(audit.file && audit.key)) refuseOption('Give `audit.file` and `audit.key` together.')
}
