// A project's folder after some use. Each part is made when a job first asks for it.
import assert from 'node:assert'
import { spawn } from 'node:child_process'
import { createPrivateKey, hash, sign } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { decodeJwt, decodeProtectedHeader, SignJWT } from 'jose'
import { dump } from 'js-yaml'
import { loadPolicy } from '../../dist/policy/index.js'
import { sampleArguments } from '../../test/support/sample.mjs'
import { bin, descriptions } from '../corpus.mjs'
import { runNode, scratchFolder } from '../process.mjs'
import { adopt } from '../servers.mjs'

const MOST_SAMPLES = 100
const CALLERS = 20

// Every request goes here, and the configuration names no credential, so nothing reaches a description's own hosts.
const api = createServer((_, response) => response.writeHead(204, { connection: 'close' }).end()).unref()
await once(api.listen(0, '127.0.0.1'), 'listening')
export const baseUrl = `http://127.0.0.1:${api.address().port}`

const CONFIG = {
  manifest: 'manifest.json',
  key: 'keys/signing.key',
  base_url: baseUrl,
  grant_key: 'keys/grants.key',
  trust: ['keys/signing.pub'],
  roles: { reader: { allow: [{ match: { methods: ['GET'] } }] } },
  serve: {
    trust_grants: ['keys/grants.pub'],
    trust_approvals: ['keys/approver.pub'],
    audit: 'audit.jsonl',
    audit_key: 'keys/audit.key',
    state: 'state',
    proxy: { listen: '127.0.0.1:0', approvals_listen: '127.0.0.1:0' },
    authz: { listen: '127.0.0.1:0', proxy: 'traefik' },
  },
}

export const BUILD_FLAGS = ['--include-deprecated', '--skip-invalid']

function lazy(make) {
  let made
  return () => (made ??= make())
}

export function send(url, token, { method, target, headers, body }) {
  return fetch(url + target, { method, headers: { ...headers, 'toolseal-token': token }, body })
}

/** `size` says how many `calls` the long log has, how many `tests` there are, and how many calls are `held`. */
export async function openProject(spec, size) {
  const folder = scratchFolder()
  const path = (name) => join(folder, name)
  const read = (name) => readFileSync(path(name), 'utf8')
  const write = (name, text) => {
    writeFileSync(path(name), text)
    return name
  }

  function run(args, { cwd = folder } = {}) {
    const { ms, status, stderr } = runNode([bin, ...args], { cwd, output: path('output.json') })
    assert.equal(status, 0, `toolseal ${args.join(' ')}: ${stderr.slice(-500)}${read('output.json').slice(-500)}`)
    return { ms, text: read('output.json') }
  }

  function launch(args) {
    const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env
    const child = spawn(process.execPath, [bin, ...args], { cwd: folder, env })
    const { exited } = adopt(child)
    const [out, err] = [child.stdout, child.stderr].map((stream) => createInterface(stream)[Symbol.asyncIterator]())
    async function until(pattern, lines = out) {
      for (let line = await lines.next(); !line.done; line = await lines.next())
        if (pattern.test(line.value)) return pattern.exec(line.value)
      const said = []
      for await (const line of err) said.push(line)
      throw new Error(`toolseal ${args.join(' ')} ended before ${pattern}: ${said.join('\n')}`)
    }
    return { child, exited, until, untilTold: (pattern) => until(pattern, err) }
  }

  async function serving(args, use) {
    const server = launch(args)
    const result = await use(server)
    server.child.kill()
    await server.exited
    return result
  }

  run(['init', descriptions.Petstore])
  const configure = (name, more) => write(name, dump({ ...CONFIG, spec, ...more }))
  configure('toolseal.yaml')
  run(['build', ...BUILD_FLAGS])
  const policy = await loadPolicy(path('manifest.json'), { trust: [path('keys/signing.pub')], baseUrl, masking: true })
  const samples = samplesOf(policy)
  const allowed = samples.filter(({ outcome }) => outcome === 'allow')
  assert(allowed.length > 0, `${spec} has no call that passes. Draw another.`)

  const token = lazy(() => run(['grant', 'agent', '--grant', '*']).text.trim())
  const grantKey = createPrivateKey(read('keys/grants.key'))
  const tokenOf = (sub) =>
    new SignJWT({ ...decodeJwt(token()), sub }).setProtectedHeader(decodeProtectedHeader(token())).sign(grantKey)

  /** What a proxy that observes has recorded of each call: one in five has a parameter that the description lacks. */
  const recorded = lazy(async () => {
    await serving(['serve', 'proxy', '--observe', '--audit', 'observed.jsonl'], async ({ until }) => {
      const [url] = await until(URL_OF_SERVER)
      for (const [index, { request }] of cycle(samples, Math.max(samples.length, 5)).entries()) {
        const extra = index % 5 === 0 ? `${request.target.includes('?') ? '&' : '?'}undescribed=1` : ''
        await (await send(url, token(), { ...request, target: request.target + extra })).arrayBuffer()
      }
    })
    return read('observed.jsonl').trimEnd().split('\n').map(JSON.parse)
  })

  async function writeLog(name, calls, callsInWrite) {
    return write(name, repeatLog(await recorded(), calls, callsInWrite, createPrivateKey(read('keys/audit.key'))))
  }

  /** Leaves a proxy running on which one tool needs approval, and many callers have called it. Gives the last answer. */
  const held = lazy(async () => {
    const [{ tool, request }] = allowed
    const rules = [{ match: { names: [tool] }, set: { 'approval-required': true } }]
    run(['build', '-c', configure('holding.yaml', { rules, manifest: 'holding.json' }), ...BUILD_FLAGS])
    const own = ['-c', 'holding.yaml', '--audit', 'holding.jsonl', '--state', 'held']
    const [url] = await launch(['serve', 'proxy', ...own]).until(URL_OF_SERVER)
    let answer
    for (let caller = 0; caller < size.held; caller++)
      answer = await (await send(url, await tokenOf(`agent-${caller}`), request)).json()
    assert.equal(answer.outcome, 'needs-approval')
    return answer
  })

  return {
    ...{ spec, size, folder, path, read, write, run, serving, token, held },
    manifest: policy.manifest,
    sample: allowed[0],
    log: lazy(() => writeLog('busy.jsonl', size.calls, 16)),
    quietLog: lazy(() => writeLog('quiet.jsonl', size.calls / 10, 1)),
    tests: lazy(() => {
      const tests = cycle(samples, size.tests).map(({ tool, arguments: args, outcome }) => {
        return { caller: { grants: ['*'] }, tool, arguments: args, expect: outcome }
      })
      return [configure('tested.yaml', { tests: ['tests.yaml'] }), write('tests.yaml', dump(tests, { noRefs: true }))]
    }),
  }
}

