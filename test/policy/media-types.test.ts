import { describe, expect, test } from 'vitest'
import { admin } from '../support/policy.js'
import { bodyOf, fromCase, fromPaths, JSON_TYPE, list, object, oneTool, rule } from './support.js'
import { at, codeOfRequest, given, multipart } from './ways.js'

const text = { type: 'string' }
const bytes = { type: 'string', format: 'binary' }
const typed = (type, body) => ({
  headers: { 'content-type': type },
  body: typeof body === 'string' ? body : JSON.stringify(body),
})
const content = (schemas) => ({
  required: true,
  content: Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [type, { schema }])),
})
const [LIST, MERGE, STRATEGIC, APPLY] = [
  'json-patch+json',
  'merge-patch+json',
  'strategic-merge-patch+json',
  'apply-patch+yaml',
].map((name) => `application/${name}`)
const REMOVAL = [{ op: 'remove', path: '/spec/replicas' }]

describe('each declared media type has its own schema', () => {
  test.each([{}, { flattenBody: true }])('built with %j', async (options) => {
    const api = await fromCase('second-body-media-type', options)
    const { request } = api.request('PATCH /gadgets/1', typed(LIST, REMOVAL))
    expect(request).toMatchObject(typed(LIST, REMOVAL))
    expect(codeOfRequest(api, 'PATCH /gadgets/1', typed(MERGE, { a: null }))).toBe('allowed')
    expect(codeOfRequest(api, 'PATCH /gadgets/1', typed(LIST, {}))).toBe('invalid-arguments')
    expect(codeOfRequest(api, 'PATCH /gadgets/1', typed(MERGE, REMOVAL))).toBe('invalid-arguments')
    expect(api.request('POST /posts', typed('application/json', { text: 'a' })).request.headers).toEqual(JSON_TYPE)
    expect(codeOfRequest(api, 'POST /posts', typed('application/json', { text: 1 }))).toBe('invalid-arguments')
    expect(codeOfRequest(api, 'POST /posts', multipart([['text', 'a']]))).toBe('allowed')
  })

  test('a rule holds for one with the same fields, and denies one with others', async () => {
    const holds = { require: at('body.text', { maxLength: 2 }) }
    const api = await fromCase('second-body-media-type', rule(holds, 'addPost'))
    const codes = ['a', 'long'].map((word) =>
      codeOfRequest(api, 'POST /posts', typed('application/json', { text: word })),
    )
    expect(codes).toEqual(['allowed', 'rule-violated'])
    const requestBody = content({
      'application/json': object({ text }),
      'multipart/form-data': object({ text, json: text }),
    })
    const other = await oneTool({ requestBody }, rule(holds))
    expect(codeOfRequest(other, 'POST /things', multipart([['text', 'a']]))).toBe('unsupported-media-type')
  })

  test('one that cannot be compiled or checked is left out, and fails no build', async () => {
    const requestBody = content({
      'application/json': object({ text }),
      'application/xml': object({ text }),
      [MERGE]: { $ref: '#/components/schemas/Broken' },
    })
    const api = await oneTool({ requestBody }, {}, { components: { schemas: { Broken: { type: 'thing' } } } })
    expect(api.policy.tool('op').http.body.alternatives).toBeUndefined()
  })
})

describe('one schema for all kinds of patch', async () => {
  const patching = (schema, options = {}) =>
    fromPaths(
      {
        '/things': {
          patch: {
            operationId: 'op',
            requestBody: content({ [LIST]: schema, [MERGE]: schema, [STRATEGIC]: schema, [APPLY]: schema }),
          },
        },
      },
      options,
    )
  const code = (api, type, body) => codeOfRequest(api, 'PATCH /things', typed(type, body))
  const api = await patching({ type: 'object' })

  test.each([
    [LIST, REMOVAL],
    [MERGE, { spec: null }],
    [STRATEGIC, { spec: { $retainKeys: ['a'] } }],
    [APPLY, { kind: 'Thing' }],
  ])('%s goes on with its own type', (type, body) => {
    expect(api.request('PATCH /things', typed(type, body)).request).toMatchObject(typed(type, body))
  })

  test('what is no such patch is denied', () => {
    expect(code(api, LIST, [{ op: 'erase', path: '/a' }])).toBe('invalid-arguments')
    expect(code(api, APPLY, 'kind: Thing')).toBe('invalid-body')
    expect(code(api, APPLY, { kind: 'a\u0085b' })).toBe('ambiguous-value')
  })

  test('a list cannot get round a schema with fields, or a rule', async () => {
    const bounded = await patching(object({ replicas: { type: 'integer', maximum: 3 } }))
    expect(code(bounded, LIST, REMOVAL)).toBe('invalid-arguments')
    const ruled = await patching({ type: 'object' }, rule({ approve_when: given('body.spec') }))
    expect(code(ruled, LIST, REMOVAL)).toBe('unsupported-media-type')
    expect([{ spec: {} }, { kind: 'a' }].map((body) => code(ruled, APPLY, body))).toEqual([
      'approval-required',
      'allowed',
    ])
  })

  test.each([true, false])('an approval covers the media type (rebuild: %s)', async (rebuild) => {
    const held = await patching({ type: 'object' }, rule({ set: { 'approval-required': true } }))
    for (const type of [MERGE, STRATEGIC])
      expect(held.request('PATCH /things', { ...typed(type, {}), rebuild }).carried).toEqual({
        'header content-type': type,
      })
  })
})

