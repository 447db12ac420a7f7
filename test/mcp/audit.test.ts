import { hash } from 'node:crypto'
import { expect, test } from 'vitest'
import { deploy, manifest, overHttp, REVISIONS, startHttp, tokenFor } from './harness.js'

const credentials = [
  { in: 'body', name: 'token' },
  { in: 'query', name: 'api_key' },
]

async function connect(options) {
  const site = await deploy({ ...manifest, api: { ...manifest.api, credentials } })
  const service = await startHttp(site, { audit: site.audit, ...options })
  const token = await tokenFor({ id: 'agent', grants: ['deleteOrder'] })
  const { call } = await overHttp(service, REVISIONS[0], { token })
  return async (name, args, code, hashed) => {
    // An unknown tool is a protocol error.
    await call(name, args).catch(() => {})
    expect(site.decisions().at(-1)).toMatchObject({ code, argumentsHash: hash('sha256', hashed) })
  }
}

test('a denied call has the hash of its arguments, without credentials or approvals', async () => {
  const denies = await connect({ rateLimit: { requests: 5, seconds: 600 } })
  await denies('createOrder', { body: { sku: 'a', token: 'SECRET' } }, 'grant-required', '{"body":{"sku":"a"}}')
  await denies('getOrder', { id: 7, api_key: 'SECRET', 'toolseal/approval': 'SECRET' }, 'invalid-arguments', '{"id":7}')
  await denies('nothing', { b: 1, a: 2 }, 'unknown-tool', '{"a":2,"b":1}')
  await denies('deleteOrder', { id: '7' }, 'approvals-not-configured', '{"id":"7"}')
  await denies('createOrder', { body: 'token=SECRET' }, 'grant-required', '{}')
  await denies('getOrder', { id: '8' }, 'rate-limited', '{"id":"8"}')
})

test('so has a denied call of a generic tool', async () => {
  const denies = await connect({ toolkit: { mode: 'generic' } })
  const args = {
    endpoint: '/nothing?api_key=SECRET',
    params: { api_key: 'SECRET', page: 2 },
    headers: { Authorization: 'SECRET', 'Toolseal-Approval': 'SECRET' },
  }
  await denies('GET', args, 'unknown-route', '{"endpoint":"/nothing","headers":{},"params":{"page":2}}')
})
