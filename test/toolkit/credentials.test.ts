import { createHash } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { createToolkit } from '../../src/toolkit/index.js'
import { credentialsIn } from '../../src/upstream/credentials/recognize.js'
import { redactorFor } from '../../src/upstream/redact.js'
import { casePath, describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { json, loadShop, redirect, setUp, startApi } from './support.js'

const SECRET = 'Zq7+k/9Xw=='
const bearer = { type: 'bearer', token: SECRET }

describe.each([
  ['bearer', { auth: bearer }, { headers: { authorization: `Bearer ${SECRET}` } }],
  [
    'basic',
    { auth: { type: 'basic', username: 'ada', password: SECRET } },
    { headers: { authorization: `Basic ${btoa(`ada:${SECRET}`)}` } },
  ],
  [
    'basic with a key as the user',
    { auth: { type: 'basic', username: SECRET, password: '' } },
    { headers: { authorization: `Basic ${btoa(`${SECRET}:`)}` } },
  ],
  [
    'a header key',
    { auth: { type: 'apiKey', in: 'header', name: 'X-K', value: SECRET } },
    { headers: { 'x-k': SECRET } },
  ],
  [
    'a query key',
    { auth: { type: 'apiKey', in: 'query', name: 'k', value: SECRET } },
    { url: `/v1/orders?page=1&k=${encodeURIComponent(SECRET)}` },
  ],
  [
    'a cookie key',
    { auth: { type: 'apiKey', in: 'cookie', name: 'k', value: SECRET } },
    { headers: { cookie: `k=${SECRET}` } },
  ],
  [
    'a function',
    { auth: async ({ caller }) => ({ headers: { 'X-K': SECRET, 'x-for': caller.id } }) },
    { headers: { 'x-for': 'admin' } },
  ],
  [
    'a configured header',
    { headers: { Authorization: `token ${SECRET}` } },
    { headers: { authorization: `token ${SECRET}` } },
  ],
  [
    "a middleware's header",
    {
      middleware: [
        (exchange, next) =>
          next({
            ...exchange,
            request: { ...exchange.request, headers: { ...exchange.request.headers, 'X-Token': SECRET } },
          }),
      ],
    },
    { headers: { 'x-token': SECRET } },
  ],
])('%s', (_, options, expected) => {
  test('reaches the API, and is in no result, decision or log when the API echoes it', async () => {
    const seenByHost = []
    const echo = ({ url, headers }, response) => {
      const body = JSON.stringify({ url, headers, plain: SECRET, base64: btoa(`x${SECRET}`) }).replaceAll('/', '\\/')
      const link = `<${url}&again=${encodeURIComponent(SECRET)}>; rel="next"`
      response.writeHead(400, {
        'content-type': 'application/json',
        'content-encoding': 'gzip',
        link,
        location: `/?k=${SECRET}`,
      })
      response.end(gzipSync(body))
    }
    const keep = (entry) => seenByHost.push(entry)
    const { api, toolkit } = await setUp(echo, { ...options, log: keep, onDecision: keep })
    const result = await toolkit.call('listOrders', { page: 1 })
    expect(api.seen).toMatchObject([expected])
    expect(result).toMatchObject({ body: { plain: '[redacted]' }, headers: { location: '/?k=[redacted]' } })
    expect(seenByHost).toHaveLength(2)
    const everything = JSON.stringify([result, seenByHost])
    for (const trace of ['Zq7', btoa(`ada:${SECRET}`), btoa(`${SECRET}:`), btoa(`x${SECRET}`)])
      expect(everything).not.toContain(trace)
  })
})

test('a secret is found however it is escaped, and wherever the body is cut', () => {
  const secrets = fc.string({ unit: 'grapheme', minLength: 2, maxLength: 12 }).map((text) => `KEY${text}value`)
  const escapes = fc.constantFrom(
    (text) => text,
    encodeURIComponent,
    (text) => encodeURIComponent(encodeURIComponent(text)),
    (text) => new URLSearchParams({ '': text }).toString().slice(1),
    (text) => JSON.stringify(text).slice(1, -1),
    (text) => text.replace(/[^A-Za-z0-9]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  )
  fc.assert(
    fc.property(secrets, escapes, fc.nat(60), (secret, write, limit) => {
      const { bytes, overlap } = redactorFor([secret])
      const read = Buffer.from(`<${write(secret)}|${write(secret)}>`).subarray(0, limit + overlap)
      expect('<[redacted]|[redacted]>'.startsWith(bytes(read, limit).toString())).toBe(true)
    }),
    { seed: 6, numRuns: 100 },
  )
})

test('a secret is found in UTF-16, and a long one is no trouble', async () => {
  const token = `eyJ${'a-B_c.'.repeat(1200)}`
  const handle = (_, response) =>
    response.writeHead(200, { 'content-type': 'text/plain; charset=utf-16le' }).end(`(${token})`, 'utf16le')
  const { toolkit } = await setUp(handle, { auth: { type: 'bearer', token } })
  expect((await toolkit.call('listOrders')).body).toBe('([redacted])')
})

test.each(['\\n', '\\u003d', '%3D', '%253D'])('a short secret is found after the escape %s', (before) => {
  expect(redactorFor(['s3cret']).text(`a${before}s3cret`)).toBe(`a${before}[redacted]`)
})

test.each([
  ...['X-Account-JWT', 'X-Forge-PAT', 'X-Project-Pwd', 'X-Tenant-Key'].map((name) => [name, true]),
  ...['Stripe-Account', 'X-Tenant-Id', 'X-Environment', 'X-RapidAPI-Host', 'traceparent'].map((name) => [name, false]),
])('the header %s is a credential: %s', async (name, isCredential) => {
  const headers = { [name]: SECRET }
  const { toolkit } = await setUp((_, response) => json(response, SECRET), { headers })
  expect((await toolkit.call('listOrders')).body).toBe(isCredential ? '[redacted]' : SECRET)
})

test('what is no secret stays in the result', async () => {
  const body = { day: '2022-11-28', shop: 'acme', by: 'ada', state: 'passed' }
  const headers = { 'X-GitHub-Api-Version': '2022-11-28', 'X-Shop': 'acme' }
  const auth = { type: 'basic', username: 'ada', password: 'pass' }
  const { toolkit } = await setUp((_, response) => json(response, { ...body, echo: 'pass' }), { headers, auth })
  expect((await toolkit.call('listOrders')).body).toEqual({ ...body, echo: '[redacted]' })
})

test('a failure does not quote a credential', async () => {
  const { api, toolkit } = await setUp(undefined, { auth: { type: 'apiKey', in: 'query', name: 'k', value: SECRET } })
  api.stop()
  const failing = await setUp(undefined, { auth: () => Promise.reject(new Error(`bad ${SECRET}`)) })
  const results = [await toolkit.call('listOrders'), await failing.toolkit.call('listOrders')]
  expect(results.map(({ code }) => code)).toEqual(['network-error', 'auth-failed'])
  expect(JSON.stringify(results)).not.toContain('Zq7')
})

test("an auth function's unusable header is named", async () => {
  const { toolkit } = await setUp(undefined, { auth: () => ({ headers: { 'X-K': undefined } }) })
  expect(await toolkit.call('listOrders')).toMatchObject({
    code: 'auth-failed',
    notes: [expect.stringContaining('X-K')],
  })
})

test('an auth function is told when time is up, and what it gives after that is not sent', async () => {
  const signals = []
  const late = ({ signal }) => {
    signals.push(signal)
    return new Promise((resolve) => signal.addEventListener('abort', () => resolve({})))
  }
  const { api, toolkit } = await setUp((_, response) => json(response, {}), {
    auth: [(exchange) => (signals.length === 0 ? late(exchange) : {}), ({ signal }) => signals.push(signal) && {}],
    timeoutMs: 500,
  })
  expect(await toolkit.call('listOrders')).toMatchObject({ ok: false, code: 'timeout' })
  expect(await toolkit.call('listOrders')).toMatchObject({ ok: true })
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, false])
  expect(api.seen).toHaveLength(1)
})

