// Builds GitHub's description at one and ten times its size, and input past each limit, all under a 1 GB heap.
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { dump } from 'js-yaml'
import { bin, descriptions, directory } from './corpus.mjs'
import { runWithPeak, scratchFolder } from './process.mjs'

const github = readFileSync(descriptions.GitHub, 'utf8')

/** Copies that share nothing: each has its own paths, ids and components. */
function multiplied(copies) {
  const whole = { ...JSON.parse(github), paths: {}, components: {}, 'x-webhooks': {} }
  for (let copy = 0; copy < copies; copy++) {
    const part = JSON.parse(github.replace(/"#\/components\/\w+\/|"operationId": "/g, `$&c${copy}-`))
    const renamed = (object, prefix) =>
      Object.fromEntries(Object.entries(object).map(([key, value]) => [prefix + key, value]))
    Object.assign(whole.paths, renamed(part.paths, `/c${copy}`))
    Object.assign(whole['x-webhooks'], renamed(part['x-webhooks'] ?? {}, `c${copy}-`))
    for (const [kind, named] of Object.entries(part.components))
      whole.components[kind] = { ...whole.components[kind], ...renamed(named, `c${copy}-`) }
  }
  return whole
}

const json = (value) => `{"openapi": "3.1.0", "x-a": ${value}}`
const aliases = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`).join('\n')
const sharedSchema = () => ({
  openapi: '3.1.0',
  'x-big': { name: 'q', in: 'query', schema: { anyOf: Array.from({ length: 20_000 }, () => ({})) } },
  paths: Object.fromEntries(
    Array.from({ length: 20_000 }, (_, n) => [`/${n}`, { get: { parameters: [{ $ref: '#/x-big' }] } }]),
  ),
})
const inputs = {
  'GitHub, JSON': () => JSON.stringify(multiplied(1), null, 2),
  'GitHub ten times, JSON': () => JSON.stringify(multiplied(10), null, 2),
  'GitHub, YAML': () => dump(multiplied(1), { lineWidth: -1 }),
  'GitHub ten times, YAML': () => dump(multiplied(10), { lineWidth: -1 }),
  'Graph beta': () => readFileSync(`${directory}microsoft.com/graph-beta.json`),
  'too many bytes': () => Buffer.alloc(170e6, ' '),
  'too many values, JSON': () => json(`[${'[],'.repeat(40e6)}0]`),
  'too many values, YAML': () => `openapi: 3.1.0\nx-a:\n${'- a\n'.repeat(30e6)}`,
  'nearly too many values, JSON': () => json(`[${'{},'.repeat(5e6)}0]`),
  'nearly too many values, YAML': () => `openapi: 3.1.0\nx-a:\n${'- a:\n'.repeat(1.39e6)}`,
  'nearly too many values, nested YAML': () =>
    `openapi: 3.1.0\nx-a:\n${'- a:\n   b:\n    c:\n     d: e\n'.repeat(0.53e6)}`,
  'too deep': () => json('['.repeat(5e6) + ']'.repeat(5e6)),
  'alias bomb': () => `openapi: 3.1.0\nx-0: &a0 [a]\n${aliases}`,
  'reference bomb': () => JSON.stringify(sharedSchema()),
}

const folder = scratchFolder()
const file = join(folder, 'description')
const rows = Object.entries(inputs).map(([input, make]) => {
  writeFileSync(file, make())
  const args = [
    '--max-old-space-size=1024',
    bin,
    'build',
    file,
    '-o',
    join(folder, 'manifest.json'),
    '--include-deprecated',
  ]
  const { ms, status, stderr, peakMb } = runWithPeak(args)
  const result = status === 0 ? 'built' : (/error \[(.+?)\]/.exec(stderr)?.[1] ?? 'CRASHED')
  return { input, MB: Number((statSync(file).size / 1e6).toFixed(1)), result, ms: Math.round(ms), 'peak MB': peakMb }
})
console.table(rows)
