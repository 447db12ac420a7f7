import { expect, test } from 'vitest'
import { compile } from '../../src/index.js'
import { describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'
import { failure } from './support.js'

const neighbours = { '/files/{id}': { get: {} }, '/{a}/{b}/{c}': { get: {} } }
const unpublished = { 'x-tool-publish': false }
const dangling = { $ref: '#/nowhere' }

test.each([
  ['keys beside a $ref for all paths', { $ref: '#/x-paths', '/files/dump': { get: unpublished } }, '/files/dump'],
  ['a path item that cannot be read', { ...neighbours, '/files/dump': dangling }, '/files/dump'],
  ['an empty $ref', { ...neighbours, '/files/dump': { get: { $ref: null } } }, '/files/dump'],
  [
    'an operation for any method',
    { ...neighbours, '/files/dump': { 'x-amazon-apigateway-any-method': {} } },
    '/files/dump',
  ],
  [
    'an unreadable parameter that may span segments',
    { ...neighbours, '/admin/{p}': { get: { ...unpublished, parameters: [dangling] } } },
    '/admin/1/x',
  ],
  [
    'an unreadable parameter of a :variable',
    { ...neighbours, '/admin/:id/x': { get: { ...unpublished, parameters: [dangling] } } },
    '/admin/1/x',
  ],
])('%s does not let a request fall through to a neighbour', async (_, paths, url) => {
  const policy = await policyFor(describeApi(paths, { 'x-paths': neighbours }), { skipInvalid: true })
  const codeOf = (target) => policy.decideRequest({ method: 'GET', url: target }, { id: 'agent' }).code
  expect([codeOf('/files/7'), codeOf(url)]).toEqual(['allowed', 'withheld'])
})

test('an unquoted $ref in YAML is an error that says to quote it', async () => {
  const yaml = 'openapi: 3.1.0\npaths:\n  /x:\n    get:\n      $ref: #/x-ops/hidden\n'
  expect((await failure(compile(yaml))).message).toMatch(/in quotes/)
})

test('a path item cannot loosen what its $ref says', async () => {
  const description = describeApi(
    { '/x': { $ref: '#/x-item', 'x-tool-publish': true } },
    { 'x-item': { ...unpublished, get: {} } },
  )
  expect((await failure(compile(description))).diagnostics).toContainEqual(
    expect.objectContaining({ code: 'operation-invalid' }),
  )
})
