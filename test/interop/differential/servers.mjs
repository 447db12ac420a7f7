// Answers each request with what a framework makes of it. Usage: node servers.mjs express4|express|fastify PORT
import { createRequire } from 'node:module'

const require = createRequire(new URL('../../../.interop/differential/', import.meta.url))
const [framework, port] = process.argv.slice(2)
const ROUTES = [
  ['get', '/v1/records', 'listRecords'],
  ['get', '/v1/records/export', 'exportRecords'],
  ['get', '/v1/records/:name', 'getRecord'],
  ['get', '/v1/records/:name/log', 'getLog'],
  ['post', '/v1/users', 'createUser'],
  ['post', '/v1/pay', 'pay'],
  ['post', '/v1/uploads', 'upload'],
]

/** The fields that a handler finds once it has copied the body, inherited ones included. */
function copied(value) {
  if (Array.isArray(value)) return value.map(copied)
  if (typeof value !== 'object' || value === null) return value
  const found = Object.create(null)
  const copy = Object.assign({}, value)
  for (const key in copy) found[key] = copied(copy[key])
  return found
}

const echo = (operation) => (request, response) => {
  const { params, query, headers, cookies, body } = request
  response.send({
    operation,
    name: params.name,
    query,
    shop: headers['x-shop'],
    region: cookies.region,
    body: copied(body),
  })
}

if (framework === 'fastify') {
  const app = require('fastify')()
  app.register(require('@fastify/cookie'))
  app.register(require('@fastify/formbody'))
  app.register(require('@fastify/multipart'), { attachFieldsToBody: 'keyValues' })
  for (const [method, path, operation] of ROUTES) app[method](path, echo(operation))
  await app.listen({ port: Number(port), host: '127.0.0.1' })
} else {
  const express = require(framework)
  const app = express()
  app.use(
    require('cookie-parser')(),
    express.json(),
    express.urlencoded({ extended: true }),
    require('multer')().none(),
  )
  for (const [method, path, operation] of ROUTES) app[method](path, echo(operation))
  app.use((_error, _request, response, _next) => response.sendStatus(400))
  app.listen(Number(port), '127.0.0.1')
}
