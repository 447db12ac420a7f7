// Whatever the policy allows, real servers must read as the same operation with the same values, or refuse.
import { Agent, request as httpRequest } from 'node:http'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { policyFor } from '../support/policy.js'
import { description, FIELDS, KINDS, MOST_AMOUNT, rules } from './differential/requests.js'
import { freePort, start, whenListening } from './gateway-support.js'

const SEED = Number(process.env.SEED ?? 1)
const SAMPLES = Number(process.env.SAMPLES ?? 400)
const here = (path) => fileURLToPath(new URL(path, import.meta.url))
const inNode = (framework) => [process.execPath, here('differential/servers.mjs'), framework]
const COMMANDS = {
  'Express 4': inNode('express4'),
  'Express 5': inNode('express'),
  Fastify: inNode('fastify'),
  Go: [here('../../.interop/differential/go-server')],
}
const caller = { id: 'agent', grants: ['createUser', 'pay', 'upload'] }
const agent = new Agent({ keepAlive: true })
const servers = []
const policy = await policyFor(description, { rules })

beforeAll(async () => {
  for (const [name, [command, ...args]] of Object.entries(COMMANDS)) {
    const port = await freePort()
    servers.push({ name, port, program: await whenListening(start(command, [...args, port]), port) })
  }
})

afterAll(async () => {
  agent.destroy()
  await Promise.all(servers.map(({ program }) => program.stop()))
})

/** What the server read, or nothing if it refused. The target and the header lines go exactly as given. */
function ask({ port }, { method, url, headers, body }) {
  const length = body === undefined ? [] : ['Content-Length', String(Buffer.byteLength(body))]
  const options = {
    host: '127.0.0.1',
    port,
    agent,
    method,
    path: url,
    headers: ['Host', '127.0.0.1', ...length, ...headers.flat()],
  }
  return new Promise((resolve, reject) => {
    const outgoing = httpRequest(options, (response) => {
      text(response).then((answer) => resolve(response.statusCode === 200 ? JSON.parse(answer) : undefined), reject)
    })
    // A server may refuse by closing the connection before it has read everything.
    outgoing.on('error', (error) => (/ECONNRESET|EPIPE/.test(error.code) ? resolve(undefined) : reject(error)))
    outgoing.end(body === undefined ? undefined : Buffer.from(body))
  })
}

/** A value as texts by key, which is the same for a parser that nests brackets and for one that does not. */
function flatten(value, key = '', flat = Object.create(null)) {
  if (typeof value !== 'object' || value === null) {
    const bare = key.replace(/\[\d*\]$/, '')
    if (value != null) flat[bare] = [...(flat[bare] ?? []), canonical(value)]
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries())
      flatten(item, typeof item === 'object' ? `${key}[${index}]` : key, flat)
  } else for (const [name, member] of Object.entries(value)) flatten(member, key ? `${key}[${name}]` : name, flat)
  return flat
}

/** `1e1` and `10` are one number. Digits alone are compared as written, so that rounding shows. */
function canonical(value) {
  return /^-0$|^-?\d+(\.\d+|(\.\d+)?e[+-]?\d+)$/i.test(String(value)) ? String(Number(value)) : String(value)
}

/** No rule reads this flag, so any spelling of it will do. One that a rule reads must arrive as it was judged. */
const asBoolean = (word) => ({ 1: 'true', 0: 'false' })[word] ?? word.toLowerCase()

/** A handler reads the fields that it knows, and no others. */
function summary({ operation, name, query, shop, region, body }) {
  const isKnown = ([key]) =>
    key
      .replaceAll(']', '')
      .split('[')
      .every((part) => FIELDS.includes(part) || /^\d+$/.test(part))
  const fields = Object.entries(flatten(body)).filter(isKnown)
  return {
    operation,
    name: name || undefined,
    shop: shop || undefined,
    region,
    query: { ...flatten(query), archived: flatten(query).archived?.map(asBoolean) },
    body: Object.fromEntries(fields),
  }
}

function decided({ tool, arguments: { name, 'X-Shop': shop, region, body, ...query } }) {
  return summary({ operation: tool, name, query, shop, region, body })
}

