// A tool call through `serve mcp`, beside @ivotoby/openapi-mcp-server: the same loopback API and the official client,
// over standard I/O and over HTTP. Every answer is checked. The peer checks no token or argument, masks nothing and
// shows a model all of a response. Arguments such as "100 kB" choose among the calls.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { bin, descriptions } from './corpus.mjs'
import { checkBody, chosenCalls, startGitHub, token } from './github-api.mjs'
import { scratchFolder } from './process.mjs'
import { adopt, startServer, stopServers } from './servers.mjs'
import { printInTurns } from './turns.mjs'

const PEER = fileURLToPath(new URL('node_modules/@ivotoby/openapi-mcp-server/bin/mcp-server.js', import.meta.url))
const operations = Object.values(JSON.parse(readFileSync(descriptions.GitHub, 'utf8')).paths).flatMap(Object.values)
const cwd = scratchFolder()
const run = (...args) => execFileSync(process.execPath, [bin, ...args], { cwd, stdio: 'pipe', encoding: 'utf8' })
const clients = []

async function connect(transport) {
  const client = new Client({ name: 'bench', version: '1' })
  await client.connect(transport)
  clients.push(client)
  return client
}

const overStdio = (args) =>
  connect(new StdioClientTransport({ command: process.execPath, args, cwd, stderr: 'ignore' }))
const overHttp = (port, headers) =>
  connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/mcp`), { requestInit: { headers } }))

async function startOurs(baseUrl) {
  const config = { spec: descriptions.GitHub, base_url: baseUrl, headers: { authorization: `Bearer ${token}` } }
  writeFileSync(join(cwd, 'toolseal.yaml'), JSON.stringify(config))
  for (const name of ['signing', 'grants']) run('keygen', '-o', name)
  run('build', '-o', 'manifest.json', '--key', 'signing.key')
  const args = [bin, 'serve', 'mcp', 'manifest.json', '--trust', 'signing.pub']
  const { port } = await startServer([...args, '--listen', '0', '--trust-grants', 'grants.pub', '--audience', 'a'], {
    cwd,
  })
  const authorization = `Bearer ${run('grant', 'bench', '--key', 'grants.key', '--audience', 'a').trim()}`
  return { 'standard I/O': await overStdio(args), HTTP: await overHttp(port, { authorization }) }
}

async function startPeer(baseUrl) {
  const args = [
    PEER,
    '-u',
    baseUrl,
    '-s',
    descriptions.GitHub,
    '-H',
    `Authorization:Bearer ${token}`,
    '--verbose',
    'false',
  ]
  // The official client refuses its list of all GitHub's tools, in which some schemas are no object.
  args.push('--operation', 'get')
  // It does not tell which port it got.
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  adopt(spawn(process.execPath, [...args, '-t', 'http', '--host', '127.0.0.1', '-p', port], { stdio: 'ignore' }))
  const whenUp = (tries) =>
    overHttp(port).catch((error) => (tries > 0 ? sleep(200).then(() => whenUp(tries - 1)) : Promise.reject(error)))
  return { 'standard I/O': await overStdio(args), HTTP: await whenUp(50) }
}

try {
  const baseUrl = await startGitHub()
  const [ours, peers] = [await startOurs(baseUrl), await startPeer(baseUrl)]
  const { tools } = await peers['standard I/O'].listTools()
  for (const [size, asked] of chosenCalls) {
    // The peer shortens names.
    const { description } = operations.find(({ operationId }) => operationId === asked.operationId)
    const { name } = tools.find((tool) => tool.description === description)
    const way = (client, name, check) => ({
      call: () => client.callTool({ name, arguments: asked.args }),
      check: ({ content }) => check(JSON.parse(content[0].text)),
    })
    const ways = Object.keys(ours).flatMap((via) => [
      [`the peer, ${via}`, way(peers[via], name, (body) => checkBody(asked, body))],
      [
        `serve mcp, ${via}`,
        { ...way(ours[via], asked.tool, ({ body }) => checkBody(asked, body, false)), beside: `the peer, ${via}` },
      ],
    ])
    await printInTurns(`GitHub, a response of about ${size}`, Object.fromEntries(ways))
  }
} finally {
  for (const client of clients) await client.close()
  await stopServers()
}
