import { randomBytes, randomUUID } from 'node:crypto'
import { createServer } from 'node:http'
import { pipeline } from 'node:stream'
import { DOWNLOAD_MB, RESPONSES } from './shop.mjs'

const megabytes = Array(DOWNLOAD_MB).fill(randomBytes(2 ** 20))
const link = () => `/novel?cursor=${randomBytes(400).toString('hex')}`
/** Keys, a secret and page links that no earlier response had. The links are long, to fill their store early. */
const novel = () => JSON.stringify({ [randomUUID()]: 1, password: randomUUID(), next: link(), previous: link() })

const server = createServer(({ url }, response) => {
  if (url === '/backup') pipeline(megabytes, response.setHeader('content-type', 'application/octet-stream'), () => {})
  else response.setHeader('content-type', 'application/json').end(RESPONSES[url]?.sent ?? novel())
})
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`))
