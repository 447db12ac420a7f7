import {
  appendFileSync,
  closeSync,
  fdatasync,
  fstatSync,
  ftruncateSync,
  lstatSync,
  openSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs'
import { promisify } from 'node:util'
import type { NamedKey } from '../keys.js'
import { Batch } from './batch.js'
import { AUDIT_FORMAT, type Head } from './format.js'
import { resume } from './resume.js'
import { writeBack } from './write-back.js'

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
  /** Whether no path names it any more, so that closing it would lose its records. */
  wasDeleted(): boolean
  /** Whether another program has moved it or changed its size. */
  wasDisturbed(): boolean
  /** Puts a deleted file back, if it can be saved. */
  writeBack(): boolean
  sync(): Promise<void>
  close(): Promise<void>
}

/** What a start record says of the file that the process had open before. */
export interface Predecessor {
  /** Where it ended. */
  follows: Head
  /** What became of its records, if it was deleted. */
  deleted?: 'restored' | 'lost'
}

/** Opens or creates the file and records the start. */
export function openChain(file: string, signer: NamedKey, predecessor?: Predecessor): Chain {
  const descriptor = openSync(file, 'a+', 0o600)
  try {
    const { head, torn } = resume(descriptor, file)
    const chain = chainAt(head, descriptor, file, signer)
    chain.batch.add(
      JSON.stringify({ type: 'start', format: AUDIT_FORMAT, time: new Date(), ...predecessor, torn }).slice(1),
    )
    chain.write()
    return chain
  } catch (error) {
    closeSync(descriptor)
    throw error
  }
}

function chainAt(head: Head, descriptor: number, file: string, signer: NamedKey): Chain {
  let { size, ino } = fstatSync(descriptor)
  const realFile = realpathSync(file)
  const batch = new Batch(head)
  const statPath = (): Stats | undefined => {
    try {
      return statSync(file)
    } catch {
      // Opening the path again then creates the file, or names the fault.
      return undefined
    }
  }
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
    wasMoved: () => statPath()?.ino !== ino,
    wasDeleted: () => fstatSync(descriptor).nlink === 0,
    wasDisturbed() {
      const found = statPath()
      return found?.ino !== ino || found.size !== size
    },
    writeBack() {
      const isLink = lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
      return writeBack(descriptor, size, isLink ? realFile : file)
    },
    sync,
    close: () => sync().finally(() => closeSync(descriptor)),
  }
}
