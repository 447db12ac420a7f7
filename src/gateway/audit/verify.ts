import optionsSchema from '../../../schemas/options/AuditOptions.json' with { type: 'json' }
import { ToolsealError } from '../../base/errors.js'
import { isObject, type JsonObject } from '../../base/json.js'
import { checkOptions, refuseOption } from '../../base/options.js'
import { type NamedKey, readPublicKeys } from '../keys.js'
import { type Fault, gapFault, linkFault, signatureFault } from './faults.js'
import {
  BATCH_RECORDS,
  type Checkpoint,
  checkpointLine,
  EMPTY,
  type Head,
  hashOf,
  isCheckpoint,
  parseRecord,
} from './format.js'
import { type Line, readLines } from './lines.js'

export interface AuditOptions {
  /** The public keys of the gateway's audit keys: PEM files, or folders of `*.pub`. @checkedOnUse */
  trust: string[]
  /** The text of a checkpoint kept elsewhere, or of several. The log must still hold each. */
  checkpoint?: string | string[]
}

export interface AuditFault extends Fault {
  file: string
  line: number
}

export interface AuditReport {
  /** Whether the files that were given are intact. With `follows`, they are only a part of the log. */
  verified: boolean
  /** The first thing found wrong. A recorded deletion is given only if all else is intact. */
  fault?: AuditFault
  /** How many decisions are signed, up to any fault. */
  decisions: number
  /** How many more refusals, by code, the signed summaries count. */
  counted?: Record<string, number>
  /** The records that were not given: `file` goes on from an earlier one, which ended with this `seq` and `hash`. */
  follows?: Head & { file: string }
  /** When the open log was deleted and written back whole: the last ten times. */
  restored?: string[]
  /** The last good checkpoint. */
  checkpoint?: Checkpoint
  /** In the last file, the first line of a write that a crash tore. Nothing from there on is signed or counted. */
  tornFrom?: number
}

interface Kept {
  seq: number
  line: string
}

type Contents = Pick<AuditReport, 'decisions' | 'counted' | 'follows' | 'restored'>

/** What the files that were read so far have shown. */
interface Progress {
  signed: Contents & Pick<AuditReport, 'checkpoint'>
  /** The first start that follows records which were deleted and not given. */
  deletion?: AuditFault
  /** Where the last of them ends. */
  head?: Head
  /** The kept checkpoints that none of them holds. */
  awaited: Kept[]
  onRead?: (bytes: number) => void
}

const CUT: Fault = {
  code: 'audit-cut',
  message:
    'The kept checkpoint is not here. The log was cut or replaced, unless a file from before a rotation holds it.',
}
const MOST_CODES = 256
const UNSIGNED: Fault = { code: 'audit-unsigned', message: 'No checkpoint signs the log from here on.' }

/**
 * Checks the chain and every checkpoint, in memory that does not grow with the log. The files of a rotated log are
 * given oldest first.
 */
export async function verifyAuditLog(log: string | string[], options: AuditOptions): Promise<AuditReport> {
  return reportOf(signedRecords(log, options))
}

export async function reportOf(records: AsyncGenerator<JsonObject[], AuditReport>): Promise<AuditReport> {
  for (;;) {
    const next = await records.next()
    if (next.done) return next.value
  }
}

/** Gives each write's records once a checkpoint has vouched for them, and at the end or the first fault the report. */
export async function* signedRecords(
  log: string | string[],
  options: AuditOptions,
  onRead?: (bytes: number) => void,
): AsyncGenerator<JsonObject[], AuditReport> {
  checkOptions(options, optionsSchema)
  const files = [log].flat()
  if (files.length === 0) refuseOption('Give the file of the audit log.')
  const keys = await readPublicKeys(options?.trust)
  const kept = options.checkpoint === undefined ? [] : [options.checkpoint].flat()
  const awaited = await Promise.all(kept.map((text) => readKept(text, keys)))
  const progress: Progress = { onRead, signed: { decisions: 0 }, awaited }
  let found: Finding = {}
  for (const [index, file] of files.entries()) {
    found = yield* checkFile(file, keys, progress, index === files.length - 1)
    if (found.fault) break
  }
  if (progress.deletion) found.fault ??= progress.deletion
  return { verified: !found.fault, ...found, ...progress.signed }
}

type Finding = Pick<AuditReport, 'fault' | 'tornFrom'>

