import { appendFileSync, closeSync, fdatasync, fstatSync, ftruncateSync, openSync, statSync } from 'node:fs'
import { promisify } from 'node:util'
import type { NamedKey } from '../keys.js'
import { Batch } from './batch.js'
import { AUDIT_FORMAT, type Head } from './format.js'
import { resume } from './resume.js'

/** One open file of the log. `write` and `sync` fail when the file cannot be written. */
export interface Chain {
  /** Where the file ends. */
  readonly head: Head
  /** What goes on from there. */
  readonly batch: Batch
  /** Writes the batch and a checkpoint over it: all, or nothing. */
  write(): void
  /** Whether the path no longer names this file, as after a rotation. */
  wasMoved(): boolean
  sync(): Promise<void>
  close(): Promise<void>
}

/** Opens or creates the file and records the start. `follows` is where the file before it ended. */
export function openChain(file: string, signer: NamedKey, follows?: Head): Chain {
  const descriptor = openSync(file, 'a+', 0o600)
  try {
    const { head, torn } = resume(descriptor, file)
    const chain = chainAt(head, descriptor, file, signer)
    chain.batch.add(JSON.stringify({ type: 'start', format: AUDIT_FORMAT, time: new Date(), follows, torn }).slice(1))
    chain.write()
    return chain
  } catch (error) {
    closeSync(descriptor)
    throw error
  }
}

function chainAt(head: Head, descriptor: number, file: string, signer: NamedKey): Chain {
  let { size, ino } = fstatSync(descriptor)
  const batch = new Batch(head)
  const sync = (): Promise<void> => promisify(fdatasync)(descriptor)
  return {
    get head() {
      return head
    },
    batch,
    write() {
      if (fstatSync(descriptor).size !== size) throw new Error('another program has changed it. Move it away')
      const signed = batch.sign(signer)
      try {
        appendFileSync(descriptor, signed.bytes)
      } catch (error) {
        ftruncateSync(descriptor, size)
        throw error
      }
      head = signed.head
      size += signed.bytes.length
      batch.restart(head)
    },
    wasMoved() {
      try {
        return statSync(file).ino !== ino
      } catch {
        // Opening the path again then creates the file, or names the fault.
        return true
      }
    },
    sync,
    close: () => sync().finally(() => closeSync(descriptor)),
  }
}
