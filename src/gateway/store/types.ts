import { denial } from '../../pipeline/pipeline.js'
import type { Decision } from '../../policy/types.js'
/** What a server must remember. Each subject is a member, which every back end provides. */
export interface Store {
  seals: Seals
  ledger: Ledger
}

/** A seal that took effect, with one of the trusted keys that signed it. */
export interface SealRecord {
  api: string
  keyId: string
  serial: number
  issuedAt: string
  /** The manifest's SHA-256. */
  digest: string
}

/** The newest seal of each API and key. Adding never replaces a newer record, so writers need no lock. */
export interface Seals {
  /** At least the newest record of each of these keys that has one. */
  read(api: string, keyIds: string[]): Promise<SealRecord[]>
  add(record: SealRecord): Promise<void>
}

/** The record of used approvals. Its scope changes whenever it may have forgotten one. */
export interface Ledger {
  scope(): Promise<string>
  spend(id: string, scope: string): Promise<'spent' | 'approval-used' | 'approval-stale'>
}

export function redisUnavailable(tool?: string): Decision {
  return denial('redis-unavailable', 'The gateway cannot use Redis, which this request needs. Try again later.', tool)
}
