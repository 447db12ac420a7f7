// How the reading of verbs does on real APIs: node bench/verbs.mjs [--list]
import { compileFile } from '../dist/index.js'
import { descriptions, directory } from './corpus.mjs'

const inDirectory = (name) => `${directory}${name}.json`
const toolsOf = async (file) => (await compileFile(file, { includeDeprecated: true, skipInvalid: true })).manifest.tools
const isGet = ({ http }) => http.method === 'GET'
const isDenied = ({ policy }) => policy.default === 'deny'
const changes = ({ annotations }) => !annotations.readOnly
const isSensitive = ({ policy }) => policy.sensitivity === 'sensitive'

/** Prints a share, and fails the run if it is outside the bounds. */
function show(label, tools, test, { least = 0, most = 1 } = {}) {
  const hits = tools.filter(test)
  const share = hits.length / tools.length
  const met = share >= least && share <= most
  if (!met) process.exitCode = 1
  console.log(`${label}: ${hits.length} of ${tools.length} (${(100 * share).toFixed(1)}%)${met ? '' : ' MISSED'}`)
  if (process.argv.includes('--list')) console.log(`  ${hits.map(({ name }) => name).join(' ')}`)
}

for (const service of ['ec2', 'iam', 'rds']) {
  const gets = (await toolsOf(inDirectory(`amazonaws.com/${service}`))).filter(isGet)
  const reads = ({ name }) => /^GET_(Describe|Get|List|Search)/.test(name)
  const others = gets.filter((tool) => !reads(tool))
  show(`${service}: other GET actions denied`, others, isDenied, { least: 0.95 })
  show(`${service}: Describe, Get, List and Search with side effects`, gets.filter(reads), changes, { most: 0.01 })
}

const others = [
  ['GitHub', descriptions.GitHub, 0.01],
  ['Stripe', descriptions.Stripe, 0.01],
  ['Slack', inDirectory('slack.com')],
  ['Kubernetes', descriptions.Kubernetes],
]
for (const [name, file, most] of others) {
  const tools = await toolsOf(file)
  const writers = tools.filter((tool) => !isGet(tool) && tool.http.method !== 'DELETE')
  show(`${name}: GETs with side effects`, tools.filter(isGet), changes, { most })
  show(`${name}: GETs that are sensitive`, tools.filter(isGet), isSensitive)
  show(`${name}: other methods than DELETE that are destructive`, writers, ({ annotations }) => annotations.destructive)
}
