import { verify } from 'node:crypto'
import { promisify } from 'node:util'
import type { AuditFaultCode } from '../../base/codes.js'
import { isObject, type JsonObject } from '../../base/json.js'
import type { NamedKey } from '../keys.js'
import { checkpointLine, type Head, isCheckpoint, KNOWN_FORMATS, signedBytes } from './format.js'

export interface Fault {
  code: AuditFaultCode
  message: string
}

const verifyInPool = promisify(verify)

export function linkFault({ seq, prev, type, format }: JsonObject, head: Head): Fault | undefined {
  if (seq !== head.seq + 1) {
    const message = `Record ${head.seq + 1} should be here: a record was removed, added or moved.`
    return { code: 'audit-out-of-order', message }
  }
  if (prev !== head.hash) return { code: 'audit-edited', message: 'This record or the one before it was edited.' }
  if ((type === 'start' || seq === 1) && !KNOWN_FORMATS.includes(format as string)) {
    return {
      code: 'audit-malformed',
      message: `This version reads ${KNOWN_FORMATS.join(' and ')}, and the log is neither.`,
    }
  }
  return undefined
}

/** A file's first record must name the end of the file `before` it, where there is one. */
export function gapFault({ seq, follows, deleted }: JsonObject, before: Head | undefined): Fault | undefined {
  if (!before || seq !== 1 || (isObject(follows) && follows.hash === before.hash)) return undefined
  // A recorded deletion explains the gap, and is a fault of its own.
  if (deleted === 'lost') return undefined
  const message = follows
    ? 'This file does not go on from the one before it: that one was cut, or a file is missing or out of order.'
    : 'This file follows no other: it is the oldest, or no gateway had the log open when it was rotated.'
  return { code: 'audit-gap', message }
}

/** Of a record whose type is `checkpoint`. It never rejects. */
export async function signatureFault(record: JsonObject, text: string, keys: NamedKey[]): Promise<Fault | undefined> {
  if (!isCheckpoint(record) || checkpointLine(record) !== text) {
    return { code: 'audit-edited', message: 'This checkpoint was edited.' }
  }
  const signer = keys.find(({ id }) => id === record.key)
  if (!signer) {
    const message = `The key that signed this checkpoint, ${record.key.slice(0, 64)}, is not trusted.`
    return { code: 'audit-untrusted', message }
  }
  const signature = Buffer.from(record.sig, 'base64url')
  if (await verifyInPool(null, signedBytes(record), signer.key, signature).catch(() => false)) return undefined
  return {
    code: 'audit-edited',
    message: 'The signature is wrong: this line, or one since the last checkpoint, was edited.',
  }
}