async function* checkFile(
  file: string,
  keys: NamedKey[],
  progress: Progress,
  isLast: boolean,
): AsyncGenerator<JsonObject[], Finding> {
  const refuse = (fault: Fault, line: number): Finding => ({ fault: { ...fault, file, line } })
  const contents: Contents = { ...progress.signed }
  let head = EMPTY
  let lastSigned = { seq: 0, line: 0 }
  let isTorn = false
  const unsigned: JsonObject[] = []
  for await (const { lines, badSignatures } of withSignaturesChecked(readLines(file, progress.onRead), keys)) {
    for (const { number, text, record, isEnded } of lines) {
      isTorn = !record && !isEnded
      if (isTorn) break
      if (!record) return refuse({ code: 'audit-malformed', message: 'This line is not a record.' }, number)
      const fault = linkFault(record, head) ?? gapFault(record, progress.head) ?? badSignatures.get(number)
      if (fault) return refuse(fault, number)
      if (isLast && progress.awaited.some(({ seq, line }) => seq === record.seq && line !== text))
        return refuse(CUT, number)
      if (record.type === 'decision') contents.decisions++
      if (record.type === 'summary') contents.counted = addCounts(contents.counted, record.codes)
      if (record.type === 'start') {
        const missing = missingBefore(record, head.seq === 0 ? progress.head : head)
        if (missing) contents.follows ??= { ...missing, file }
        if (missing && record.deleted) progress.deletion ??= { ...deletionFault(missing), file, line: number }
        else if (record.deleted === 'restored')
          contents.restored = [...(contents.restored ?? []), String(record.time)].slice(-10)
      }
      head = { seq: head.seq + 1, hash: hashOf(text) }
      if (!isCheckpoint(record)) {
        // No write is longer. More would pass for a torn one, and be held in memory.
        if (unsigned.push(record) > BATCH_RECORDS) return refuse(UNSIGNED, lastSigned.line + 1)
        continue
      }
      progress.signed = { ...contents, checkpoint: record }
      progress.awaited = progress.awaited.filter(({ line }) => line !== text)
      lastSigned = { seq: head.seq, line: number }
      yield unsigned.splice(0)
    }
  }
  progress.head = head

  const firstUnsigned = lastSigned.line + 1
  if (isLast && progress.awaited.length > 0) return refuse(CUT, firstUnsigned)
  const isExcused = isTorn ? isLast : unsigned.length === 0
  if (lastSigned.seq === 0 || !isExcused) return refuse(UNSIGNED, firstUnsigned)
  return isTorn ? { tornFrom: firstUnsigned } : {}
}

interface CheckedLines {
  lines: Line[]
  /** By the line's number. */
  badSignatures: Map<number, Fault>
}

/** Signatures take most of the time, so other threads check those of one read while the one before is gone through. */
async function* withSignaturesChecked(reads: AsyncIterable<Line[]>, keys: NamedKey[]): AsyncGenerator<CheckedLines> {
  let earlier: Promise<CheckedLines> | undefined
  for await (const lines of reads) {
    const latest = checkSignatures(lines, keys)
    if (earlier) yield earlier
    earlier = latest
  }
  if (earlier) yield earlier
}

async function checkSignatures(lines: Line[], keys: NamedKey[]): Promise<CheckedLines> {
  const badSignatures = new Map<number, Fault>()
  const checks = lines
    .filter(({ record }) => record?.type === 'checkpoint')
    .map(async ({ number, text, record }) => {
      const fault = await signatureFault(record as JsonObject, text, keys)
      if (fault) badSignatures.set(number, fault)
    })
  await Promise.all(checks)
  return { lines, badSignatures }
}

/** The end of the records that a start follows, unless they are those just read. */
function missingBefore({ follows }: JsonObject, before: Head | undefined): Head | undefined {
  if (!isObject(follows) || follows.hash === before?.hash) return undefined
  return { seq: Number(follows.seq), hash: String(follows.hash) }
}

function deletionFault({ seq }: Head): Fault {
  const message = `The log follows ${seq} records that were not given: their file was deleted while the gateway wrote it.`
  return { code: 'audit-deleted', message }
}

function addCounts(totals: Record<string, number> | undefined, counts: unknown): Record<string, number> {
  const sums = new Map(Object.entries(totals ?? {}))
  for (const [code, count] of Object.entries(isObject(counts) ? counts : {})) {
    // A summary is added before its signature is reached, so a forged one must not make the report grow.
    if (sums.has(code) || sums.size < MOST_CODES) sums.set(code, (sums.get(code) ?? 0) + Number(count))
  }
  return Object.fromEntries(sums)
}

async function readKept(text: string, keys: NamedKey[]): Promise<Kept> {
  const record = parseRecord(text)
  if (isCheckpoint(record) && !(await signatureFault(record, checkpointLine(record), keys)))
    return { seq: record.seq, line: checkpointLine(record) }
  const message = 'The kept checkpoint is not one that a trusted key signed. `--save-checkpoint` writes one.'
  throw new ToolsealError('checkpoint-invalid', message)
}
