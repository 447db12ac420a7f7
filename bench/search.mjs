// Recall and speed of search: node bench/search.mjs [RESTBENCH_FOLDER]
// The folder holds RestBench's TMDB description as openapi.json and its labelled requests as queries.json (Song et
// al., MIT licence). The other requests are model-labelled, and each file says whether the ranking was tuned on them.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { compileFile } from '../dist/index.js'
import { createSearch } from '../dist/toolkit/index.js'
import { descriptions, directory } from './corpus.mjs'
import { median } from './process.mjs'

const GRAPH_QUERIES = [
  'list the messages of a user',
  'create a calendar event',
  'delete a group member',
  'send mail',
  'download a drive item',
  'get chat messges',
  'user',
  'Which devices are managed?',
  'Add Jane to the Sales team',
  'reset password',
]

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'))
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length
const rounded = (value) => Number(value.toFixed(3))

const build = (description) => compileFile(description, { includeDeprecated: true, skipInvalid: true })
const routeOf = ({ method, path }) => `${method} ${path}`

/** For requests that each need one operation, of several that may do. */
async function plainRequests(file) {
  const [found, lookups] = [[], []]
  for (const [api, requests] of Object.entries(readJson(new URL(file, import.meta.url)).requests)) {
    const { manifest } = await build(directory + api)
    const routes = manifest.tools.map(({ http }) => routeOf(http))
    const search = createSearch(manifest)
    for (const [query, right] of Object.entries(requests)) {
      if (!right.every((route) => routes.includes(route))) throw new Error(`${api} lacks an operation for "${query}".`)
      const hits = search(query, { limit: 5 })
      found.push(Number(hits.some((hit) => right.includes(routeOf(hit)))))
      lookups.push(hits.filter(({ supplies }) => supplies).length / 5)
    }
  }
  return {
    requests: found.length,
    'found in the top 5': rounded(mean(found)),
    'places of lookups': rounded(mean(lookups)),
  }
}

async function recall(description, requests) {
  const { manifest } = await build(description)
  const search = createSearch(manifest)
  const shares = requests.map(({ query, solution }) => {
    const found = search(query, { limit: 5 }).map(routeOf)
    return mean([...new Set(solution.map((route) => route.trim()))].map((route) => Number(found.includes(route))))
  })
  return {
    operations: manifest.tools.length,
    requests: requests.length,
    'mean recall in the top 5': rounded(mean(shares)),
  }
}

const plain = {}
for (const file of ['search-held-out.json', 'search-tuning.json']) plain[file] = await plainRequests(file)
console.table(plain)

const [restBench] = process.argv.slice(2)
const own = readJson(new URL('search-queries.json', import.meta.url))
console.table({
  ...(restBench && {
    'RestBench TMDB': await recall(join(restBench, 'openapi.json'), readJson(join(restBench, 'queries.json'))),
  }),
  'GitHub, model-labelled': await recall(descriptions.GitHub, own.github),
  'Spotify, model-labelled': await recall(`${directory}spotify.com.json`, own.spotify),
  'Stripe, model-labelled': await recall(descriptions.Stripe, own.stripe),
})
if (!restBench) console.log('Give the RestBench folder as an argument to measure it too.')

// The scan gets its text joined and in lower case beforehand, and only counts the words that each operation holds.
const { manifest } = await build(descriptions.Graph)
const texts = manifest.tools.map((tool) =>
  [tool.name, tool.http.path, tool.description, ...tool.tags].join(' ').toLowerCase(),
)
function scan(query) {
  const words = query.toLowerCase().split(' ')
  return texts.map((text) => words.reduce((count, word) => count + text.includes(word), 0))
}

function perQuery(find) {
  const times = []
  for (let round = 0; round < 51; round++) {
    const start = performance.now()
    for (const query of GRAPH_QUERIES) find(query)
    times.push(performance.now() - start)
  }
  return median(times) / GRAPH_QUERIES.length
}

const [ours, scanning] = [perQuery(createSearch(manifest)), perQuery(scan)]
console.log(`A warm query over Graph's ${texts.length} operations (target: at most 0.2)`)
console.table([{ ms: rounded(ours), 'plain scan ms': rounded(scanning), ratio: rounded(ours / scanning) }])
