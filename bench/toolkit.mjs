// A call through the toolkit beside a bare request to the same loopback server, and the toolkit's start on Graph.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { Agent } from 'undici'
import { compileFile, generateKeyPair, signManifest } from '../dist/index.js'
import { loadPolicy } from '../dist/policy/index.js'
import { createToolkit } from '../dist/toolkit/index.js'
import { descriptions } from './corpus.mjs'
import { median } from './process.mjs'

const ROUNDS = 7
const CALLS = 400
const token = 'ghp_0123456789abcdefghijklmnopqrstuvwxyz'
const caller = { id: 'bench' }

async function timed(work) {
  const started = performance.now()
  await work()
  return performance.now() - started
}

/** Answers with `per_page` issues. It has a process of its own, so that its work is not counted as the client's. */
function serve() {
  const issue = (id) => ({
    id,
    title: `Issue ${id}`,
    state: 'open',
    user: { login: 'octocat' },
    body: 'Some words. '.repeat(75),
  })
  const bodies = new Map(
    [1, 100].map((count) => [count, JSON.stringify(Array.from({ length: count }, (_, id) => issue(id)))]),
  )
  const server = createServer(({ url }, response) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(bodies.get(Number(url.split('=')[1]))),
  )
  server.listen(0, '127.0.0.1', () => process.send(server.address().port))
  process.on('disconnect', () => process.exit())
}

async function sealedManifest(description) {
  const { bytes } = await compileFile(description, { skipInvalid: true })
  const { privateKey, publicKey } = await generateKeyPair()
  const options = { seal: await signManifest(bytes, { key: privateKey }), trust: [publicKey] }
  return { bytes, load: () => loadPolicy(bytes, options) }
}

async function compareCalls(baseUrl) {
  const policy = await (await sealedManifest(descriptions.GitHub)).load()
  const [typed, generic] = ['typed', 'generic'].map((mode) =>
    createToolkit(policy, { mode, caller, baseUrl, auth: { type: 'bearer', token } }),
  )
  const agent = new Agent()
  const headers = { authorization: `Bearer ${token}` }
  const endpoint = '/repos/octo/hello/issues'
  for (const per_page of [1, 100]) {
    const path = `${endpoint}?per_page=${per_page}`
    const ways = {
      'bare undici request': async () =>
        (await agent.request({ origin: baseUrl, path, method: 'GET', headers })).body.json(),
      'bare fetch': async () => (await fetch(baseUrl + path, { headers })).json(),
      'typed call': async () =>
        (await typed.call('issues_list-for-repo', { owner: 'octo', repo: 'hello', per_page })).body,
      'generic call': async () => (await generic.call('GET', { endpoint, params: { per_page } })).body,
    }
    const times = Object.keys(ways).map(() => [])
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, [name, get]] of Object.entries(ways).entries()) {
        const total = await timed(async () => {
          for (let call = 0; call < CALLS; call++)
            if ((await get())?.length !== per_page) throw new Error(`The ${name} failed.`)
        })
        times[index].push(total / CALLS)
      }
    }
    const [bare, viaFetch] = times.map(median)
    console.log(`\nGitHub, a response of about ${per_page} kB`)
    for (const [index, name] of Object.keys(ways).entries()) {
      const ms = median(times[index])
      console.log(
        `  ${name.padEnd(20)} ${ms.toFixed(3)} ms  ${(ms / bare).toFixed(2)}x undici  ${(ms / viaFetch).toFixed(2)}x fetch`,
      )
    }
  }
}

async function compareStarts(baseUrl) {
  const { bytes, load } = await sealedManifest(descriptions.Graph)
  const start = async (mode) => createToolkit(await load(), { mode, caller, baseUrl })
  const ways = {
    'JSON.parse of the manifest': () => JSON.parse(new TextDecoder().decode(bytes)),
    'loadPolicy alone': load,
    'to the first 100 typed tools': async () => (await start('typed')).list({ limit: 100 }),
    'to the generic tools': async () => (await start('generic')).tools('anthropic'),
    'to the first search': async () =>
      (await start('generic')).call('search_operations', { query: 'list my messages' }),
  }
  console.log('\nGraph, from the bytes of the manifest')
  let parse
  for (const [name, work] of Object.entries(ways)) {
    const times = []
    for (let round = 0; round < 5; round++) times.push(await timed(work))
    parse ??= median(times)
    console.log(
      `  ${name.padEnd(30)} ${median(times).toFixed(0).padStart(5)} ms  ${(median(times) / parse).toFixed(2)}x`,
    )
  }
}

if (process.argv.includes('--serve')) serve()
else {
  const server = fork(new URL(import.meta.url), ['--serve'])
  const [port] = await once(server, 'message')
  await compareCalls(`http://127.0.0.1:${port}`)
  await compareStarts(`http://127.0.0.1:${port}`)
  server.disconnect()
}