/** Go's `FormValue` takes the body's amount before the query's, so the rule must have held for that one. */
function readsAlike(seen, decision) {
  return isDeepStrictEqual(summary(seen), decided(decision)) && !(Number(seen.amount) > MOST_AMOUNT)
}

test.each(Object.keys(KINDS))('%s are read as they were judged', async (kind) => {
  const samples = fc.sample(KINDS[kind], { seed: SEED, numRuns: SAMPLES * 2 })
  const distinct = [...new Map(samples.map((sample) => [JSON.stringify(sample), sample])).values()].slice(0, SAMPLES)
  const counts = { requests: distinct.length, allowed: 0, sent: 0, read: 0 }
  const readBy = new Set()
  const misread = []
  for (const original of distinct) {
    for (const rebuild of [false, true]) {
      const decision = policy.decideRequest({ ...original, rebuild }, caller)
      if (decision.outcome !== 'allow') continue
      const { request } = decision
      const sent = rebuild
        ? { ...request, url: request.url.replace('http://127.0.0.1', ''), headers: Object.entries(request.headers) }
        : original
      const answers = await Promise.all(servers.map((server) => ask(server, sent)))
      counts.allowed += Number(rebuild === (kind === 'slashes'))
      counts.sent += answers.length
      for (const [index, seen] of answers.entries()) {
        if (!seen) continue
        counts.read++
        readBy.add(servers[index].name)
        if (!readsAlike(seen, decision)) misread.push(report(servers[index], rebuild, sent, seen))
      }
    }
  }
  console.log(kind, JSON.stringify({ ...counts, misread: misread.length }))
  expect(misread.sort((a, b) => a.length - b.length).slice(0, 12)).toEqual([])
  expect(counts.allowed / counts.requests).toBeGreaterThan(0.15)
  expect(counts.read / counts.sent).toBeGreaterThan(0.8)
  expect(readBy.size).toBe(servers.length)
})

function report({ name }, rebuild, sent, seen) {
  const short = (value) => JSON.stringify(value).slice(0, 400)
  return `${name}, ${rebuild ? 'rebuilt' : 'passed on'}: ${short({ ...sent, body: sent.body && String(Buffer.from(sent.body)) })} was read as ${short(summary(seen))}`
}

test.each([
  ['Express 4', { method: 'POST', url: '/v1/pay?amount=1', body: 'note=a' }, { body: 'note=a&[balance]=1' }],
  [
    'Express 5',
    { method: 'POST', url: '/v1/pay?amount=1', body: 'note=a' },
    { url: `/v1/pay?${'&'.repeat(1000)}amount=1` },
  ],
  ['Go', { method: 'POST', url: '/v1/users', body: '{"quota":1}' }, { body: '{"quota":1,"Quota":999}' }],
])('the comparison notices what %s reads otherwise', async (name, request, change) => {
  const type = request.body[0] === '{' ? 'application/json' : 'application/x-www-form-urlencoded'
  const ordinary = { ...request, headers: [['Content-Type', type]] }
  const decision = policy.decideRequest(ordinary, caller)
  const server = servers.find((one) => one.name === name)
  const answers = [await ask(server, ordinary), await ask(server, { ...ordinary, ...change })]
  expect(answers.map((seen) => readsAlike(seen, decision))).toEqual([true, false])
})

test('a collection with a trailing slash is that collection, or an item whose policy was passed too', async () => {
  const headers = [
    ['X-Shop', 'a'],
    ['Cookie', 'region=north'],
  ]
  const original = { method: 'GET', url: '/v1/records/', headers }
  const { request } = policy.decideRequest(original, caller)
  const readAs = async (url) =>
    new Set(
      (await Promise.all(servers.map((server) => ask(server, { ...original, url })))).flatMap(
        (seen) => seen?.operation ?? [],
      ),
    )
  expect(await readAs(new URL(request.url).pathname)).toEqual(new Set(['listRecords']))
  expect(await readAs(original.url)).toEqual(new Set(['listRecords', 'getRecord']))
  const guarded = await policyFor(description, {
    rules: [{ match: { names: ['getRecord'] }, set: { sensitivity: 'sensitive' } }],
  })
  const codes = [policy, guarded].map((each) => each.decideRequest({ ...original, rebuild: false }, caller).code)
  expect(codes).toEqual(['allowed', 'grant-required'])
})
