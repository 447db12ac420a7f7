import { sign } from 'node:crypto'
import { appendFileSync, closeSync, fdatasync, fstatSync, ftruncateSync, openSync, statSync } from 'node:fs'
import { promisify } from 'node:util'
import type { NamedKey } from '../keys.js'
import { AUDIT_FORMAT, chainedLine, checkpointLine, type Head, hashOf, signedBytes } from './format.js'
import { resume } from './resume.js'

/** One open file of the log. Its methods throw when the file cannot be written. */
export interface Chain {
  readonly head: Head
  /** Writes the records and a checkpoint over them: all, or nothing. */
  write(records: string[]): void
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
    chain.write([JSON.stringify({ type: 'start', format: AUDIT_FORMAT, time: new Date(), follows, torn })])
    return chain
  } catch (error) {
    closeSync(descriptor)
    throw error
  }
}

function chainAt(head: Head, descriptor: number, file: string, signer: NamedKey): Chain {
  let { size, ino } = fstatSync(descriptor)
  const sync = (): Promise<void> => promisify(fdatasync)(descriptor)
  return {
    get head() {
      return head
    },
    write(records) {
      if (fstatSync(descriptor).size !== size) throw new Error('another program has changed it. Move it away')
      const batch = signedBatch(head, records, signer)
      try {
        appendFileSync(descriptor, batch.bytes)
      } catch (error) {
        ftruncateSync(descriptor, size)
        throw error
      }
      head = batch.head
      size += batch.bytes.length
    },
    wasMoved: () => statSync(file, { throwIfNoEntry: false })?.ino !== ino,
    sync,
    close: () => sync().finally(() => closeSync(descriptor)),
  }
}

function signedBatch(after: Head, records: string[], { id, key }: NamedKey): { bytes: Buffer; head: Head } {
  let head = after
  let text = ''
  const add = (line: string): void => {
    head = { seq: head.seq + 1, hash: hashOf(line) }
    text += `${line}\n`
  }
  for (const record of records) add(chainedLine(head, record))
  const statement = { seq: head.seq + 1, prev: head.hash as string, time: new Date().toISOString() }
  add(checkpointLine({ ...statement, key: id, sig: sign(null, signedBytes(statement), key).toString('base64url') }))
  return { bytes: Buffer.from(text), head }
}
