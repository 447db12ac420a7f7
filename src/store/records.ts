import { hash } from 'node:crypto'
import { getOrCreate } from '../base/maps.js'

/** A record's text, with a version that changes on every write. */
export interface Versioned {
  text: string
  version: string
}

/** Small texts by key, each replaced atomically. Budgets and held calls are written once, on top of this. */
export interface Records {
  /** Nothing for a record that is absent or has expired. It rejects if it cannot tell. */
  read(key: string): Promise<Versioned | undefined>
  /**
   * Writes the record if it still has this version, or with none if it is still absent, and says whether it did. By then
   * the write outlasts a crash, where the back end can.
   */
  replace(key: string, version: string | undefined, text: string, keptSeconds: number): Promise<boolean>
  /**
   * Gives the text of every record, in no order, and holds only one at a time. It passes over a record that is damaged,
   * or on which `visit` throws, and returns where those are kept.
   */
  each(visit: (text: string) => void): Promise<string[]>
  /** The time by the back end's own clock, where those who share it could differ. */
  now?(): Promise<number>
}

export interface Change<Result> {
  result: Result
  /** Absent when the record stays as it is. */
  write?: { text: string; keptSeconds: number }
}

/** Kept beside a text, so that any damage to it shows. */
export const digestOf = (text: string): string => hash('sha256', text).slice(0, 32)

/** `each`, for a back end whose records can be damaged. An outage is no one record's fault, and ends it. */
export async function visitEach(
  places: string[],
  readAt: (place: string) => Promise<Versioned | undefined>,
  visit: (text: string) => void,
  isOutage: (error: unknown) => boolean,
): Promise<string[]> {
  const damaged: string[] = []
  for (const place of places) {
    const record = await readAt(place).catch((error) => {
      if (isOutage(error)) throw error
      damaged.push(place)
    })
    try {
      if (record) visit(record.text)
    } catch {
      damaged.push(place)
    }
  }
  return damaged
}

const MOST_TRIES = 100
const MOST_TURNS_A_WRITE = 100

interface Turn {
  change(text: string | undefined, now: number): Change<unknown>
  resolve(result: unknown): void
  reject(error: unknown): void
}

const queues = new WeakMap<Records, Map<string, Turn[]>>()

/** Changes a record atomically. `change` runs again whenever another process wrote first, so it must have no effects. */
export function update<Result>(
  records: Records,
  key: string,
  change: (text: string | undefined, now: number) => Change<Result>,
): Promise<Result> {
  const byKey = getOrCreate(queues, records, () => new Map<string, Turn[]>())
  return new Promise((resolve, reject) => {
    const isIdle = !byKey.has(key)
    const queue = getOrCreate(byKey, key, () => [])
    queue.push({ change, resolve, reject })
    if (isIdle) void drain(queue)
  })

  /** One process takes its turns in order, so only processes compete, and the turns that wait share one write. */
  async function drain(queue: Turn[]): Promise<void> {
    while (queue.length > 0) {
      const turns = queue.splice(0, MOST_TURNS_A_WRITE)
      await commit(records, key, turns).catch((error) => {
        for (const { reject } of turns) reject(error)
      })
    }
    byKey.delete(key)
  }
}

async function commit(records: Records, key: string, turns: Turn[]): Promise<void> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const [before, now] = await Promise.all([records.read(key), records.now?.()])
    let write = undefined as Change<unknown>['write']
    const answers = turns.map(({ change, resolve, reject }) => {
      try {
        const changed = change((write ?? before)?.text, now ?? Date.now())
        write = changed.write ?? write
        return () => resolve(changed.result)
      } catch (error) {
        return () => reject(error)
      }
    })
    if (write && !(await records.replace(key, before?.version, write.text, write.keptSeconds))) continue
    for (const answer of answers) answer()
    return
  }
  throw new Error('Other processes kept changing the record.')
}
