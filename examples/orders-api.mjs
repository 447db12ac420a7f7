// A small API to try Toolseal on: the reads and the delete of orders.yaml. `node orders-api.mjs [port]`
import { createServer } from 'node:http'

const KEY = 'demo-key'
// Like many real APIs, it sends a secret that its description does not mention.
const orders = new Map([['7', { id: '7', sku: 'tea', status: 'open', payment: { client_secret: 'pay_7_secret' } }]])

function answer({ method, url, headers }) {
  if (headers.authorization !== `Bearer ${KEY}`) return [401, { error: `The key is ${KEY}.` }]
  const [path] = url.split('?')
  if (method === 'GET' && path === '/v1/orders') return [200, [...orders.values()]]
  const id = /^\/v1\/orders\/(\w+)$/.exec(path)?.[1]
  if (method === 'GET' && orders.has(id)) return [200, orders.get(id)]
  if (method === 'DELETE' && orders.delete(id)) return [204]
  return [404, { error: 'Not found.' }]
}

const server = createServer((request, response) => {
  const [status, body] = answer(request)
  response.writeHead(status, body && { 'content-type': 'application/json' }).end(body && JSON.stringify(body))
})
server.listen(Number(process.argv[2] ?? 9170), '127.0.0.1', () =>
  console.log(`The orders API is at http://127.0.0.1:${server.address().port}/v1`),
)
