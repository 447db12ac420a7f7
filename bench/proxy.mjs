// Loads `toolseal serve proxy` on loopback, with a token, a masked field and the audit log, in turns with a bare proxy
// on node:http and undici. Then it downloads 1 GB through a new one, and fails if that one's memory keeps growing.
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Pool, request } from 'undici'
import { bin } from './corpus.mjs'
import { median, ratio, scratchFolder } from './process.mjs'
import { cpuOf, peakMbOf, startServer, stopServers } from './servers.mjs'

const CONNECTIONS = 32
const ROUNDS = 5
const ROUND_MS = 2000
const DOWNLOAD_MB = 1024
const MOST_GROWTH_MB = 32

const folder = scratchFolder()
const toolseal = (line) => String(execFileSync(process.execPath, [bin, ...line.split(' ')], { cwd: folder })).trim()

const order = (id) => ({
  id,
  customer: { name: `Customer ${id}`, email: `customer${id}@example.test` },
  url: `https://shop.example.test/orders/${id}`,
  note: 'Leave it at the door, behind the bicycle.',
  lines: [{ product: 'anvil', quantity: 2, price: 19.99 }],
})
const PAGE = JSON.stringify({ pin: '4711', orders: Array.from({ length: 100 }, (_, id) => order(id)) })

const read = (operationId, type, schema) => ({
  get: { operationId, responses: { 200: { description: '', content: { [type]: { schema } } } } },
})
const description = {
  openapi: '3.1.0',
  info: { title: 'Shop', version: '1' },
  paths: {
    '/orders': read('listOrders', 'application/json', { properties: { pin: { 'x-tool-secret': true } } }),
    '/backup': read('getBackup', 'application/octet-stream', {}),
  },
}

const serving = (setUp, handler) => `${setUp}
const server = require('node:http').createServer(${handler})
server.listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + server.address().port))`

const API = serving(
  `const [page, megabyte] = [Buffer.from(${JSON.stringify(PAGE)}), require('node:crypto').randomBytes(2 ** 20)]`,
  `({ url }, response) => url === '/orders'
    ? response.setHeader('content-type', 'application/json').end(page)
    : require('node:stream').Readable.from(Array(${DOWNLOAD_MB}).fill(megabyte))
        .pipe(response.setHeader('content-type', 'application/octet-stream'))`,
)

const bareProxy = (origin) =>
  serving(
    `const pool = new (require('undici').Pool)('${origin}')`,
    `({ method, url }, response) => pool.stream({ method, path: url }, ({ statusCode, headers }) => response.writeHead(statusCode, headers))`,
  )

async function load(server, headers, expected) {
  const pool = new Pool(`http://127.0.0.1:${server.port}`, { connections: CONNECTIONS })
  const [cpu, started] = [await cpuOf(server), performance.now()]
  let answered = 0
  async function connection() {
    for (; performance.now() - started < ROUND_MS; answered++) {
      const text = await (await pool.request({ method: 'GET', path: '/orders', headers })).body.text()
      if (text !== expected) throw new Error(`A wrong answer: ${text.slice(0, 300)}`)
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection))
  const rate = (answered * 1000) / (performance.now() - started)
  await pool.close()
  return { rate, cpu: ((await cpuOf(server)) - cpu) / answered }
}

async function throughput(bare, proxy, headers) {
  const masked = PAGE.replace('4711', '[redacted]')
  const rounds = []
  for (let round = 0; round <= ROUNDS; round++)
    rounds.push([await load(bare, headers, PAGE), await load(proxy, headers, masked)])
  // The first round warms both up.
  const middle = (key) => [0, 1].map((side) => Math.round(median(rounds.slice(1).map((round) => round[side][key]))))
  const [[theirs, ours], [theirCpu, ourCpu]] = [middle('rate'), middle('cpu')]
  console.log(`${PAGE.length} bytes of JSON: ${ours} requests a second, bare ${theirs}, ratio ${ratio(ours, theirs)}`)
  console.log(`CPU for each: ${ourCpu} µs, bare ${theirCpu} µs`)
}

/** The caller stalls at each quarter, so a proxy with no back-pressure would fill up. */
async function download(proxy, headers) {
  const peaks = [await peakMbOf(proxy)]
  const { body } = await request(`http://127.0.0.1:${proxy.port}/backup`, { headers })
  let megabytes = 0
  for await (const chunk of body) {
    megabytes += chunk.length / 2 ** 20
    if (megabytes < (DOWNLOAD_MB / 4) * peaks.length) continue
    peaks.push(await peakMbOf(proxy))
    await sleep(2000)
  }
  console.log(`A download of ${megabytes} MB: peak memory before it and after each quarter ${peaks.join(', ')} MB`)
  if (megabytes !== DOWNLOAD_MB || peaks.at(-1) - peaks[1] > MOST_GROWTH_MB) process.exitCode = 1
}

try {
  const origin = `http://127.0.0.1:${(await startServer(['-e', API])).port}`
  const config = { spec: 'api.json', base_url: origin, auth: { type: 'bearer', token: `\${API_TOKEN}` } }
  writeFileSync(join(folder, 'api.json'), JSON.stringify(description))
  writeFileSync(join(folder, 'toolseal.json'), JSON.stringify(config))
  for (const name of ['signing', 'grants', 'audit']) toolseal(`keygen --out ${name}`)
  toolseal('build --id shop --key signing.key')
  const headers = { authorization: `Bearer ${toolseal('grant agent --key grants.key --audience shop --grant *')}` }
  const startProxy = (log) => {
    const line = `serve proxy manifest.json --listen 0 --trust signing.pub --trust-grants grants.pub --audit ${log} --audit-key audit.key`
    return startServer([bin, ...line.split(' ')], { cwd: folder, env: { API_TOKEN: 'sk_live_51Hx9Qz7Lm2Wv8Rt' } })
  }
  const bare = await startServer(['-e', bareProxy(origin)], { cwd: import.meta.dirname })
  await throughput(bare, await startProxy('load.jsonl'), headers)
  await download(await startProxy('download.jsonl'), headers)
} finally {
  await stopServers()
}
