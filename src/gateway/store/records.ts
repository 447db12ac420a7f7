import { canonicalText } from '../../base/canonical.js'
import { isSerial, isUtcTime } from '../../verify/statement.js'
import type { SealRecord } from './types.js'

/** Far longer than an approval lasts, so that clocks need not agree. */
export const USE_KEPT_SECONDS = 3600

type Issued = Pick<SealRecord, 'serial' | 'issuedAt'>

/** Positive if `a` is the newer. The default serial counts seconds, so two seals can share one. */
export function compareSeals(a: Issued, b: Issued): number {
  return a.serial - b.serial || Date.parse(a.issuedAt) - Date.parse(b.issuedAt)
}

export function supersedes(record: SealRecord, other: SealRecord): boolean {
  return record.api === other.api && record.keyId === other.keyId && compareSeals(record, other) > 0
}

export function writeSealRecord(record: SealRecord): string {
  return canonicalText(record)
}

export function readSealRecord(text: string): SealRecord | undefined {
  try {
    const { api, keyId, serial, issuedAt, digest } = JSON.parse(text)
    const isTyped = [api, keyId, digest].every((value) => typeof value === 'string')
    return isTyped && isSerial(serial) && isUtcTime(issuedAt) ? { api, keyId, serial, issuedAt, digest } : undefined
  } catch {
    return undefined
  }
}
