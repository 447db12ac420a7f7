// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the configuration's variables
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { loadConfig } from '../../src/config/load.js'
import { connectionOf } from '../../src/upstream/connection.js'
import { deploy, overStdio, REVISIONS } from '../mcp/harness.js'
import { scratch, toolseal } from '../support/cli.js'
import { describeApi } from '../support/describe.js'
import { answerJson, CREDENTIAL, proxied } from './support.js'

const env = { KEY: CREDENTIAL }
const QUERY_KEY = { type: 'apiKey', in: 'query', name: 'appid', value: '${KEY}' }

function fileWith(text) {
  const file = join(scratch(), 'toolseal.yaml')
  writeFileSync(file, typeof text === 'string' ? text : JSON.stringify(text))
  return file
}

describe('auth in the configuration', () => {
  test('the proxy sends each provider of a list, and no key comes back', async () => {
    const config = fileWith({ auth: [QUERY_KEY, { type: 'basic', username: 'me', password: '${KEY}' }] })
    const echo = (request, response) => answerJson(response, { asked: request.url })
    const { get, seen } = await proxied(echo, { config, env, auth: undefined })
    expect(await (await get('/v1/orders/7')).json()).toEqual({ asked: '/v1/orders/7?appid=[redacted]' })
    expect(seen[0].url).toBe(`/v1/orders/7?appid=${CREDENTIAL}`)
    expect(seen[0].headers.authorization).toBe(`Basic ${btoa(`me:${CREDENTIAL}`)}`)
  })

  test('the proxy renews an OAuth token that the API refuses', async () => {
    let issued = 0
    const answer = ({ url, headers }, response) => {
      if (url === '/token') answerJson(response, { access_token: `issued-token-${++issued}` })
      else answerJson(response, {}, {}, headers.authorization === 'Bearer issued-token-2' ? 200 : 401)
    }
    const issuer = await proxied(answer)
    const client = { client_id: 'shop', client_secret: '${KEY}', client_auth: 'body' }
    const request = { scopes: ['read'], parameters: { audience: '${AUDIENCE}' } }
    const config = fileWith({ auth: { type: 'oauth2', token_url: '${ISSUER}/token', ...client, ...request } })
    const variables = { ...env, ISSUER: issuer.api.url, AUDIENCE: 'orders' }
    const { get } = await proxied(answer, { config, env: variables, auth: undefined })
    expect((await get('/v1/orders/7')).status).toBe(200)
    expect(Object.fromEntries(new URLSearchParams(issuer.seen[1].body))).toEqual({
      ...{ grant_type: 'client_credentials', client_id: 'shop', client_secret: CREDENTIAL },
      ...{ scope: 'read', audience: 'orders' },
    })
  })

  test('serve mcp sends a key in the query', async () => {
    const site = await deploy()
    const { call } = await overStdio(site, REVISIONS[0], ['-c', fileWith({ auth: QUERY_KEY })], { env })
    await call('getOrder', { id: '7' })
    expect(site.api.lines()).toEqual([`GET /orders/7?appid=${CREDENTIAL}`])
  })

  test('an option wins, and what it replaces needs no variable', () => {
    const config = { auth: { type: 'bearer', token: '${UNSET}' } }
    const auth = { type: 'bearer', token: 'own' }
    expect(connectionOf({ config, env, auth }).auths).toEqual([auth])
    expect(connectionOf({ config, env, auth: [] }).auths).toEqual([])
    expect(connectionOf({ config, env, headers: { Authorization: 'Bearer own' } }).auths).toEqual([])
    expect(() => connectionOf({ config, env, headers: { Accept: '*/*' } })).toThrow('variable UNSET')
  })

  test.each(['query', 'header', 'cookie', 'body'])(
    'a key in the %s is no argument, and no value is built in',
    async (place) => {
      const folder = scratch()
      const schema = { type: 'object', properties: { appid: { type: 'string' }, city: { type: 'string' } } }
      const post =
        place === 'body'
          ? { requestBody: { content: { 'application/json': { schema } } } }
          : { parameters: [{ name: 'appid', in: place, required: true, schema: { type: 'string' } }] }
      writeFileSync(join(folder, 'api.json'), JSON.stringify(describeApi({ '/weather': { post } })))
      const built = async (auth) => {
        expect((await toolseal(folder, 'build', 'api.json', '-c', fileWith({ auth }))).status).toBe(0)
        return readFileSync(join(folder, 'manifest.json'), 'utf8')
      }
      const input = (text) => JSON.stringify(JSON.parse(text).tools[0].inputSchema)
      expect(input(await built([]))).toContain('"appid":')
      const manifest = await built([{ ...QUERY_KEY, in: place, value: `${CREDENTIAL}\${UNSET}` }])
      expect(input(manifest)).not.toContain('"appid":')
      expect(manifest).not.toContain(CREDENTIAL)
    },
  )

  test.each([
    [`auth: Bearer ${CREDENTIAL}`, '`auth` needs a `type` that is one of bearer, basic, apiKey, oauth2.'],
    ['auth:', '`auth` needs a `type`'],
    [`auth: [{ type: bearer, token ${CREDENTIAL} }]`, '`auth.0` has an unknown key. Its keys are type, token.'],
    ['auth: { type: bearer, token: " " }', '`auth.token` must not be empty.'],
    ['auth: { type: bearer }', "property 'token'"],
    [`auth: { type: apiKey, in: path, name: a, value: ${CREDENTIAL} }`, '`auth.in` must be header or query'],
    ['auth: { type: apiKey, in: query, name: "${NAME}", value: a }', 'cannot have a variable in its `name`'],
  ])('%s is refused, with no value shown', async (text, message) => {
    const { diagnostics } = await loadConfig(fileWith(text)).catch((error) => error)
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining(message), line: 1 }])
    expect(JSON.stringify(diagnostics)).not.toContain(CREDENTIAL)
  })
})
