import { verify } from 'node:crypto'
import { ToolsealError } from '../../base/errors.js'
import type { JsonObject } from '../../base/json.js'
import { optionNames, refuseUnknownOptions } from '../../base/options.js'
import { type NamedKey, readPublicKeys } from '../keys.js'
import {
  AUDIT_FORMAT,
  BATCH_RECORDS,
  type Checkpoint,
  checkpointLine,
  EMPTY,
  type Head,
  hashOf,
  isCheckpoint,
  LONGEST_LINE,
  parseRecord,
  signedBytes,
} from './format.js'
import { type Line, readLines } from './lines.js'

export interface AuditOptions {
  /** The public keys of the gateway's audit keys: PEM files, or folders of `*.pub`. */
  trust: string[]
  /** The text of a checkpoint kept elsewhere. The log must still hold it. */
  checkpoint?: string
}

export interface AuditFault {
  code: string
  line: number
  message: string
}

export interface AuditReport {
  verified: boolean
  /** The first thing found wrong. */
  fault?: AuditFault
  /** How many decisions are signed, up to any fault. */
  decisions: number
  /** The last good checkpoint. */
  checkpoint?: Checkpoint
  /** The first line of a write that a crash tore. Nothing from there on is signed or counted. */
  tornFrom?: number
}

/** Checks the chain and every checkpoint, in memory that does not grow with the log. */
export async function verifyAuditLog(file: string, options: AuditOptions): Promise<AuditReport> {
  refuseUnknownOptions(options, optionNames<AuditOptions>({ trust: 0, checkpoint: 0 }))
  const keys = await readPublicKeys(options?.trust)
  const kept = options.checkpoint === undefined ? undefined : readKept(options.checkpoint, keys)
  const signed: Pick<AuditReport, 'decisions' | 'checkpoint'> = { decisions: 0 }
  const refuse = (code: string, line: number, message: string): AuditReport => {
    return { verified: false, fault: { code, line, message }, ...signed }
  }

  let head = EMPTY
  let decisions = 0
  let firstUnsigned = 1
  let isTorn = false
  for await (const line of readLines(file)) {
    const record = line.text.length > LONGEST_LINE ? undefined : parseRecord(line.text)
    isTorn = !record && !line.isEnded
    if (isTorn) break
    if (!record) return refuse('audit-malformed', line.number, 'This line is not a record.')
    const fault = linkFault(record, head) ?? signatureFault(record, line, keys) ?? keptFault(record, kept)
    if (fault) return refuse(fault.code, line.number, fault.message)
    head = { seq: head.seq + 1, hash: hashOf(line.text) }
    if (record.type === 'decision') decisions++
    if (!isCheckpoint(record)) continue
    Object.assign(signed, { decisions, checkpoint: record })
    firstUnsigned = line.number + 1
  }

  const signedLines = signed.checkpoint?.seq ?? 0
  if (kept && signedLines < kept.seq) {
    const message = `The log was cut: it is signed up to record ${signedLines}, and it once had ${kept.seq}.`
    return refuse('audit-cut', firstUnsigned, message)
  }
  if (signedLines === 0 || head.seq - signedLines > (isTorn ? BATCH_RECORDS : 0)) {
    return refuse('audit-unsigned', firstUnsigned, 'No checkpoint signs the log from here on.')
  }
  return { verified: true, ...signed, ...(isTorn && { tornFrom: firstUnsigned }) }
}

type Fault = Omit<AuditFault, 'line'> | undefined

function linkFault({ seq, prev, type, format }: JsonObject, head: Head): Fault {
  if (seq !== head.seq + 1) {
    const message = `Record ${head.seq + 1} should be here: a record was removed, added or moved.`
    return { code: 'audit-out-of-order', message }
  }
  if (prev !== head.hash) return { code: 'audit-edited', message: 'This record or the one before it was edited.' }
  if ((type === 'start' || seq === 1) && format !== AUDIT_FORMAT) {
    return { code: 'audit-malformed', message: `This version reads "${AUDIT_FORMAT}", and the log is not that.` }
  }
  return undefined
}

function signatureFault(record: JsonObject, { text }: Pick<Line, 'text'>, keys: NamedKey[]): Fault {
  if (record.type !== 'checkpoint') return undefined
  if (!isCheckpoint(record) || checkpointLine(record) !== text) {
    return { code: 'audit-edited', message: 'This checkpoint was edited.' }
  }
  const signer = keys.find(({ id }) => id === record.key)
  if (!signer) return { code: 'audit-untrusted', message: 'The key that signed this checkpoint is not trusted.' }
  if (verify(null, signedBytes(record), signer.key, Buffer.from(record.sig, 'base64url'))) return undefined
  return {
    code: 'audit-edited',
    message: 'The signature is wrong: this line, or one since the last checkpoint, was edited.',
  }
}

function keptFault(record: JsonObject, kept: Checkpoint | undefined): Fault {
  if (!kept || record.seq !== kept.seq || record.prev === kept.prev) return undefined
  return { code: 'audit-cut', message: 'The kept checkpoint is not here: the log was cut and continued, or replaced.' }
}

function readKept(text: string, keys: NamedKey[]): Checkpoint {
  const record = parseRecord(text)
  if (isCheckpoint(record) && !signatureFault(record, { text: checkpointLine(record) }, keys)) return record
  const message = 'The kept checkpoint is not one that a trusted key signed. `--save-checkpoint` writes one.'
  throw new ToolsealError('checkpoint-invalid', message)
}
