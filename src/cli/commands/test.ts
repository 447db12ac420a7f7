import type { Command } from 'commander'
import { formatPlace, type Place, ToolsealError } from '../../base/errors.js'
import { groupBy } from '../../base/maps.js'
import { assertBuiltWith } from '../../config/assert-built-with.js'
import { findConfig } from '../../config/find.js'
import { loadConfig, locateInConfig } from '../../config/load.js'
import type { Config } from '../../config/types.js'
import { describeMatch } from '../../export/conditions.js'
import type { Manifest } from '../../manifest/types.js'
import type { Caller } from '../../policy/types.js'
import { type PlacedTest, readTests } from '../../policy-tests/read.js'
import { callerOf, runTest, type TestResult } from '../../policy-tests/run.js'
import { type Unreached, unreachedBy } from '../../policy-tests/unreached.js'
import { baseUrlOf } from '../../upstream/connection.js'
import { addCompileFlags, type CompileFlags, compilePlan, planBuild } from '../flags/build.js'
import { type ConfigFlags, refuseMissing } from '../flags/config.js'
import { EXIT_BAD_INPUT, EXIT_NO, type OutputFlags, print, printJson, tell } from '../output.js'
import { withManifest } from '../read-manifest.js'
import { unsealedPolicy } from '../unsealed-policy.js'

type TestFlags = CompileFlags & ConfigFlags & OutputFlags

const OWN_FLAGS = ['config', 'baseUrl', 'json']

export function define(command: Command): void {
  command
    .argument('[manifest]', "a built manifest to test (default: the configuration's spec, built in memory)")
    .option('-c, --config <file>', 'the configuration (default: toolseal.yaml, .json or .toml)')
    .option('--base-url <url>', "replaces every server of the manifest, and so the requests' base path")
  addCompileFlags(command).action(test)
}

async function test(given: string | undefined, flags: TestFlags): Promise<void> {
  const file = flags.config ?? findConfig('.', given)
  if (!file) throw new ToolsealError('usage', 'There is no toolseal.yaml here. Name the configuration with -c.')
  if (!flags.config) tell(`Using the configuration in ${file}.`)
  const config = await loadConfig(file)
  if (config.apis) throw new ToolsealError('usage', "Each API has its own tests. Choose one API's file with -c.")
  const tests = await readTests(file, config)
  const run = (manifest: Manifest): Promise<void> => runAll(tests, manifest, file, config, flags)

  if (given === undefined && config.spec !== undefined)
    return run(
      (await compilePlan(await planBuild(undefined, { ...flags, config: file }), flags).catch(withErrorsOnly)).manifest,
    )
  if (Object.keys(flags).some((flag) => !OWN_FLAGS.includes(flag)))
    throw new ToolsealError('usage', "A build's flags cannot change a manifest that is already built.")
  await withManifest(given ?? config.manifest ?? refuseMissing('a manifest', 'spec', file), (manifest) => {
    assertBuiltWith(config, manifest)
    return run(manifest)
  })
}

/** Warnings are for `build` to show. Here they would appear only to bury an error. */
function withErrorsOnly(error: unknown): never {
  if (error instanceof ToolsealError)
    error.diagnostics = error.diagnostics.filter(({ severity }) => severity === 'error')
  throw error
}

async function runAll(tests: PlacedTest[], manifest: Manifest, file: string, config: Config, flags: TestFlags) {
  const policy = unsealedPolicy(manifest, flags.baseUrl ?? baseUrlFor(config))
  const runs: [Caller, TestResult][] = []
  for (const test of tests) runs.push([callerOf(test), await runTest(policy, test)])
  const results = runs.map(([, result]) => result)
  const count = (wanted: string): number => results.filter(({ status }) => status === wanted).length
  const [passed, failed, broken] = [count('passed'), count('failed'), count('broken')]
  if (passed < results.length) process.exitCode = broken > 0 ? EXIT_BAD_INPUT : EXIT_NO

  const unreached = unreachedBy(runs, manifest, config.rules)
  const shown: Place[] = [
    ...results.filter(({ status }) => flags.json || status !== 'passed'),
    ...unreached.rules.map((rule) => Object.assign(rule, { file })),
  ]
  for (const [own = file, places] of groupBy(shown, (place) => place.file)) await locateInConfig(own, places)
  if (flags.json) return printJson({ passed, failed, broken, tests: results, unreached })
  const total = `${passed} passed, ${failed} failed${broken > 0 ? `, ${broken} broken` : ''}.`
  print(results.flatMap(resultLines), unreachedLines(unreached), '', total)
}

/** Only the base path bears on a decision. Where an unset variable hides it, the description's is taken. */
function baseUrlFor(config: Config): string | undefined {
  try {
    return baseUrlOf(config, process.env)
  } catch (error) {
    if (!(error instanceof ToolsealError) || error.code !== 'variable-unset') throw error
    const [, path] = /^(?:https?:\/\/[^/]*|\$\{\w+\}(?=\/))(\/[^$]*|)$/.exec(config.base_url ?? '') ?? []
    return path === undefined ? undefined : `https://api.invalid${path}`
  }
}

function resultLines(result: TestResult): string[] {
  const { name, status, expect, outcome, code, tool, reasons, call, slips = [] } = result
  if (status === 'passed') return [`ok      ${name}`]
  const got = `${outcome}${tool ? ` ${tool}` : ''} [${code}]${call ? ` on call ${call}` : ''}`
  const details = [`in ${placeOf(result)}`, `Expected ${expect}, and got ${got}.`, ...reasons, ...slips]
  return [`${status.toUpperCase()}  ${name}`, ...details.map((line) => `          ${line}`)]
}

function unreachedLines({ roles, entries, rules }: Unreached): string[] {
  const lines = [
    ...roles.map((role) => `the role ${role}`),
    ...entries.map((entry) => `the entry of ${entry.role} for ${describeMatch(entry)}`),
    ...rules.map((rule) => `the rule for ${describeMatch(rule)} (${placeOf(rule)})`),
  ]
  return lines.length > 0 ? ['', 'No test reached:', ...lines.map((line) => `  ${line}`)] : []
}

function placeOf({ file, line, pointer }: Place): string {
  return formatPlace(line === undefined ? { file, pointer } : { file, line })
}
