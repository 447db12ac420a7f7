import { mkdirSync, readFileSync, renameSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { createGateway } from '../../src/gateway/index.js'
import { compile } from '../../src/index.js'
import { departuresOf } from '../../src/pipeline/departures.js'
import { routesOf } from '../../src/pipeline/routes.js'
import {
  ANY_PORT,
  authz,
  reader as authzReader,
  writer as authzWriter,
  description,
  partOf,
  site,
} from '../gateway/support.js'
import { describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { writeSealed } from '../support/seal.js'
import { answerJson, CREDENTIAL, proxied, reader, writer } from './support.js'

const observing = (answer?, options = {}) => proxied(answer, { observe: true, ...options })

describe('the proxy', () => {
  test('sends on what the policy refuses, and says so at the start, in each record and in the metrics', async () => {
    const events = []
    const { ask, seen, site, proxy } = await observing(undefined, {
      ...{ metrics: true, adminListen: ANY_PORT },
      onEvent: ({ code }) => events.push(code),
    })
    const lines = ['GET /v1/orders', 'GET /v1/notes?a=1', 'GET /v1/orders/dump', 'GET /v1/reports']
    for (const line of lines) expect((await ask(line)).status).toBe(200)
    expect((await ask('DELETE /v1/orders/7', { token: writer })).status).toBe(200)
    expect(seen.map(({ method, url }) => `${method} ${url}`)).toEqual([...lines, 'DELETE /v1/orders/7'])
    expect(site.decisions().map(({ mode, code, observed }) => [mode, code, observed])).toEqual([
      ['observe', 'allowed', undefined],
      ...['unknown-route', 'withheld', 'grant-required', 'approval-required'].map((code) => ['observe', code, true]),
    ])
    expect(events).toEqual(['observing'])
    const metrics = await (await fetch(`${proxy.adminUrl}/metrics`)).text()
    expect(metrics).toContain('\ntoolseal_observing 1\n')
    expect(metrics).toContain('code="withheld",observed="true"} 1')
  })

  test('still refuses strangers, floods, and what cannot be read or recorded', async () => {
    const { ask, seen, site } = await observing(undefined, { rateLimit: { requests: 4, seconds: 600 }, maxBody: 9 })
    const answers = [
      await ask('GET /v1/notes', { token: undefined }),
      await ask('GET /v1/orders/../notes'),
      await ask('GET /v1/notes?_method=DELETE'),
      await ask('POST /v1/notes', { body: 'a long body' }),
      await ask('GET /v1/notes', { headers: { upgrade: 'websocket' } }),
      await ask('GET /v1/notes'),
    ]
    renameSync(site.audit.file, `${site.audit.file}.1`)
    mkdirSync(site.audit.file)
    answers.push(await ask('GET /v1/notes', { token: writer }))
    expect(answers.map(({ code }) => code)).toEqual([
      ...['token-missing', 'invalid-url', 'method-override', 'body-too-large', 'header-forbidden'],
      ...['rate-limited', 'audit-unavailable'],
    ])
    expect(seen).toEqual([])
  })

  test('records every observed request of an anonymous caller', async () => {
    const { ask, site } = await observing(undefined, { anonymous: true })
    for (let count = 0; count < 12; count++) await ask('GET /v1/notes', { token: undefined })
    expect(site.decisions()).toHaveLength(12)
  })

  test("sends its own credential, and neither the caller's token nor the caller's credentials", async () => {
    const { ask, seen, site } = await observing()
    const headers = {
      authorization: 'Basic PLANTED',
      cookie: 'a=PLANTED',
      'x-shop-key': 'PLANTED',
      'private-token': 'PLANTED',
    }
    for (const path of ['/v1/notes', '/v1/reports']) {
      const query = `api_key=PLANTED&API_KEY=PLANTED&access_token=PLANTED&copy=${reader}&page_token=2`
      await ask(`GET ${path}?${query}`, { headers: { ...headers, 'x-copy': reader, 'x-mode': 'fast' } })
    }
    expect(seen.map(({ url }) => url)).toEqual(['/v1/notes?page_token=2', '/v1/reports?page_token=2'])
    for (const { headers } of seen)
      expect(headers).toMatchObject({ authorization: `Bearer ${CREDENTIAL}`, 'x-mode': 'fast' })
    const form = { 'content-type': 'application/x-www-form-urlencoded' }
    expect((await ask(`GET /v1/notes/${reader}`)).status).toBe(403)
    expect((await ask('POST /v1/notes', { body: { text: reader } })).status).toBe(403)
    expect((await ask('POST /v1/notes', { body: 'api_key=PLANTED', headers: form })).status).toBe(403)
    expect((await ask('POST /v1/notes', { body: 'text=hello', headers: form })).status).toBe(200)
    for (const text of [JSON.stringify(seen), readFileSync(site.audit.file, 'utf8')]) {
      expect(text).not.toContain('PLANTED')
      expect(text).not.toMatch(partOf(reader))
    }
  })

  test('sends its own key in the place of one that a caller gives under the same name', async () => {
    const { ask, seen } = await observing(undefined, {
      auth: { type: 'apiKey', in: 'query', name: 'appid', value: CREDENTIAL },
    })
    await ask('GET /v1/notes?appid=PLANTED&a=1')
    expect(seen[0].url).toBe(`/v1/notes?a=1&appid=${CREDENTIAL}`)
  })

  test('with no credential, passes the one that a caller brings', async () => {
    const { ask, seen } = await observing(undefined, { auth: undefined })
    await ask('GET /v1/notes?api_key=PLANTED', { headers: { authorization: 'Basic PLANTED' } })
    await ask('GET /v1/notes', { token: undefined, headers: { authorization: `Bearer ${reader}` } })
    expect(seen.map(({ url, headers }) => [url, headers.authorization])).toEqual([
      ['/v1/notes?api_key=PLANTED', 'Basic PLANTED'],
      ['/v1/notes', undefined],
    ])
  })

  test('masks as any tool that the API could take the request for, and lets no mask be written back', async () => {
    const { ask } = await observing((_, response) => answerJson(response, { pin: '1234', password: 'hunter2' }))
    for (const path of ['/v1/shop?a=1', '/v1/SHOP', '/v1//shop'])
      expect(JSON.parse((await ask(`GET ${path}`)).text)).toEqual({ pin: '[redacted]', password: '[redacted]' })
    expect(JSON.parse((await ask('GET /v1/notes')).text)).toEqual({ pin: '1234', password: '[redacted]' })
    expect((await ask('PUT /v1/shop', { body: { pin: '[redacted]' } })).status).toBe(403)
  })
})

test('`serve authz` allows and records it, but for a mask or a body that it cannot see', async () => {
  const place = await site()
  const { manifest } = await compile(description, { rules: [{ match: { names: ['getOrder'] }, mask: ['email'] }] })
  await writeSealed(place.folder, manifest, { serial: 10 }).then(({ trust }) => Object.assign(place.options, { trust }))
  const { ask } = await authz({ ...place.options, audit: place.audit, observe: true })
  const allowed = await ask('POST /v1/refunds', { token: authzWriter, body: { sku: 'a' } })
  expect(allowed).toMatchObject({ status: 200, headers: { 'toolseal-caller': 'writer' } })
  expect((await ask('GET /v1/notes/7', { token: authzReader })).status).toBe(200)
  for (const path of ['/v1/orders/7', '/v1/ORDERS/7'])
    expect((await ask(`GET ${path}`, { token: authzReader })).status).toBe(403)
  expect((await ask('POST /v1/orders', { token: authzReader, state: 'withheld' })).status).toBe(403)
  expect((await ask('GET /v1/notes/7')).status).toBe(401)
  expect(readFileSync(place.audit.file, 'utf8').match(/"observed":true/g)).toHaveLength(2)
})

test('the middleware has no such mode', async () => {
  await expect(createGateway({ ...(await site()).options, observe: true })).rejects.toThrow(/observe/)
})

describe("a refusal's record", () => {
  const recordOf = async (line, request?) => {
    const { ask, site } = await proxied()
    await ask(line, request)
    return site.decisions()[0]
  }

  test('has every departure, and no value', async () => {
    const record = await recordOf('GET /v1/orders?page=VALUE&limit=1&limit=2&sort=VALUE', {
      headers: { 'x-mode': 'VALUE' },
    })
    expect(record).toMatchObject({ api: 'sample-api', method: 'GET', path: '/v1/orders' })
    expect(record.departures).toEqual([
      { kind: 'undeclared', in: 'query', name: 'sort', type: 'string' },
      { kind: 'repeated', in: 'query', name: 'limit' },
      { kind: 'misfit', in: 'query', name: 'page', at: [], keyword: 'type', type: 'string' },
      { kind: 'undeclared', in: 'header', name: 'x-mode' },
    ])
    expect(JSON.stringify(record)).not.toContain('VALUE')
  })

  test.each([
    [
      '/v1/a/web-5d8f7c9b4-x2x9z/v1beta1/IngressClassParameters',
      '/v1/a/web-5d8f7c9b4-x2x9z/v1beta1/IngressClassParameters',
    ],
    ['/v1/hooks/sk_live_51Hx9Qz7Lm2Wv8Rt', '/v1/hooks/[redacted]'],
    ['/v1/hooks/3f786850e387550fdab836ed7e6dc881de23001b', '/v1/hooks/[redacted]'],
    ['/v1/tokens/short/scopes', '/v1/tokens/[redacted]/scopes'],
    ['/v1/a;jsessionid=1', '/v1/[redacted]'],
  ])('has %s as %s', async (path, recorded) => {
    expect((await recordOf(`GET ${path}`)).path).toBe(recorded)
  })

  test('fits a line, whatever was sent', async () => {
    const query = Array.from({ length: 150 }, (_, index) => `${'%01'.repeat(90)}${index}=1`).join('&')
    const record = await recordOf(`GET /v1/${'a/'.repeat(600)}?${query}`)
    expect(JSON.stringify(record).length).toBeLessThan(32_768)
    expect([record.path.at(-1), record.departures.at(-1)]).toEqual(['…', { kind: 'cut' }])
  })

  test('is cut short where nested unions would multiply the work', async () => {
    const link = { type: 'object', properties: { next: { $ref: '#/components/schemas/Link' } } }
    const requestBody = { content: { 'application/json': { schema: link } } }
    const components = { schemas: { Link: { anyOf: [link, { ...link, required: ['last'] }] } } }
    const policy = await policyFor(describeApi({ '/links': { post: { requestBody } } }, { components }))
    const departuresAt = (depth) => {
      const body = `${'{"next":'.repeat(depth)}1${'}'.repeat(depth)}`
      const request = { method: 'POST', url: '/links', headers: { 'content-type': 'application/json' }, body }
      return departuresOf(routesOf(policy), request, undefined)
    }
    expect(departuresAt(2)).toMatchObject([{ at: ['next', 'next'], keyword: 'type', type: 'integer' }])
    expect(departuresAt(30)).toEqual([{ kind: 'cut' }])
  })

  test('has nothing to learn from the request of a stranger', async () => {
    const record = await recordOf('GET /v1/notes', { token: 'wrong' })
    expect([record.path, record.departures]).toEqual(['/v1/notes', undefined])
  })
})
