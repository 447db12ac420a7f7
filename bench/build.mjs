// Times `toolseal build --key`, whole process, beside peers that each turn the same file into serialised tools.
// Arguments narrow the run to those descriptions; `--seed N` draws other random ones.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import fc from 'fast-check'
import { dump } from 'js-yaml'
import { bin, descriptions, directory, directoryFiles } from './corpus.mjs'
import { race, ratio, runNode, runWithPeak, scratchFolder } from './process.mjs'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: '1' } },
})
const isWanted = (name) => positionals.length === 0 || positionals.includes(name)
const folder = scratchFolder()
const ours = (file) => [
  bin,
  'build',
  file,
  '-o',
  join(folder, 'manifest.json'),
  '--key',
  join(folder, 'signing.key'),
  '--include-deprecated',
  '--skip-invalid',
]
const peer = (name, file) => [
  fileURLToPath(new URL(`peers/${name}.mjs`, import.meta.url)),
  file,
  join(folder, 'tools.json'),
]
runNode([bin, 'keygen', '--out', join(folder, 'signing')])

if (isWanted('start')) {
  const [bare, help, petstore] = race([['-e', '0'], [bin, '--help'], ours(descriptions.Petstore)], 31)
  console.log(
    `node -e 0: ${Math.round(bare)} ms. --help: ${ratio(help, bare)} times. build --key on Petstore: ${ratio(petstore, bare)} times.`,
  )
}

const files = { ...descriptions, 'GitHub-YAML': join(folder, 'github.yaml') }
if (isWanted('GitHub-YAML'))
  writeFileSync(files['GitHub-YAML'], dump(JSON.parse(readFileSync(descriptions.GitHub, 'utf8')), { lineWidth: -1 }))
for (const file of fc.sample(fc.noBias(fc.constantFrom(...directoryFiles())), {
  seed: Number(values.seed),
  numRuns: 4,
}))
  files[file] = directory + file

const rows = []
for (const [name, file] of Object.entries(files).filter(([name]) => isWanted(name))) {
  const entrants = [
    ['toolseal', ours(file)],
    ...['samchon', 'mcp-from-openapi', 'ivotoby'].map((other) => [other, peer(other, file)]),
  ]
  const trials = entrants.map(([tool, args]) => ({ tool, args, ...runWithPeak(args, { timeout: 60_000 }) }))
  const finishers = trials.filter(({ status }) => status === 0)
  const times = race(
    finishers.map(({ args }) => args),
    Math.max(...finishers.map(({ ms }) => ms)) > 4000 ? 3 : 9,
  )
  const [own] = trials
  if (own.status !== 0) throw new Error(own.stderr)
  for (const trial of trials) {
    const ms = times[finishers.indexOf(trial)]
    const figures = ms
      ? {
          ms: Math.round(ms),
          'peak MB': trial.peakMb,
          'our time / its': ratio(times[0], ms),
          'our memory / its': ratio(own.peakMb, trial.peakMb),
        }
      : { ms: trial.status === null ? 'over 60 s, or out of memory' : 'fails' }
    rows.push({ description: name.slice(0, 40), tool: trial.tool, ...figures })
  }
}
if (rows.length > 0) console.table(rows)
