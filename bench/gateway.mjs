// Loads `toolseal serve authz` on loopback: beside OPA and a bare node:http server, and then while manifests are swapped.
// Every answer is checked, and each log must hold every decision. It needs Linux, `npm ci` in this folder, and OPA.
// An argument sets the number of rounds.
import { execFileSync } from 'node:child_process'
import { createPrivateKey } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { availableParallelism, tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { SignJWT } from 'jose'
import { verifyAuditLog } from '../dist/gateway/index.js'
import { compile, generateKeyPair } from '../dist/index.js'
import { loadPolicy } from '../dist/policy/index.js'
import { sampleArguments } from '../test/support/sample.mjs'
import { bin, descriptions } from './corpus.mjs'
import { opaRequest, startOpa } from './peers/opa.mjs'
import { median } from './process.mjs'
import { cpuOf, startServer, stopServers, together } from './servers.mjs'

const CALLERS = 100
const CONNECTIONS = 64
const ROUNDS = Number(process.argv[2] ?? 7)
const ROUND = { seconds: 1, requests: 250_000 }
const WARMING = { seconds: 15, requests: 20_000 }
const SWAPS = 12
const SWAPPING = { seconds: 40, requests: 2_000_000 }

const folder = mkdtempSync(join(tmpdir(), 'toolseal-bench-'))
const path = (name) => join(folder, name)

const BARE = `const server = require('node:http').createServer((_, response) => response.end())
server.listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + server.address().port))`

const statusOf = (answer) => Number(answer.slice(9, 12))

/** One request at a time on each kept-alive connection, as a proxy sends them. Bare sockets keep the client light. */
async function load(
  server,
  requests,
  isRight,
  { seconds, requests: most, connections = CONNECTIONS },
  isDone = () => false,
) {
  const counts = { sent: 0, answered: 0, wrong: 0, errors: 0 }
  const usedCpu = server.cpu ?? (() => cpuOf(server))
  const [cpu, started] = [await usedCpu(), performance.now()]
  const ports = server.ports ?? [server.port]
  const connection = (_, index) => {
    let request
    let sentAt
    let text = ''
    const next = () => {
      sentAt = performance.now()
      if (sentAt - started > seconds * 1000 || counts.sent >= most || isDone()) return socket.end()
      request = requests[counts.sent++ % requests.length]
      return socket.write(request.bytes)
    }
    const callback = (length, buffer) => {
      text += buffer.latin1Slice(0, length)
      const headEnd = text.indexOf('\r\n\r\n')
      if (headEnd === -1 || text.length < headEnd + 4 + Number(/content-length: (\d+)/i.exec(text)[1])) return
      counts.answered++
      if (!isRight(request, text, sentAt)) counts.wrong++
      text = ''
      next()
    }
    const socket = connect(
      { host: '127.0.0.1', port: ports[index % ports.length], onread: { buffer: Buffer.alloc(65536), callback } },
      next,
    )
    socket
      .setNoDelay()
      .setTimeout(10_000, () => socket.destroy())
      .on('error', () => counts.errors++)
    return new Promise((resolve) => socket.on('close', resolve))
  }
  await Promise.all(Array.from({ length: connections }, connection))
  const rate = counts.answered / ((performance.now() - started) / 1000)
  counts.errors += counts.sent - counts.answered
  server.totals ??= { answered: 0, errors: 0, wrong: 0 }
  for (const key of Object.keys(server.totals)) server.totals[key] += counts[key]
  return { ...counts, rate, cpu: ((await usedCpu()) - cpu) / counts.answered }
}

/** Two manifests of GitHub's API, which differ in one tool, and seals that alternate between them. */
async function prepare() {
  const keys = {}
  for (const name of ['signing', 'grants', 'audit']) {
    keys[name] = await generateKeyPair()
    writeFileSync(path(`${name}.key`), keys[name].privateKey)
    writeFileSync(path(`${name}.pub`), keys[name].publicKey)
  }
  const github = readFileSync(descriptions.GitHub)
  const rules = [
    // `serve authz` cannot mask it, so every read of a repository would need a grant.
    { match: { methods: ['GET'] }, reveal: ['temp_clone_token'] },
    { match: { names: ['issues_list-for-repo'] }, require: { properties: { per_page: { maximum: 50 } } } },
  ]
  const operations = { block: ['users_get-by-username'] }
  const builds = [await compile(github, { rules }), await compile(github, { rules, operations })]
  const releases = Array.from({ length: SWAPS + 1 }, (_, serial) => {
    const { bytes } = builds[serial % 2]
    writeFileSync(path('next.json'), bytes)
    execFileSync(process.execPath, [bin, 'sign', path('next.json'), '--key', path('signing.key'), '--serial', serial])
    return { 'manifest.json': bytes, 'manifest.json.sig': readFileSync(path('next.json.sig')) }
  })
  for (const [name, bytes] of Object.entries(releases[0])) writeFileSync(path(name), bytes)
  const { api, tools } = builds[0].manifest
  const tokens = Array.from({ length: CALLERS }, (_, caller) =>
    new SignJWT({ sub: `agent-${caller}`, aud: api.id, grants: caller % 2 ? ['activity_*'] : [] })
      .setProtectedHeader({ alg: 'EdDSA', kid: keys.grants.keyId })
      .setExpirationTime('1h')
      .sign(createPrivateKey(keys.grants.privateKey)),
  )
  return { releases, tokens: await Promise.all(tokens), tools: tools.length, audience: api.id }
}

/** What Caddy sends, and the status that is right for it. */
function subrequest(line, token, status) {
  const [method, uri] = line.split(' ')
  const headers = ['Host: 127.0.0.1', 'User-Agent: bench', 'Accept: application/json', 'X-Forwarded-For: 127.0.0.1']
  headers.push(`X-Forwarded-Method: ${method}`, `X-Forwarded-Uri: ${uri}`, `Toolseal-Token: ${token}`)
  return { status, bytes: Buffer.from(`GET /.toolseal-body/none HTTP/1.1\r\n${headers.join('\r\n')}\r\n\r\n`) }
}

/** A sample request for each reader that needs no grant, so that no route or schema is hot. */
async function everyReader(tokens) {
  const policy = await loadPolicy(path('manifest.json'), { trust: [path('signing.pub')] })
  return policy.manifest.tools
    .filter(({ http }) => http.method === 'GET')
    .map((tool) => ({ tool: tool.name, arguments: sampleArguments(tool, policy.manifest.$defs) }))
    .map((call) => policy.decideCall(call, { id: 'bench' }))
    .filter(({ outcome }) => outcome === 'allow')
    .map(({ request }, n) => subrequest(`GET ${request.url.replace(/^https:\/\/[^/]+/, '')}`, tokens[n % CALLERS], 200))
}

/** Of every ten requests, one is a write that half the callers may not make. */
function commonCalls(tokens) {
  const lines = (n, caller) => [
    [`GET /repos/octo/repo-${n}`, 200],
    [`GET /repos/octo/repo-${n}/issues?state=open&per_page=30`, 200],
    [`GET /repos/octo/repo-${n}/issues/${n + 1}`, 200],
    [`GET /repos/octo/repo-${n}/pulls/${n + 1}/files?page=2`, 200],
    [`GET /repos/octo/repo-${n}/commits?author=user-${n}`, 200],
    [`GET /orgs/org-${n}/members`, 200],
    [`GET /search/repositories?q=topic+${n}&sort=stars`, 200],
    ['GET /user', 200],
    [`GET /users/user-${n}`, 'swapped'],
    [`PUT /user/starred/octo/repo-${n}`, caller % 2 ? 200 : 403],
  ]
  return Array.from({ length: CALLERS * 10 }, (_, n) => {
    const caller = n % CALLERS
    const [line, status] = lines(n, caller)[(n + Math.floor(n / CALLERS)) % 10]
    return subrequest(line, tokens[caller], status)
  })
}

/** Every request meets the rule on `per_page`. Of twenty, one breaks it. */
function ruledCalls(tokens) {
  return Array.from({ length: CALLERS * 20 }, (_, n) => {
    const isAllowed = (n + Math.floor(n / CALLERS)) % 20 > 0
    const line = `GET /repos/octo/repo-${n}/issues?state=open&per_page=${(isAllowed ? 1 : 51) + (n % 50)}`
    return [line, tokens[n % CALLERS], isAllowed ? 200 : 403]
  })
}

const hasItsStatus = ({ status }, answer) => statusOf(answer) === (status === 'swapped' ? 200 : status)

/** The sides take turns, after each is warmed up. The first is ours. */
async function throughput(title, connections, ...sides) {
  console.log(`${title}, ${connections} at a time`)
  for (const { server, requests, isRight } of sides) await load(server, requests, isRight, WARMING)
  const rounds = []
  for (let round = 0; round < ROUNDS; round++) {
    const results = []
    for (const { server, requests, isRight } of sides)
      results.push(await load(server, requests, isRight, { ...ROUND, connections }))
    rounds.push(results)
  }
  for (const [index, { name }] of sides.entries()) {
    const [rate, cpu] = ['rate', 'cpu'].map((figure) => median(rounds.map((round) => round[index][figure])))
    const ratios = rounds.map((round) => round[0].rate / round[index].rate)
    const byCpu = median(rounds.map((round) => round[index].cpu / round[0].cpu))
    const [middle, least, most] = [median(ratios), Math.min(...ratios), Math.max(...ratios)].map((n) => n.toFixed(2))
    const beside =
      index > 0 ? `; ours is ${middle} of it (${least} to ${most}), and by CPU time ${byCpu.toFixed(2)}` : ''
    console.log(
      `  ${name.padEnd(16)}${rate.toFixed(0).padStart(7)} requests/s ${cpu.toFixed(1).padStart(6)} µs of CPU each${beside}`,
    )
  }
}

/** Files are overwritten in place, in halves and in either order. Only during a swap are both answers right. */
async function swapping(gateway, requests, releases) {
  const state = { status: 200, since: 0, swaps: 0, isOver: false }
  const isRight = ({ status }, text, sentAt) => {
    const answer = statusOf(text)
    if (status !== 'swapped') return answer === status
    return sentAt > state.since ? answer === state.status : answer === 200 || answer === 403
  }
  const loading = load(gateway, requests, isRight, SWAPPING, () => state.swaps === SWAPS).finally(() => {
    state.isOver = true
  })
  for (let serial = 1; serial <= SWAPS && !state.isOver; serial++) {
    state.since = Number.POSITIVE_INFINITY
    const files = Object.entries(releases[serial])
    for (const [name, bytes] of serial % 4 < 2 ? files : files.reverse()) {
      for (const length of [bytes.length >> 1, bytes.length]) {
        writeFileSync(path(name), bytes.subarray(0, length))
        await sleep(150)
      }
    }
    while (!gateway.log.includes(`serial ${serial}.`) && !state.isOver) await sleep(10)
    if (state.isOver) break
    Object.assign(state, { status: serial % 2 ? 403 : 200, since: performance.now() })
    await sleep(300)
    state.swaps++
  }
  const result = await loading
  console.log(`Under ${state.swaps} swaps: ${result.answered} requests, ${result.errors} errors, ${result.wrong} wrong`)
  if (state.swaps < SWAPS) process.exitCode = 1
}

const startAuthz = (log) =>
  startServer([
    ...[bin, 'serve', 'authz', path('manifest.json'), '--proxy', 'caddy', '--listen', '0', '--admin-listen', '0'],
    ...['--trust', path('signing.pub'), '--trust-grants', path('grants.pub'), '--state', path('state')],
    ...['--audit', path(log), '--audit-key', path('audit.key')],
  ])

async function decisionsIn(log) {
  const { verified, decisions } = await verifyAuditLog(path(log), { trust: [path('audit.pub')] })
  return verified ? decisions : 0
}

try {
  const { releases, tokens, tools, audience } = await prepare()
  const gateway = await startAuthz('audit.jsonl')
  const pair = [await startAuthz('first.jsonl'), await startAuthz('second.jsonl')]
  const replicas = together(...pair)
  console.log(`GitHub's ${tools} tools, ${CALLERS} callers, audit log and metrics on`)
  const bare = await startServer(['-e', BARE])
  const sidesFor = (requests) => [
    { name: 'serve authz', server: gateway, requests, isRight: hasItsStatus },
    { name: 'bare node:http', server: bare, requests, isRight: (_, answer) => statusOf(answer) === 200 },
  ]
  const ruled = ruledCalls(tokens)
  const opas = []
  // The client needs a core too, so one thread may serve OPA better than all.
  for (const threads of new Set([1, availableParallelism()])) {
    const server = await startOpa(readFileSync(path('grants.pub'), 'utf8'), audience, threads)
    const requests = ruled.map(([line, token, status]) => ({ status, bytes: opaRequest(line, token) }))
    const isRight = ({ status }, answer) => answer.endsWith(`\n${status === 200}\n`)
    opas.push({ name: `OPA, threads: ${threads}`, server, requests, isRight })
    // OPA must really verify: this token has another's signature.
    const forged = `${tokens[0].replace(/[^.]+$/, '')}${tokens[1].split('.')[2]}`
    await load(server, [{ status: 401, bytes: opaRequest(ruled[1][0], forged) }], isRight, { ...ROUND, requests: 1 })
  }
  const withRule = [...sidesFor(ruled.map((call) => subrequest(...call))), ...opas]
  for (const connections of [CONNECTIONS, 1]) await throughput('One rule', connections, ...withRule)
  const twoCores = { ...withRule[0], name: 'two replicas', server: replicas }
  await throughput('One rule, on both cores', CONNECTIONS, twoCores, opas.at(-1))
  // They would reload at each swap too.
  for (const { child } of pair) child.kill()
  const [common, readers] = [commonCalls(tokens), await everyReader(tokens)]
  await throughput('Ten common calls', CONNECTIONS, ...sidesFor(common))
  await throughput(`Each of ${readers.length} readers in turn`, CONNECTIONS, ...sidesFor(readers))
  await swapping(gateway, common, releases)

  gateway.logged = () => decisionsIn('audit.jsonl')
  replicas.logged = async () => (await decisionsIn('first.jsonl')) + (await decisionsIn('second.jsonl'))
  for (const { name, server } of [...withRule, twoCores]) {
    const [{ answered, errors, wrong }, logged] = [server.totals, await server.logged?.()]
    console.log(`${name}: ${answered} requests, ${errors} errors, ${wrong} wrong, ${logged ?? 'none'} logged`)
    if (errors || wrong || (logged ?? answered) !== answered) process.exitCode = 1
  }
} finally {
  await stopServers()
  rmSync(folder, { recursive: true, force: true })
}
