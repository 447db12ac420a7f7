import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { connect } from 'node:net'
import { connect as connectTls } from 'node:tls'
import { expect, test } from 'vitest'
import { createListener, drain, listen } from '../../src/gateway/http/serve.js'
import { ANY_PORT } from '../gateway/support.js'
import { scratch } from '../support/cli.js'
import { selfSigned } from './gateway-support.js'

test('over TLS, a shutdown ends the unused connections and finishes the request in hand', async () => {
  const tls = selfSigned(scratch())
  const server = await createListener({ tls })
  const { port } = new URL(await listen(server, ANY_PORT))
  const address = { host: '127.0.0.1', port: Number(port), ca: readFileSync(tls.cert) }
  const unusedEnds = [connect(address), connectTls(address)].map((unused) => once(unused.resume(), 'close'))
  const inUse = connectTls(address)
  inUse.write('GET / HTTP/1.1\r\nHost: a\r\n\r\n')
  const [, response] = await once(server, 'request')

  const drained = drain(server)
  await Promise.all(unusedEnds)
  response.end('done')
  expect(Buffer.concat(await inUse.toArray()).toString()).toMatch(/^HTTP\/1.1 200.*done$/s)
  await drained
})