describe('any bytes', async () => {
  const api = await oneTool({ requestBody: bodyOf(bytes, 'application/octet-stream') })

  test.each(['text/plain', 'text/csv; charset=iso-8859-1', 'image/png', 'application/json'])(
    'take %s, which goes on',
    (type) => {
      const { request } = api.request('POST /things', typed(type, '{a'))
      expect([request.headers['content-type'], Buffer.from(request.body).toString()]).toEqual([type, '{a'])
    },
  )

  test.each([
    ['application/x-www-form-urlencoded', '_method=DELETE', 'unsupported-media-type'],
    ['application/json', '{"_method":"DELETE"}', 'method-override'],
    ['application/json', '{"sudo":"root"}', 'impersonation'],
    ['text/plain, application/json', 'a', 'unsupported-media-type'],
  ])('do not take %s with %s', (type, body, code) => {
    expect(codeOfRequest(api, 'POST /things', typed(type, body))).toBe(code)
  })

  test('do not let fields past their schema', async () => {
    const both = await oneTool({
      requestBody: content({ 'application/json': object({ text }), 'application/octet-stream': bytes }),
    })
    const codes = ['image/png', 'text/json', 'application/xml'].map((type) =>
      codeOfRequest(both, 'POST /things', typed(type, { text: 1 })),
    )
    expect(codes).toEqual(['allowed', 'unsupported-media-type', 'unsupported-media-type'])
  })
})

describe('Swagger 2.0', () => {
  const consuming = (consumes, parameter) =>
    oneTool({ consumes, parameters: [parameter] }, {}, { openapi: undefined, servers: undefined, swagger: '2.0' })

  test('`*/*` takes what can be checked', async () => {
    const api = await consuming(['*/*'], { name: 'body', in: 'body', schema: object({ text }) })
    const code = (type, body) => codeOfRequest(api, 'POST /things', typed(type, body))
    expect(['application/json', 'application/yaml'].map((type) => code(type, { text: 'a' }))).toEqual([
      'allowed',
      'allowed',
    ])
    expect(code('application/json', { text: 1 })).toBe('invalid-arguments')
    expect(api.request('POST /things', { body: '{"text":"a=b"}' }).request.headers).toEqual(JSON_TYPE)
    expect(codeOfRequest(api, 'POST /things', { body: '{"text":"a"}' })).toBe('allowed')
    expect(api.request('POST /things', { body: '{"text":"&_method=PUT&"}', rebuild: false }).outcome).toBe('deny')
    expect(code('application/x-protobuf', 'a')).toBe('unsupported-media-type')
  })

  test('a lone file may be the whole body, if that is declared', async () => {
    const file = { name: 'attachment', in: 'formData', type: 'file' }
    const raw = typed('application/octet-stream', 'a')
    const both = await consuming(['multipart/form-data', 'application/octet-stream'], file)
    expect(codeOfRequest(both, 'POST /things', raw)).toBe('allowed')
    expect(codeOfRequest(await consuming(['multipart/form-data'], file), 'POST /things', raw)).toBe(
      'unsupported-media-type',
    )
  })
})

describe('files', async () => {
  const api = await fromCase('upload-filename')
  const sent = ({ request }) => Buffer.from(request.body).toString('latin1')

  test('`contentEncoding: binary` is one', async () => {
    const badges = await fromCase('upload-content-encoding-binary')
    const decision = badges.call('addBadge', { body: { picture: '/wA=' } })
    expect(sent(decision)).toContain('filename="picture"\r\nContent-Type: application/octet-stream\r\n\r\n\xff\0\r\n')
    expect(badges.policy.decideRequest(decision.request, admin).arguments).toEqual({ body: { picture: '/wA=' } })
  })

  test('a call names one with a data URL, which the tool tells of and an approval sees', () => {
    const args = { body: { file: 'data:audio/wav;name=first%20take.wav;base64,YQ==' } }
    const decision = api.call('transcribe', args)
    expect(sent(decision)).toContain('name="file"; filename="first take.wav"\r\nContent-Type: audio/wav\r\n\r\na\r\n')
    expect(decision.arguments).toEqual(args)
    expect(sent(api.policy.decideRequest(decision.request, admin))).toBe(sent(decision))
    expect(api.policy.tool('transcribe').inputSchema.properties.body.description).toContain('data:TYPE;name=NAME')
  })

  test.each(['a/b;name=../x', 'a/b;name=a%0D%0Ab', 'a/b;name=a%22', 'a/b;name=name%3Dx', 'a\r\nX: 1', 'a/b;other=1'])(
    'data:%j is denied',
    (head) =>
      expect(api.call('transcribe', { body: { file: `data:${head};base64,YQ==` } }).code).toBe('invalid-arguments'),
  )

  test('each of a list keeps its own name, and a schema judges the content', async () => {
    const requestBody = bodyOf(object({ files: list({ ...bytes, maxLength: 3 }) }), 'multipart/form-data')
    const many = await oneTool({ requestBody }, { flattenBody: true })
    const decision = many.call('op', { files: ['YQ==', 'data:;name=b.txt;base64,Yg=='] })
    expect(sent(decision).match(/filename="[^"]*"/g)).toEqual(['filename="files"', 'filename="b.txt"'])
    expect(many.call('op', { files: ['data:;name=b;base64,YWJjZA=='] }).code).toBe('invalid-arguments')
    expect(many.policy.tool('op').inputSchema.properties.files.description).toContain('data:TYPE')
  })
})

test("a token in JSON is a third party's where the API has a scheme of its own", async () => {
  const api = await fromCase('body-token-taken-for-credential')
  const body = { url: 'https://directory.example.test', token: 'theirs' }
  expect(api.request('POST /connectors/', typed('application/json', body)).request.body).toBe(JSON.stringify(body))
  expect(api.call('createConnector', { body }).code).toBe('allowed')
  const open = await oneTool({
    requestBody: bodyOf(object({ token: { ...text, description: 'Authentication token' } })),
  })
  expect(open.policy.tool('op').http.credentials).toEqual([{ in: 'body', name: 'token' }])
})
