import { randomUUID } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { ToolsealError } from '../base/errors.js'
import type { Records, Versioned } from './records.js'
import type { OfferedLinks, SealRecord, Seals, Store, UsedApprovals } from './store.js'
import { LINK_KEPT_SECONDS, supersedes, USE_KEPT_SECONDS, writeSealRecord } from './store.js'

export function memoryStore(): Store {
  return {
    seals: memorySeals(),
    usedApprovals: memoryUsedApprovals(),
    offeredLinks: memoryOfferedLinks(),
    budgets: memoryRecords(),
    heldCalls: memoryRecords(),
    signIns: memoryRecords(),
  }
}

function memorySeals(): Seals {
  const records = new Map<string, SealRecord>()
  return {
    read: async (api, keyIds) =>
      [...records.values()].filter((seal) => seal.api === api && keyIds.includes(seal.keyId)),
    async add(record) {
      records.set(writeSealRecord(record), record)
      for (const [text, other] of records) if (supersedes(record, other)) records.delete(text)
    },
  }
}

function memoryUsedApprovals(): UsedApprovals {
  const ownScope = randomUUID()
  const used = new Set<string>()
  return {
    scope: async () => ownScope,
    async spend(id, scope) {
      if (scope !== ownScope) return 'approval-stale'
      if (used.has(id)) return 'approval-used'
      used.add(id)
      setTimeout(() => used.delete(id), USE_KEPT_SECONDS * 1000).unref()
      return 'spent'
    },
    giveBack: async (id) => void used.delete(id),
  }
}

/** What an entry costs beside its key and text. */
const ENTRY_CHARACTERS = 200
const MOST_LINK_CHARACTERS = 16 * 1024 * 1024

export function memoryOfferedLinks(): OfferedLinks {
  const links = new LRUCache<string, string>({
    ttl: LINK_KEPT_SECONDS * 1000,
    maxSize: MOST_LINK_CHARACTERS,
    sizeCalculation: (offer, key) => offer.length + key.length + ENTRY_CHARACTERS,
  })
  return { add: async (key, offer) => void links.set(key, offer), find: async (key) => links.get(key) }
}

const MOST_RECORD_CHARACTERS = 64 * 1024 * 1024
const SWEEP_EVERY_MS = 10_000

/** A live record is never dropped to make room, since a budget would start afresh. New keys may fill half of the room. */
export function memoryRecords(mostCharacters = MOST_RECORD_CHARACTERS): Records {
  const records = new Map<string, Versioned & { expiresAt: number; size: number }>()
  let [total, writes, nextSweep] = [0, 0, 0]

  function live(key: string): Versioned | undefined {
    const record = records.get(key)
    if (!record) return undefined
    if (record.expiresAt > Date.now()) return { text: record.text, version: record.version }
    records.delete(key)
    total -= record.size
    return undefined
  }

  function sweep(): string[] {
    nextSweep = Date.now() + SWEEP_EVERY_MS
    return [...records.keys()].flatMap((key) => live(key)?.text ?? [])
  }

  return {
    read: async (key) => live(key),
    async replace(key, version, text, keptSeconds) {
      if (Date.now() >= nextSweep) sweep()
      if (live(key)?.version !== version) return false
      const size = ENTRY_CHARACTERS + key.length + text.length
      const after = total + size - (records.get(key)?.size ?? 0)
      if (after > (version === undefined ? mostCharacters / 2 : mostCharacters)) {
        throw new ToolsealError('state-unavailable', 'The store in memory is full. Give it a state folder or Redis.')
      }
      records.set(key, { text, version: String(++writes), expiresAt: Date.now() + keptSeconds * 1000, size })
      total = after
      return true
    },
    async each(visit) {
      sweep().forEach(visit)
      return []
    },
  }
}
