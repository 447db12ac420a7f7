import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { readChallenge } from '../../src/gateway/approvals/challenge.js'
import { signApproval } from '../../src/gateway/approvals/token.js'
import { createCore } from '../../src/gateway/core.js'
import { signGrant } from '../../src/gateway/grant.js'
import { serveAuthz } from '../../src/gateway/http/authz.js'
import { readPrivateKey } from '../../src/gateway/keys.js'
import { compile } from '../../src/index.js'
import { generateKeyPair } from '../../src/seal/index.js'
import { scratch } from '../support/cli.js'
import { describeApi } from '../support/describe.js'
import { writeSealed } from '../support/seal.js'

const responses = { 204: { description: 'Done' } }
const id = { name: 'id', in: 'path', required: true, schema: { type: 'string' } }
const order = { type: 'object', properties: { sku: { type: 'string' }, count: { type: 'integer' } }, required: ['sku'] }
const requestBody = { required: true, content: { 'application/json': { schema: order } } }

export const description = describeApi(
  {
    '/orders': { post: { operationId: 'createOrder', requestBody, responses } },
    '/orders/dump': { get: { operationId: 'dumpOrders', 'x-tool-publish': false, responses } },
    '/orders/{id}': {
      parameters: [id],
      get: {
        operationId: 'getOrder',
        parameters: [{ name: 'limit', in: 'query', schema: { type: 'integer' } }],
        responses,
      },
      delete: { operationId: 'deleteOrder', responses },
    },
    '/orders/{id}/cancel': { post: { operationId: 'cancelOrder', parameters: [id], responses } },
    '/reports': { get: { operationId: 'getReports', 'x-tool-sensitivity': 'sensitive', responses } },
    '/notes': {
      delete: {
        operationId: 'deleteNotes',
        'x-tool-approval-required': false,
        requestBody: { ...requestBody, required: false },
        responses,
      },
    },
    '/refunds': { post: { operationId: 'refund', 'x-tool-approval-required': true, requestBody, responses } },
  },
  {
    info: { title: 'Orders', version: '1' },
    servers: [{ url: 'https://api.example.test/v1' }],
    components: { securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'api_key' } } },
    security: [{ key: [] }],
  },
)

export const { manifest } = await compile(description)
export const audience = manifest.api.id

export const keys = {
  grants: await generateKeyPair(),
  approver: await generateKeyPair(),
  audit: await generateKeyPair(),
}

export async function tokenFor(caller, grants = [], { key = keys.grants, aud = audience, seconds = 3600 } = {}) {
  return signGrant({ id: caller, grants }, aud, await readPrivateKey(key.privateKey), seconds)
}

export const reader = await tokenFor('reader')
export const writer = await tokenFor('writer', ['*'])
/** Matches the start of any part of these tokens. A bare `eyJ` would match a random signature now and then. */
export const partOf = (...tokens) =>
  new RegExp(tokens.flatMap((token) => token.split('.').map((part) => part.slice(0, 12))).join('|'))

export async function approve(challenge, { key = keys.approver, seconds = 300 } = {}) {
  return signApproval(readChallenge(challenge), await readPrivateKey(key.privateKey), seconds)
}

/** A folder with a sealed manifest and a key pair for each purpose, and the options and flags that use them. */
export async function site(folder = scratch()) {
  const { file, trust } = await writeSealed(folder, manifest, { serial: 10 })
  const path = (name) => join(folder, name)
  for (const [name, pair] of Object.entries(keys)) {
    writeFileSync(path(`${name}.key`), pair.privateKey)
    writeFileSync(path(`${name}.pub`), pair.publicKey)
  }
  const events = []
  const options = {
    manifest: file,
    trust,
    state: path('state'),
    grantKeys: [path('grants.pub')],
    approvalKeys: [path('approver.pub')],
    onEvent: (event) => events.push(event),
  }
  const flags = [file, '--trust', ...trust, '--trust-grants', path('grants.pub')]
  flags.push('--trust-approvals', path('approver.pub'), '--state', path('state'))
  return { folder, path, events, options, flags, audit: { file: path('audit.jsonl'), key: path('audit.key') } }
}

export async function coreFor(options) {
  const core = await createCore(options)
  onTestFinished(core.close)
  return core
}

export const ANY_PORT = { host: '127.0.0.1', port: 0 }

/** Asks in Envoy's convention. `state` is what the proxy says of the body, and `null` says nothing. */
export function subrequest(origin, line, { state = 'forwarded', ...options } = {}) {
  return send(origin, state ? line.replace(' ', ` /.toolseal-body/${state}`) : line, options)
}

/** A gateway in this process. */
export async function authz(options, serveOptions = {}) {
  const core = await createCore(options)
  const service = await serveAuthz(core, { proxy: 'envoy', listen: ANY_PORT, ...serveOptions })
  onTestFinished(service.close)
  const ask = (line, options) => subrequest(service.url, line, options)
  return { core, ...service, ask }
}

export async function listening(handler) {
  const server = createServer(handler)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => server.close().closeAllConnections()
  return { url: `http://127.0.0.1:${server.address().port}`, port: server.address().port, close }
}

/** Unlike `fetch`, this sends the path as it is written. */
export async function send(origin, line, { token, approval, body, chunked, headers } = {}) {
  const [method, path] = line.split(' ')
  const text = typeof body === 'object' ? JSON.stringify(body) : body
  const all = {
    'toolseal-token': token,
    'toolseal-approval': approval,
    'content-type': text && 'application/json',
    ...(chunked ? { 'transfer-encoding': 'chunked' } : { 'content-length': text && Buffer.byteLength(text) }),
    ...headers,
  }
  const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined))
  const outgoing = request(origin, { method, path, headers: given, agent: false, maxHeaderSize: 1 << 20 })
  const [response] = await once(outgoing.on('error', () => {}).end(text), 'response')
  const answer = Buffer.concat(await response.toArray()).toString()
  const isProblem = response.headers['content-type'] === 'application/problem+json' && answer
  return { ...(isProblem && JSON.parse(answer)), status: response.statusCode, headers: response.headers, text: answer }
}
