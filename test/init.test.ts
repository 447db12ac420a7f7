// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the configuration's variables
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { variableStem } from '../src/cli/init/auth.js'
import { loadConfig } from '../src/config/load.js'
import { folderWith } from './compile/support.js'
import { deploy, launch, REVISIONS } from './mcp/harness.js'
import { bin, toolseal } from './support/cli.js'

const ORDERS = { 'api.yaml': readFileSync('examples/orders.yaml', 'utf8') }

test('after init, build, grant and both servers need no flags', async () => {
  const { api } = await deploy()
  const folder = folderWith(ORDERS)
  const { stdout } = await toolseal(folder, 'init', 'api.yaml', '--base-url', `${api.url}/v1`)
  expect(stdout).toContain('export ORDERS_TOKEN=')
  const file = join(folder, 'toolseal.yaml')
  // Free ports, and every example that is a comment.
  writeFileSync(
    file,
    readFileSync(file, 'utf8')
      .replace(/:918\d/g, ':0')
      .replace(/^( *)# (?=\w+:| )/gm, '$1'),
  )
  expect(await loadConfig(file)).toMatchObject({ rules: [{}], serve: { rate_limit: '600/m' } })
  expect((await toolseal(folder, 'build')).status).toBe(0)
  const token = (await toolseal(folder, 'grant', 'agent-7')).stdout.trim()

  const env = { ORDERS_TOKEN: 'orders-secret' }
  const server = spawn(process.execPath, [bin, 'serve', 'proxy', '--json'], { cwd: folder, env })
  onTestFinished(() => void server.kill())
  const started = String(await once(server.stdout, 'data'))
  expect(started).not.toMatch(/:918\d\b/)
  const { url } = JSON.parse(started)
  const status = async (headers) => (await fetch(`${url}/v1/orders/7`, { headers })).status
  expect([await status({}), await status({ authorization: `Bearer ${token}` })]).toEqual([401, 200])
  const { call, client } = await launch(['serve', 'mcp', '-c', file], REVISIONS[0], { env })
  await call('getOrder', { orderId: '7' })
  await client.close()
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill('Bearer orders-secret'))

  server.kill()
  await once(server, 'exit')
  expect(readFileSync(join(folder, 'audit.jsonl'), 'utf8')).toContain('agent-7')
  const git = (...args) => execFileSync('git', args, { cwd: folder, encoding: 'utf8', stdio: 'pipe' })
  git('init')
  expect(git('ls-files', '--others', '--exclude-standard', 'keys').match(/\w+\.(key|pub)/g)).toEqual(
    ['approver', 'audit', 'grants', 'signing'].map((name) => `${name}.pub`),
  )
})

async function proposed(rest, ...flags) {
  const paths = { '/a': { get: {} } }
  const head = rest.swagger ? {} : { openapi: '3.1.0', servers: [{ url: 'https://shop.example.test/v1' }] }
  const folder = folderWith({ 'a.json': JSON.stringify({ ...head, info: { title: 'Shop API' }, paths, ...rest }) })
  const { stderr } = await toolseal(folder, 'init', 'a.json', ...flags)
  return { ...(await loadConfig(join(folder, 'toolseal.yaml'))), stderr }
}

const BEARER = { type: 'bearer', token: '${SHOP_TOKEN}' }
const key = (place, name, description) => ({ type: 'apiKey', in: place, name, description })
const sent = (place, name, value = '${SHOP_API_KEY}') => ({ type: 'apiKey', in: place, name, value })
const oauth = (tokenUrl) => ({ type: 'oauth2', flows: { clientCredentials: { tokenUrl } } })
const CLIENT = { type: 'oauth2', client_id: '${SHOP_CLIENT_ID}', client_secret: '${SHOP_CLIENT_SECRET}' }

