// A call through the toolkit and its adapters beside bare `fetch` to the same loopback API, and the toolkit's start on
// Graph. Every answer is checked. Arguments such as "100 kB" choose among the calls, and leave out the start.
import { compileFile, generateKeyPair, signManifest } from '../dist/index.js'
import { loadPolicy } from '../dist/policy/index.js'
import { createToolkit } from '../dist/toolkit/index.js'
import { toLangChainTools } from '../dist/toolkit/langchain.js'
import { toVercelTools } from '../dist/toolkit/vercel.js'
import { descriptions } from './corpus.mjs'
import { checkBody, chosenCalls, startGitHub, token } from './github-api.mjs'
import { median } from './process.mjs'
import { stopServers } from './servers.mjs'
import { printInTurns } from './turns.mjs'

const caller = { id: 'bench' }

async function timed(work) {
  const started = performance.now()
  await work()
  return performance.now() - started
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
  const [langChain, vercel] = [toLangChainTools(typed), toVercelTools(typed)]
  const headers = { authorization: `Bearer ${token}` }
  for (const [size, asked] of chosenCalls) {
    const { tool, args, endpoint } = asked
    const bare = async () => (await fetch(baseUrl + endpoint, { headers })).json()
    const forProgram = (call) => ({ call, check: ({ body }) => checkBody(asked, body), beside: 'fetch' })
    const forModel = (call) => ({
      call,
      check: (text) => checkBody(asked, JSON.parse(text).body, false),
      beside: 'fetch, as text',
    })
    const ofLangChain = langChain.find(({ name }) => name === tool)
    await printInTurns(`GitHub, a response of about ${size}`, {
      fetch: { call: bare, check: (body) => checkBody(asked, body) },
      'typed call': forProgram(() => typed.call(tool, args)),
      'generic call': forProgram(() => generic.call('GET', { endpoint })),
      // The least that a tool written by hand does. It shows a model everything.
      'fetch, as text': {
        call: async () => JSON.stringify(await bare()),
        check: (text) => checkBody(asked, JSON.parse(text)),
      },
      LangChain: forModel(async () => (await ofLangChain.invoke({ type: 'tool_call', id: 'a', args })).content),
      Vercel: forModel(async () => {
        const call = { toolCallId: 'a', messages: [] }
        return !(await vercel[tool].needsApproval(args, call)) && (await vercel[tool].execute(args, call)).text
      }),
    })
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

try {
  const baseUrl = await startGitHub()
  await compareCalls(baseUrl)
  if (process.argv.length === 2) await compareStarts(baseUrl)
} finally {
  await stopServers()
}
