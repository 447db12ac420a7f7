// All the held calls of one caller are one record. So a single atomic write finds a repeat, keeps the bounds and uses
// an approval up, and a crash leaves either the state before it or the one after.
import { hash, randomBytes } from 'node:crypto'
import { type Records, update } from '../../store/records.js'
import type { UsedApprovals } from '../../store/store.js'
import { type Approver, isOwnCall } from './approvers.js'
import type { ShownCall } from './shown.js'

export const MOST_WAITING = 20
/** Of one caller's record. Calls that are over give way to new ones. */
const MOST_CHARACTERS = 2 * 1024 * 1024
const MOST_KEPT = 100
const MOST_LISTED = { waiting: 2000, decided: 100 }
const KEPT_MS = 7 * 86_400_000
/** Longer than the webhook's tries take. */
const ANNOUNCE_AGAIN_MS = 60_000

export interface HeldEntry {
  /** A random half, and then the key of its caller's record. */
  id: string
  digest: string
  state: 'waiting' | 'approved' | 'declined' | 'used' | 'expired'
  call: ShownCall
  heldAt: number
  /** Until when it waits, or its decision stands. */
  expiresAt: number
  decided?: { by: string; at: number; reason?: string }
  /** The scope of Redis's used approvals in which it was approved. */
  scope?: string
  /** Until the webhook has taken it: when a repeat of the call announces it again. */
  announceAt?: number
}

export type Verdict = 'approved' | 'declined'

export interface HeldCalls {
  /** Holds a new call, or gives the entry of its repeat. One that comes back as `used` was approved, and may pass. */
  present(caller: string, digest: string, show: () => ShownCall): Promise<Presented | 'full' | 'stale'>
  decide(id: string, verdict: Verdict, approver: Approver, reason?: string): Promise<HeldEntry | Objection>
  /** Undoes the use of an approval whose call is not sent after all. */
  giveBack(id: string): Promise<void>
  markAnnounced(id: string): Promise<void>
  find(id: string): Promise<HeldEntry | undefined>
  list(): Promise<Listing>
}

/** The latest calls of all callers, the latest first. Their values are left out, and only `find` gives those. */
export interface Listing {
  waiting: HeldEntry[]
  decided: HeldEntry[]
  /** How many older calls wait too. */
  unlisted: number
  /** Where the records are kept that could not be read. Each has the calls of one caller. */
  damaged: string[]
}

export type Objection = 'unknown' | 'own-call' | 'too-late'

interface Presented {
  entry: HeldEntry
  shouldAnnounce?: boolean
}

interface Settings {
  records: Records
  seconds: number
  hasWebhook: boolean
  /** For records in Redis, which may come back from a snapshot that was taken before an approval was used. */
  usedApprovals?: UsedApprovals
}

const keyOfCaller = (caller: string): string => hash('sha256', caller).slice(0, 16)
const keyOfId = (id: string): string => id.slice(16)
const isOpen = ({ state, expiresAt }: HeldEntry): boolean => state !== 'used' && expiresAt > Date.now()
/** A declined call is open too, but takes no room from these. */
const mayPass = (entry: HeldEntry): boolean => isOpen(entry) && entry.state !== 'declined'

