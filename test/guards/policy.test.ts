import { expect, test } from 'vitest'
import {
  bodyOf,
  fromPaths,
  GUARDED,
  inPath,
  JSON_TYPE,
  list,
  object,
  oneTool,
  query,
  routes,
  rule,
} from '../policy/support.js'
import { admin, reader } from '../support/policy.js'
import { ALLOWED, denied } from './support.js'

const string = { type: 'string' }

test('an approval that names nobody is none', async () => {
  const { call } = await oneTool({ 'x-tool-approval-required': true })
  expect(call('op', {}, admin, { approvedBy: 'ada' }).code).toBe('approved')
  expect(call('op', {}, admin, { approvedBy: '' }).outcome).toBe('needs-approval')
})

test('arguments are limited in values and in characters, however little memory they take', async () => {
  const { call } = await oneTool({ requestBody: bodyOf(list({})) })
  const decide = (count, item) => call('op', { body: Array(count).fill(item) })
  expect(decide(1000, 'a'.repeat(1000))).toMatchObject(ALLOWED)
  expect(decide(250_000, 1)).toMatchObject(denied('limit-exceeded', 'values in the arguments'))
  expect(decide(49, 'a'.repeat(1024 * 1024))).toMatchObject(denied('limit-exceeded', 'characters in the arguments'))
})

test('a rule that reads one value does not judge a list by its first item', async () => {
  const require = { properties: { role: { enum: ['user'] } } }
  const operation = { parameters: [query('role')], requestBody: bodyOf(object({ role: list('string') })) }
  const { call } = await oneTool(operation, rule({ require }))
  expect(call('op', { role: 'user', body: { role: ['user'] } })).toMatchObject(ALLOWED)
  const both = call('op', { role: 'user', body: { role: ['user', 'admin'] } })
  expect(both).toMatchObject(denied('ambiguous-value', 'as one value'))
})

test('a bracketed field cannot stand in for the one that a rule reads', async () => {
  const require = { properties: { role: { enum: ['user'] } } }
  const requestBody = bodyOf(object({ 'role[x]': string, note: string }), 'application/x-www-form-urlencoded')
  const { call } = await oneTool({ parameters: [query('role')], requestBody }, rule({ require }))
  expect(call('op', { role: 'user', body: { note: 'a' } })).toMatchObject(ALLOWED)
  expect(call('op', { role: 'user', body: { 'role[x]': 'user' } })).toMatchObject(
    denied('ambiguous-value', 'could take'),
  )
})

test('a parsed response that nests too deep is not passed on', async () => {
  const { policy } = await fromPaths({ '/a/{id}': { get: { operationId: 'op', parameters: [inPath('id')] } } })
  const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}{"password":"hunter2"}${'}'.repeat(depth)}`)
  expect(JSON.stringify(policy.mask('op', nested(200)))).toContain('{"password":"[redacted]"}')
  expect(() => policy.mask('op', nested(300))).toThrow(expect.objectContaining({ code: 'response-unmaskable' }))
})

test('a tool that is closed anyway does not name its secrets, or offer to reveal them', async () => {
  const schema = object({ pin: { ...string, 'x-tool-secret': true } })
  const responses = { 200: { description: '', content: { 'application/json': { schema } } } }
  const { call } = await oneTool({ responses })
  expect(call('op', {}, reader)).toMatchObject({
    code: 'grant-required',
    reasons: [expect.not.stringContaining('pin')],
  })
})

test('a rule that reads the body is not judged without it', async () => {
  const require = { properties: { body: { properties: { role: { enum: ['user'] } } } } }
  const { request } = await oneTool({ requestBody: bodyOf(object({ role: string })) }, rule({ require }))
  expect(request('POST /things', { headers: JSON_TYPE, body: '{"role":"user"}' })).toMatchObject(ALLOWED)
  const unseen = request('POST /things', { headers: JSON_TYPE, uncheckedBody: true })
  expect(unseen).toMatchObject(denied('unchecked-body', 'reads the body'))
})

test("a host's malformed question is denied, with its cause", async () => {
  const { policy, call, request } = await oneTool({ requestBody: { ...bodyOf(object({})), required: false } })
  expect([call('op', {}), request('POST /things')]).toMatchObject([ALLOWED, ALLOWED])
  expect(call('op', 7)).toMatchObject(denied('invalid-arguments', 'The arguments must be an object'))
  expect(call(7, {})).toMatchObject(denied('unknown-tool', '`tool` is a name'))
  expect(request('POST /things', { headers: JSON_TYPE, body: {} })).toMatchObject(
    denied('not-evaluated', 'parsed value'),
  )
  for (const malformed of [{ url: '/things' }, { method: 'POST', url: new URL('https://api.example.test/things') }])
    expect(policy.decideRequest(malformed, admin)).toMatchObject(denied('not-evaluated', 'both are strings'))
})

test('advice on a spelling names only a tool that the caller can use', async () => {
  const { request } = await routes({ '/branches/{branch}': ['getBranch', GUARDED] })
  const adviceTo = (caller) => request('GET /branches/fix/typo', { rebuild: false }, caller)
  expect(adviceTo(admin)).toMatchObject(denied('unknown-route', 'This is getBranch'))
  expect(adviceTo(reader).code).toBe('unknown-route')
  expect(adviceTo(reader).reasons.join()).not.toContain('getBranch')
})
