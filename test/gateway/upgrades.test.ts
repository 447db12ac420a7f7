import { expect, onTestFinished, test } from 'vitest'
import { createGateway } from '../../src/gateway/index.js'
import { listening, reader, send, site } from './support.js'

const WAYS_IN = {
  async middleware({ middleware }) {
    const { url, close } = await listening((request, response) =>
      middleware(request, response, () => response.end('{}')),
    )
    onTestFinished(close)
    return async (headers) => (await send(url, 'GET /v1/orders/7', { token: reader, headers })).code
  },
  async protect({ protect }) {
    const handler = protect(() => Response.json({}))
    return async (headers) => {
      const request = new Request('http://127.0.0.1/v1/orders/7', { headers: { 'toolseal-token': reader, ...headers } })
      return (await (await handler(request)).json()).code
    }
  },
}

test.each(Object.keys(WAYS_IN))('%s denies an upgrade, and a Connection that names a header', async (way) => {
  const gateway = await createGateway((await site()).options)
  onTestFinished(gateway.close)
  const codeOf = await WAYS_IN[way](gateway)
  for (const headers of [
    { connection: 'Upgrade', upgrade: 'websocket', 'sec-websocket-key': 'a2V5' },
    { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': 'AAMAAABk' },
    { UPGRADE: 'tcp' },
    { connection: 'keep-alive, Toolseal-Caller' },
  ]) {
    expect(await codeOf(headers), JSON.stringify(headers)).toBe('header-forbidden')
  }
  // Nothing is hidden here, and these are what a proxy in front leaves on an ordinary request.
  for (const headers of [{}, { connection: 'upgrade' }, { 'http2-settings': 'AAMAAABk' }]) {
    expect(await codeOf(headers), JSON.stringify(headers)).toBeUndefined()
  }
})