test('a cookie key joins a cookie argument', async () => {
  const policy = policyFor(casePath('header-and-cookie-parameters'), { includeHeaders: true })
  const { api, toolkit } = await setUp(
    undefined,
    { auth: { type: 'apiKey', in: 'cookie', name: 'k', value: 'v' } },
    policy,
  )
  await toolkit.call('listTrams', { 'X-Depot': 'north', lang: 'sv' })
  expect(api.seen[0].headers).toMatchObject({ cookie: 'lang=sv; k=v', 'x-depot': 'north' })
})

test('credentials are refused in clear text off loopback, at the start, unless the user opts in', async () => {
  const policy = await loadShop()
  const start = (options) => () => createToolkit(policy, options)
  for (const baseUrl of ['http://api.example.test', 'http://127.0.0.1.example.test', 'http://localhost.example.test']) {
    expect(start({ baseUrl, auth: bearer })).toThrow(/clear text/)
    expect(start({ baseUrl, headers: { 'X-Api-Key': 'k' } })).toThrow(/clear text/)
    expect(start({ baseUrl, auth: bearer, allowInsecure: true })).not.toThrow()
    expect(start({ baseUrl })).not.toThrow()
    expect(start({ auth: { type: 'oauth2', tokenUrl: baseUrl, clientId: 'a', clientSecret: 'b' } })).toThrow(
      /clear text/,
    )
  }
  for (const baseUrl of ['http://localhost:1', 'http://[::1]:1']) expect(start({ baseUrl, auth: bearer })).not.toThrow()
})