export const URL_OF_SERVER = /http:\/\/127\.0\.0\.1:\d+/

const cycle = (items, length) => Array.from({ length }, (_, index) => structuredClone(items[index % items.length]))

/** Calls that are not denied, spread evenly over the tools. */
function samplesOf(policy) {
  const { tools, $defs } = policy.manifest
  const step = Math.ceil(tools.length / MOST_SAMPLES)
  return tools.flatMap((tool, index) => {
    if (index % step !== 0) return []
    const call = { tool: tool.name, arguments: sampleArguments(tool, $defs) }
    const [caller, approval] = [{ id: 'agent', grants: ['*'] }, { approvedBy: 'approver' }]
    const { request } = policy.decideCall(call, caller, approval)
    if (!request) return []
    const { outcome } = policy.decideCall(call, caller)
    return { ...call, outcome, request: { ...request, target: request.url.slice(baseUrl.length) } }
  })
}

/** A longer log of the same calls by more callers, in the format of docs/audit.md. */
function repeatLog(records, calls, callsInWrite, key) {
  const ofType = (wanted) => records.filter(({ type }) => type === wanted)
  const [[start], decisions, [checkpoint]] = ['start', 'decision', 'checkpoint'].map(ofType)
  const results = new Map(ofType('result').map((result) => [result.receipt, result]))
  const lines = []
  let [prev, time] = [null, start.time]
  const add = (record) => {
    lines.push(JSON.stringify({ ...record, seq: lines.length + 1, prev, time }))
    prev = hash('sha256', lines.at(-1))
  }
  add(start)
  for (let call = 0; call < calls; call++) {
    const [decision, receipt] = [decisions[call % decisions.length], crypto.randomUUID()]
    time = new Date(Date.parse(start.time) + call).toISOString()
    add({ ...decision, receipt, caller: `agent-${Math.floor(call / decisions.length) % CALLERS}` })
    if (results.has(decision.receipt)) add({ ...results.get(decision.receipt), receipt })
    if ((call + 1) % callsInWrite !== 0 && call + 1 < calls) continue
    const signed = Buffer.from(`toolseal.audit/1 checkpoint ${lines.length + 1} ${prev} ${time}`)
    add({ ...checkpoint, sig: sign(null, signed, key).toString('base64url') })
  }
  return `${lines.join('\n')}\n`
}
