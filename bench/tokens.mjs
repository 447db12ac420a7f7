// Counts the tokens that an agent is shown while it does the tasks of tokens/tasks.mjs on a real Gitea, through the
// official MCP client. The targets are a fifth of 0.1.0's in all, and a tenth for lists.
// node bench/tokens.mjs [FOLDER]: the folder holds 0.1.0, built. Without one it is made from git.
// Gitea comes from `bash test/interop/install.sh gitea`.
import { execFileSync, execSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { getEncoding } from 'js-tiktoken'
import converter from 'swagger2openapi'
import { startGitea } from '../test/interop/gitea-support.js'
import { bin } from './corpus.mjs'
import { scratchFolder } from './process.mjs'
import { throughPeer, throughToolseal } from './tokens/agents.mjs'
import { seed, TASKS } from './tokens/tasks.mjs'

const RELEASE = 'f432e22'
const PEER = fileURLToPath(new URL('node_modules/@ivotoby/openapi-mcp-server/bin/mcp-server.js', import.meta.url))
const encoding = getEncoding('o200k_base')
const count = (text) => encoding.encode(text, [], []).length
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0)

function buildRelease() {
  const folder = scratchFolder()
  const archive = execFileSync('git', ['archive', RELEASE], { cwd: new URL('..', import.meta.url), maxBuffer: 2 ** 28 })
  execFileSync('tar', ['-x'], { cwd: folder, input: archive })
  execSync('npm ci --ignore-scripts && node scripts/bundle.mjs', { cwd: folder })
  return folder
}

/** The arguments that serve Gitea with this release of Toolseal, as its manual says, with every grant. */
function sealed(main, gitea, spec) {
  const cwd = scratchFolder()
  const config = { spec, base_url: gitea.url, headers: { authorization: `token ${gitea.token}` } }
  writeFileSync(join(cwd, 'toolseal.yaml'), JSON.stringify(config))
  const run = (...args) => execFileSync(process.execPath, [main, ...args], { cwd, stdio: 'pipe', encoding: 'utf8' })
  run('keygen', '-o', 'signing')
  run('build', '-c', 'toolseal.yaml', '-o', 'manifest.json', '--key', 'signing.key')
  const serve = ['serve', 'mcp', 'manifest.json', '-c', 'toolseal.yaml', '--trust', 'signing.pub', '--grant', '*']
  return (...flags) => ({ way: throughToolseal, cwd, args: [main, ...serve, ...flags] })
}

async function connect({ way, cwd, args }) {
  const client = new Client({ name: 'bench', version: '1' })
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, stderr: 'ignore' }))
  const { tools } = await client.listTools()
  const shown = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))
  const definitions = count((client.getInstructions() ?? '') + JSON.stringify(shown))
  return { way, client, definitions, tools: new Map(shown.map((tool) => [tool.name, tool])), tasks: [] }
}

/** Does a task in a new conversation, and gives the tokens of each discovery and of the results. */
async function attempt(task, { way, client, tools }, turn, gitea) {
  const discoveries = new Map()
  const results = []
  async function textOf(name, args) {
    const { content } = await client.callTool({ name, arguments: args })
    return content.map(({ text }) => text).join('')
  }
  const agent = {
    tools,
    async ask(name, args) {
      results.push(await textOf(name, args))
      return results.at(-1)
    },
    async discover(name, args) {
      const key = JSON.stringify([name, args])
      if (!discoveries.has(key)) discoveries.set(key, await textOf(name, args))
      return discoveries.get(key)
    },
    /** A field may be asked for only in words of the request, or of what the server has said. */
    knows(field) {
      const words = new Set([task.request, ...discoveries.values(), ...results].join(' ').split(/\W+/))
      return field.split('.').every((name) => words.has(name))
    },
    summaryOf(name) {
      const operations = Object.values(gitea.description.paths).flatMap(Object.values)
      const { summary, description } = operations.find(({ operationId }) => operationId === name)
      return description ?? summary
    },
  }
  async function call(operation, step) {
    const items = []
    for (let offset; ; ) {
      const part = await way(agent, operation, { ...step, isList: task.isList }, offset)
      if (!Array.isArray(part.body)) return part.body
      items.push(...part.body)
      offset = part.offset
      if (!offset) return items
    }
  }
  async function read(operation, step, isEnough = () => false) {
    for (let text = '', offset; ; ) {
      const part = await way(agent, operation, step, offset)
      text +=
        typeof part.body === 'string' ? part.body.replace(/…\[\d+ more\]$/, '') : JSON.stringify(part.body, null, 2)
      offset = part.offset
      if (!offset || isEnough(text)) return text
    }
  }
  await task.run({ call, read, turn, get: async (path) => (await gitea.request('GET', path)).body })
  return { discoveries: [...discoveries].map(([key, text]) => [key, count(text)]), results: sum(results.map(count)) }
}