test.each([
  [{ a: { type: 'http', scheme: 'Bearer' } }, undefined, BEARER],
  [
    { a: { type: 'http', scheme: 'basic' } },
    [{}, { a: [] }],
    { type: 'basic', username: '${SHOP_USERNAME}', password: '${SHOP_PASSWORD}' },
  ],
  [{ a: key('query', 'appid') }, undefined, sent('query', 'appid')],
  [{ a: key('query', 'k'), b: key('header', 'Sudo'), c: key('header', 'X-Key') }, undefined, sent('header', 'X-Key')],
  [{ a: key('query', 'k'), unused: key('header', 'X-Key') }, [{ a: [] }], sent('query', 'k')],
  [{ a: key('header', 'authorization', 'Bearer Token authentication') }, undefined, BEARER],
  [
    { a: key('header', 'Authorization', 'Must be prepended with "token".') },
    undefined,
    sent('header', 'Authorization', 'token ${SHOP_TOKEN}'),
  ],
  [{ a: key('header', 'Authorization') }, undefined, sent('header', 'Authorization', '${SHOP_AUTHORIZATION}')],
  [
    { 'app-id': key('header', 'A'), secret: key('cookie', 'b') },
    [{ 'app-id': [], secret: [] }],
    [sent('header', 'A', '${SHOP_APP_ID_API_KEY}'), sent('cookie', 'b', '${SHOP_SECRET_API_KEY}')],
  ],
  [
    { a: oauth('/token') },
    [{ a: ['read'] }],
    { ...CLIENT, token_url: 'https://shop.example.test/token', scopes: ['read'] },
  ],
  [{ a: { type: 'oauth2', flows: { authorizationCode: { tokenUrl: '/token' } } } }, undefined, BEARER],
  [{ a: { type: 'http', scheme: 'digest' } }, undefined, undefined],
  [{ a: { type: 'oauth2' }, b: { type: 'openIdConnect' } }, [{ a: [], b: [] }], BEARER],
  [{ a: key('header', 'API Key') }, undefined, undefined],
  [{}, undefined, undefined],
])('the schemes %j, with the security %j', async (securitySchemes, security, auth) => {
  const config = await proposed({ components: { securitySchemes }, security })
  expect(config.auth).toEqual(auth)
  expect(config.stderr.includes('names no credential')).toBe(auth === undefined)
})

test('the credential that opens the most operations is chosen', async () => {
  const needs = (name) => ({ get: { security: [{ [name]: [] }] } })
  const components = { securitySchemes: { a: key('header', 'A'), b: key('query', 'b') } }
  const { auth } = await proposed({ components, paths: { '/a': needs('a'), '/b': needs('b'), '/c': needs('b') } })
  expect(auth).toEqual(sent('query', 'b'))
})

test('Swagger 2.0 with no host gets a variable for its base URL, and a word on its base path', async () => {
  const securityDefinitions = { a: { type: 'oauth2', flow: 'application', tokenUrl: 'https://id.example.test/t' } }
  const swagger = { swagger: '2.0', basePath: '/api/v1', securityDefinitions }
  const told = expect.stringContaining('sit under /api/v1')
  expect(await proposed(swagger)).toMatchObject({ base_url: '${SHOP_URL}', auth: CLIENT, stderr: told })
  expect((await proposed(swagger, '--base-url', 'https://shop.example.test')).stderr).toEqual(told)
  expect((await proposed(swagger, '--base-url', 'https://shop.example.test/api/v1')).stderr).toBe('')
  expect((await proposed(swagger, '--base-url', 'http://shop.example.test/api/v1')).stderr).toContain('plain HTTP')
})

test('a variable that is already set is pointed out, with the server that would get it', async () => {
  vi.stubEnv('SHOP_TOKEN', 'for-another')
  onTestFinished(() => void vi.unstubAllEnvs())
  const { stderr } = await proposed({ components: { securitySchemes: { a: { type: 'http', scheme: 'bearer' } } } })
  expect(stderr).toMatch(/^SHOP_TOKEN is already set.*shop.example.test/)
})

test("a description's text adds no variable and no key", async () => {
  const name = 'a\nserve: { anonymous: true }'
  const securitySchemes = { a: oauth('https://a.test/t'), b: oauth('https://a.test/t?${HOME}'), c: key('query', name) }
  const { auth, serve, base_url } = await proposed({
    ...{ info: { title: name }, servers: [{ url: 'https://a.test/${HOME}' }], components: { securitySchemes } },
    security: [{ a: ['${HOME}'], c: [] }],
  })
  expect(JSON.stringify([auth, base_url])).not.toContain('HOME')
  expect([auth[1].name, serve.anonymous]).toEqual([name, undefined])
  expect((await proposed({ components: { securitySchemes }, security: [{ b: [] }] })).auth).toEqual(BEARER)
})

test.each([
  ['GitHub v3 REST API', 'GITHUB'],
  ['Swagger Petstore - OpenAPI 3.0', 'PETSTORE'],
  ['Météo France', 'METEO_FRANCE'],
  ['1Password Connect', 'API_1PASSWORD_CONNECT'],
  ['Toolseal Signing', 'API_TOOLSEAL_SIGNING'],
  ['天気', 'API'],
])('the variables of "%s" start with %s', (title, stem) => {
  expect(variableStem(title)).toBe(stem)
})

