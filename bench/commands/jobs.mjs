// For each command, its jobs in a project: the files that a job `reads`, and a `time` that also checks its result.
import assert from 'node:assert'
import { appendFileSync, mkdtempSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { bin } from '../corpus.mjs'
import { BUILD_FLAGS, baseUrl, send, URL_OF_SERVER } from './project.mjs'

const CONFIG = 'toolseal.yaml'
const BUILT = [CONFIG, 'manifest.json']
const clientInfo = { name: 'bench', version: '1' }

/** `args` may be a function, for a command that cannot be repeated as it is. */
function exits(project, args, reads, expected) {
  return {
    reads,
    time() {
      const { ms, text } = project.run(typeof args === 'function' ? args() : args)
      assert(text.includes(expected), `${args} did not print ${expected}: ${text.slice(-500)}`)
      return ms
    },
  }
}

/** From the launch until `ask` has its answer. */
function answers(project, args, reads, ask) {
  return {
    reads,
    time() {
      const start = performance.now()
      return project.serving(args, async (server) => {
        await ask(server)
        return performance.now() - start
      })
    },
  }
}

async function passes(response) {
  assert(response.ok, await response.text())
}

const mcpArgs = (mode) => ['serve', 'mcp', '-c', CONFIG, '--grant', '*', '--mode', mode]

async function assertListsEveryTool({ folder, manifest }) {
  const client = new Client(clientInfo)
  const args = [bin, ...mcpArgs('typed')]
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: folder }))
  const { tools } = await client.listTools().finally(() => client.close())
  assert.equal(tools.length, manifest.tools.length)
}

function mcp(project, mode) {
  return answers(project, mcpArgs(mode), BUILT, async ({ child, until }) => {
    const say = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
    say({ id: 1, method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo } })
    await until(/"serverInfo"/)
    say({ method: 'notifications/initialized' })
    say({ id: 2, method: 'tools/list' })
    assert.match((await until(/.+/))[0], /"inputSchema"/)
  })
}

const stringFields = ({ $defs, tools }) =>
  [...Object.values($defs), ...tools.map(({ inputSchema }) => inputSchema)]
    .flatMap((schema) => [schema, ...(schema.allOf ?? [])])
    .flatMap(({ properties = {} }) => Object.values(properties))
    .filter(({ type }) => type === 'string')

const EDITS = {
  'no change': () => {},
  'every string narrowed': (manifest) => {
    for (const field of stringFields(manifest)) field.maxLength = 99
  },
  'every description changed': ({ tools }) => {
    for (const tool of tools) tool.description += ' Revised.'
  },
  'every other tool removed': (manifest) => {
    manifest.tools = manifest.tools.filter((_, index) => index % 2 === 0)
  },
}

