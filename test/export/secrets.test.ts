import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratch, toolseal } from '../support/cli.js'
import { describeApi } from '../support/describe.js'

function read(operationId, ...names) {
  const schema = { type: 'object', properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])) }
  return {
    get: { operationId, responses: { 200: { description: 'ok', content: { 'application/json': { schema } } } } },
  }
}

async function build(rule) {
  const folder = scratch()
  const paths = { '/account': read('getAccount', 'email', 'name', 'auth_token'), '/db': read('getDb', 'password') }
  writeFileSync(join(folder, 'api.json'), JSON.stringify(describeApi(paths)))
  writeFileSync(join(folder, 'toolseal.yaml'), JSON.stringify({ rules: [rule] }))
  const { status, stdout, stderr } = await toolseal(folder, 'build', 'api.json', '--out', 'manifest.json')
  const inspect = async (...args) => (await toolseal(folder, 'inspect', 'manifest.json', ...args)).stdout
  return { status, said: stdout + stderr, inspect }
}

test('`build` and `inspect` say which secrets are masked, and which are shown', async () => {
  const { said, inspect } = await build({ match: { names: ['getDb'] }, reveal: ['*'] })
  const overview = await inspect()
  for (const text of [said, overview]) {
    expect(text).toContain('Secrets are masked in 1 tool: getAccount (auth_token)')
    expect(text).toContain('Secrets are shown unmasked in 1 tool: getDb (password)')
  }
  expect(overview).toMatch(/ MASKED +UNMASKED .*\ngetAccount .* auth_token +- .*\ngetDb .* - +password /)
  expect(await inspect('getAccount')).toMatch(/secrets +auth_token: masked/)
  expect(await inspect('getDb')).toMatch(/unmasked +password: secret, and shown/)
})

test('nothing is said to be shown where all is masked', async () => {
  const { status, said, inspect } = await build({ match: { names: ['getAccount'] }, mask: ['email'] })
  expect([status, said]).toEqual([0, expect.stringContaining('getAccount (auth_token, email), getDb (password)')])
  expect(said + (await inspect())).not.toMatch(/unmasked/i)
})

test.each([
  ['email ', 'Write "email"'],
  ['email.', 'Write "email"'],
  ['email,name', 'an entry of its own'],
  ['emial', 'Did you mean "email"?'],
])('mask: ["%s"] fails the build', async (entry, advice) => {
  const { status, said } = await build({ match: { names: ['getAccount'] }, mask: [entry] })
  expect(status).not.toBe(0)
  expect(said).toContain(advice)
})
