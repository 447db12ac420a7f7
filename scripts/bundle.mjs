// Builds dist/. Node loads a few files much faster than hundreds, and a short command's time is mostly loading.
import { rmSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'
import project from '../package.json' with { type: 'json' }
import { licences } from './licences.mjs'

/** The small libraries that every build or verification needs. The command holds its own copy of them. */
const START_UP_LIBRARIES = ['commander', 'canonicalize', 'tweetnacl', 'fastest-levenshtein']

const common = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' }
const define = { TOOLSEAL_VERSION: JSON.stringify(project.version) }

if (process.argv.includes('--clean')) rmSync('dist', { recursive: true, force: true })

await build({
  ...common,
  entryPoints: Object.values(project.exports).flatMap(
    (entry) => entry.default?.replace(/dist\/(.*)\.js$/, 'src/$1.ts') ?? [],
  ),
  outdir: 'dist',
  outbase: 'src',
  chunkNames: 'chunks/[name]-[hash]',
  splitting: true,
  packages: 'external',
  format: 'esm',
  define,
})

// CommonJS, because starting Node's ES module loader would cost as much as compiling a small API.
const command = {
  ...common,
  entryPoints: ['src/cli/main.ts'],
  external: Object.keys(project.dependencies).filter((name) => !START_UP_LIBRARIES.includes(name)),
  format: 'cjs',
  supported: { 'dynamic-import': false },
  define: { ...define, 'import.meta.url': '__filename' },
  // One byte a character makes the file quicker to read, and comments would bring in others.
  minifyWhitespace: true,
  lineLimit: 160,
}
const { metafile } = await build({ ...command, outfile: 'dist/cli/all.cjs', metafile: true })
writeFileSync('dist/cli/licenses.txt', licences(Object.keys(metafile.inputs)))

// What a build or a deploy runs gets a bundle without the other commands' work, which is half as much to parse.
const QUICK_COMMANDS = ['build', 'keygen', 'sign', 'verify', '--help', '--version']
const withoutOtherWork = {
  name: 'without-other-work',
  setup: (bundler) =>
    bundler.onResolve({ filter: /./ }, ({ kind, importer }) =>
      kind === 'dynamic-import' && /commands[\\/](?!(build|seal)\.ts)/.test(importer) ? { external: true } : undefined,
    ),
}
await build({ ...command, outfile: 'dist/cli/quick.cjs', plugins: [withoutOtherWork] })
const launcher = `require(${JSON.stringify(QUICK_COMMANDS)}.includes(process.argv[2]) ? './quick.cjs' : './all.cjs')`
writeFileSync(project.bin.toolseal, `#!/usr/bin/env node\n${launcher}\n`, { mode: 0o755 })

await import('./playground.mjs')
