import { setTimeout as sleep } from 'node:timers/promises'
import { cancelled } from '../failure.js'

export async function pause(ms: number, signal: AbortSignal | undefined, sent = false): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => Promise.reject(cancelled({ sent })))
}
