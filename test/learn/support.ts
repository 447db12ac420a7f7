import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { serveProxy } from '../../src/proxy/index.js'
import { ANY_PORT, keys, listening, send, tokenFor } from '../gateway/support.js'
import { scratch, toolseal } from '../support/cli.js'

export const OVERLAY = 'learnt.overlay.yaml'

/** An owner's folder, with a description in `api.json`, any further `files`, and a configuration. */
export async function project(description, config = {}, files = {}) {
  const folder = scratch()
  const path = (name) => join(folder, name)
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), typeof content === 'string' ? content : JSON.stringify(content))
  }
  const read = (name) => readFileSync(path(name), 'utf8')
  const run = (...args) => toolseal(folder, ...args)
  const own = { 'api.json': description, 'audit.key': keys.audit.privateKey, 'grants.pub': keys.grants.publicKey }
  for (const [name, content] of Object.entries({ ...own, ...files })) write(name, content)
  write('toolseal.json', { spec: 'api.json', key: 'signing.key', serve: { audit_key: 'audit.key' }, ...config })
  await run('keygen', '--out', 'signing')

  async function build(...flags) {
    const { status, stderr } = await run('build', ...flags)
    expect(status, stderr).toBe(0)
    return JSON.parse(read('manifest.json'))
  }

  /** The proxy on the manifest as it is now. `token` has every grant. */
  async function serve(options) {
    const proxy = await serveProxy({
      ...{ manifest: path('manifest.json'), trust: [path('signing.pub')], grantKeys: [path('grants.pub')] },
      ...{ state: scratch(), listen: ANY_PORT, onEvent() {} },
      audit: { file: path(options.observe ? 'audit.jsonl' : 'enforced.jsonl'), key: path('audit.key') },
      ...options,
    })
    onTestFinished(proxy.close)
    return { ...proxy, token: await tokenFor('agent', ['*'], { aud: proxy.audience }) }
  }

  /** Sends each request, a line or `[line, options]`, to an API that accepts all. It gives `ok` or the refusal's code. */
  async function replay(traffic, options = {}) {
    const api = await listening((_, response) => response.setHeader('content-type', 'application/json').end('{}'))
    onTestFinished(api.close)
    const proxy = await serve({ baseUrl: `${api.url}/v1`, ...options })
    const codes = []
    for (const [line, request] of traffic.map((entry) => [entry].flat())) {
      const answer = await send(proxy.url, line.replace(' ', ' /v1'), { token: proxy.token, ...request })
      codes.push(answer.code ?? 'ok')
    }
    await proxy.close()
    return codes
  }

  async function learn(...flags) {
    const { status, stdout, stderr } = await run('learn', 'audit.jsonl', '--json', ...flags)
    expect(status, stderr).toBe(0)
    return JSON.parse(stdout)
  }

  const refusals = (log) =>
    read(log)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ type, outcome }) => type === 'decision' && outcome !== 'allow')
  return { folder, path, write, read, run, build, serve, replay, learn, refusals }
}

/** One observed run, one `learn` and a rebuild. `codes` are the answers to the same traffic, then to `others`. */
export async function rollOut(description, traffic, { config, files, others = [] } = {}) {
  const site = await project(description, config, files)
  const before = await site.build()
  await site.replay(traffic, { observe: true })
  const report = await site.learn()
  const after = await site.build(...(report.overlay ? ['--overlay', OVERLAY] : []))
  const codes = await site.replay([...traffic, ...others])
  return { ...site, before, after, report, codes: codes.slice(0, traffic.length), others: codes.slice(traffic.length) }
}
