// A toolkit call and its text for a model, on responses of many shapes that are close to the limit on size, beside
// `fetch` and `JSON.parse`. Each is a process of its own, for its peak memory.
// node bench/responses.mjs [MB] [SHAPE…]
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { fileURLToPath } from 'node:url'
import { compile, generateKeyPair, signManifest } from '../dist/index.js'
import { loadPolicy } from '../dist/policy/index.js'
import { createToolkit, resultText } from '../dist/toolkit/index.js'
import { ratio, runWithPeak } from './process.mjs'

const PAGES = 4
const list = (item) => (fill) => `[${fill(item, ',')}]`
const SHAPES = {
  'numbers as 1.0': list(() => '1.0'),
  'numbers in full': list((n) => (n / 7).toPrecision(17)),
  'long integers': list((n) => `${2n ** 62n + BigInt(n)}`),
  'one long number': (fill) => `[1.${fill(() => '10', '')}]`,
  coordinates: (fill) => `{"a":{"b":{"id":[${fill((n) => `[${n % 90}.50,1.0]`, ',')}]}}}`,
  'tiny objects': list(() => '{"id":1}'),
  'tiny objects with 1.0': list(() => '{"id":1.0}'),
  'empty objects': list(() => '{}'),
  'a key of its own in each': list((n) => `{"k${n}":1,"id":2}`),
  'many keys': (fill) => `{"id":1,${fill((n) => `"k${n}":${n}`, ',')}}`,
  'a few wide objects': (fill) => `[{"id":1,${fill((n) => `"k${n}":[]${n % 5e4 ? '' : '},{"id":1'}`, ',')}}]`,
  'two wide items': (fill) => `[{"id":1},{"id":2,"map":{${fill((n) => `"k${n}":${n}`, ',')}}}]`,
  'a repeated key': list(() => '{"id":1,"id":1}'),
  'a long key, repeated': (fill) => {
    const key = 'k'.repeat(fill(() => 'k', '').length / 3)
    return `{"${key}":[${'1.0,'.repeat(key.length / 4)}1],"${key}":null}`
  },
  'deep items': list(() => `${'{"id":'.repeat(200)}1.0${'}'.repeat(200)}`),
  'deep around the bulk': (fill) => `${'{"id":'.repeat(200)}[${fill(() => '1.0,"x"', ',')}]${'}'.repeat(200)}`,
  'too deep': (fill) => `${fill(() => '[ ', '').replaceAll(' ', '')}${fill(() => '] ', '').replaceAll(' ', '')}`,
  'a long string': (fill) => `{"id":"${fill(() => 'Some \\"words\\".\\n', '')}"}`,
  'a base64 file': (fill) => `{"encoding":"base64","content":"${fill(() => btoa('Some words.\n'), '')}"}`,
  'non-ASCII': list((n) => `{"id":"注文 ${n} \\u00e9 😀"}`),
  'lines of text': (fill) => fill((n) => `Line ${n} of a log`, '\n'),
  'text in one word': (fill) => fill(() => 'aaaaaaaa', ''),
}
const VIEWS = {
  whole: {},
  _select: { _select: ['id'] },
  _find: { _find: 'absent' },
  '_find, common': { _find: '1' },
  _offset: { _offset: 5000 },
  paged: { pages: PAGES },
  cut: { _select: ['id'], isCut: true },
}

function bodyOf(shape, bytes) {
  const text = SHAPES[shape]((item, separator) => {
    const count = Math.floor(bytes / Buffer.byteLength(item(bytes >> 3 || 1) + separator))
    const pieces = Array.from({ length: 100 }, (_, part) =>
      Array.from({ length: count / 100 }, (_, n) => item(part * Math.floor(count / 100) + n)).join(separator),
    )
    return pieces.join(separator)
  })
  return { body: Buffer.from(text), type: /^[[{]/.test(text) ? 'application/json' : 'text/plain' }
}

async function measure(shape, bytes, views) {
  const [whole, page] = [bytes, bytes / PAGES].map((size) => bodyOf(shape, size))
  const server = createServer(({ url }, response) => {
    const number = Number(url.split('=')[1])
    const link = number < PAGES ? { link: `</things?page=${number + 1}>; rel="next"` } : {}
    response.writeHead(200, { 'content-type': whole.type, ...link }).end((number ? page : whole).body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const baseUrl = `http://127.0.0.1:${server.address().port}`
  const parameters = [{ name: 'page', in: 'query', schema: { type: 'integer' } }]
  const paths = { '/things': { get: { operationId: 'list', parameters, responses: {} } } }
  const built = await compile({ openapi: '3.1.0', info: { title: 'Things', version: '1' }, paths })
  const { privateKey: key, publicKey } = await generateKeyPair()
  const policy = await loadPolicy(built.bytes, { seal: await signManifest(built.bytes, { key }), trust: [publicKey] })

  async function call({ pages, isCut, ...args }) {
    const maxResponseBytes = isCut ? whole.body.length - 1000 : 2 * bytes
    const options = { baseUrl, caller: { id: 'bench' }, maxResponseBytes, pagination: { maxPages: pages ?? 1 } }
    const result = await createToolkit(policy, options).call('list', { ...args, page: pages && 1 })
    assert.ok(JSON.parse(resultText(result)).ok)
  }
  const bare = async () => (await fetch(`${baseUrl}/things`))[whole.type === 'text/plain' ? 'text' : 'json']()
  const times = {}
  for (const view of views) {
    const start = performance.now()
    await (view === 'bare' ? bare() : call(VIEWS[view]))
    times[view] = Math.round(performance.now() - start)
  }
  console.error(`times ${JSON.stringify(times)}`)
  process.exit()
}

const [megabytes = '8', ...shapes] = process.argv.slice(2)
if (megabytes === '--measure') await measure(shapes[0], shapes[1] * 1e6, shapes.slice(2))

const rows = {}
for (const shape of shapes.length > 0 ? shapes : Object.keys(SHAPES)) {
  const [bare, whole, others] = [['bare'], ['whole'], Object.keys(VIEWS).slice(1)].map((views) => {
    const { stderr, peakMb } = runWithPeak([fileURLToPath(import.meta.url), '--measure', shape, megabytes, ...views])
    return { ...JSON.parse(/times (.*)/.exec(stderr)?.[1] ?? assert.fail(stderr)), peakMb }
  })
  const { peakMb: _, ...times } = { ...bare, ...whole, ...others }
  rows[shape] = { ...times, MB: whole.peakMb, 'MB over bare': ratio(whole.peakMb, bare.peakMb) }
}
console.log(`Milliseconds for ${megabytes} MB, and the peak memory of the whole call:`)
console.table(rows)
