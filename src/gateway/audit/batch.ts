import { sign } from 'node:crypto'
import type { NamedKey } from '../keys.js'
import {
  BATCH_RECORDS,
  chainedLine,
  checkpointLine,
  type Head,
  hashOf,
  LONGEST_LINE,
  recordIn,
  signedBytes,
} from './format.js'

/** Enough for a whole batch of ordinary records. Longer ones fill it sooner. */
const ROOM = BATCH_RECORDS * 1024
const NEWLINE = 0x0a

/** The lines of the next write. Each is encoded and hashed as it comes, so that no text is kept for later. */
export class Batch {
  // Past its room it still holds the record that filled it, and the checkpoint.
  readonly #bytes = Buffer.allocUnsafe(ROOM + 2 * LONGEST_LINE)
  #size = 0
  #lines = 0
  #head: Head

  constructor(after: Head) {
    this.#head = after
  }

  get isFull(): boolean {
    return this.#lines >= BATCH_RECORDS || this.#size >= ROOM
  }

  get records(): string[] {
    return this.#bytes.toString('utf8', 0, this.#size).split('\n', this.#lines).map(recordIn)
  }

  add(record: string): void {
    this.#addLine(chainedLine(this.#head, record))
  }

  /** Ends the batch with a checkpoint. The bytes are good until the next `restart`. */
  sign({ id, key }: NamedKey): { bytes: Buffer; head: Head } {
    const [seq, prev, time] = [this.#head.seq + 1, this.#head.hash as string, new Date().toISOString()]
    const sig = sign(null, signedBytes({ seq, prev, time }), key).toString('base64url')
    this.#addLine(checkpointLine({ seq, prev, time, key: id, sig }))
    return { bytes: this.#bytes.subarray(0, this.#size), head: this.#head }
  }

  restart(after: Head): void {
    this.#head = after
    this.#size = 0
    this.#lines = 0
  }

  #addLine(line: string): void {
    const end = this.#size + this.#bytes.write(line, this.#size)
    this.#head = { seq: this.#head.seq + 1, hash: hashOf(this.#bytes.subarray(this.#size, end)) }
    this.#bytes[end] = NEWLINE
    this.#size = end + 1
    this.#lines++
  }
}
