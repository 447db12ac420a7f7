// Loads `serve proxy` on loopback, with a token, masking and the audit log, in turns with Traefik in front of
// `serve authz` and with a bare proxy. It fails if the proxy's memory keeps growing, under a mixed load or in a download.
// Name `speed`, `example`, `mixed` or `download` to run only that. Traefik is from `bash test/interop/install.sh gateway`.
import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Pool, request } from 'undici'
import { bin } from './corpus.mjs'
import { median, ratio, scratchFolder } from './process.mjs'
import { DOWNLOAD_MB, description, RESPONSES } from './proxy/shop.mjs'
import { AS_SHIPPED, AT_ITS_FASTEST, startTraefik } from './proxy/traefik.mjs'
import { cpuOf, memoryOf, startServer, stopServers, together } from './servers.mjs'

const CONNECTIONS = 32
const WARMING = { requests: 10_000, ms: 2500 }
const ROUNDS = 3
const ROUND_MS = 1500
const MIXED_MS = 300_000
const MOST_GROWTH_MB = { peak: 32, kept: 2 }

const folder = scratchFolder()
const toolseal = (line) =>
  String(execFileSync(process.execPath, [bin, ...line.split(' ')], { cwd: folder, stdio: 'pipe' })).trim()
const startScript = (name, ...args) => startServer([join(import.meta.dirname, 'proxy', name), ...args])

function serve(command) {
  const flags = `--listen 0 --trust signing.pub --trust-grants grants.pub --audit ${randomUUID()}.jsonl --audit-key audit.key`
  const args = [bin, ...`serve ${command} manifest.json ${flags}`.split(' ')]
  return startServer(args, { cwd: folder, env: { API_TOKEN: 'sk_live_51Hx9Qz7Lm2Wv8Rt' } })
}

async function behindTraefik(files) {
  const authz = await serve('authz --proxy traefik')
  const traefik = await startTraefik(files, { authz: authz.port, api: api.port })
  return { ports: [traefik.port], cpu: async () => traefik.cpu() + (await cpuOf(authz)) }
}

/** Has each connection `ask` over and over, and gives the number of answers. */
async function load({ ports }, ask, { ms, requests = Infinity }) {
  const pools = ports.map((port) => new Pool(`http://127.0.0.1:${port}`, { connections: CONNECTIONS }))
  const end = performance.now() + ms
  let asked = 0
  async function connection(_, index) {
    while (performance.now() < end && asked < requests) await ask(pools[index % pools.length], asked++)
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection))
  for (const pool of pools) await pool.close()
  return asked
}

/** A request whose answer must be these bytes. */
const expecting = (bytes, options) => async (pool) => {
  const { body } = await pool.request({ method: 'GET', headers, ...options })
  const answer = Buffer.concat(await body.toArray())
  if (!answer.equals(bytes)) throw new Error(`A wrong answer: ${answer.subarray(0, 300)}`)
}

/** Prints the medians of each side. They are warmed up, and then take turns. */
async function race(title, sides) {
  const rounds = sides.map(() => [])
  for (const [, server, ask] of sides) await load(server, ask, WARMING)
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, [, server, ask]] of sides.entries()) {
      const [cpu, started] = [await server.cpu(), performance.now()]
      const answered = await load(server, ask, { ms: ROUND_MS })
      const rate = (answered * 1000) / (performance.now() - started)
      rounds[index].push({ rate, cpu: ((await server.cpu()) - cpu) / answered })
    }
  }
  const middle = (key) => rounds.map((side) => Math.round(median(side.map((round) => round[key]))))
  const [rates, cpus] = [middle('rate'), middle('cpu')]
  console.log(`\n${title}`)
  for (const [index, [name]] of sides.entries()) {
    const figures = `${String(rates[index]).padStart(6)} a second ${String(cpus[index]).padStart(5)} µs of CPU each`
    const ratios = `${ratio(rates[index], rates[0])} times the first's rate, ${ratio(cpus[index], cpus[0])} of its CPU`
    console.log(`  ${name.padEnd(28)}${figures}${index > 0 ? `  ${ratios}` : ''}`)
  }
}

async function speed() {
  const [proxy, bare] = [together(await serve('proxy')), together(await startScript('bare.mjs', api.port))]
  const replicas = together(await serve('proxy'), await serve('proxy'))
  const peer = await behindTraefik(AT_ITS_FASTEST)
  for (const [path, { title, sent, masked = sent }] of Object.entries(RESPONSES)) {
    await race(`${title}, ${sent.length} bytes`, [
      ['Traefik and serve authz', peer, expecting(sent, { path })],
      ['serve proxy', proxy, expecting(masked, { path })],
      ['two replicas of it', replicas, expecting(masked, { path })],
      ['a bare proxy', bare, expecting(sent, { path })],
    ])
  }
}

