// Times `inspect` and `export`, whole process, beside a process that reads and parses the manifest (for `export`, its
// output too). The target on Graph is at most 4 times.
import { statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { compileFile } from '../dist/index.js'
import { bin, descriptions } from './corpus.mjs'
import { race, ratio, runNode, scratchFolder } from './process.mjs'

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

const folder = scratchFolder()
const [manifest, saved, output] = ['manifest.json', 'saved', 'output'].map((name) => join(folder, name))
const rows = []
for (const api of ['Petstore', 'GitHub', 'Stripe', 'Graph']) {
  const compiled = await compileFile(descriptions[api], { includeDeprecated: true })
  writeFileSync(manifest, compiled.bytes)
  for (const job of JOBS) {
    const [command, ...flags] = job.split(' ')
    const args = [bin, command, manifest, ...flags]
    runNode(args, { output: saved })
    const parsed = command === 'export' ? [manifest, saved] : [manifest]
    const [ours, parsing] = race([args, ['-e', PARSE, ...parsed]], ROUNDS, { output })
    rows.push({
      api: `${api} (${compiled.manifest.tools.length} tools)`,
      job,
      ms: Math.round(ours),
      'parsing ms': Math.round(parsing),
      ratio: ratio(ours, parsing),
      'output MB': ratio(statSync(saved).size, 1e6),
    })
  }
}
console.table(rows)
