// Times each command but `build`, whole process, beside one that only reads and parses the same files.
// Arguments narrow the run to some commands and inputs: node bench/commands.mjs inspect diff Graph
// `--seed N` takes a random description in the place of the inputs.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import fc from 'fast-check'
import { JOBS } from './commands/jobs.mjs'
import { openProject } from './commands/project.mjs'
import { descriptions, directory, directoryFiles, unseen } from './corpus.mjs'
import { median, race, ratio, scratchFolder } from './process.mjs'
import { stopServers } from './servers.mjs'

const FLOOR = join(import.meta.dirname, 'commands/floor.cjs')
const MOST_ROUNDS = 5
const MS_FOR_A_JOB = 2000
/** For ten times the input. */
const MOST_GROWTH = 12

const FEW = { calls: 10, tests: 5, held: 3 }
const MANY = { calls: 100_000, tests: 2000, held: 2000 }
const tenthOf = (size) => Object.fromEntries(Object.entries(size).map(([what, count]) => [what, count / 10]))

const ALL = Object.keys(JOBS)
const OF_TOOLS = ALL.filter((command) => !['keygen', 'playground', 'approvals', 'approve', 'audit'].includes(command))
const OF_USE = ['test', 'approvals', 'audit', 'learn']

function tenthOfGraph() {
  const graph = JSON.parse(readFileSync(descriptions.Graph, 'utf8'))
  const paths = Object.fromEntries(Object.entries(graph.paths).filter((_, index) => index % 10 === 0))
  const file = join(scratchFolder(), 'graph.json')
  writeFileSync(file, JSON.stringify({ ...graph, paths }))
  return file
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { seed: { type: 'string' } } })

/** An input's tenth comes before it. */
function inputs() {
  if (values.seed) {
    // The project's role is for reads.
    const hasRead = (file) => readFileSync(directory + file, 'utf8').includes('"get":')
    const [file] = fc.sample(fc.noBias(fc.constantFrom(...directoryFiles())).filter(hasRead), {
      seed: Number(values.seed),
      numRuns: 1,
    })
    return { [file]: { commands: ALL, open: () => openProject(directory + file, FEW) } }
  }
  return {
    small: { commands: ALL, open: () => openProject(unseen.directus, FEW) },
    'Graph/10': { commands: OF_TOOLS, open: () => openProject(tenthOfGraph(), FEW) },
    Graph: { commands: OF_TOOLS, open: () => openProject(descriptions.Graph, FEW) },
    'long/10': { commands: OF_USE, open: () => openProject(unseen.directus, tenthOf(MANY)) },
    long: { commands: OF_USE, open: () => openProject(unseen.directus, MANY) },
  }
}

function narrowed(names) {
  const given = names.filter((name) => positionals.includes(name))
  return given.length > 0 ? given : names
}

/** A job takes turns with its floor, so a slow one gets fewer rounds. */
async function measure({ reads, time }, { folder }, budgetMs) {
  const [ours, floors, start] = [[], [], performance.now()]
  while (ours.length < MOST_ROUNDS && performance.now() - start < budgetMs) {
    ours.push(await time())
    floors.push(...race([[FLOOR, ...reads]], 1, { cwd: folder }))
  }
  const [ms, floor] = [median(ours), median(floors)]
  return { ms: Math.round(ms), 'floor ms': Math.round(floor), ratio: ratio(ms, floor), rounds: ours.length }
}

const known = inputs()
const unknown = positionals.find((word) => !(word in JOBS || word in known))
if (unknown) throw new Error(`${unknown} is none of ${[...ALL, ...Object.keys(known)].join(', ')}.`)

const rows = []
try {
  for (const input of narrowed(Object.keys(known))) {
    const commands = narrowed(ALL).filter((command) => known[input].commands.includes(command))
    const project = commands.length > 0 && (await known[input].open())
    for (const command of commands) {
      for await (const [job, work] of JOBS[command](project)) {
        const figures = await measure(work, project, input.endsWith('/10') ? MS_FOR_A_JOB / 4 : MS_FOR_A_JOB)
        const tenth = rows.find((row) => row.job === job && row.input === `${input}/10`)
        rows.push({ job, input, ...figures, ...(tenth && { growth: ratio(figures.ms, tenth.ms) }) })
      }
    }
  }
} finally {
  await stopServers()
  console.log(`Node ${process.version}. Small is Directus, and long the same with ${JSON.stringify(MANY)}.`)
  console.table(rows)
}
if (rows.some(({ growth }) => growth > MOST_GROWTH)) throw new Error('A time grows faster than its input.')