describe('OAuth2 client credentials', () => {
  async function withIssuer(issue, handle, more = {}) {
    const issuer = await startApi(issue)
    const auth = { type: 'oauth2', tokenUrl: `${issuer.url}/token`, clientId: 'app', clientSecret: SECRET, ...more }
    return { issuer, ...(await setUp(handle, { auth })) }
  }
  const lasting = (expires_in) => (_, response, count) =>
    json(response, { access_token: `token-no-${count}`, expires_in })
  const echo = ({ headers }, response) => json(response, headers.authorization)

  test('calls share one token, which no result shows', async () => {
    const { issuer, api, toolkit } = await withIssuer(lasting(3600), echo, { scopes: ['a', 'b'] })
    const results = await Promise.all([1, 2, 3].map((id) => toolkit.call('getOrder', { id })))
    await toolkit.call('listOrders')
    const authorization = `Basic ${btoa(`app:${encodeURIComponent(SECRET)}`)}`
    expect(issuer.seen).toMatchObject([{ body: 'scope=a+b&grant_type=client_credentials', headers: { authorization } }])
    expect(api.seen[3].headers.authorization).toBe('Bearer token-no-1')
    expect(results[0].body).toBe('Bearer [redacted]')
  })

  test('an expired token is renewed', async () => {
    const { issuer, api, toolkit } = await withIssuer(lasting(0), echo, { clientAuth: 'body' })
    for (const id of [1, 2]) await toolkit.call('getOrder', { id })
    expect(api.seen[1].headers.authorization).toBe('Bearer token-no-2')
    expect(new URLSearchParams(issuer.seen[0].body).get('client_secret')).toBe(SECRET)
  })

  test.each([
    [200, { token_type: 'Application Access Token', expires_in: '3600' }],
    [200, { token_type: 'bearer', scope: ['a'], refresh_token: null, id_token: '' }],
    [201, {}],
  ])('a token is taken from a loose answer: %i %j', async (status, fields) => {
    const issue = (_, response) => json(response, { access_token: 'loose-token', ...fields }, status)
    const { issuer, api, toolkit } = await withIssuer(issue, echo)
    for (const id of [1, 2]) await toolkit.call('getOrder', { id })
    expect([issuer.seen.length, api.seen[1].headers.authorization]).toEqual([1, 'Bearer loose-token'])
  })

  test('an ordinary id and secret reach a provider that does not decode them', async () => {
    const client = { clientId: '0oa-1.apps_x', clientSecret: 'Q~a-b_c.d', parameters: { audience: 'shop' } }
    const { issuer, toolkit } = await withIssuer(lasting(3600), echo, client)
    await toolkit.call('listOrders')
    expect(issuer.seen[0].body).toBe('audience=shop&grant_type=client_credentials')
    expect(issuer.seen[0].headers).toMatchObject({
      authorization: `Basic ${btoa('0oa-1.apps_x:Q~a-b_c.d')}`,
      'content-type': 'application/x-www-form-urlencoded',
    })
  })

  test('a refused token is replaced, and only an idempotent call is repeated', async () => {
    const { api, toolkit } = await withIssuer(lasting(3600), (_, response, count) =>
      json(response, {}, count % 2 ? 401 : 200),
    )
    expect((await toolkit.call('listOrders')).status).toBe(200)
    expect((await toolkit.call('createOrder', { body: { sku: 'a' } })).status).toBe(401)
    await toolkit.call('listOrders')
    expect(api.seen.map(({ headers }) => headers.authorization.at(-1))).toEqual(['1', '2', '2', '3'])
  })

  test.each([
    [
      (_, response) => json(response, { error: 'invalid_client', error_description: SECRET }, 401),
      '401 (invalid_client).',
    ],
    [(_, response) => json(response, { error: SECRET }, 400), 'answered 400.'],
    [(_, response) => response.writeHead(204).end(), 'answered 204.'],
    [(_, response) => json(response, { access_token: 'a'.repeat(2 ** 20) }), 'answered 200.'],
    [(_, response) => response.destroy(), 'gave no answer (network-error).'],
    [(_, response) => redirect(response, 307, '/elsewhere'), 'answered 307.'],
  ])('a refusal names only its status and standard code (%#)', async (issue, message) => {
    const { issuer, api, toolkit } = await withIssuer(issue)
    expect(await toolkit.call('listOrders')).toMatchObject({
      code: 'auth-failed',
      notes: [expect.stringContaining(message)],
    })
    expect([issuer.seen.length, api.seen.length]).toEqual([1, 0])
  })
})

