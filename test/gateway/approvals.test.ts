import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { digestOf, readChallenge, writeChallenge } from '../../src/gateway/approvals/challenge.js'
import { testKeys } from '../support/seal.js'
import { approve, authz, keys, site, tokenFor, writer } from './support.js'

afterEach(() => vi.useRealTimers())

const DELETE = 'DELETE /v1/orders/7'

async function challenged(options = {}) {
  const gateway = await authz({ ...(await site()).options, ...options })
  const answer = await gateway.ask(DELETE, { token: writer })
  return { ...gateway, answer, challenge: answer.challenge }
}

test('a challenge holds the exact call', async () => {
  const { answer, challenge } = await challenged()
  expect(answer).toMatchObject({ status: 403, outcome: 'needs-approval', tool: 'deleteOrder' })
  expect(readChallenge(challenge).call).toEqual({
    api: 'orders',
    caller: 'writer',
    tool: 'deleteOrder',
    route: 'DELETE /orders/{id}',
    arguments: { id: '7' },
  })
})

test('an approval works once, however many requests race with it', async () => {
  const { ask, challenge } = await challenged()
  const approval = await approve(challenge)
  const answers = await Promise.all(Array.from({ length: 10 }, () => ask(DELETE, { token: writer, approval })))
  expect(answers.map(({ code }) => code ?? 'allowed').sort()).toEqual(['allowed', ...Array(9).fill('approval-used')])
})

test('an approval fits no other caller, tool or arguments, and trying does not use it up', async () => {
  const { ask, challenge } = await challenged()
  const approval = await approve(challenge)
  const answers = [
    await ask('DELETE /v1/orders/8', { token: writer, approval }),
    await ask(DELETE, { token: await tokenFor('other', ['*']), approval }),
    await ask('POST /v1/refunds', { token: writer, approval, body: { sku: 'a' } }),
  ]
  expect(answers.map(({ code }) => code)).toEqual(Array(3).fill('approval-mismatch'))
  expect((await ask(DELETE, { token: await tokenFor('writer'), approval })).outcome).toBe('deny')
  expect((await ask(DELETE, { token: writer, approval })).status).toBe(200)
})

test('an approval covers every header that reaches the API, and none that only traces the attempt', async () => {
  const { ask } = await challenged()
  const headers = { authorization: 'Bearer one', 'x-cascade': 'false' }
  const { challenge } = await ask(DELETE, { token: writer, headers: { ...headers, 'x-request-id': '1' } })
  expect(readChallenge(challenge).call.carried).toMatchObject({ 'header x-cascade': 'false' })
  const approval = await approve(challenge)
  const repeat = async (more) => ask(DELETE, { token: writer, approval, headers: { ...headers, ...more } })
  for (const more of [{ 'x-cascade': 'true' }, { 'x-force': '1' }, { authorization: 'Bearer two' }, { cookie: 'a=1' }])
    expect((await repeat(more)).code, JSON.stringify(more)).toBe('approval-mismatch')
  expect((await repeat({ sudo: 'alice' })).code).toBe('impersonation')
  expect((await repeat({ 'x-request-id': '2' })).status).toBe(200)
})

test('an approval covers the body, in any spelling of the same value and no other', async () => {
  const { ask } = await challenged()
  const refund = (body, approval) => ask('POST /v1/refunds', { token: writer, body, approval })
  const approval = await approve((await refund({ sku: 'a', count: 1 })).challenge)
  for (const body of ['{"sku":"a","count":2}', '{"sku":"a","count":900,"count":1}']) {
    expect((await refund(body, approval)).status, body).toBe(403)
  }
  expect((await refund('{ "count": 1, "sku": "\\u0061" }', approval)).status).toBe(200)
})

test('two integers that a double cannot tell apart never share an approval', async () => {
  const { ask } = await challenged()
  const refund = (count, approval) =>
    ask('POST /v1/refunds', { token: writer, body: `{"sku":"a","count":${count}}`, approval })
  const { challenge } = await refund('9007199254740992')
  expect((await refund('9007199254740993', challenge && (await approve(challenge)))).status).toBe(403)
})

test('an altered challenge gets approval only for what the approver saw', async () => {
  const { ask, challenge } = await challenged()
  const { call, scope } = readChallenge(challenge)
  for (const change of [{ arguments: { id: 'harmless' } }, { api: 'staging' }, { route: 'GET /orders/{id}' }]) {
    const approval = await approve(writeChallenge({ call: { ...call, ...change }, scope }))
    expect((await ask(DELETE, { token: writer, approval })).code).toBe('approval-mismatch')
  }
  expect(() => readChallenge(writeChallenge({ call: { ...call, hidden: 1 }, scope }))).toThrow('not a whole challenge')
})

test("only an approver's key approves, and an approval is no token", async () => {
  const { ask, challenge } = await challenged()
  const others = [{ key: keys.grants }, { key: testKeys }, { seconds: 3600 }].map((how) => approve(challenge, how))
  for (const approval of [...(await Promise.all(others)), writer, challenge]) {
    expect(await ask(DELETE, { token: writer, approval })).toMatchObject({ code: 'approval-invalid', challenge })
  }
  expect((await ask('GET /v1/orders/7', { token: await approve(challenge) })).code).toBe('token-invalid')
})

test('an approval expires', async () => {
  const { ask, challenge } = await challenged()
  const approval = await approve(challenge)
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 301_000 })
  expect((await ask(DELETE, { token: writer, approval })).code).toBe('approval-expired')
})

test('a restart cannot replay an approval', async () => {
  const approval = await approve((await challenged()).challenge)
  const { ask } = await challenged()
  const stale = await ask(DELETE, { token: writer, approval })
  expect(stale.code).toBe('approval-stale')
  expect((await ask(DELETE, { token: writer, approval: await approve(stale.challenge) })).status).toBe(200)
})

test('without an approver there is no challenge', async () => {
  const { answer, challenge } = await challenged({ approvalKeys: [] })
  expect([answer.code, challenge]).toEqual(['approvals-not-configured', undefined])
})

test('any arguments survive the challenge, and any cut of it is refused', () => {
  const property = fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.nat(), (args, cut) => {
    const call = { api: 'a', caller: 'c', tool: 't', route: 'r', arguments: args }
    const text = writeChallenge({ call, scope: 's' })
    expect(digestOf(readChallenge(`{"challenge":"${text}"}\r\n`).call)).toBe(digestOf(call))
    expect(() => readChallenge(text.slice(0, cut % text.length))).toThrow('not a whole challenge')
  })
  fc.assert(property, { seed: 7 })
})
