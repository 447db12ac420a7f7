// Loads a server with the Node middleware or the Fetch handler of `toolseal/gateway`, beside the same server without them
// and with openapi-backend's validation, which checks no token. The API is GitHub's, and every answer is checked.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { getRequestListener } from '@hono/node-server'
import { OpenAPIBackend } from 'openapi-backend'
import { Pool } from 'undici'
import { createGateway } from '../dist/gateway/index.js'
import { bin, descriptions } from './corpus.mjs'
import { BODIES, chosenCalls } from './github-api.mjs'
import { median, scratchFolder } from './process.mjs'
import { cpuOf, startServer, stopServers } from './servers.mjs'

const CONNECTIONS = 16
const [WARMING_MS, ROUND_MS, ROUNDS] = [1000, 150, 5]
/** openapi-backend cannot compile the schemas for opening an issue. */
const COMMENTS = '/repos/octo/hello/issues/1/comments'
const CREATED = Buffer.from('{"id":1}')

const answerTo = (method, path) => (method === 'GET' ? BODIES.get(path) : CREATED)
const gateway = () =>
  createGateway({ manifest: 'manifest.json', trust: ['signing.pub'], grantKeys: ['grants.pub'], audience: 'a' })

async function onNode(request, response, isValid = () => true) {
  const body = request.method === 'GET' ? undefined : await json(request)
  response.statusCode = isValid(body) ? 200 : 400
  response.end(answerTo(request.method, request.url))
}

async function onFetch(request) {
  if (request.method !== 'GET') await request.json()
  return new Response(answerTo(request.method, new URL(request.url).pathname))
}

/** Each gives a listener for `node:http`. */
const SERVERS = {
  'node:http': () => onNode,
  async middleware() {
    const { middleware } = await gateway()
    return (request, response) => middleware(request, response, () => onNode(request, response))
  },
  async 'openapi-backend'() {
    const backend = await new OpenAPIBackend({
      definition: descriptions.GitHub,
      quick: true,
      ajvOpts: { logger: false },
    }).init()
    return (request, response) =>
      onNode(request, response, (body) => {
        const asked = { method: request.method, path: request.url, headers: request.headers, body }
        return backend.validateRequest(asked, backend.matchOperation(asked)).valid
      })
  },
  'a Fetch server': () => getRequestListener(onFetch),
  'Fetch handler': async () => getRequestListener((await gateway()).protect(onFetch)),
}
const BESIDE = { middleware: 'node:http', 'openapi-backend': 'node:http', 'Fetch handler': 'a Fetch server' }

/** Microseconds of the server's CPU for each request. */
async function load(server, request, ms) {
  const [cpu, end] = [await cpuOf(server), performance.now() + ms]
  let answered = 0
  async function connection() {
    for (; performance.now() < end; answered++) {
      const { statusCode, body } = await server.pool.request(request)
      assert.ok(
        statusCode === 200 && Buffer.from(await body.arrayBuffer()).equals(answerTo(request.method, request.path)),
        statusCode,
      )
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection))
  return ((await cpuOf(server)) - cpu) / answered
}

async function compare() {
  const cwd = scratchFolder()
  const run = (...args) => execFileSync(process.execPath, [bin, ...args], { cwd, stdio: 'pipe', encoding: 'utf8' })
  for (const name of ['signing', 'grants']) run('keygen', '-o', name)
  run('build', descriptions.GitHub, '-o', join(cwd, 'manifest.json'), '--key', 'signing.key')
  const token = run('grant', 'bench', '--key', 'grants.key', '--audience', 'a', '--grant', '*').trim()
  const headers = { 'toolseal-token': token, accept: 'application/json', 'user-agent': 'bench' }
  const servers = {}
  for (const name of Object.keys(SERVERS)) {
    servers[name] = await startServer([fileURLToPath(import.meta.url), '--serve', name], { cwd })
    servers[name].pool = new Pool(`http://127.0.0.1:${servers[name].port}`)
  }
  const reads = chosenCalls.map(([size, { endpoint }]) => [
    `A read of ${size}`,
    { method: 'GET', path: endpoint, headers },
  ])
  const body = JSON.stringify({ body: 'Some words. '.repeat(80) })
  const write = { method: 'POST', path: COMMENTS, headers: { ...headers, 'content-type': 'application/json' }, body }
  for (const [title, request] of [...reads, ['A write of 1 kB', write]]) {
    for (const server of Object.values(servers)) await load(server, request, WARMING_MS)
    const times = Object.fromEntries(Object.keys(servers).map((name) => [name, []]))
    for (let round = 0; round < ROUNDS; round++)
      for (const name of Object.keys(servers)) times[name].push(await load(servers[name], request, ROUND_MS))
    console.log(`${title}, in the server's CPU time`)
    for (const name of Object.keys(servers)) {
      const share = BESIDE[name]
        ? `  ${(median(times[name]) / median(times[BESIDE[name]])).toFixed(2)} of ${BESIDE[name]}`
        : ''
      console.log(`  ${name.padEnd(18)}${median(times[name]).toFixed(0).padStart(7)} µs${share}`)
    }
  }
}

if (process.argv[2] === '--serve') {
  const server = createServer({ keepAliveTimeout: 0 }, await SERVERS[process.argv[3]]())
  server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`))
} else await compare().finally(stopServers)
