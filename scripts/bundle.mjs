// Builds dist/. Node loads a few files much faster than hundreds, and a short command's time is mostly loading.
import { readdirSync, rmSync, writeFileSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { build } from 'esbuild'
import project from '../package.json' with { type: 'json' }
import { licences } from './licences.mjs'
import { compiledValidators, writeValidators } from './validators.mjs'

/** Users install these. Any other library that the source imports is bundled. */
const installed = Object.keys({ ...project.dependencies, ...project.peerDependencies })

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  metafile: true,
  plugins: [compiledValidators],
}
const define = { TOOLSEAL_VERSION: JSON.stringify(project.version) }

if (process.argv.includes('--clean')) rmSync('dist', { recursive: true, force: true })

await writeValidators()

const library = await build({
  ...common,
  entryPoints: Object.values(project.exports).flatMap(
    (entry) => entry.default?.replace(/dist\/(.*)\.js$/, 'src/$1.ts') ?? [],
  ),
  outdir: 'dist',
  outbase: 'src',
  chunkNames: 'chunks/[name]-[hash]',
  splitting: true,
  external: installed,
  format: 'esm',
  define,
})

// CommonJS, because starting Node's ES module loader would cost as much as compiling a small API.
const command = {
  ...common,
  entryPoints: ['src/cli/main.ts'],
  // A bundle in CommonJS cannot reach the default export of an ES module outside it.
  external: installed.filter((name) => name !== 'canonicalize'),
  format: 'cjs',
  supported: { 'dynamic-import': false },
  define: { ...define, 'import.meta.url': '__filename' },
}
const all = await build({ ...command, outfile: 'dist/cli/all.cjs' })
writeFileSync('dist/licenses.txt', licences(library, all))

// What a build or a deploy runs gets a bundle without the other commands, which takes 8% off a small build.
const QUICK = ['build', 'keygen', 'sign', 'verify', '--help', '--version']
const others = readdirSync('src/cli/commands')
  .map((file) => basename(file, '.ts'))
  .filter((name) => name !== 'index' && !QUICK.includes(name))
const external = [...command.external, ...others.map((name) => resolve(`src/cli/commands/${name}.ts`))]
await build({ ...command, outfile: 'dist/cli/quick.cjs', external })
const launcher = `require(${JSON.stringify(QUICK)}.includes(process.argv[2]) ? './quick.cjs' : './all.cjs')`
writeFileSync(project.bin.toolseal, `#!/usr/bin/env node\n${launcher}\n`, { mode: 0o755 })

// One file to copy into an image, so it holds its libraries and their licences.
const verifier = await build({
  ...command,
  entryPoints: ['src/cli/verify-only.ts'],
  external: [],
  minify: true,
  lineLimit: 160,
  write: false,
})
writeFileSync(
  'dist/toolseal-verify.cjs',
  `#!/usr/bin/env node\n/*\n${licences(verifier)}*/\n${verifier.outputFiles[0].text}`,
  { mode: 0o755 },
)

await import('./playground.mjs')
