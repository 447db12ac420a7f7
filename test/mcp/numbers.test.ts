import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test } from 'vitest'
import { bin } from '../support/cli.js'
import { deploy, startHttp, tokenFor } from './harness.js'

const CASES = [
  ['1.123456789012345678', /body\.n.*rounding/],
  ['1e-400', /body\.n.*rounding/],
  ['9007199254740993', /body\.n.*rounded/],
  ['6.022e23', /\\"ok\\":true/],
  ['"é 1.123456789012345678"', /\\"ok\\":true/],
]
const SENT = ['{"n":6.022e+23}', '{"n":"é 1.123456789012345678"}']

/** Written by hand, since the official client would round the number first. */
const callWith = (number) =>
  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"createOrder","arguments":{"body":{"n":${number}}}}}`
const bodiesAt = ({ api }) => api.requests.map(({ body }) => String(body))

test('over HTTP, an argument is sent as it was written, or denied', async () => {
  const site = await deploy()
  const { url } = await startHttp(site)
  const authorization = `Bearer ${await tokenFor({ id: 'agent', grants: ['*'] })}`
  const headers = { authorization, 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
  for (const [number, answer] of CASES)
    expect(await (await fetch(url, { method: 'POST', headers, body: callWith(number) })).text()).toMatch(answer)
  expect(bodiesAt(site)).toEqual(SENT)
})

test('over standard I/O too, however a line is divided', async () => {
  const site = await deploy()
  const flags = ['--trust', ...site.trust, '--base-url', site.api.url, '--grant', '*']
  const child = spawn(process.execPath, [bin, 'serve', 'mcp', site.file, ...flags])
  onTestFinished(() => void child.kill())
  const lines = createInterface({ input: child.stdout })
  const ask = async (message) => {
    for (const byte of Buffer.from(`${message}\n`)) child.stdin.write(Buffer.of(byte))
    return (await once(lines, 'line'))[0]
  }
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } }
  await ask(JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params }))
  for (const [number, answer] of CASES) expect(await ask(callWith(number))).toMatch(answer)
  expect(bodiesAt(site)).toEqual(SENT)
})
