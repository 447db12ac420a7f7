// Times `inspect` and `export`, whole process, beside a process that reads and parses the manifest (for `export`, its
// output too). The target on Graph is at most 4 times.
import { execFileSync } from 'node:child_process'
import { closeSync, mkdtempSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { compileFile } from '../dist/index.js'
import { bin, descriptions } from './corpus.mjs'

const ROUNDS = 3
const PARSE = "for (const file of process.argv.slice(1)) JSON.parse(require('node:fs').readFileSync(file, 'utf8'))"
const JOBS = [
  'inspect',
  'inspect --json',
  'export --format openai',
  'export --format openai --strict',
  'export --format anthropic --strict',
  'export --format mcp',
]

function time(args, output) {
  const descriptor = openSync(output, 'w')
  const start = performance.now()
  execFileSync(process.execPath, args, { stdio: ['ignore', descriptor, 'ignore'] })
  closeSync(descriptor)
  return performance.now() - start
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1]

const folder = mkdtempSync(join(tmpdir(), 'toolseal-bench-'))
const [manifest, output, nothing] = ['manifest.json', 'output', 'nothing'].map((name) => join(folder, name))
const rows = []
try {
  for (const api of ['Petstore', 'GitHub', 'Stripe', 'Graph']) {
    const compiled = await compileFile(descriptions[api], { includeDeprecated: true })
    writeFileSync(manifest, compiled.bytes)
    for (const job of JOBS) {
      const [command, ...flags] = job.split(' ')
      const [ours, parsing] = [[], []]
      for (let round = 0; round < ROUNDS; round++) {
        ours.push(time([bin, command, manifest, ...flags], output))
        parsing.push(time(['-e', PARSE, manifest, ...(command === 'export' ? [output] : [])], nothing))
      }
      rows.push({
        api: `${api} (${compiled.manifest.tools.length} tools)`,
        job,
        ms: Math.round(median(ours)),
        'parsing ms': Math.round(median(parsing)),
        ratio: Number((median(ours) / median(parsing)).toFixed(2)),
        'output MB': Number((statSync(output).size / 1e6).toFixed(2)),
      })
    }
  }
} finally {
  rmSync(folder, { recursive: true })
}
console.table(rows)
