import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { connect as connectTls, createServer as createTlsServer } from 'node:tls'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { expect, onTestFinished } from 'vitest'
import { listening } from '../gateway/support.js'
import { answerJson, CREDENTIAL } from '../proxy/support.js'
import { bin, scratch } from '../support/cli.js'
import { startServer } from './gateway-support.js'

const { resolve } = createRequire(new URL('../../.interop/clients/', import.meta.url))
export const loadClient = (name) => import(pathToFileURL(resolve(name)).href)

/** Passes connections on to a port on loopback, and keeps what went each way. With `tls` both sides speak it. */
async function tap(url, tls) {
  const port = Number(new URL(url).port)
  const [cert, key] = tls ? [readFileSync(tls.cert), readFileSync(tls.key)] : []
  const connections = []
  function relay(near) {
    const far = tls ? connectTls({ host: '127.0.0.1', port, ca: cert }) : connect(port, '127.0.0.1')
    const kept = { requests: [], responses: [] }
    connections.push(kept)
    pipeline(near, far, near, () => {})
    near.setNoDelay().on('data', (chunk) => kept.requests.push(chunk))
    far.setNoDelay().on('data', (chunk) => kept.responses.push(chunk))
  }
  const server = tls ? createTlsServer({ cert, key }, relay) : createServer(relay)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const text = (way) => Buffer.concat(connections.flatMap((kept) => kept[way])).toString('latin1')
  return { url: url.replace(`:${port}`, `:${server.address().port}`), text }
}

/**
 * An owner's folder, worked with the real command: it has keys, the `files`, and the manifest that `toolseal.yaml` gives.
 * That file takes the API's address and credential from `API_URL` and `API_TOKEN`.
 */
export async function deployment(files, buildFlags = []) {
  const folder = scratch()
  const write = (name, content) =>
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content))
  const run = async (...args) =>
    (await promisify(execFile)(process.execPath, [bin, ...args], { cwd: folder, maxBuffer: 2 ** 26 })).stdout.trim()
  const build = (...flags) => run('build', '--id', 'api', '--key', 'signing.key', ...buildFlags, ...flags)
  for (const [name, content] of Object.entries(files)) write(name, content)
  await Promise.all(['signing', 'grants', 'approver', 'audit'].map((name) => run('keygen', '--out', name)))
  await build()
  const grant = (id, ...flags) => run('grant', id, '--key', 'grants.key', '--audience', 'api', ...flags)
  const token = await grant('agent', '--grant', '*')

  function approve(refusal) {
    write('refusal.json', refusal)
    return run('approve', 'refusal.json', '--key', 'approver.key', '--yes')
  }

  /**
   * Starts `toolseal serve proxy` in front of `api`, which has a `url`, a `token` and perhaps `tls`. `url` is where
   * callers go. Both sides are overheard, for `expectTokensApart`.
   */
  async function serve(api, flags = [], log = 'audit.jsonl') {
    const behind = await tap(api.url, api.tls)
    const env = { API_URL: behind.url, API_TOKEN: api.token, NODE_EXTRA_CA_CERTS: api.tls?.cert }
    const trust = ['--trust', 'signing.pub', '--trust-grants', 'grants.pub', '--trust-approvals', 'approver.pub']
    const tls = api.tls ? ['--tls-cert', api.tls.cert, '--tls-key', api.tls.key] : []
    const all = ['manifest.json', ...trust, ...tls, '--audit', log, '--audit-key', 'audit.key', ...flags]
    const program = await startServer('proxy', all, [], { cwd: folder, env })
    onTestFinished(() => program.stop('SIGKILL'))
    const before = await tap(program.url, api.tls)
    function expectTokensApart() {
      const holds = (text) => ({ callers: text.includes(token), apis: text.includes(api.token) })
      expect(holds(before.text('requests') + before.text('responses'))).toEqual({ callers: true, apis: false })
      expect(holds(behind.text('requests'))).toEqual({ callers: false, apis: true })
    }
    return { ...program, url: before.url, expectTokensApart }
  }

  /** Turns an observed log into an overlay, and builds with it. */
  async function learn(log) {
    await run('learn', log, '--trust', 'audit.pub', '--id', 'api', '--out', 'learnt.yaml')
    await build('--overlay', 'learnt.yaml')
  }

  return { folder, token, write, run, build, grant, approve, serve, learn }
}

/** A configuration for `deployment`. */
export const configuration = (spec, rest = {}) => ({
  spec,
  base_url: `\${API_URL}`,
  auth: { type: 'bearer', token: `\${API_TOKEN}` },
  ...rest,
})

/** An API that `answer` plays for those who have its token. `seen` has each request's method and target. */
export async function mockApi(answer) {
  const server = await listening((request, response) => {
    api.seen.push(`${request.method} ${request.url}`)
    if (request.headers.authorization === `Bearer ${api.token}`) answer(request, response, api)
    else response.writeHead(401).end()
  })
  onTestFinished(server.close)
  const api = { url: server.url, token: CREDENTIAL, seen: [] }
  return api
}

/** Five issues, two to a page. GitHub's links name a repository by its number, and add a cursor. */
export function pagedAsGitHub({ url, headers }, response) {
  const query = new URL(url, 'http://api').searchParams
  const start = Number(atob(query.get('after') ?? '').replace('cursor:', ''))
  query.set('page', String(start / 2 + 2))
  query.set('after', btoa(`cursor:${start + 2}`))
  const link = `<http://${headers.host}/repositories/1/issues?${query}>; rel="next"`
  const issues = [1, 2, 3, 4, 5].slice(start, start + 2).map((number) => ({ number }))
  answerJson(response, issues, start < 4 ? { link } : {})
}
