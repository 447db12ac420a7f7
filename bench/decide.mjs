// The request-time figures: loading a policy, looking up a route, and deciding a request.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import canonicalize from 'canonicalize'
import FindMyWay from 'find-my-way'
import { OpenAPIBackend } from 'openapi-backend'
import { compileFile, generateKeyPair, signManifest } from '../dist/index.js'
import { loadPolicy } from '../dist/policy/index.js'
import { sampleArguments } from '../test/support/sample.mjs'
import { descriptions } from './corpus.mjs'

const ROUNDS = 7
const caller = { id: 'bench', grants: ['*'] }
const { privateKey, publicKey } = await generateKeyPair()
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]
const spread = (list, count) =>
  Array.from({ length: count }, (_, index) => list[Math.floor((index * list.length) / count)])

async function load(manifest) {
  const bytes = Buffer.from(canonicalize(manifest))
  return loadPolicy(bytes, { seal: await signManifest(bytes, { key: privateKey }), trust: [publicKey] })
}

/** A sample request for each of these tools, with the request target that a server would see. */
function requestsFor(policy, tools) {
  return tools.flatMap((tool) => {
    const { request } = policy.decideCall(
      { tool: tool.name, arguments: sampleArguments(tool, policy.manifest.$defs) },
      caller,
    )
    return request ? [{ ...request, url: request.url.replace(/^https?:\/\/[^/]+/, ''), tool: tool.name }] : []
  })
}

/** Microseconds for each item, for each job. The jobs take turns, after a round that warms them up. */
function race(...jobs) {
  const rounds = Array.from({ length: ROUNDS + 1 }, () =>
    jobs.map(([items, repeats, work]) => {
      const start = performance.now()
      for (let repeat = 0; repeat < repeats; repeat++) for (const item of items) work(item)
      return ((performance.now() - start) * 1000) / repeats / items.length
    }),
  )
  return jobs.map((_, index) => median(rounds.slice(1).map((round) => round[index])))
}

function report(job, [ours, theirs], unit, beside, ratio = `${(ours / theirs).toFixed(2)} times its time`) {
  console.log(`${job}: ${ours.toFixed(2)} ${unit}; ${beside}: ${theirs.toFixed(2)} ${unit}; ${ratio}`)
}

/** Each run is a new process, so that nothing is warm. The import of the library is timed apart. */
async function timeLoading({ bytes }, request) {
  const folder = mkdtempSync(join(tmpdir(), 'toolseal-bench-'))
  const file = join(folder, 'manifest.json')
  writeFileSync(file, bytes)
  writeFileSync(`${file}.sig`, await signManifest(bytes, { key: privateKey }))
  const [path, trust, asked, who] = [file, [publicKey], request, caller].map((value) => JSON.stringify(value))
  const ours = `const before = performance.now()
    const { loadPolicy } = await import('${new URL('../dist/policy/index.js', import.meta.url)}')
    const start = performance.now()
    const policy = await loadPolicy(${path}, { trust: ${trust} })
    if (policy.decideRequest(${asked}, ${who}).outcome === 'deny') throw new Error('denied')
    console.log(performance.now() - start, start - before)`
  const plain = `import { readFileSync } from 'node:fs'
    const start = performance.now()
    JSON.parse(readFileSync(${path}, 'utf8'))
    console.log(performance.now() - start)`
  const run = (code) =>
    String(execFileSync(process.execPath, ['--input-type=module', '-e', code], { env: {} }))
      .split(' ')
      .map(Number)
  const runs = Array.from({ length: ROUNDS }, () => [...run(ours), ...run(plain)])
  rmSync(folder, { recursive: true })
  const [loading, importing, parsing] = [0, 1, 2].map((column) => median(runs.map((row) => row[column])))
  report('loadPolicy to the first decision, Graph', [loading, parsing], 'ms', 'read and JSON.parse')
  console.log(`  before that, importing toolseal/policy: ${importing.toFixed(0)} ms`)
}

function timeLookup(policy, requests) {
  const router = FindMyWay()
  for (const { http } of policy.manifest.tools) {
    const path = http.path.replace(/\{([^}]+)\}/g, (_, name) => `:${name.replaceAll('-', '_')}`)
    if (!router.hasRoute(http.method, path)) router.on(http.method, path, () => {})
  }
  const own = requests.filter(({ method, url, tool }) => policy.lookup(method, url)?.name === tool)
  console.log(`GitHub: lookup gives ${own.length} of ${requests.length} sample requests their own tool`)
  const times = race(
    [requests, 20, ({ method, url }) => policy.lookup(method, url)],
    [requests, 20, ({ method, url }) => router.find(method, url)],
  )
  report('lookup, GitHub', times, 'µs', 'find-my-way')
}

async function timeDeciding(policy, requests) {
  const backend = new OpenAPIBackend({
    definition: JSON.parse(readFileSync(descriptions.GitHub, 'utf8')),
    quick: true,
    ajvOpts: { logger: false },
  })
  await backend.init()
  const matchAndValidate = ({ method, url, headers, body }) => {
    const [path, query] = url.split('?')
    const request = { method, path, query, headers, body }
    return backend.validateRequest(request, backend.matchOperation(request))
  }
  const sample = spread(requests, 40)
  const [ours, theirs] = race(
    [sample, 100, (request) => policy.decideRequest(request, caller)],
    [sample, 1, matchAndValidate],
  )
  report(
    'decideRequest, GitHub',
    [ours, theirs],
    'µs',
    "openapi-backend's match and validate",
    `${(theirs / ours).toFixed(0)} times faster`,
  )
}

/** The same requests, against a manifest that holds only their tools and against the whole one. */
async function timeScaling(whole) {
  const tools = spread(whole.manifest.tools, 100)
  const small = await load({ ...whole.manifest, tools })
  const requests = requestsFor(whole, tools)
  const times = race(
    ...[whole, small].map((policy) => [requests, 30, (request) => policy.decideRequest(request, caller)]),
  )
  report(`decideRequest among Graph's ${whole.manifest.tools.length} tools`, times, 'µs', 'among 100')
}

const graph = await compileFile(descriptions.Graph, { includeDeprecated: true })
const graphPolicy = await load(graph.manifest)
await timeLoading(
  graph,
  requestsFor(graphPolicy, spread(graph.manifest.tools, 50)).find(({ body }) => body),
)
await timeScaling(graphPolicy)

const github = await load((await compileFile(descriptions.GitHub, { includeDeprecated: true })).manifest)
const requests = requestsFor(github, github.manifest.tools)
timeLookup(github, requests)
await timeDeciding(github, requests)
