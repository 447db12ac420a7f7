// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the configuration has its own ${VARIABLE} syntax
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { assertBuiltWith } from '../../src/config/assert-built-with.js'
import { builtWith } from '../../src/config/built-with.js'
import { findConfig } from '../../src/config/find.js'
import { loadConfig } from '../../src/config/load.js'
import { connectionOf } from '../../src/upstream/connection.js'
import { scratch, toolseal } from '../support/cli.js'

const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url))

function written(name, text, folder = scratch()) {
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

const connection = {
  kind: 'openapi',
  spec: 'api.yaml',
  base_url: '${URL}',
  operations: { block: ['a'] },
  headers: { A: '${B}' },
}

test.each([
  [
    'c.yaml',
    '\ufeffkind: openapi\r\nspec: api.yaml\r\nbase_url: ${URL}\r\noperations: { block: [a] }\r\nheaders:\r\n  A: ${B}\r\n',
  ],
  ['cr.yaml', 'kind: openapi\rspec: api.yaml\rbase_url: ${URL}\roperations: { block: [a] }\rheaders:\r  A: ${B}\r'],
  ['c.json', JSON.stringify(connection, null, '\t')],
  [
    'c.toml',
    '\ufeffkind = "openapi"\r\nspec = "api.yaml"\nbase_url = "${URL}"\n[operations]\nblock = ["a"]\n[headers]\nA = "${B}"',
  ],
])('%s is read, with paths relative to it', async (name, text) => {
  const file = written(name, text)
  expect(await loadConfig(file)).toEqual({ ...connection, spec: join(file, '../api.yaml') })
})

test('a URL stays a URL, and a file of comments is an empty configuration', async () => {
  const file = written('c.yaml', 'spec: https://example.test/a.json\noverlays: [o.yaml]')
  expect(await loadConfig(file)).toEqual({ spec: 'https://example.test/a.json', overlays: [join(file, '../o.yaml')] })
  expect(await loadConfig(written('c.yaml', '# nothing yet\n'))).toEqual({})
})

test.each([
  ['c.yaml', 'operations:\n  blok: [a]', { code: 'config-unknown-key', line: 2, column: 3 }, '"block"?'],
  ['c.json', '{\n "rule": [] }', { code: 'config-unknown-key', line: 2, column: 2 }, '"rules"?'],
  ['c.toml', 'baseurl = "a"', { code: 'config-unknown-key', pointer: '/baseurl' }, '"base_url"?'],
  ['c.yaml', 'rules:\n- match: {}\n  set: { x-tool-publish: false }', { line: 3 }, '"publish"?'],
  ['c.yaml', 'rules:\n- match: {}\n  set: { publish: no }', { code: 'config-invalid', line: 3 }, 'true or false'],
  ['c.yaml', 'rules:\n- set: {}', { code: 'config-invalid', line: 2 }, 'match'],
  ['c.toml', '\n', { code: 'config-syntax' }, 'empty'],
  ['c.yaml', 'kind: graphql', { code: 'config-invalid' }, 'openapi'],
  ['c.json', '{"rules": [],\n"rules": []}', { code: 'config-syntax', line: 2 }, 'duplicate key'],
  ['c.yaml', 'operations: { allow: [*_list] }', { code: 'config-syntax' }, 'quotes'],
  ['c.yaml', 'rules: &a [*a]', { code: 'config-invalid' }, 'cycle'],
  ['c.yaml', 'headers: { A: [hunter2] }', { code: 'config-invalid' }, 'a string'],
  ['c.yaml', 'headers:\n  A: "hunter2" x', { code: 'config-syntax', line: 2 }, 'parsed'],
  ['c.yaml', 'headers:\n  A: !hunter2', { code: 'config-syntax', line: 2 }, 'quotes'],
  ['c.yaml', 'headers: { Authorization Bearer hunter2 }', { code: 'config-invalid' }, 'header'],
  ['c.toml', '[headers]\nA = hunter2', { code: 'config-syntax', line: 2 }, 'parsed'],
])('%s holding %j is refused, without showing a value', async (name, text, expected, message) => {
  const error = await loadConfig(written(name, text)).catch((thrown) => thrown)
  expect(error.diagnostics).toMatchObject([{ ...expected, message: expect.stringContaining(message) }])
  expect(JSON.stringify([error.message, error.diagnostics])).not.toContain('hunter2')
})

test("a folder's configuration is found unless there are two", () => {
  const folder = scratch()
  expect(findConfig(folder)).toBeUndefined()
  const file = written('toolseal.toml', '', folder)
  expect(findConfig(folder)).toBe(file)
  written('toolseal.yml', '', folder)
  expect(() => findConfig(folder)).toThrow(/more than one/)
})

test('variables are filled in once, and a missing one fails by name', () => {
  const config = { base_url: '${URL}/v2', headers: { A: 'Bearer ${B}' } }
  const URL = 'http://127.0.0.1:1'
  const resolveConnection = (config, env) => connectionOf({ config, env })
  expect(resolveConnection(config, { URL, B: '$&${URL}\n' })).toEqual({
    auths: [],
    baseUrl: `${URL}/v2`,
    headers: { A: 'Bearer $&${URL}' },
  })
  for (const B of [undefined, '', ' ']) expect(() => resolveConnection(config, { URL, B })).toThrow(/variable B/)
  expect(() => resolveConnection(config, { URL, B: 'a\r\nX: b' })).toThrow(
    /^The value of the header A has a line break/,
  )
  expect(() => resolveConnection(config, { URL: 'localhost:1', B: 'b' })).toThrow(/http or https/)
  expect(() => resolveConnection({ headers: { A: '${B:-c}' } }, {})).toThrow(/\$\{NAME\}/)
})

test('the digests follow meaning, and a server refuses other filters or rules', async () => {
  const rules = [
    { match: { methods: ['get'] }, set: { publish: false } },
    { match: {}, require: { required: ['a'] } },
  ]
  const manifest = { builtWith: await builtWith({ operations: { allow: ['a.b', 'c'] }, rules }) }
  const respelled = [rules[1], { set: { publish: false }, override: false, match: { methods: ['GET'] } }]
  expect(await builtWith({ operations: { allow: ['c', 'a_b', 'c'], block: [] }, rules: respelled })).toEqual(
    manifest.builtWith,
  )
  expect(await builtWith({ operations: {}, rules: [] })).toBeUndefined()
  for (const config of [{}, { rules }]) expect(() => assertBuiltWith(config, manifest)).not.toThrow()
  for (const config of [{ rules: rules.slice(1) }, { operations: { block: ['a.b', 'c'] } }]) {
    expect(() => assertBuiltWith(config, manifest)).toThrow(expect.objectContaining({ code: 'config-mismatch' }))
  }
  expect(() => assertBuiltWith({ rules }, {})).toThrow(expect.objectContaining({ code: 'config-mismatch' }))
})

test('the example builds with no variable set, and flags filter it further', async () => {
  const folder = scratch()
  const built = await toolseal(
    folder,
    'build',
    '-c',
    example('toolseal.yaml'),
    '--exclude-method',
    'delete',
    '--exclude-path',
    '/orders/search',
  )
  expect(built).toMatchObject({ status: 0, stderr: expect.not.stringContaining('warning') })
  const text = readFileSync(join(folder, 'manifest.json'), 'utf8')
  expect(JSON.parse(text).tools.map(({ name }) => name)).toEqual([
    'createOrder',
    'createRefund',
    'getOrder',
    'listOrders',
  ])
  expect(text).not.toContain('ORDERS_')
})

test("the manual's configuration is the example", () => {
  expect(readFileSync(example('../docs/configuration.md'), 'utf8')).toContain(
    readFileSync(example('toolseal.yaml'), 'utf8'),
  )
})

test("the manual's rules and overlay build against the example", async () => {
  const manual = readFileSync(example('../docs/configuration.md'), 'utf8')
  const blocks = [...manual.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text)
  const [rules, overlay] = ['rules:', 'overlay:'].map((start) => blocks.find((text) => text.startsWith(start)))
  const folder = scratch()
  written('toolseal.yaml', rules, folder)
  written('guard.yaml', overlay, folder)
  expect(
    await toolseal(folder, 'build', example('orders.yaml'), '-c', 'toolseal.yaml', '--overlay', 'guard.yaml'),
  ).toMatchObject({
    status: 0,
  })
  const { tools } = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'))
  const having = (annotation) => tools.filter(({ annotations }) => annotations[annotation]).map(({ name }) => name)
  expect(having('requiresApproval')).toEqual(['createOrder', 'createRefund'])
  expect(having('destructive')).toEqual(['createRefund', 'deleteOrder'])
})
