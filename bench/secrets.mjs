// How many real reads hand a secret to a caller with no grant, and what else is masked.
// node bench/secrets.mjs [--tuning | --unseen] [--list]. `--list` prints the sampled items that have no label yet.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { compileFile, generateKeyPair, signManifest } from '../dist/index.js'
import { loadPolicy } from '../dist/policy/index.js'
import { descriptions, directory, directoryFiles, unseen } from './corpus.mjs'
import { isSuspect, textFields } from './secret-suspects.mjs'

const labels = JSON.parse(readFileSync(new URL('secret-labels.json', import.meta.url)))
const [secret, harmless] = [labels.secret, labels.harmless].map((ids) => new Set(ids.split(' ')))
const hash = (text) => createHash('sha256').update(text).digest('hex')
const providerOf = (file) => file.split('/')[0].replace(/\.json$/, '')
const NAMED = /^(github|stripe|kubernetes|microsoft|twilio|digitalocean|gitea)\./
const isTuning = (file) => NAMED.test(file) || hash(providerOf(file)) < '8'
const build = (file) => compileFile(file, { includeDeprecated: true, skipInvalid: true })
const isOpen = ({ policy }) => policy.default === 'allow'
const percent = (share) => `${(100 * share).toFixed(1)}%`
const { privateKey, publicKey } = await generateKeyPair()

/** Each GET of a description, with its suspect and its masked fields. A field is masked if a value put there is. */
async function readsOf(file) {
  const path = unseen[file] ?? directory + file
  const document = (path.endsWith('.json') ? JSON.parse : parse)(readFileSync(path, 'utf8').trim())
  const { bytes, manifest } = await build(path)
  const policy = await loadPolicy(bytes, { seal: await signManifest(bytes, { key: privateKey }), trust: [publicKey] })
  return manifest.tools.flatMap((tool) => {
    const operation = tool.http.method === 'GET' && document.paths?.[tool.http.path]?.get
    if (!operation) return []
    const fields = textFields(document, operation).flatMap((field) => {
      const body = JSON.stringify(field.path.reduceRight((value, key) => ({ [key]: value }), 'canary'))
      const isMasked = !policy.mask(tool.name, body).includes('"canary"')
      const name = field.path.at(-1)
      return isMasked || isSuspect(field)
        ? { ...field, name, isMasked, id: `${providerOf(file)} ${field.holder}.${name}` }
        : []
    })
    const shown = isOpen(tool) ? fields.filter(({ isMasked }) => !isMasked) : []
    return { id: `${file} ${tool.http.path}`, isOpen: isOpen(tool), fields, shown }
  })
}

function check(label, part, whole, most) {
  // A few descriptions need not have every kind of field, but they must have secrets.
  if (isUnseen && whole === 0 && !label.startsWith('Reads with a secret')) return console.log(`${label}: none to count`)
  const met = whole > 0 && part / whole <= most
  if (!met) process.exitCode = 1
  console.log(`${label}: ${Math.round(part)} of ${Math.round(whole)} (${percent(part / whole)})${met ? '' : ' MISSED'}`)
}

const distinct = (items) => [...new Map(items.map((item) => [item.id, item])).values()]
const sampleOf = (items, size) =>
  items
    .map((item) => [hash(`${labels.seed} ${item.id}`), item])
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .slice(0, size)
    .map(([, item]) => item)

const unlabelled = new Map()
const labelOf = (field) => hash(field.id).slice(0, 7)

/** Whether any of the fields is labelled a secret. */
function holdSecret(fields) {
  if (fields.some((field) => secret.has(labelOf(field)))) return true
  for (const field of fields) if (!harmless.has(labelOf(field))) unlabelled.set(labelOf(field), field)
  return false
}

const reads = []
const isUnseen = process.argv.includes('--unseen')
const files = isUnseen
  ? Object.keys(unseen)
  : directoryFiles().filter((file) => isTuning(file) === process.argv.includes('--tuning'))
for (const file of files) reads.push(...(await readsOf(file)))
console.log(`${files.length} files of ${new Set(files.map(providerOf)).size} providers, with ${reads.length} reads`)