export function heldCalls({ records, seconds, hasWebhook, usedApprovals }: Settings): HeldCalls {
  const expiry = (): number => Date.now() + seconds * 1000

  /** `edit` changes the entries in place. Nothing is written if it leaves them as they are. */
  async function change<Result>(key: string, edit: (entries: HeldEntry[], scope?: string) => Result): Promise<Result> {
    const scope = await usedApprovals?.scope()
    return update(records, key, (stored = '[]') => {
      const entries = entriesIn(stored, scope)
      const result = edit(entries, scope)
      const text = JSON.stringify(thatFit(entries))
      return text === stored ? { result } : { result, write: { text, keptSeconds: seconds + KEPT_MS / 1000 } }
    })
  }

  function hold(entries: HeldEntry[], key: string, digest: string, call: ShownCall): HeldEntry | undefined {
    const open = entries.filter(mayPass)
    if (open.filter(({ state }) => state === 'waiting').length >= MOST_WAITING) return undefined
    if (JSON.stringify([open, call]).length > MOST_CHARACTERS) return undefined
    const id = randomBytes(8).toString('hex') + key
    const entry: HeldEntry = { id, digest, state: 'waiting', call, heldAt: Date.now(), expiresAt: expiry() }
    if (hasWebhook) entry.announceAt = 0
    entries.unshift(entry)
    return entry
  }

  return {
    async present(caller, digest, show) {
      const key = keyOfCaller(caller)
      const presented = await change(key, (entries): Presented | undefined => {
        const entry = entries.find((one) => one.digest === digest && isOpen(one)) ?? hold(entries, key, digest, show())
        if (entry?.state === 'approved') entry.state = 'used'
        if (entry?.state !== 'waiting' || !((entry.announceAt ?? Number.NaN) <= Date.now())) return entry && { entry }
        entry.announceAt = Date.now() + ANNOUNCE_AGAIN_MS
        return { entry, shouldAnnounce: true }
      })
      if (presented?.entry.state !== 'used' || !usedApprovals) return presented ?? 'full'
      // Redis may have come back since its scope was read.
      return (await usedApprovals.spend(presented.entry.id, presented.entry.scope ?? '')) === 'spent'
        ? presented
        : 'stale'
    },
    decide: (id, verdict, approver, reason) =>
      change(keyOfId(id), (entries, scope) => {
        const entry = entries.find((one) => one.id === id)
        if (!entry) return 'unknown'
        if (verdict === 'approved' && isOwnCall(approver, entry.call.aliases)) return 'own-call'
        // An approval can be taken back until it is used.
        if (entry.state !== 'waiting' && !(entry.state === 'approved' && verdict === 'declined')) return 'too-late'
        const decided = { by: approver.name, at: Date.now(), reason }
        return Object.assign(entry, { state: verdict, decided, scope, expiresAt: expiry() })
      }),
    async giveBack(id) {
      await usedApprovals?.giveBack(id)
      await change(keyOfId(id), (entries) => {
        const entry = entries.find((one) => one.id === id)
        // A repeat may be held anew by now, and that entry is then the call's.
        if (entry && !entries.some((one) => one.digest === entry.digest && isOpen(one))) entry.state = 'approved'
      })
    },
    markAnnounced: (id) =>
      change(keyOfId(id), (entries) => {
        for (const entry of entries) if (entry.id === id) entry.announceAt = undefined
      }),
    async find(id) {
      const [record, scope] = await Promise.all([records.read(keyOfId(id)), usedApprovals?.scope()])
      return entriesIn(record?.text ?? '[]', scope).find((entry) => entry.id === id)
    },
    async list() {
      const scope = await usedApprovals?.scope()
      const listing: Listing = { waiting: [], decided: [], unlisted: 0, damaged: [] }
      listing.damaged = await records.each((text) => addTo(listing, entriesIn(text, scope)))
      return listing
    },
  }
}

function addTo(listing: Listing, entries: HeldEntry[]): void {
  for (const entry of entries) {
    const call = { ...entry.call, arguments: {}, carried: undefined }
    listing[entry.state === 'waiting' ? 'waiting' : 'decided'].push({ ...entry, call })
  }
  const lastChange = ({ decided, heldAt }: HeldEntry): number => decided?.at ?? heldAt
  const trim = (kind: keyof typeof MOST_LISTED): number =>
    listing[kind].sort((a, b) => lastChange(b) - lastChange(a)).splice(MOST_LISTED[kind]).length
  trim('decided')
  listing.unlisted += trim('waiting')
}

/** As they stand now. An approval whose use Redis may have forgotten must be given again. */
function entriesIn(text: string, scope: string | undefined): HeldEntry[] {
  const entries = (JSON.parse(text) as HeldEntry[]).filter(({ expiresAt }) => expiresAt + KEPT_MS > Date.now())
  return entries.map((entry) => {
    if (entry.state !== 'waiting' && entry.state !== 'approved') return entry
    if (!isOpen(entry)) return { ...entry, state: 'expired' }
    return entry.state === 'approved' && entry.scope !== scope
      ? { ...entry, state: 'waiting', decided: undefined }
      : entry
  })
}

/** Every entry that may still pass, and the newest of the others. */
function thatFit(entries: HeldEntry[]): HeldEntry[] {
  let room = MOST_CHARACTERS - JSON.stringify(entries.filter(mayPass)).length
  return entries.filter((entry, index) => {
    if (mayPass(entry)) return true
    room -= JSON.stringify(entry).length
    return room >= 0 && index < MOST_KEPT
  })
}