test.each([
  ['application/x-www-form-urlencoded', (response) => response.formData().then(Object.fromEntries)],
  ['multipart/form-data', (response) => response.formData().then(Object.fromEntries)],
  ['application/json', (response) => response.json()],
])('a key in a body of %s goes only to the tools that declare it', async (mediaType, read) => {
  const post = (operationId, properties) => ({
    post: { operationId, requestBody: { content: { [mediaType]: { schema: { type: 'object', properties } } } } },
  })
  const paths = {
    '/keyed': post('keyed', { pass: { type: 'string' }, x: { type: 'string' } }),
    '/plain': post('plain', { x: { type: 'string' } }),
  }
  const auth = { type: 'apiKey', in: 'body', name: 'pass', value: SECRET }
  const { api, toolkit } = await setUp(undefined, { auth }, policyFor(describeApi(paths), { credentials: ['pass'] }))
  for (const tool of ['keyed', 'plain']) await toolkit.call(tool, { body: { x: '1' } })
  const bodies = api.seen.map(({ body, headers }) =>
    read(new Response(body, { headers: { 'content-type': headers['content-type'] } })),
  )
  expect(await Promise.all(bodies)).toEqual([{ pass: SECRET, x: '1' }, { x: '1' }])
})

describe.each([
  ['headers', (name, value) => ({ headers: { [name]: value } })],
  ['a Cookie header', (name, value) => ({ headers: { cookie: `a=1; ${name}=${value}` } })],
  ...['headers', 'query', 'cookies', 'body'].map((place) => [
    `an auth function's ${place}`,
    (name, value) => ({ auth: () => ({ [place]: { token: 'another', [name]: value } }) }),
  ]),
  [
    "a middleware's headers",
    (name, value) => ({
      middleware: [
        (exchange, next) => {
          exchange.request.headers[name] = value
          return next(exchange)
        },
      ],
    }),
  ],
])('among %s', (_, optionsFor) => {
  async function echoed(name, value) {
    const { toolkit } = await setUp((_, response) => json(response, `to ${value}`), optionsFor(name, value))
    const { body, notes } = await toolkit.call('listOrders')
    return [name, body, notes]
  }

  test('words and ids stay', async () => {
    for (const [name, value] of Object.entries({
      'X-Stage': 'production',
      'X-Author': 'lovelace',
      'X-Auth-User': 'ada@example.test',
      'X-Partition-Key': 'customers',
      'X-Workspace-Key': 'production',
      'X-Project-Key': 'PLATFORM',
      'X-Auth-Provider': 'google',
      'X-Customer': 'cus_NffrFeUfNV2Hib',
      'X-Site': 'acme-outlet.shops.example.com',
      'HTTP-Referer': 'https://assistant.example.test/chat',
      'X-Agent': 'OpenAIAgent',
      'X-Model': 'gpt-4o-mini',
      'X-Cluster': 'k8s-prod-eu1',
      'X-Client': 'ShopAssistant/1.2.3',
      'X-Branch': 'release-2024-q3',
      'X-Since': '2024-05-01T10:00:00Z',
      'X-Shop': '1234567890',
      'X-Customer-Id': '550e8400-e29b-41d4-a716-446655440000',
      customerId: 'cus_9s6XKzkNRiz8i3',
    }))
      expect(await echoed(name, value)).toEqual([name, `to ${value}`, []])
  })

  test('credentials go, with a note', async () => {
    for (const [name, value] of Object.entries({
      'X-Api-Key': 'production',
      sid: 'sunshine',
      'X-Auth-Id': 'sunshine',
      appid: '9f86d081884c7d659a2feaa0c55ad015',
      'X-Stage': 'ghp_16C7e42F292c6912E7710c838347Ae178B4a',
      'X-Shop': '550e8400-e29b-41d4-a716-446655440000',
      'X-Gate': 'correct-horse-battery',
      'X-Door': 'Tr0ub4dor',
      'X-Hook': 'https://hooks.example.test/9f86d081884c7d65',
      'X-Project-Key': 'phc_9s6XKzkNRiz8i3',
      'X-Auth-Project-Key': 'PLATFORM',
      'X-Customer-Token': 'sunshine',
      k: 'qWxZpLmRtVbNcKdF',
    }))
      expect(await echoed(name, value)).toEqual([name, 'to [redacted]', [expect.stringContaining('credential')]])
  })
})

