import { PassThrough } from 'node:stream'
import { expect, onTestFinished, test, vi } from 'vitest'
import { terminalApprovals } from '../../src/dev/approval.js'
import { serveOnLoopback } from '../../src/dev/servers.js'
import { manifestBytes } from '../../src/manifest/bytes.js'
import { deploy, manifest, overHttp, REVISIONS } from '../mcp/harness.js'

async function atTerminal() {
  const { api } = await deploy()
  const input = Object.assign(new PassThrough(), { isTTY: true })
  const said = []
  const say = (...lines) => said.push(lines.join('\n'))
  const askPerson = terminalApprovals(input, say, new AbortController().signal)
  const server = await serveOnLoopback(
    { manifest, bytes: manifestBytes(manifest), config: { base_url: api.url } },
    { caller: { id: 'dev', grants: ['*'] }, toolkit: {}, say, askPerson, port: 0 },
  )
  onTestFinished(server.close)
  const headers = { authorization: `Bearer ${server.token}` }
  const remove = (id, signal) => fetch(`${server.url}/orders/${id}`, { method: 'DELETE', headers, signal })
  const questions = () => said.filter((text) => text.includes('Approve this call?'))
  const asked = (id) => vi.waitFor(() => expect(questions().at(-1)).toContain(`"id": "${id}"`), 10_000)
  return { api, input, server, remove, questions, asked }
}

test('each call is shown in turn, and only a yes sends it', async () => {
  const { api, input, remove, questions, asked } = await atTerminal()
  const first = remove('a')
  await asked('a')
  const second = remove('b')
  expect(questions()).toHaveLength(1)
  input.write('\n')
  expect((await (await first).json()).code).toBe('approval-declined')
  await asked('b')
  input.write('yes\n')
  expect((await second).status).toBe(200)
  expect(api.lines()).toEqual(['DELETE /orders/b'])
})

test('a yes that was typed before the question does not count, and nor does the end of input', async () => {
  const { api, input, remove, asked } = await atTerminal()
  input.write('yes\n')
  const answer = remove('a')
  await asked('a')
  input.end()
  expect([(await answer).status, (await remove('b')).status, api.lines()]).toEqual([403, 403, []])
})

test('a caller that leaves takes its question away, and a call over MCP is asked too', async () => {
  const { api, input, server, remove, asked } = await atTerminal()
  const leaving = new AbortController()
  remove('a', leaving.signal).catch(() => {})
  await asked('a')
  leaving.abort()
  const { call } = await overHttp({ url: server.mcpUrl }, REVISIONS[0], { token: server.token })
  const result = call('deleteOrder', { id: 'b' })
  await asked('b')
  input.write('y\n')
  expect([(await result).isError ?? false, api.lines()]).toEqual([false, ['DELETE /orders/b']])
})
