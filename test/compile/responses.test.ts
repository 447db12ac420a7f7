import { expect, test } from 'vitest'
import { compile } from '../../src/index.js'
import { describeApi } from '../support/describe.js'
import { failure, json, operation, toolOf } from './support.js'

const nowhere = { $ref: '#/nowhere' }
const withHeader = { headers: { ETag: {} } }
const withSecret = json({ properties: { hint: { type: 'string', 'x-tool-secret': true } } })

test.each([nowhere, { 200: nowhere }, { 200: json({}), 201: { content: nowhere } }])(
  'a success that cannot be read fails the build: %j',
  async (responses) => {
    expect((await failure(operation('/x', { responses }))).code).toBe('reference-unresolved')
  },
)

test('a part of the responses that cannot be read hides no other', async () => {
  const responses = {
    200: { ...json({ type: 'string' }), headers: nowhere },
    400: nowhere,
    404: { ...withHeader, content: nowhere },
    default: withSecret,
  }
  const { tool } = await operation('/x', { responses })
  expect(tool).toMatchObject({
    outputSchema: { type: 'string' },
    responseHeaders: ['etag'],
    policy: { secrets: ['$.hint'] },
  })
})

test('a shared Swagger response has the media types of each operation', async () => {
  const get = (operationId, type) => ({
    get: { operationId, produces: [type], responses: { 200: { $ref: '#/responses/Text' } } },
  })
  const { openapi: _, ...rest } = describeApi({ '/a': get('a', 'text/csv'), '/b': get('b', 'text/plain') })
  const { manifest } = await compile({ ...rest, swagger: '2.0', responses: { Text: { schema: { type: 'string' } } } })
  expect(['a', 'b'].map((name) => toolOf(manifest, name).http.accept)).toEqual(['text/csv', 'text/plain'])
})
