import { existsSync, statSync } from 'node:fs'
import type { Command } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { readBytes, writeAtomically } from '../../base/files.js'
import { compileFile } from '../../compile/compile-file.js'
import type { CompileFileOptions, CompileResult } from '../../compile/options.js'
import { chooseConfig } from '../../config/find.js'
import { locateInConfig } from '../../config/load.js'
import type { Filters } from '../../config/types.js'
import { summarize } from '../../export/summary.js'
import { sealBytes } from '../../seal/seal.js'
import { recoverSealed, writeSealed } from '../../seal/write-sealed.js'
import { sealFileOf } from '../../verify/files.js'
import { addSigningFlags, type SigningFlags, signingOptions } from '../flags/signing.js'
import { addFilterFlags, filtersFrom } from '../flags/tools.js'
import { describeClaims } from '../flags/trust.js'
import { collect, outputPath } from '../flags/values.js'
import { EXIT_NO, type OutputFlags, print, printJson, tell, tellDiagnostics } from '../output.js'
import { summaryLines } from '../report-text.js'

interface BuildFlags
  extends SigningFlags,
    OutputFlags,
    Pick<CompileFileOptions, 'id' | 'root' | 'includeDeprecated' | 'includeHeaders' | 'flattenBody' | 'skipInvalid'> {
  out?: string
  config?: string
  check?: boolean
  overlay?: string[]
  allowOrigin?: string[]
}

export function define(command: Command): void {
  command
    .argument('[spec]', "a file, an https URL, or - for standard input (default: the configuration's spec)")
    .option(
      '-o, --out <file>',
      "where to write the manifest (default: the configuration's, or manifest.json)",
      outputPath,
    )
    .option(
      '-c, --config <file>',
      'the configuration (default: toolseal.yaml, .json or .toml, here or beside the spec)',
    )
    .option('--check', 'write nothing, and exit 1 if the manifest is missing or stale')
  addSigningFlags(command)
    .option('--id <id>', "the API's id in the manifest and the seal (default: from its title)")
    .option('--overlay <file>', 'apply an OpenAPI Overlay (repeatable)', collect)
    .option('--include-deprecated', 'make tools of deprecated operations')
    .option('--include-headers', 'make arguments of optional header and cookie parameters')
    .option('--flatten-body', "make a plain object body's fields top-level arguments")
    .option('--skip-invalid', 'withhold an operation that cannot be compiled, instead of failing')
    .option('--root <folder>', "the folder that references may reach (default: the description's)")
    .option('--allow-origin <origin>', 'follow references to this origin (repeatable)', collect)
  addFilterFlags(command).action(build)
}

async function build(given: string | undefined, flags: BuildFlags): Promise<void> {
  const { file: configFile, config, passedOver } = await chooseConfig(given, flags.config)
  if (configFile && !flags.config) tell(`Using the configuration in ${configFile}.`)
  for (const other of passedOver) tell(`Not using ${other}, which lies beside the description.`)
  const spec = given ?? config.spec
  if (spec === undefined) {
    throw new ToolsealError(
      'usage',
      'Name a description: a file, a URL, - for standard input, or `spec` in toolseal.yaml.',
    )
  }
  const overlays = [...(config.overlays ?? []), ...(flags.overlay ?? [])]
  const out = flags.out ?? config.manifest ?? 'manifest.json'
  refuseOverwritingInput(out, [spec, configFile, flags.key, config.key, ...overlays])
  const signing = flags.check ? undefined : signingOptions(flags, config.key)

  const { id, root, includeDeprecated, includeHeaders, flattenBody, skipInvalid } = flags
  const { rules, headers, auth, credentials } = config
  const result = await compileFile(spec, {
    ...{ id, root, includeDeprecated, includeHeaders, flattenBody, skipInvalid, allowOrigins: flags.allowOrigin },
    ...{ configFile, rules, headers, auth, credentials, overlays },
    operations: combineFilters(config.operations, filtersFrom(flags)),
  }).catch(async (error: unknown) => {
    if (configFile && error instanceof ToolsealError) await locateInConfig(configFile, error.diagnostics)
    throw error
  })
  if (!flags.json) tellDiagnostics(result.diagnostics)
  if (flags.check) return check(result, out, flags)

  const seal = signing && (await sealBytes(result.bytes, result.manifest.api.id, signing))
  const sealFile = sealFileOf(out)
  await recoverSealed(out)
  const staleSeal = !seal && existsSync(sealFile) && !isCurrent(out, result)
  await (seal ? writeSealed(out, result.bytes, seal.text) : writeAtomically(out, result.bytes))

  if (!seal)
    tell(
      `The manifest is not signed${staleSeal ? `, and ${sealFile} is for the one before` : ''}. To sign it: toolseal sign ${out} --key FILE`,
    )
  if (flags.json) {
    const { manifest, diagnostics } = result
    return printJson({ manifest: out, seal: seal ? sealFile : null, summary: summarize(manifest), diagnostics })
  }
  print(
    ...summaryLines(result.manifest),
    seal ? `Wrote ${out} and ${sealFile}: ${describeClaims(seal)}.` : `Wrote ${out}.`,
  )
}

/** Flags add to the file's exclusions. Two lists of what to keep could mean either or both, so they are refused. */
function combineFilters(fromFile: Filters | undefined, fromFlags: Filters | undefined): Filters | undefined {
  if (!fromFile || !fromFlags) return fromFile ?? fromFlags
  const combined = { ...fromFile }
  for (const [key, values] of Object.entries(fromFlags) as [keyof Filters, string[]][]) {
    if (combined[key] && key !== 'block' && !key.startsWith('exclude_')) {
      throw new ToolsealError(
        'usage',
        `\`operations.${key}\` is set both in the configuration and by a flag. Keep one.`,
      )
    }
    combined[key] = [...(combined[key] ?? []), ...values]
  }
  return combined
}

function refuseOverwritingInput(out: string, inputs: (string | undefined)[]): void {
  if (!existsSync(out)) return
  const target = statSync(out)
  for (const input of inputs) {
    const stats = input !== undefined && existsSync(input) ? statSync(input) : undefined
    if (stats?.ino !== target.ino || stats.dev !== target.dev) continue
    throw new ToolsealError('usage', 'The manifest would overwrite an input of the build. Choose another with -o.', {
      file: out,
    })
  }
}

function isCurrent(file: string, { bytes }: CompileResult): boolean {
  return existsSync(file) && Buffer.compare(readBytes(file, 'the manifest'), bytes) === 0
}

function check(result: CompileResult, out: string, { json }: OutputFlags): void {
  const current = isCurrent(out, result)
  if (!current) process.exitCode = EXIT_NO
  const state = current
    ? 'up to date'
    : `${existsSync(out) ? 'stale' : 'missing'}. Run the same command without --check`
  if (json) printJson({ manifest: out, current, diagnostics: result.diagnostics })
  else print(`${out} is ${state}.`)
}