// These need no labels.
const PLAIN = /^(password|secret|client_?secret|(api|private|secret)_?key|(access|refresh|auth)_?token)$/i
const isPlainAtTop = ({ path, name }) => path.length === 1 && PLAIN.test(name)
const plain = reads.filter(({ fields }) => fields.some(isPlainAtTop))
check(
  'Reads that show a plain secret at their top',
  plain.filter(({ shown }) => shown.some(isPlainAtTop)).length,
  plain.length,
  0.02,
)
const ofOpenReads = reads.filter((read) => read.isOpen).flatMap(({ fields }) => fields)
for (const [kind, pattern] of [
  ['Page tokens', /(next|page|continuation|skip|prev(ious)?)_?token$/i],
  ['Public keys', /public_?keys?$/i],
  ['Ids of keys, tokens and secrets', /(_id|Id)s?$/],
]) {
  const fields = ofOpenReads.filter(({ name }) => pattern.test(name))
  check(`${kind} that are masked`, fields.filter(({ isMasked }) => isMasked).length, fields.length, 0.02)
}

const masked = distinct(ofOpenReads.filter(({ isMasked }) => isMasked))
const maskedSample = sampleOf(masked, 240)
const needless = maskedSample.filter((field) => !holdSecret([field]))
check(`Sampled from ${masked.length} masked fields, no secret`, needless.length, maskedSample.length, 0.25)

/** Scales the share of a sample that holds a secret up to all the reads. */
function estimate(label, pool, size, fieldsOf) {
  const sample = sampleOf(pool, size)
  const hits = sample.filter((read) => holdSecret(fieldsOf(read))).length
  console.log(`Sampled from ${pool.length} reads that ${label}, with a secret: ${hits} of ${sample.length}`)
  return (pool.length * hits) / sample.length
}
const keptBack = ({ fields, isOpen }) => fields.filter(({ isMasked }) => isMasked || !isOpen)
const leaking = estimate(
  'show a suspect field',
  reads.filter(({ shown }) => shown.length > 0),
  Infinity,
  ({ shown }) => shown,
)
const safe = estimate(
  'keep one back',
  reads.filter((read) => keptBack(read).length > 0),
  300,
  keptBack,
)
// A read that both shows and keeps back a secret counts once below the line, so the share errs on the high side.
check('Reads with a secret that stay open and unmasked, estimated', leaking, Math.max(safe, leaking), 0.02)

if (unlabelled.size > 0) {
  process.exitCode = 1
  console.log(`${unlabelled.size} sampled fields have no label, so the sampled figures do not hold.`)
  if (process.argv.includes('--list'))
    for (const [label, { id, about }] of [...unlabelled].sort()) console.log(`${label} ${id}: ${about.slice(0, 200)}`)
}

if (isUnseen) process.exit()

const { Petstore: _, ...large } = descriptions
const named = { ...large, Twilio: `${directory}twilio.com/api.json`, DigitalOcean: `${directory}digitalocean.com.json` }
const MUST_MASK = {
  FetchAccount: 'auth_token',
  databases_list_clusters: 'password',
  databases_get_cluster: 'password',
  databases_list_users: 'password',
  databases_get_user: 'password',
  databases_list_replicas: 'password',
  databases_get_connectionPool: 'password',
}
const missed = new Set(Object.keys(MUST_MASK))
for (const [api, file] of Object.entries(named)) {
  const open = (await build(file)).manifest.tools.filter(isOpen)
  const counts = new Map()
  for (const {
    name,
    policy: { secrets = [] },
  } of open) {
    if (secrets.includes(MUST_MASK[name])) missed.delete(name)
    for (const field of secrets) counts.set(field, (counts.get(field) ?? 0) + 1)
  }
  const commonest = [...counts].sort(([, a], [, b]) => b - a).slice(0, 5)
  const marked = open.filter(({ policy }) => policy.secrets).length
  console.log(
    `${api}: ${marked} of ${open.length} open reads have marks. ${commonest.map((entry) => entry.join(' ')).join(', ')}`,
  )
}
check(`Named reads without their mark ${[...missed].join(' ')}`.trim(), missed.size, Object.keys(MUST_MASK).length, 0)