test.each([
  [{ 'toolseal.json': '{}' }, 'api.yaml', 'toolseal.json exists'],
  [{ 'keys/audit.pub': 'mine' }, 'api.yaml', 'no keys/audit.key'],
  [{ 'other.json': '{}' }, 'other.json', 'not an OpenAPI description'],
  [{}, 'missing.yaml', 'no such file'],
  [{}, '-', 'give a file or a URL'],
  [{}, 'api.yaml --base-url shop.example.test', '--base-url takes'],
  [{}, 'api.yaml --base-url https://me:pw@shop.example.test', '--base-url takes'],
])('with %j, `init %s` writes nothing', async (files, line, message) => {
  const folder = folderWith({ ...ORDERS, ...files })
  const before = readdirSync(folder, { recursive: true })
  const { status, stderr } = await toolseal(folder, 'init', ...line.split(' '))
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)])
  expect(readdirSync(folder, { recursive: true })).toEqual(before)
})

test("keys that are there are kept, and so is another program's manifest.json", async () => {
  const folder = folderWith({ ...ORDERS, 'manifest.json': '{"name":"an app"}' })
  await toolseal(folder, 'keygen')
  const kept = () => ['keys/signing.key', 'manifest.json'].map((name) => readFileSync(join(folder, name), 'utf8'))
  const before = kept()
  const { stdout, stderr } = await toolseal(folder, 'init', 'api.yaml', '--json')
  expect(JSON.parse(stdout)).toMatchObject({
    keys: ['keys/grants', 'keys/approver', 'keys/audit'],
    variables: ['ORDERS_TOKEN'],
  })
  expect(stderr).toContain('keys/signing.key')
  expect((await toolseal(folder, 'build')).stdout).toContain('toolseal-manifest.json.sig')
  rmSync(join(folder, 'toolseal.yaml'))
  expect((await toolseal(folder, 'init', 'api.yaml')).status).toBe(0)
  expect(kept()).toEqual(before)
})

test('after init, a delete over MCP is held, and its link is enough to approve it', async () => {
  const { api } = await deploy()
  const folder = folderWith(ORDERS)
  await toolseal(folder, 'init', 'api.yaml', '--base-url', `${api.url}/v1`)
  await toolseal(folder, 'build')
  const serve = ['serve', 'mcp', '-c', join(folder, 'toolseal.yaml'), '--grant', 'deleteOrder']
  const { client } = await launch(serve, REVISIONS[0], { env: { ORDERS_TOKEN: 'orders-secret' } })
  const remove = async () => JSON.stringify(await client.callTool({ name: 'deleteOrder', arguments: { orderId: '7' } }))
  const [link] = /http:[^ ]+\/calls\/\w+/.exec(await remove())
  expect(api.requests).toEqual([])
  expect((await toolseal(folder, 'approvals', 'approve', link, '--yes')).status).toBe(0)
  await remove()
  expect(api.requests).toMatchObject([{ method: 'DELETE' }])
  await client.close()
  expect((await toolseal(folder, 'approvals', 'show', link)).stderr).toContain('for a new link')

  writeFileSync(join(folder, 'page.yaml'), 'serve: { mcp: { approvals_listen: "127.0.0.1:0" } }')
  expect((await toolseal(folder, 'approvals', '-c', 'page.yaml')).stderr).toContain('Give --url')
  const hook = ['--approvals-webhook', `${api.url}/hook`, '--listen', '127.0.0.1:0', '--base-url', api.url]
  const keys = ['--trust', 'keys/signing.pub', '--trust-grants', 'keys/grants.pub', '-c', 'page.yaml']
  const { stderr } = await toolseal(folder, 'serve', 'proxy', 'manifest.json', ...hook, ...keys)
  expect(stderr).toContain('has a webhook for held calls, but no page')
})

test('build names the base URL that calls will go to, without its password or the value of a variable', async () => {
  const folder = folderWith(ORDERS)
  await toolseal(folder, 'init', 'api.yaml', '--base-url', 'http://127.0.0.1:3000/v1')
  for (const command of ['build', 'inspect'])
    expect((await toolseal(folder, command)).stdout).toContain('Base URL: http://127.0.0.1:3000/v1, from base_url\n')
  const ofTool = async (...args) => (await toolseal(folder, 'inspect', ...args, 'getOrder')).stdout
  expect(await ofTool()).toMatch(/base URL +http:\/\/127\.0\.0\.1:3000\/v1, from base_url\n/)
  expect(await ofTool('manifest.json')).toMatch(/base URL +https:\/\/[^\s,]+\n/)
  writeFileSync(join(folder, 'other.yaml'), 'base_url: "https://ada:pw@${HOME}/v1"')
  const { stdout } = await toolseal(folder, 'build', 'api.yaml', '-c', 'other.yaml')
  expect(stdout).toContain('Base URL: https://${HOME}/v1, from base_url\n')
})

