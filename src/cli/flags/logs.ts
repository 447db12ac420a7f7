// The audit logs and keys of a command that reads them: those that it is given, or the configuration's.
import { createPublicKey } from 'node:crypto'
import { existsSync, statSync } from 'node:fs'
import { ToolsealError } from '../../base/errors.js'
import type { JsonObject } from '../../base/json.js'
import type { ChosenConfig } from '../../config/find.js'
import { pathFrom } from '../../config/load.js'
import { expand } from '../../config/variables.js'
import { hostLogs } from '../../gateway/audit/format.js'
import { type AuditOptions, type AuditReport, signedRecords } from '../../gateway/audit/verify.js'
import { readPrivateKey } from '../../gateway/keys.js'
import { EXIT_NO, tell } from '../output.js'
import { refuseMissing } from './config.js'

type Found = Omit<ChosenConfig, 'passedOver'>

export const LOGS_ARGUMENT = [
  '[log...]',
  "the log, or the files of a rotated one, oldest first (default: the configuration's logs)",
] as const

const PROGRESS_EVERY_MS = 2000

function configuredPaths({ file = '', config: { serve } }: Found, key: 'audit' | 'audit_key'): string[] {
  const written = [serve, serve?.proxy, serve?.authz, serve?.mcp].flatMap((section) => section?.[key] ?? [])
  const pointer = `/serve/${key}`
  return [...new Set(written.map((path) => pathFrom(file, expand(path, process.env, pointer), pointer)))]
}

/** Each log's files. Every server has a log of its own, and one that never ran has none. */
export function logsOf(named: string[], found: Found): string[][] {
  if (named.length > 0) return [named]
  const configured = configuredPaths(found, 'audit')
  if (configured.length === 0) refuseMissing('the log', 'serve.audit', found.file)
  const written = [...new Set(configured.flatMap(hostLogs))].filter(existsSync)
  return (written.length > 0 ? written : configured).map((file) => [file])
}

/** The public halves of the servers' audit keys, where this machine has them. */
export async function configuredKeys(found: Found): Promise<string[]> {
  const keys = configuredPaths(found, 'audit_key').map(async (key) => {
    const published = key.replace(/(\.key)?$/, '.pub')
    if (existsSync(published) || !existsSync(key)) return [published].filter(existsSync)
    return [createPublicKey((await readPrivateKey(key)).key).export({ type: 'spki', format: 'pem' }) as string]
  })
  return (await Promise.all(keys)).flat()
}

/** Says how far a long read has got. */
export function progressOf(files: string[]): (bytes: number) => void {
  let [read, told] = [0, Date.now()]
  return (bytes) => {
    read += bytes
    if (Date.now() - told < PROGRESS_EVERY_MS) return
    told = Date.now()
    const size = files.reduce((sum, file) => sum + (statSync(file, { throwIfNoEntry: false })?.size ?? 0), 0)
    tell(`Reading ${files.at(-1)}: ${Math.round(read / 1e6)} MB of ${Math.round(Math.max(size, read) / 1e6)}.`)
  }
}

/**
 * The signed records of each log in turn. It throws at a fault, so nothing that was made of them may be shown before
 * it ends.
 */
export async function* verifiedRecords(
  logs: string[][],
  options: AuditOptions,
  onVerified?: (files: string[], report: AuditReport) => void,
): AsyncGenerator<JsonObject[]> {
  for (const files of logs) {
    const report = yield* signedRecords(files, options, progressOf(files))
    if (report.fault) {
      process.exitCode = EXIT_NO
      const { code, message, ...place } = report.fault
      throw new ToolsealError(
        'audit-unverified',
        `Nothing is taken from a log that is not verified: [${code}] ${message}`,
        place,
      )
    }
    onVerified?.(files, report)
  }
}
