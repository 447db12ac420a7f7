import { refuseOption } from '../base/options.js'
import { isSerial, isUtcTime } from '../verify/statement.js'
import type { SealClaims } from '../verify/types.js'
import type { SignOptions } from './types.js'

const SECONDS_IN = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 }

/** The claims of a new seal. */
export function claimsFor(api: string, options: SignOptions, now: number): SealClaims {
  const issuedAt = utcTime(now) ?? refuseOption('`now` must be a Date, or milliseconds since 1970.')
  const { serial = Math.floor(now / 1000) } = options
  if (!isSerial(serial)) refuseOption('The serial must be a whole number, from 0 to 2^53 - 1.')
  const end = endOf(options, now)
  if (end === undefined) return { api, issuedAt, serial }
  const expiresAt = utcTime(end) ?? refuseOption('The expiry must be a time before the year 10000.')
  if (end <= now) refuseOption('The expiry must be in the future.')
  return { api, issuedAt, serial, expiresAt }
}

function endOf({ expires, expiresAt }: SignOptions, now: number): number | undefined {
  if (expires === undefined) return expiresAt === undefined ? undefined : new Date(expiresAt).getTime()
  if (expiresAt !== undefined) refuseOption('Give `expires` or `expiresAt`, not both.')
  return now + durationSeconds(expires) * 1000
}

export function durationSeconds(text: string): number {
  const [, count, unit] =
    /^0*([1-9]\d*)([smhdw])$/.exec(text) ??
    refuseOption(`The duration "${text}" is not a whole number above 0 and a unit (s, m, h, d or w), such as 30d.`)
  return Number(count) * SECONDS_IN[unit as keyof typeof SECONDS_IN]
}

function utcTime(milliseconds: number): string | undefined {
  const text = new Date(milliseconds).toJSON()
  return isUtcTime(text) ? text : undefined
}
