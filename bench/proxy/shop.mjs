// The API behind the proxies: its description, and what it answers.
import { readFileSync } from 'node:fs'
import { descriptions } from '../corpus.mjs'

export const DOWNLOAD_MB = 1024

const order = (id) => ({
  id,
  customer: { name: `Customer ${id}`, email: `customer${id}@example.test` },
  url: `https://shop.example.test/orders/${id}`,
  note: 'Leave it at the door, behind the bicycle.',
  lines: [{ product: 'anvil', quantity: 2, price: 19.99 }],
})
const bytesOf = (value) => Buffer.from(JSON.stringify(value))
const page = (pinOf) =>
  bytesOf({ orders: Array.from({ length: 100 }, (_, id) => ({ ...order(id), pin: id % 10 ? undefined : pinOf(id) })) })
const [issue] = JSON.parse(readFileSync(descriptions.GitHub, 'utf8')).components.examples['issue-items'].value

export const RESPONSES = {
  '/orders': { title: 'A page with no secret', sent: page(() => undefined) },
  '/pickups': {
    title: 'A page with ten secrets in a marked field',
    sent: page((id) => String(471100 + id)),
    masked: page(() => '[redacted]'),
  },
  '/order': { title: 'One object', sent: bytesOf(order(1)) },
  '/issues': { title: "Five of GitHub's example of an issue", sent: bytesOf(Array(5).fill(issue)) },
  '/archive': { title: 'Two hundred of them', sent: bytesOf(Array(200).fill(issue)) },
}

const json = (schema) => ({ 'application/json': { schema } })
const giving = (operationId, content) => ({ operationId, responses: { 200: { description: '', content } } })
const pickups = { properties: { orders: { items: { properties: { pin: { 'x-tool-secret': true } } } } } }
const newOrder = { type: 'object', properties: { note: { type: 'string' } } }

export const description = {
  openapi: '3.1.0',
  info: { title: 'Shop', version: '1' },
  paths: {
    '/orders': { get: giving('listOrders', json({})) },
    '/pickups': { get: giving('listPickups', json(pickups)) },
    '/order': {
      get: giving('getOrder', json({})),
      post: { ...giving('createOrder', json({})), requestBody: { content: json(newOrder) } },
    },
    '/issues': { get: giving('listIssues', json({})) },
    '/archive': { get: giving('listArchive', json({})) },
    '/novel': { get: giving('getNovel', json({})) },
    '/backup': { get: giving('getBackup', { 'application/octet-stream': {} }) },
  },
}
