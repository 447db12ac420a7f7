import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compile, diffManifests } from '../../src/index.js'
import { describeApi } from '../support/describe.js'
import { bodyOf, fromPaths, object, oneTool } from './support.js'
import { codeOfRequest } from './ways.js'

const optional = (place, name, schema) => ({ name, in: place, schema })
const SCOPE = { components: { schemas: { Scope: { enum: ['own'] } } } }
const parameters = [
  optional('header', 'X-Scope', { $ref: '#/components/schemas/Scope' }),
  optional('header', 'X-Cascade', { type: 'boolean' }),
  optional('header', 'X-Ids', { type: 'array', items: { type: 'integer' } }),
  optional('header', 'X-Broken', { type: 'string', pattern: '(' }),
  optional('cookie', 'view', { enum: ['short'] }),
]

describe.each([{}, { flattenBody: true }])('optional headers and cookies, built with %j', (options) => {
  test.each([
    [{}, 'allowed'],
    [{ 'x-scope': 'own', 'x-cascade': 'true', 'x-ids': ['1', '2'], cookie: 'other=1; view=short' }, 'allowed'],
    [{ 'X-Scope': 'all' }, 'invalid-arguments'],
    [{ 'x-scope': ['own', 'all'] }, 'repeated-parameter'],
    [{ 'x-scope': 'own, all' }, 'invalid-arguments'],
    [{ x_scope: 'all' }, 'ambiguous-value'],
    [{ 'x.scope': 'all' }, 'ambiguous-value'],
    [{ 'x-ids': '1,a' }, 'invalid-arguments'],
    [{ 'x-broken': 'a' }, 'invalid-arguments'],
    [{ cookie: 'view=full' }, 'invalid-arguments'],
    [{ cookie: 'view=short; view=full' }, 'repeated-parameter'],
    [{ cookie: 'View=full' }, 'undeclared-parameter'],
  ])('%j is %s', async (headers, code) => {
    const { request } = await oneTool({ parameters }, options, SCOPE)
    for (const rebuild of [true, false]) expect(request('POST /things', { headers, rebuild }).code).toBe(code)
  })
})

test.each([
  [['own'], ['own', 'all'], 'loosened', 'input-widened'],
  [['own', 'all'], ['own'], 'tightened', 'input-narrowed'],
])("a header's enum going from %j to %j is %s", async (was, is, direction, code) => {
  const build = async (values) => {
    const paths = { '/things': { get: { parameters: [parameters[0]] } } }
    return (await compile(describeApi(paths, { components: { schemas: { Scope: { enum: values } } } }))).manifest
  }
  const diff = diffManifests(await build(was), await build(is))
  expect([...diff.loosened, ...diff.tightened]).toEqual(diff[direction])
  expect(diff[direction]).toMatchObject([{ code, at: 'X-Scope' }])
})

test.each([
  ['header', 'é'],
  ['header', 'a\tb'],
  ['cookie', 'a"b'],
])('a %s with the value %j has one answer, whether or not the request is rebuilt', async (place, value) => {
  const declared = { name: 'note', in: place, required: true, style: place === 'cookie' ? 'cookie' : undefined }
  const { call, request } = await oneTool({ parameters: [{ ...declared, schema: { type: 'string' } }] })
  const headers = place === 'header' ? { note: value } : { cookie: `note=${value}` }
  const codes = [call('op', { note: value }), request('POST /things', { headers, rebuild: false })].map((d) => d.code)
  expect(codes).toEqual(['invalid-arguments', 'invalid-arguments'])
})

test('a request has one outcome, whether or not it is rebuilt', async () => {
  const text = { type: 'string' }
  const parameters = [
    { name: 'id', in: 'path', required: true, schema: text },
    { name: 'q', in: 'query', schema: text },
    { name: 'tags', in: 'query', explode: false, schema: { type: 'array', items: text } },
    { name: 'note', in: 'header', schema: text },
  ]
  const paths = { '/a/{id}': { get: { parameters } }, '/a/b': { get: { 'x-tool-publish': false } } }
  const { request } = await fromPaths(paths, { includeHeaders: true })
  const piece = fc.string({ unit: fc.constantFrom(...'abB1.,;é/', '%2F', '%2C', '%62', '%2562'), minLength: 1 })
  const outcomes = new Set()
  const sameOutcome = (id, key, value, note) => {
    const ask = (rebuild) => request(`GET /a/${id}?${key}=${value}`, { headers: { note }, rebuild }).code
    outcomes.add(ask(true))
    expect(ask(false)).toBe(ask(true))
  }
  const notes = fc.option(piece, { nil: undefined, freq: 2 })
  fc.assert(fc.property(piece, fc.constantFrom('q', 'tags'), piece, notes, sameOutcome), { seed: 12, numRuns: 2000 })
  expect([...outcomes]).toEqual(expect.arrayContaining(['allowed', 'withheld', 'invalid-arguments']))
})

