import { existsSync, statSync } from 'node:fs'
import type { Command } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { readText, writeAtomically } from '../../base/files.js'
import { isCheckpoint, LONGEST_LINE, parseRecord } from '../../gateway/audit/format.js'
import { verifyAuditLog } from '../../gateway/audit/verify.js'
import { addTrustedKeys } from '../flags/trust.js'
import { outputPath } from '../flags/values.js'
import { EXIT_NO, type OutputFlags, print, printJson, tell } from '../output.js'

interface AuditFlags extends OutputFlags {
  trust: string[]
  checkpoint?: string
  saveCheckpoint?: string
}

export function define(command: Command): void {
  command
    .argument('<log...>', 'the log, or the files of a rotated one, oldest first')
    .usage('<log...> --trust <file|dir...> [options]')
  addTrustedKeys(command, "the public keys of the gateway's audit keys")
    .option('--checkpoint <file>', 'a checkpoint kept elsewhere, which the log must still hold')
    .option(
      '--save-checkpoint <file>',
      'write the last checkpoint here; the log must hold any that is there',
      outputPath,
    )
    .action(audit)
}

async function audit(files: string[], flags: AuditFlags): Promise<void> {
  const kept = flags.checkpoint === undefined ? [] : [readText(flags.checkpoint, 'the checkpoint')]
  if (flags.saveCheckpoint) kept.push(...checkpointsIn(flags.saveCheckpoint))
  const report = await verifyAuditLog(files, { trust: flags.trust, checkpoint: kept })
  const { fault, decisions, checkpoint, tornFrom, follows, restored, counted = {} } = report
  if (fault) process.exitCode = EXIT_NO
  else if (flags.saveCheckpoint) await writeAtomically(flags.saveCheckpoint, `${JSON.stringify(checkpoint)}\n`)
  if (flags.json) return printJson(report)
  if (fault) return print(`Not verified: [${fault.code}] ${fault.message}`, `  at ${fault.file}:${fault.line}`)
  const signed = `${files.join(', ')}: ${decisions} decisions, signed up to record ${checkpoint?.seq} at ${checkpoint?.time}.`
  if (!follows) print(`Verified ${signed}`)
  else {
    print(
      `Only part of the log was checked. ${follows.file} follows ${follows.seq} records that were not given: it was started at a rotation. Name the earlier file first.`,
      `Intact ${signed}`,
    )
  }
  const counts = Object.entries(counted).map(([code, count]) => `${count} ${code}`)
  if (counts.length > 0) print(`Refusals that were only counted: ${counts.join(', ')}.`)
  if (restored)
    tell(
      `warning [audit-deleted] The open log was deleted or replaced, and the gateway wrote it back: at ${restored.join(', ')}.`,
    )
  if (tornFrom)
    tell(`warning [audit-torn] The last write is torn. From ${files.at(-1)}:${tornFrom} on, nothing is signed.`)
  if (kept.length === 0) tell('Only a kept checkpoint can show that the end of the log was not cut off.')
}

/** What saving would overwrite. An earlier checkpoint may be the only evidence of a cut, and anything else is not ours. */
function checkpointsIn(file: string): string[] {
  if (!existsSync(file)) return []
  const stats = statSync(file)
  if (stats.isFile() && stats.size === 0) return []
  const text = stats.isFile() && stats.size <= LONGEST_LINE ? readText(file, 'the checkpoint') : ''
  if (isCheckpoint(parseRecord(text))) return [text]
  const message = '--save-checkpoint would overwrite a file that is not a checkpoint. Choose another.'
  throw new ToolsealError('usage', message, { file })
}
