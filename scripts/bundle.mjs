// Bundles each entry point: Node loads a few files much faster than a hundred, and a command's start-up is mostly that.
import { chmodSync, existsSync, rmSync } from 'node:fs'
import { build } from 'esbuild'
import project from '../package.json' with { type: 'json' }

if (process.argv.includes('--clean')) rmSync('dist', { recursive: true, force: true })

const outputs = [project.bin.toolseal, ...Object.values(project.exports).flatMap((entry) => entry.default ?? [])]
await build({
  entryPoints: outputs.map((output) => output.replace(/dist\/(.*)\.js$/, 'src/$1.ts')).filter(existsSync),
  outdir: 'dist',
  outbase: 'src',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  target: 'node20',
  define: { TOOLSEAL_VERSION: JSON.stringify(project.version) },
  logLevel: 'warning',
})
chmodSync(project.bin.toolseal, 0o755)

if (existsSync('scripts/playground.mjs')) await import('./playground.mjs')
