import { buffer } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { compile } from '../../src/index.js'
import { serveProxy } from '../../src/proxy/index.js'
import { ANY_PORT, listening, send } from '../gateway/support.js'
import { deploy, tokenFor } from '../mcp/harness.js'
import { describeApi } from '../support/describe.js'

export const CREDENTIAL = 'sk_live_51Hx9Qz7Lm2Wv8Rt'

const text = { type: 'string' }
const json = (schema) => ({ content: { 'application/json': { schema } } })
const answering = (operationId, schema, rest = {}) => ({
  operationId,
  responses: { 200: { description: '', ...json(schema) } },
  ...rest,
})
const id = { name: 'id', in: 'path', required: true, schema: text }
const withPin = { properties: { pin: { ...text, 'x-tool-secret': true } } }
const number = (name) => ({ name, in: 'query', schema: { type: 'integer' } })

export const { manifest } = await compile(
  describeApi(
    {
      '/orders': {
        get: answering('listOrders', {}, { parameters: [number('page'), number('limit')] }),
        post: answering('createOrder', {}, { requestBody: json({ type: 'object' }) }),
      },
      '/orders/dump': { get: answering('dumpOrders', {}, { 'x-tool-publish': false }) },
      '/exports': { get: answering('listExports', {}) },
      '/exports?view=all&scope=any': { get: answering('listAllExports', withPin) },
      '/exports?action=dump': { get: answering('dumpExports', {}, { 'x-tool-publish': false }) },
      '/orders/{id}': {
        parameters: [id],
        get: answering('getOrder', {}, { parameters: [{ name: 'X-View', in: 'header', schema: { enum: ['full'] } }] }),
        delete: answering('deleteOrder', {}),
      },
      '/groups/': {
        get: answering('listGroups', {}, { parameters: [number('page')] }),
        post: answering('addGroup', {}),
      },
      '/reports': { get: answering('listReports', {}, { 'x-tool-sensitivity': 'sensitive' }) },
      '/shop': { get: answering('getShop', withPin) },
      '/files/{id}': { get: answering('getFile', text, { parameters: [id] }) },
    },
    {
      servers: [{ url: 'https://api.example.test/v1' }],
      components: {
        securitySchemes: {
          header: { type: 'apiKey', in: 'header', name: 'X-Shop-Key' },
          query: { type: 'apiKey', in: 'query', name: 'api_key' },
        },
      },
      security: [{ header: [] }, { query: [] }],
    },
  ),
  {
    rules: [
      {
        match: { names: ['listOrders'] },
        approve_when: { required: ['limit'], properties: { limit: { minimum: 51 } } },
      },
      { match: { names: ['getFile'] }, require: { properties: { id: { not: { const: 'payroll' } } } } },
    ],
  },
)

export const reader = await tokenFor({ id: 'reader' }, manifest.api.id)
export const writer = await tokenFor({ id: 'writer', grants: ['*'] }, manifest.api.id)

export function answerJson(response, body, headers = {}, status = 200) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers })
  response.end(typeof body === 'string' ? body : JSON.stringify(body))
}

/** The proxy, holding a credential, in front of an API that `answer` plays. `seen` has the API's requests. */
export async function proxied(answer = (_, response) => answerJson(response, {}), options = {}) {
  const seen = []
  const api = await listening(async (request, response) => {
    const { method, url, headers } = request
    seen.push({ method, url, headers, body: String(await buffer(request)) })
    answer(request, response, api.url)
  })
  onTestFinished(api.close)
  const site = await deploy(manifest)
  const { file, trust, grantKeys, approvalKeys, audit, folder } = site
  const proxy = await serveProxy({
    ...{ manifest: file, trust, grantKeys, approvalKeys, audit, state: folder, listen: ANY_PORT, onEvent() {} },
    baseUrl: `${api.url}/v1`,
    auth: { type: 'bearer', token: CREDENTIAL },
    ...options,
  })
  onTestFinished(proxy.close)
  const ask = (line, request) => send(proxy.url, line, { token: reader, ...request })
  const get = (path, init) =>
    fetch(new URL(path, proxy.url), { headers: { authorization: `Bearer ${reader}` }, ...init })
  return { api, site, proxy, seen, ask, get }
}