/** A body of unknown length takes the example's other route, however short it is. */
async function example() {
  const shipped = await behindTraefik(AS_SHIPPED)
  const unlimited = await behindTraefik({ ...AS_SHIPPED, routes: AS_SHIPPED.routes.replace(/maxBodySize: \d+/g, '') })
  const { sent } = RESPONSES['/order']
  const post = { method: 'POST', path: '/order', headers: { ...headers, 'content-type': 'application/json' } }
  await race('The Traefik example, for one small write', [
    ['under the low limit', shipped, expecting(sent, { ...post, body: '{}' })],
    ['under the limit of 2 MiB', shipped, expecting(sent, { ...post, body: ['{}'] })],
    ['with no limit', unlimited, expecting(sent, { ...post, body: '{}' })],
  ])
}

function reportMemory(title, readings) {
  console.log(`\n${title}, before it and after each quarter`)
  for (const [figure, mostGrowth] of Object.entries(MOST_GROWTH_MB)) {
    const sizes = readings.map((reading) => reading[figure])
    console.log(`  ${figure}: ${sizes.join(', ')} MB`)
    if (sizes.at(-1) - sizes[1] > mostGrowth) process.exitCode = 1
  }
}

/** Much of it is new each time, so that whatever is remembered without a bound would show. */
async function mixed() {
  const proxy = await serve('proxy')
  const answered = (status, options) => async (pool) => {
    const { statusCode, body } = await pool.request({ method: 'GET', headers, ...options() })
    await body.dump()
    if (statusCode !== status) throw new Error(`${options().path} was answered ${statusCode}, and not ${status}.`)
  }
  const asJson = { ...headers, 'content-type': 'application/json' }
  const asks = [
    ...Object.entries(RESPONSES).map(([path, { sent, masked = sent }]) => expecting(masked, { path })),
    answered(200, () => ({ path: '/novel' })),
    answered(200, () => ({ method: 'POST', path: '/order', headers: asJson, body: `{"note":"${randomUUID()}"}` })),
    answered(403, () => ({ path: `/${randomUUID()}` })),
    answered(401, () => ({ path: '/order', headers: { 'toolseal-token': randomUUID() } })),
  ]
  const hangUp = async (pool) => (await pool.request({ method: 'GET', path: '/backup', headers })).body.dump()
  const ask = (pool, count) => (count % 500 ? asks[count % asks.length] : hangUp)(pool)
  const readings = [await memoryOf(proxy)]
  let requests = 0
  while (readings.length <= 4) {
    requests += await load(together(proxy), ask, { ms: MIXED_MS / 4 })
    readings.push(await memoryOf(proxy))
  }
  reportMemory(`A mixed load of ${requests} reads, writes, refusals and broken-off downloads`, readings)
}

/** The caller stalls at each quarter, so a proxy with no back-pressure would fill up. */
async function download() {
  const proxy = await serve('proxy')
  const readings = [await memoryOf(proxy)]
  const { body } = await request(`http://127.0.0.1:${proxy.port}/backup`, { headers })
  let megabytes = 0
  for await (const chunk of body) {
    megabytes += chunk.length / 2 ** 20
    if (megabytes < (DOWNLOAD_MB / 4) * readings.length) continue
    readings.push(await memoryOf(proxy))
    await sleep(1000)
  }
  if (megabytes !== DOWNLOAD_MB) throw new Error(`The download ended after ${megabytes} MB.`)
  reportMemory(`A download of ${megabytes} MB`, readings)
}

const api = await startScript('api.mjs')
const headers = {}
try {
  const auth = { type: 'bearer', token: `\${API_TOKEN}` }
  const config = { spec: 'api.json', base_url: `http://127.0.0.1:${api.port}`, auth }
  writeFileSync(join(folder, 'api.json'), JSON.stringify(description))
  writeFileSync(join(folder, 'toolseal.json'), JSON.stringify(config))
  for (const name of ['signing', 'grants', 'audit']) toolseal(`keygen --out ${name}`)
  toolseal('build --id shop --key signing.key')
  // `serve authz` cannot mask, so a tool with a marked field needs a grant by name.
  headers['toolseal-token'] = toolseal('grant agent --key grants.key --audience shop --grant * --grant listPickups')
  const named = process.argv.slice(2)
  for (const part of [speed, example, mixed, download])
    if (named.length === 0 || named.includes(part.name)) await part()
} finally {
  await stopServers()
}
