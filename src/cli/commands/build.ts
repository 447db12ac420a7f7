import type { Command } from 'commander'
import type { BuildFlags } from '../build.js'
import { addFilterOptions } from '../filter-options.js'
import { collect, outputPath } from '../output.js'
import { addSigningOptions } from '../signing-key.js'

export function addBuild(program: Command): void {
  const command = program
    .command('build')
    .description('compile an OpenAPI description into a manifest, and sign it if there is a key')
    .argument('[spec]', "a file, an https URL, or - for standard input (default: the configuration's spec)")
    .option('-o, --out <file>', 'where to write the manifest', outputPath, 'manifest.json')
    .option(
      '-c, --config <file>',
      'the configuration (default: toolseal.yaml, .json or .toml, here or beside the spec)',
    )
    .option('--check', 'write nothing, and exit 1 if the manifest is missing or stale')
  addSigningOptions(command)
    .option('--id <id>', "the API's id in the manifest and the seal (default: from its title)")
    .option('--overlay <file>', 'apply an OpenAPI Overlay (repeatable)', collect)
    .option('--include-deprecated', 'make tools of deprecated operations')
    .option('--include-headers', 'make arguments of optional header and cookie parameters')
    .option('--flatten-body', "make a plain object body's fields top-level arguments")
    .option('--skip-invalid', 'withhold an operation that cannot be compiled, instead of failing')
    .option('--root <folder>', "the folder that references may reach (default: the description's)")
    .option('--allow-origin <origin>', 'follow references to this origin (repeatable)', collect)
  addFilterOptions(command).action(async (spec: string | undefined, flags: BuildFlags) => {
    const { build } = await import('../build.js')
    await build(spec, flags)
  })
}
