// Times `serve mcp` on Graph from its launch to its first page of tools, seal verified, beside a process that reads
// and parses the manifest. The target is at most 4 times. Then the official client lists every tool.
import assert from 'node:assert'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { bin } from './corpus.mjs'
import { besideParsing, sealGraph, timed } from './search-timing.mjs'

const { manifest, trust } = sealGraph()
const args = [bin, 'serve', 'mcp', manifest, '--trust', trust, '--base-url', 'http://127.0.0.1:9', '--grant', '*']
const clientInfo = { name: 'bench', version: '1' }

async function firstPage(mode) {
  const child = spawn(process.execPath, [...args, '--mode', mode], { stdio: ['pipe', 'pipe', 'inherit'] })
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]()
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo } })
  await lines.next()
  send({ method: 'notifications/initialized' })
  send({ id: 2, method: 'tools/list' })
  assert.match((await lines.next()).value, /"inputSchema"/)
  child.stdin.end()
  await once(child, 'exit')
}

console.table({
  typed: await besideParsing(manifest, () => firstPage('typed')),
  generic: await besideParsing(manifest, () => firstPage('generic')),
})

const client = new Client(clientInfo)
await client.connect(new StdioClientTransport({ command: process.execPath, args }))
const { length } = JSON.parse(readFileSync(manifest, 'utf8')).tools
const ms = await timed(async () => assert.equal((await client.listTools()).tools.length, length))
await client.close()
console.log(`The official client listed all ${length} tools in ${Math.round(ms)} ms.`)
