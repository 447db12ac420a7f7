// What the search and MCP benchmarks share: a sealed manifest of Graph, and a comparison of whole processes.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { bin, descriptions } from './corpus.mjs'
import { median, ratio, scratchFolder } from './process.mjs'

const ROUNDS = 7

export const node = (...args) => execFileSync(process.execPath, args, { stdio: 'pipe' })

export function sealGraph() {
  const folder = scratchFolder()
  const [manifest, keys] = [join(folder, 'manifest.json'), join(folder, 'signing')]
  node(bin, 'keygen', '--out', keys)
  node(bin, 'build', descriptions.Graph, '--include-deprecated', '-o', manifest, '--key', `${keys}.key`)
  return { manifest, trust: `${keys}.pub` }
}

export async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** Takes turns between `work` and a process that reads and parses the manifest. */
export async function besideParsing(manifest, work) {
  const [ours, parsing] = [[], []]
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await timed(work))
    parsing.push(await timed(() => node('-e', "JSON.parse(fs.readFileSync(process.argv[1], 'utf8'))", manifest)))
  }
  return {
    ms: Math.round(median(ours)),
    'parsing ms': Math.round(median(parsing)),
    ratio: ratio(median(ours), median(parsing)),
  }
}