/** Each yields its jobs as `[name, job]`. */
export const JOBS = {
  *dev(project) {
    const args = ['dev', '--port', '0', '--grant', '*', '--json', ...BUILD_FLAGS]
    const reads = [CONFIG, project.spec]
    const call = async ({ until }) => {
      const [[url], [, token]] = [await until(URL_OF_SERVER), await until(/"token": "(.+)"/)]
      await passes(await send(url, token, project.sample.request))
    }
    yield ['dev, to the first answer', answers(project, args, reads, call)]
    const rebuild = async (server) => {
      await call(server)
      const start = performance.now()
      appendFileSync(project.path(CONFIG), '\n')
      assert.equal((await server.untilTold(/ {2}(built|ERROR) {2}/))[1], 'built')
      return performance.now() - start
    }
    yield ['dev, a rebuild', { reads, time: () => project.serving(args, rebuild) }]
  },
  *init(project) {
    const time = () =>
      project.run(['init', project.spec, '--base-url', baseUrl], { cwd: mkdtempSync(project.path('init-')) }).ms
    yield ['init', { reads: [project.spec], time }]
  },
  *keygen(project) {
    yield ['keygen', exits(project, () => ['keygen', '-o', `keys/${crypto.randomUUID()}`], [], 'Key id')]
  },
  *sign(project) {
    yield ['sign', exits(project, ['sign', 'manifest.json', '--key', 'keys/signing.key'], ['manifest.json'], 'Sealed')]
  },
  *verify(project) {
    const args = ['verify', 'manifest.json', '--trust', 'keys/signing.pub']
    yield ['verify', exits(project, args, ['manifest.json'], 'Verified')]
  },
  *check(project) {
    const { tool, arguments: args } = project.sample
    const call = ['--tool', tool, '--args', JSON.stringify(args)]
    yield ['check', exits(project, ['check', '--grant', '*', ...call], BUILT, `allow ${tool}`)]
  },
  *test(project) {
    const [files, passed] = [project.tests(), `${project.size.tests} passed, 0 failed`]
    yield ['test', exits(project, ['test', '-c', files[0], ...BUILD_FLAGS], [...files, project.spec], passed)]
    const built = ['test', 'manifest.json', '-c', files[0]]
    yield ['test MANIFEST', exits(project, built, [...files, 'manifest.json'], passed)]
  },
  *inspect(project) {
    const { tool } = project.sample
    yield ['inspect', exits(project, ['inspect'], BUILT, tool)]
    yield ['inspect --json', exits(project, ['inspect', '--json'], BUILT, tool)]
    yield ['inspect TOOL', exits(project, ['inspect', tool], BUILT, 'Policy')]
    yield ['inspect --open', exits(project, ['inspect', '--open'], BUILT, 'can call')]
    yield ['inspect --role', exits(project, ['inspect', '--role', 'reader'], BUILT, 'can call')]
  },
  *diff(project) {
    for (const [name, edit] of Object.entries(EDITS)) {
      const manifest = JSON.parse(project.read('manifest.json'))
      edit(manifest)
      const files = ['manifest.json', project.write('edited.json', JSON.stringify(manifest))]
      yield [`diff, ${name}`, exits(project, ['diff', ...files], files, name === 'no change' ? 'No ' : '\n\n')]
    }
  },
  *export(project) {
    for (const flags of ['openai', 'openai --strict', 'anthropic --strict', 'mcp']) {
      const args = ['export', '--format', ...flags.split(' ')]
      yield [`export ${flags}`, exits(project, args, [...BUILT, 'output.json'], project.sample.tool)]
    }
  },
  *search(project) {
    const { description, name } = project.manifest.tools.find(({ name }) => name === project.sample.tool)
    const words = `${description} ${name}`.match(/[a-z]+/gi).slice(0, 6)
    yield ['search', exits(project, ['search', 'manifest.json', ...words], ['manifest.json'], ' /')]
  },
  *playground(project) {
    const page = join(import.meta.dirname, '../../dist/playground/index.html')
    const ask = async ({ until }) => passes(await fetch((await until(URL_OF_SERVER))[0]))
    yield ['playground', answers(project, ['playground'], [page], ask)]
  },
  async *serve(project) {
    const [token, { request }] = [project.token(), project.sample]
    const asking = (sent) => async (server) => passes(await send((await server.until(URL_OF_SERVER))[0], token, sent))
    yield ['serve proxy', answers(project, ['serve', 'proxy'], BUILT, asking(request))]
    const headers = { ...request.headers, 'x-forwarded-method': request.method, 'x-forwarded-uri': request.target }
    const forwarded = { method: request.method, body: request.body, target: '/.toolseal-body/forwarded', headers }
    yield ['serve authz', answers(project, ['serve', 'authz'], BUILT, asking(forwarded))]
    yield ['serve mcp, typed', mcp(project, 'typed')]
    yield ['serve mcp, generic', mcp(project, 'generic')]
    await assertListsEveryTool(project)
  },
  *grant(project) {
    yield ['grant', exits(project, ['grant', 'agent', '--role', 'reader'], BUILT, 'eyJ')]
  },
  async *approvals(project) {
    const { id, url } = (await project.held()).approval
    const entries = readdirSync(project.path('held'), { recursive: true, withFileTypes: true })
    const records = entries.flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []))
    yield ['approvals', exits(project, ['approvals', '--url', new URL(url).origin], [CONFIG, ...records], id)]
  },
  async *approve(project) {
    const file = project.write('answer.json', JSON.stringify(await project.held()))
    yield ['approve', exits(project, ['approve', file, '--key', 'keys/approver.key', '--yes'], [file], 'eyJ')]
  },
  async *audit(project) {
    const [log, quiet, { calls }] = [await project.log(), await project.quietLog(), project.size]
    const audit = (file, flags, expected) => exits(project, ['audit', file, ...flags], [CONFIG, file], expected)
    yield ['audit', audit(log, [], `${calls} decisions`)]
    yield ['audit, a tenth of the calls, each signed', audit(quiet, [], `${calls / 10} decisions`)]
    yield ['audit --caller', audit(log, ['--caller', 'agent-0'], 'agent-0')]
    yield ['audit --summary', audit(log, ['--summary'], `${calls.toLocaleString('en')} calls in all`)]
  },
  async *learn(project) {
    const log = await project.log()
    const [args, reads] = [
      ['learn', log, ...BUILD_FLAGS],
      [CONFIG, project.spec, log],
    ]
    yield ['learn', exits(project, [...args, '--force'], reads, 'Wrote learnt')]
    yield ['learn --roles', exits(project, [...args, '--roles'], reads, 'agent-0')]
  },
}
