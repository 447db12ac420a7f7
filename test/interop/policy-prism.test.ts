import { spawn } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { request as send } from 'node:http'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { scratch } from '../support/cli.js'
import { admin, policyFor } from '../support/policy.js'
import { sampleArguments } from '../support/sample.mjs'

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url))
const prism = fromRoot('.interop/prism/node_modules/@stoplight/prism-cli/dist/index.js')
const examples = fromRoot('node_modules/@readme/oas-examples/')

/** The examples about what a request carries. The others are about responses, security or a docs site. */
const ABOUT_REQUESTS =
  /^(petstore(-expanded)?|parameters-.*|file-uploads|form-data|polymorphism|discriminators|complex-nesting|schema-(types|encoding-style|validation.*|additional-properties)|train-travel|uspto|http-methods)\.json$/
const files = ['2.0', '3.0', '3.1'].flatMap((version) =>
  readdirSync(`${examples}${version}/json`).flatMap((name) =>
    ABOUT_REQUESTS.test(name) ? [`${version}/json/${name}`] : [],
  ),
)

/** Where Prism is the one that is wrong: the file, the request, what Prism says, and why. */
const PRISM_FAULTS = [
  [
    /^2\.0/,
    /application\/json/,
    /No supported content types/,
    'With no `consumes`, Prism takes no body at all, though the operation requires one.',
  ],
  [
    /discriminators|polymorphism/,
    /./,
    /exactly one schema in oneOf/,
    'Only the discriminator tells these branches apart. Prism ignores it, so every body fits several.',
  ],
  [
    /file-uploads/,
    /filename=/,
    /filename must be array/,
    'Prism takes one file part for a string. RFC 7578 sends an array of one file just so.',
  ],
  [
    /style/,
    /multipart/,
    /Reserved characters used/,
    'Prism wants the parts of a multipart body percent-encoded, which OpenAPI 3.0.4 and 3.1.1 say they are not.',
  ],
  [
    /parameters-style/,
    /multipart/,
    /property array must be array/,
    'Prism takes one part for a string, and does not parse a JSON part.',
  ],
  [
    /parameters-style/,
    /./,
    /style is only applicable to array/,
    'Prism throws on a delimited object, even an absent one, though the style table defines it.',
  ],
  [
    /parameters-style/,
    /\/headers/,
    /undefined \(reading 'split'\)/,
    'Prism throws when an optional array header is absent.',
  ],
  [
    /parameters-style/,
    /\/path\//,
    /is not a function/,
    'Prism has already split a path value at its commas when it goes to split it.',
  ],
]

/** Schemas written to accept nothing. */
const UNSATISFIABLE = /^quirks_\w+IncompatibleAllOf$/

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await new Promise((resolve) => server.once('listening', resolve))
  const { port } = server.address()
  await new Promise((resolve) => server.close(resolve))
  return port
}

/** Serves the description without its security, since a decision's request holds no credentials. */
async function startPrism(file) {
  const copy = join(scratch(), 'description.json')
  const description = JSON.parse(readFileSync(file, 'utf8'), (key, value) =>
    key === 'security' && Array.isArray(value) ? [] : value,
  )
  writeFileSync(copy, JSON.stringify(description))
  const port = await freePort()
  const child = spawn(process.execPath, [
    prism,
    'mock',
    copy,
    '--host',
    '127.0.0.1',
    '--port',
    String(port),
    '--multiprocess=false',
  ])
  onTestFinished(() => void child.kill())
  await new Promise((resolve, reject) => {
    child.stdout.on('data', (chunk) => String(chunk).includes('Prism is listening') && resolve())
    child.once('exit', () => reject(new Error(`Prism did not start on ${file}.`)))
  })
  const lastWords = child.stderr.toArray().then((chunks) => /^\w*Error: .*/m.exec(chunks.join(''))?.[0])
  return { baseUrl: `http://127.0.0.1:${port}`, lastWords }
}

/** What Prism has against a request, or nothing. */
function objectionTo({ method, url, headers, body }) {
  return new Promise((resolve, reject) => {
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) }
    const request = send(url, { method, headers: { ...headers, ...length } }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString()
      const violations = JSON.parse(response.headers['sl-violations']?.replace(/^Too many.*/, '[]') ?? '[]').filter(
        ({ location }) => location?.[0] === 'request',
      )
      const isOwnError =
        text.includes('stoplight.io/prism/errors') && !/NO_RESPONSE|NO_SUCCESS_RESPONSE|NO_COMPLEX_OBJECT/.test(text)
      if (violations.length > 0) resolve(JSON.stringify(violations))
      else resolve(isOwnError || response.statusCode === 422 ? text.replace(/^.*"validation":/, '') : undefined)
    })
    request.on('error', reject).end(body)
  })
}

/** A request with only the required arguments, one with all of them, and one with their members too. */
function requestsFor(policy, tool) {
  return [0, 1, 3].flatMap((optional) => {
    const samples = [0, 1, 2, 3].map((attempt) => sampleArguments(tool, policy.manifest.$defs, { attempt, optional }))
    const decisions = samples.map((args) => policy.decideCall({ tool: tool.name, arguments: args }, admin))
    return decisions.find(({ request }) => request)?.request ?? []
  })
}

test.each(files)('Prism accepts the requests built for %s', async (name) => {
  const options = { includeDeprecated: true, includeHeaders: true, skipInvalid: true }
  let server = await startPrism(examples + name)
  const policy = await policyFor(examples + name, options, { baseUrl: server.baseUrl })
  const unexplained = []
  let accepted = 0
  for (const tool of policy.manifest.tools) {
    const requests = requestsFor(policy, tool)
    if (requests.length === 0 && !UNSATISFIABLE.test(tool.name)) unexplained.push(`${tool.name}: no sample is allowed`)
    for (const request of requests) {
      const { method, url, headers, body = '' } = request
      const target = url.slice(policy.baseUrl.length)
      const objection = await objectionTo({ ...request, url: server.baseUrl + target }).catch(async () => {
        const { lastWords } = server
        server = await startPrism(examples + name)
        return `Prism crashed: ${await lastWords}`
      })
      const asked = JSON.stringify([method, target, headers, Buffer.from(body).toString()])
      const isExplained = PRISM_FAULTS.some(
        ([file, sent, said]) => file.test(name) && sent.test(asked) && said.test(objection),
      )
      if (!objection) accepted++
      else if (!isExplained) unexplained.push(`${asked.slice(0, 300)}: ${objection.slice(0, 400)}`)
    }
  }
  expect([...new Set(unexplained)]).toEqual([])
  if (!name.includes('polymorphism')) expect(accepted).toBeGreaterThan(0)
})

test('Prism refuses a request that is wrong', async () => {
  const { baseUrl } = await startPrism(`${examples}3.0/json/petstore.json`)
  expect(await objectionTo({ method: 'GET', url: `${baseUrl}/pet/findByStatus?status=lost` })).toContain(
    'allowed values',
  )
  expect(await objectionTo({ method: 'GET', url: `${baseUrl}/nothing` })).toContain('NO_PATH_MATCHED')
})