test("an exported map has the configured base URL as it is written, and a named manifest's has its own", async () => {
  const folder = folderWith(ORDERS)
  await toolseal(folder, 'init', 'api.yaml', '--base-url', 'http://127.0.0.1:3000/v1')
  await toolseal(folder, 'build')
  const baseUrls = async (...args) => {
    const { stdout } = await toolseal(folder, 'export', '--format', 'map', ...args)
    return [...new Set(JSON.parse(stdout).map(({ baseUrl }) => baseUrl))]
  }
  expect(await baseUrls()).toEqual(['http://127.0.0.1:3000/v1'])
  expect(await baseUrls('manifest.json')).toEqual([expect.stringMatching(/^https:/)])
  writeFileSync(join(folder, 'other.yaml'), 'manifest: manifest.json\nbase_url: "https://ada:pw@${HOME}/v1"')
  expect(await baseUrls('-c', 'other.yaml')).toEqual(['https://${HOME}/v1'])
})

test('after init, several MCP hosts run at once, and audit finds the log of each', async () => {
  const { api } = await deploy()
  const folder = folderWith(ORDERS)
  await toolseal(folder, 'init', 'api.yaml', '--base-url', `${api.url}/v1`)
  await toolseal(folder, 'build')
  async function host(caller) {
    const serve = ['serve', 'mcp', '-c', join(folder, 'toolseal.yaml'), '--caller', caller]
    const { call, client } = await launch(serve, REVISIONS[0], { env: { ORDERS_TOKEN: 'orders-secret' } })
    await call('getOrder', { orderId: '7' })
    return client
  }
  for (const client of await Promise.all(['ann', 'bob'].map(host))) await client.close()
  await (await host('cyd')).close()
  const { status, stdout, stderr } = await toolseal(folder, 'audit', '--summary')
  expect([status, stdout.match(/ann|bob|cyd/g).sort()]).toEqual([0, ['ann', 'bob', 'cyd']])
  expect(stderr.match(/audit-mcp[\w.-]+/g)).toEqual(['audit-mcp.jsonl', 'audit-mcp.host-2.jsonl'])
})

test('each command that reads the manifest finds it, and says when the policy was edited since', async () => {
  const folder = folderWith(ORDERS)
  const run = (line) => toolseal(folder, ...line.split(' '))
  await run('init api.yaml')
  await run('build')
  const lines = ['inspect', 'search keys of an order', 'export --format openai', 'grant a']
  for (const line of lines) {
    const { status, stderr } = await run(line)
    expect([status, stderr], line).toEqual([0, expect.not.stringContaining('config-mismatch')])
  }
  expect((await run('search delete order')).stdout).toMatch(/^deleteOrder/)
  expect((await run('search gone.json order')).stderr).toContain('[file-unreadable]')
  expect((await run('search manifest.json')).stderr).toContain('Give keywords')
  appendFileSync(join(folder, 'toolseal.yaml'), 'roles: { reader: { allow: [{ match: { effects: [read] } }] } }')
  for (const line of [...lines, 'inspect --role reader', 'grant a --role reader'])
    expect((await run(line)).stderr, line).toContain('warning [config-mismatch]')
})

test.each(['serve proxy', 'check --tool a', 'grant a', 'audit', 'approvals', 'inspect', 'learn'])(
  'in the wrong folder, `%s` says that it found no configuration',
  async (line) => {
    const folder = folderWith({ 'empty.yaml': 'serve: {}' })
    expect((await toolseal(folder, ...line.split(' '))).stderr).toContain('None is in use')
    expect((await toolseal(folder, ...line.split(' '), '-c', 'empty.yaml')).stderr).toMatch(/in the configuration\.\n/)
  },
)

test('a misspelt choice in the configuration gets the nearest one', async () => {
  const tests = 'tests: [{ name: a, tool: getOrder, expect: needs_approval }]'
  const folder = folderWith({ ...ORDERS, 'toolseal.yaml': `spec: api.yaml\n${tests}` })
  expect((await toolseal(folder, 'test')).stderr).toContain('Did you mean "needs-approval"?')
})