describe('what an approval must cover beside the arguments', () => {
  const KEY = {
    components: { ...SCOPE.components, securitySchemes: { k: { type: 'apiKey', in: 'query', name: 'k' } } },
  }
  const held = async (operation = { parameters }) => {
    const { request } = await oneTool({ ...operation, 'x-tool-approval-required': true }, {}, KEY)
    return (headers, line = 'POST /things', body = undefined) => {
      const decision = request(line, { headers, body, rebuild: false })
      expect(decision.outcome).toBe('needs-approval')
      return decision.carried
    }
  }

  test('is every header and cookie, with a fingerprint for each that may be a credential', async () => {
    const carried = await held()
    const headers = { 'x-cascade': 'true', 'x-force': ['1', '2'], authorization: 'Bearer s3cret', host: 'Shop.test:80' }
    const fingerprint = expect.stringMatching(/^sha256:[\da-f]{32}$/)
    expect(carried({ ...headers, cookie: 'view=short; sid=s3cret' }, 'POST /things?k=s3cret')).toEqual({
      'header x-cascade': 'true',
      'header x-force': '1\n2',
      'header authorization': fingerprint,
      'header host': 'shop.test',
      'cookie view': 'short',
      'cookie sid': fingerprint,
      'query k': fingerprint,
    })
    expect(carried({ authorization: 'Bearer a' })).not.toEqual(carried({ authorization: 'Bearer b' }))
  })

  test('is nothing that differs when a client repeats a call', async () => {
    const names = ['traceparent', 'x-request-id', 'x-amzn-trace-id', 'x-forwarded-for', 'user-agent', 'idempotency-key']
    const headers = { ...Object.fromEntries(names.map((name) => [name, '1'])), host: '10.0.0.7:9180', accept: '*/*' }
    expect((await held())(headers)).toBeUndefined()
  })

  test("is a file's name and type, whatever the boundary", async () => {
    const schema = object({ file: { type: 'string', format: 'binary' } })
    const carried = await held({ requestBody: bodyOf(schema, 'multipart/form-data') })
    const upload = (boundary, name) =>
      carried(
        { 'content-type': `multipart/form-data; boundary=${boundary}` },
        'POST /things',
        `--${boundary}\r\nContent-Disposition: form-data; name="file"; filename="${name}"\r\n\r\nhi\r\n--${boundary}--`,
      )
    expect(upload('x1', 'a.txt')).toEqual(upload('y2', 'a.txt'))
    expect(upload('x1', 'a.php').file).toContain('a.php')
  })

  test('is a credential in the body', async () => {
    const schema = object({ access_token: { type: 'string' }, a: { type: 'string' } })
    const carried = await held({ requestBody: bodyOf(schema, 'application/x-www-form-urlencoded') })
    const send = (token) =>
      carried({ 'content-type': 'application/x-www-form-urlencoded' }, 'POST /things', `a=1&access_token=${token}`)
    expect(send('one')).not.toEqual(send('two'))
    expect(JSON.stringify(send('one'))).not.toContain('one')
  })
})