/** In one conversation the definitions are shown once, and nothing is looked up twice. */
function totalsOf(definitions, tasks) {
  const results = sum(tasks.map(({ results }) => results))
  const discoveries = tasks.flatMap(({ discoveries }) => discoveries)
  const discovery = sum([...new Map(discoveries).values()])
  const apart = definitions * tasks.length + sum(discoveries.map(([, tokens]) => tokens)) + results
  return { definitions, discovery, results, together: definitions + discovery + results, apart }
}

const release = process.argv[2] ? resolve(process.argv[2]) : buildRelease()
const gitea = await startGitea()
const sides = {}
try {
  const spec = join(scratchFolder(), 'gitea.json')
  writeFileSync(spec, JSON.stringify(gitea.description))
  const [now, old] = [bin, join(release, 'dist/cli/main.cjs')].map((main) => sealed(main, gitea, spec))
  // The peer finds no parameters in Swagger 2.0.
  const converted = join(scratchFolder(), 'gitea.json')
  writeFileSync(converted, JSON.stringify((await converter.convertObj(structuredClone(gitea.description), {})).openapi))
  const toGitea = [
    '--api-base-url',
    gitea.url,
    '--openapi-spec',
    converted,
    '--headers',
    `Authorization:token ${gitea.token}`,
  ]
  const peer = (...flags) => ({ way: throughPeer, args: [PEER, ...toGitea, ...flags] })
  const servers = {
    default: now(),
    generic: now('--mode', 'generic'),
    typed: now('--mode', 'typed'),
    '0.1.0 default': old(),
    '0.1.0 generic': old('--mode', 'generic'),
    'peer default': peer(),
    'peer dynamic': peer('--tools', 'dynamic'),
  }
  await seed(gitea, release, Object.keys(servers).length)
  for (const [name, server] of Object.entries(servers)) sides[name] = await connect(server)
  for (const task of TASKS)
    for (const [turn, [name, side]] of Object.entries(sides).entries()) {
      const failed = (error) => console.log(`${name} fails "${task.request}" ${error.message.split('\n')[0]}`)
      side.tasks.push(await attempt(task, side, turn, gitea).catch(failed))
    }
} finally {
  for (const { client } of Object.values(sides)) await client.close()
  await gitea.stop()
}

const complete = Object.entries(sides).filter(([, { tasks }]) => tasks.every(Boolean))
const bySide = (figureOf) => Object.fromEntries(complete.map(([name, side]) => [name, figureOf(side)]))
const costOf = ({ discoveries, results }) => `${sum(discoveries.map(([, tokens]) => tokens))} + ${results}`
console.log('Discovery + results:')
const rows = TASKS.map(({ request }, index) => [request.slice(0, 40), bySide(({ tasks }) => costOf(tasks[index]))])
console.table(Object.fromEntries(rows))

for (const [title, isCounted, target] of [
  ['All tasks', () => true, 1 / 5],
  ['List tasks', (_, index) => TASKS[index].isList, 1 / 10],
]) {
  const totals = bySide(({ definitions, tasks }) => totalsOf(definitions, tasks.filter(isCounted)))
  console.log(`${title}, together in one conversation and apart in one each:`)
  console.table(totals)
  for (const mode of ['default', 'generic'])
    for (const way of ['together', 'apart']) {
      const share = totals[mode][way] / totals[`0.1.0 ${mode}`][way]
      console.log(`${mode}, ${way}: ${share.toFixed(3)} of 0.1.0's, ${share <= target ? 'within' : 'over'} the target`)
    }
}