test("a word is a credential if the manifest declares it, or if it is an auth function's only value", async () => {
  const components = { securitySchemes: { door: { type: 'apiKey', in: 'header', name: 'X-Door' } } }
  const policy = policyFor(
    describeApi({ '/a': { get: { operationId: 'a' } } }, { components, security: [{ door: [] }] }),
  )
  for (const options of [{ headers: { 'X-Door': 'opensesame' } }, { auth: () => ({ query: { k: 'opensesame' } }) }]) {
    const { toolkit } = await setUp((_, response) => json(response, 'opensesame'), options, policy)
    expect((await toolkit.call('a')).body).toBe('[redacted]')
  }
})

test('a credential that is removed from a shown header is noted too', async () => {
  const { toolkit } = await setUp((_, response) => json(response, {}, 200, { location: SECRET }), { auth: bearer })
  expect((await toolkit.call('listOrders')).notes).toEqual([expect.stringContaining('credential')])
})

test.each(['hex', 'base64', 'base64url'])('a random token in %s is known by its look', (encoding) => {
  const missed = (hash) =>
    Array.from({ length: 1000 }, (_, seed) => createHash(hash).update(`${seed}`).digest(encoding)).filter(
      (k) => credentialsIn({ query: { k } }).length === 0,
    )
  expect(missed('sha256')).toEqual([])
  // A short one can read as words by chance.
  expect(missed('md5').length).toBeLessThan(5)
})
