// Builds dist/. Node loads a few files much faster than hundreds, and a short command's time is mostly loading.
import { rmSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'
import project from '../package.json' with { type: 'json' }
import { licences } from './licences.mjs'

/** The small libraries that every build or verification needs. The command holds its own copy of them. */
const START_UP_LIBRARIES = ['commander', 'canonicalize', 'tweetnacl', 'fastest-levenshtein', 'write-file-atomic']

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
const { metafile } = await build({
  ...common,
  entryPoints: ['src/cli/main.ts'],
  outfile: project.bin.toolseal,
  external: Object.keys(project.dependencies).filter((name) => !START_UP_LIBRARIES.includes(name)),
  format: 'cjs',
  supported: { 'dynamic-import': false },
  define: { ...define, 'import.meta.url': '__filename' },
  // One byte a character makes the file quicker to read, and comments would bring in others.
  minifyWhitespace: true,
  lineLimit: 160,
  metafile: true,
})
writeFileSync('dist/cli/licenses.txt', licences(Object.keys(metafile.inputs)))

await import('./playground.mjs')
