import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { type Command, Option } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { readText, writeAtomically } from '../../base/files.js'
import type { CompileFileOptions } from '../../compile/options.js'
import { chooseConfig } from '../../config/find.js'
import { joinResults, wentOn } from '../../gateway/audit/join-results.js'
import { unverifiedRecords } from '../../gateway/audit/lines.js'
import { openBuild } from '../../learn/build.js'
import { learn } from '../../learn/learn.js'
import { readRefusals } from '../../learn/refusals.js'
import { learnRoles } from '../../learn/roles.js'
import { refuseMissing } from '../flags/config.js'
import { configuredKeys, LOGS_ARGUMENT, logsOf, verifiedRecords } from '../flags/logs.js'
import { collect, outputPath } from '../flags/values.js'
import { learntLines, roleLines } from '../learn-text.js'
import { type OutputFlags, print, printJson, tell } from '../output.js'

interface LearnFlags
  extends OutputFlags,
    Pick<CompileFileOptions, 'id' | 'root' | 'includeDeprecated' | 'skipInvalid'> {
  out: string
  force?: boolean
  roles?: boolean
  trust?: string[]
  config?: string
  spec?: string
  overlay?: string[]
  allowOrigin?: string[]
}

export function define(command: Command): void {
  command
    .argument(...LOGS_ARGUMENT)
    .addOption(
      new Option('--roles', 'print the least role for what each caller did, and write no overlay').conflicts([
        'out',
        'force',
      ]),
    )
    .option('-o, --out <file>', 'where to write the overlay', outputPath, 'learnt.overlay.yaml')
    .option('--force', 'replace that file, although it may have been reviewed')
    .option('--trust <file|dir>', "a public audit key (repeatable; default: the configuration's audit_key)", collect)
    .option(
      '-c, --config <file>',
      'the configuration (default: toolseal.yaml, .json or .toml, here or beside the spec)',
    )
    .option('--spec <file|url>', "the description (default: the configuration's spec)")
    .option('--overlay <file>', 'as for build (repeatable)', collect)
    .option('--id <id>', 'as for build')
    .option('--include-deprecated', 'as for build')
    .option('--skip-invalid', 'as for build')
    .option('--root <folder>', 'as for build')
    .option('--allow-origin <origin>', 'as for build (repeatable)', collect)
    .action(learnCommand)
}

async function learnCommand(named: string[], flags: LearnFlags): Promise<void> {
  const { out, force, id, root, includeDeprecated, skipInvalid } = flags
  const chosen = await chooseConfig(flags.spec, flags.config)
  const { file: configFile, config } = chosen
  if (configFile && !flags.config) tell(`Using the configuration in ${configFile}.`)
  const spec = flags.spec ?? config.spec ?? refuseMissing('--spec', 'spec', configFile)
  const logs = logsOf(named, chosen)
  const isOut = (file: string | undefined): boolean => file !== undefined && resolve(file) === resolve(out)
  if ([...logs.flat(), spec, configFile].some(isOut))
    throw new ToolsealError('usage', 'The overlay would overwrite an input. Choose another with -o.', { file: out })

  const trust = flags.trust ?? (await configuredKeys(chosen))
  if (trust.length === 0)
    tell('The log is NOT verified, so anyone who could write to it may have added to it. Give --trust.')
  const verified = trust.length > 0
  const records = verified ? verifiedRecords(logs, { trust }) : unverifiedRecords(logs.flat())

  // An overlay that is to be replaced, or has yet to be written, is no part of the build.
  const overlays = [...(config.overlays ?? []), ...(flags.overlay ?? [])]
  const { rules, roles, headers, auth, credentials, operations } = config
  const options = {
    ...{ id, root, includeDeprecated, skipInvalid, allowOrigins: flags.allowOrigin },
    ...{ configFile, rules, roles, headers, auth, credentials, operations },
    overlays: overlays.filter((file) => !isOut(file) || (existsSync(out) && !force)),
  }
  if (flags.roles) {
    const report = await learnRoles(joinResults(records, wentOn), await openBuild(spec, options))
    return flags.json ? printJson({ verified, ...report }) : print(roleLines(report))
  }
  const { overlay, ...report } = await learn(readRefusals(records), spec, options)
  if (overlay !== undefined) await writeOverlay(overlay, flags)
  if (flags.json) return printJson({ verified, overlay: overlay === undefined ? null : out, ...report })
  const next = overlays.some(isOut) ? 'Review it' : 'Review it, list it under `overlays` or pass it with --overlay'
  print(
    learntLines(report),
    overlay === undefined ? 'There is nothing to add to the description.' : `Wrote ${out}. ${next}, and build.`,
  )
}

async function writeOverlay(text: string, { out, force }: LearnFlags): Promise<void> {
  if (!existsSync(out) || force) return writeAtomically(out, text)
  if (readText(out, 'the overlay') === text) return
  const message =
    'This file differs from what was learnt, and may have been reviewed. Choose another with -o, or replace it with --force.'
  throw new ToolsealError('file-exists', message, { file: out })
}