describe('a rebuilt request', () => {
  const text = { type: 'string' }
  const APPROVAL = { 'x-tool-approval-required': true }

  test('keeps the declared optional headers and cookies and no others, and an approval covers them', async () => {
    const declared = [
      ...parameters,
      optional('header', 'If-Match', text),
      { ...optional('cookie', 'shop', text), required: true },
    ]
    const api = await oneTool({ parameters: declared, ...APPROVAL }, {}, SCOPE)
    const own = { 'if-match': 'W/"a", "b"', 'x-cascade': 'true' }
    const headers = { ...own, 'x-other': '1', authorization: 'Bearer a', cookie: 'sid=1; view=short; shop=a' }
    const { request, carried } = api.request('POST /things', { headers })
    expect(request.headers).toEqual({ ...own, cookie: 'shop=a; view=short' })
    expect(carried).toEqual({ 'header if-match': own['if-match'], 'header x-cascade': 'true', 'cookie view': 'short' })
    expect(api.request('POST /things', { headers: { cookie: 'shop=a', 'x-other': '1' } }).carried).toBeUndefined()
    const split = { cookie: 'shop=a', 'if-match': 'a\r\nx-other: 1' }
    expect(codeOfRequest(api, 'POST /things', { headers: split })).toBe('invalid-arguments')
  })

  const uploads = (contentType) => {
    const schema = object({ file: { type: 'array', items: { type: 'string', format: 'binary' } } })
    return oneTool({
      requestBody: bodyOf(schema, 'multipart/form-data', contentType && { file: { contentType } }),
      ...APPROVAL,
    })
  }
  const head = ([filename, type]) =>
    `Content-Disposition: form-data; name="file"; ${filename}\r\nContent-Type: ${type}\r\n\r\n`
  const upload = (...files) => ({
    headers: { 'content-type': 'multipart/form-data; boundary=b' },
    body: `${files.map((file, index) => `--b\r\n${head(file)}${index}\r\n`).join('')}--b--\r\n`,
  })

  test("keeps each file's name and type, and an approval covers them", async () => {
    const files = [
      ['filename="report.pdf"', 'application/pdf'],
      [`filename="é 1.csv"; filename*=utf-8''%C3%A9%201.csv`, 'text/csv; charset=latin1'],
    ]
    const { request, carried } = (await uploads()).request('POST /things', upload(...files))
    for (const [index, file] of files.entries()) {
      expect(Buffer.from(request.body).toString()).toContain(head(file) + index)
      expect(carried.file).toContain(file.join('; Content-Type: '))
    }
  })

  test.each([
    ['filename="a..b/c.png"', 'image/png', 'approval-required'],
    ['filename="a.pdf"', 'Application/PDF', 'approval-required'],
    ['filename="a.png"', 'application/octet-stream', 'approval-required'],
    ['filename="a.png"', 'image/png, text/html', 'invalid-body'],
    ['filename="../a.png"', 'image/png', 'invalid-body'],
    [`filename*=utf-8''..%5Ca.png`, 'image/png', 'invalid-body'],
    ['filename="a.php\0.png"', 'image/png', 'invalid-body'],
  ])('a file with %j and %s is %s', async (filename, type, code) => {
    expect(codeOfRequest(await uploads('image/*, application/pdf'), 'POST /things', upload([filename, type]))).toBe(
      code,
    )
  })
})

test.each([true, false])('an approval covers each declared header but the ids, with rebuild: %s', async (rebuild) => {
  const bound = ['priority', 'date', 'accept-language', 'x-forwarded-for', 'baggage']
  const names = [...bound, 'x-request-id', 'traceparent', 'idempotency-key']
  const declared = names.map((name) => optional('header', name, { type: 'string' }))
  const { request } = await oneTool({ parameters: declared, 'x-tool-approval-required': true })
  const { carried } = request('POST /things', { headers: names.map((name) => [name, 'low']), rebuild })
  expect(carried).toEqual(Object.fromEntries(bound.map((name) => [`header ${name}`, 'low'])))
})

test.each([
  [{ 'accept-language': '*' }, 'allowed'],
  [{ 'accept-language': 'en-US,en;q=0.9', 'accept-charset': ['utf-8', 'iso-8859-1; q=0.5'] }, 'allowed'],
  [{ 'accept-language': '../en' }, 'invalid-arguments'],
  [{ 'accept-language': '*', accept_language: 'x' }, 'ambiguous-value'],
  [{ 'accept-language': '*', 'accept-profile': 'private' }, 'invalid-arguments'],
])('negotiation passes an enum, and nothing else does: %j is %s', async (headers, code) => {
  const names = ['Accept-Language', 'Accept-Charset', 'Accept-Profile']
  const api = await oneTool({ parameters: names.map((name) => optional('header', name, { enum: ['en'] })) })
  expect(codeOfRequest(api, 'POST /things', { headers })).toBe(code)
})
