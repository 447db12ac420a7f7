import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compile } from '../../src/compile/compile.js'
import { describeApi } from '../support/describe.js'
import { admin, reader } from '../support/policy.js'
import { fromCase, fromPaths, GUARDED, HOST, inPath, query, routes, rule } from './support.js'

const PASSED_ON = { rebuild: false }
const WITHHELD = { 'x-tool-publish': false }
const sent = ({ request, code }) => request?.url.replace(HOST, '') ?? code
const only = (name, value) => ({ require: { properties: { [name]: value } } })

/** Operations by method and template. */
const pathsOf = (table) => {
  const paths = {}
  for (const [line, entry] of Object.entries(table)) {
    const [method, template] = line.split(' ')
    const [operationId, more] = [entry].flat()
    paths[template] = { ...paths[template], [method.toLowerCase()]: { operationId, ...more } }
  }
  return paths
}
const api = (table, options = {}) => fromPaths(pathsOf(table), options)

const REPO = {
  'GET /r/{repo}': 'repo',
  'GET /r/{repo}/contents': 'root',
  'GET /r/{repo}/contents/{filepath}': 'file',
  'DELETE /r/{repo}/contents/{filepath}': 'dropFile',
  'GET /r/{repo}/tree/{path}': 'tree',
  'GET /r/{repo}/branches/{branch}': 'branch',
  'DELETE /r/{repo}/branches/{branch}': 'dropBranch',
  'GET /r/{repo}/branches/{branch}/protection': ['protection', GUARDED],
  'GET /r/{repo}/branches/{branch}/keys': ['keys', WITHHELD],
  'GET /r/{repo}/commits/{ref}/status': 'status',
  'GET /r/{repo}/compare/{base}...{head}': 'compare',
  'GET /r/{repo}/src/{ref}/{path}': 'source',
  'GET /r/{repo}/diff/{ref}/to/{tag}': 'between',
  'GET /r/{repo}/issues': 'issues',
  'DELETE /r/{repo}/issues': 'dropIssues',
  'GET /r/{repo}/issues/{id}': 'issue',
  'DELETE /r/{repo}/issues/{id}': 'dropIssue',
  'POST /r/{repo}/forks': 'fork',
  'GET /version/': 'version',
}

describe('slashes in a value', () => {
  test.each([
    ['GET /r/a/contents/docs/a%20b/c.md', 'file', '/r/a/contents/docs%2Fa%20b%2Fc.md'],
    ['GET /r/a/contents/x%2Fy/z', 'file', '/r/a/contents/x%2Fy%2Fz'],
    ['GET /r/a/contents/src/app/', 'file', '/r/a/contents/src%2Fapp'],
    ['GET /r/a/branches/fix/ui', 'branch', '/r/a/branches/fix%2Fui'],
    ['GET /r/a/branches/fix/ui/protection', 'protection', '/r/a/branches/fix%2Fui/protection'],
    ['GET /r/a/commits/fix/ui/status', 'status', '/r/a/commits/fix%2Fui/status'],
    ['GET /r/a/compare/a/b...c/d', 'compare', '/r/a/compare/a%2Fb...c%2Fd'],
    ['GET /r/a/src/main/lib/a.js', 'source', '/r/a/src/main/lib%2Fa.js'],
    ['DELETE /r/a/branches/fix/ui', 'dropBranch', '/r/a/branches/fix%2Fui'],
  ])('%s is %s, sent as a tool call would be', async (line, tool, url) => {
    const { request, call } = await api(REPO)
    const decision = request(line, {}, admin, { approvedBy: 'ada' })
    expect([decision.tool, sent(decision)]).toEqual([tool, url])
    expect(call(tool, decision.arguments, admin, { approvedBy: 'ada' })).toEqual(decision)
    const { code, reasons } = request(line, PASSED_ON)
    expect([code, reasons[0]]).toEqual(['unknown-route', expect.stringContaining('x-tool-multi-segment')])
  })

  test.each([
    ['GET /r/a/branches/fix/ui/keys', 'withheld'],
    ['GET /r/a/branches/main/KEYS', 'withheld'],
    ['DELETE /r/a/branches/main/protection', 'unknown-route'],
    ['DELETE /r/a/contents/logs/', 'unknown-route'],
    ['GET /r/a/contents/a//b', 'unknown-route'],
    ['GET /r/a/contents/a/../b', 'invalid-url'],
    ['GET /r/a/diff/a/to/b/to/c', 'unknown-route'],
    ['GET /r/a/issues/1/admin', 'unknown-route'],
  ])('%s is %s', async (line, code) => {
    expect((await api(REPO)).request(line).code).toBe(code)
  })

  test('grants and rules judge the whole value', async () => {
    const { request } = await api(REPO, rule(only('filepath', { pattern: '^docs/' }), 'file'))
    const codes = ['contents/docs/a', 'contents/keys/a', 'branches/a/b/protection'].map(
      (rest) => request(`GET /r/a/${rest}`, {}, reader).code,
    )
    expect(codes).toEqual(['allowed', 'rule-violated', 'grant-required'])
  })

  test('no spelling sends what a tool call could not', async () => {
    const { request, call } = await api(REPO, rule(only('filepath', { not: { const: 'a/keys' } }), 'file'))
    const start = fc.constantFrom('contents', 'tree', 'branches', 'commits', 'src', 'issues')
    const piece = fc.constantFrom('a', 'a', '', 'keys', 'Keys', 'protection', 'status', 'a%2Fkeys', 'a;b', '%01')
    let allowed = 0
    const property = fc.property(start, fc.array(piece, { maxLength: 4 }), (first, rest) => {
      const decision = request(`GET /r/a/${[first, ...rest].join('/')}`, {}, reader)
      if (decision.outcome !== 'allow') return
      allowed++
      expect(call(decision.tool, decision.arguments, reader)).toEqual(decision)
    })
    fc.assert(property, { seed: 1, numRuns: 1500 })
    expect(allowed).toBeGreaterThan(300)
  })

  test.each([
    [inPath('file_path'), true],
    [inPath('tagName'), true],
    [inPath('name', undefined, { description: 'Name of the branch to protect' }), true],
    [inPath('item', undefined, { description: 'The path to the file.' }), true],
    [inPath('tag_id'), false],
    [inPath('filename'), false],
    [inPath('head'), false],
    [inPath('id', undefined, { description: 'The id of a note on the branch' }), false],
    [inPath('branch', { type: 'integer' }), false],
    [inPath('branch', undefined, { 'x-tool-multi-segment': false }), false],
  ])('%j may hold slashes: %s', async (parameter, isSlashed) => {
    const { request } = await api({ [`GET /x/{${parameter.name}}`]: ['op', { parameters: [parameter] }] })
    expect(sent(request('GET /x/a/b'))).toBe(isSlashed ? '/x/a%2Fb' : 'unknown-route')
  })

  test('the build names the setting once, and not where it is set', async () => {
    const advice = async (table) =>
      (await compile(describeApi(pathsOf(table)))).diagnostics.filter(({ code }) => code === 'slashes-escaped')
    expect(await advice(REPO)).toMatchObject([{ message: expect.stringContaining('x-tool-multi-segment') }])
    expect(await advice({ 'GET /x/{+path}': 'op' })).toEqual([])
  })
})

describe('a trailing slash and an empty value', () => {
  test.each([
    ['GET /r/a/', 'repo', '/r/a'],
    ['GET /version', 'version', '/version/'],
    ['POST /r/a/forks/', 'fork', '/r/a/forks'],
    ['GET /r/a/issues/', 'issues', '/r/a/issues'],
    ['GET /r/a/contents/', 'root', '/r/a/contents'],
    ['GET /r/a/tree', 'tree', '/r/a/tree/'],
    ['GET /r/a/tree/', 'tree', '/r/a/tree/'],
  ])('%s is %s', async (line, tool, url) => {
    const { request } = await api(REPO)
    expect([request(line).tool, sent(request(line))]).toEqual([tool, url])
    expect(request(line, PASSED_ON)).toMatchObject({ tool, outcome: 'allow' })
  })

  test('only the path of a file that is read may be empty', async () => {
    const { call, request } = await api(REPO)
    expect(sent(call('file', { repo: 'a', filepath: '' }))).toBe('/r/a/contents/')
    const refused = [
      call('file', { repo: '', filepath: 'a' }),
      call('dropFile', { repo: 'a', filepath: '' }),
      call('dropIssue', { repo: 'a', id: '' }),
      call('branch', { repo: 'a', branch: '' }),
    ]
    expect(refused.map(({ code }) => code)).toEqual(Array(4).fill('invalid-arguments'))
    for (const rest of [{}, PASSED_ON])
      for (const line of ['DELETE /r/a/issues/', 'DELETE /r/a/contents/', 'GET /r/a/branches/'])
        expect(request(line, rest).code, line).toBe('unknown-route')
  })

  test('an empty path passes the policy of the route without it', async () => {
    const code = async (list, options?, repo = 'a') => {
      const { call } = await api({ 'GET /{repo}/files': ['list', list], 'GET /{repo}/files/{path}': 'file' }, options)
      return call('file', { repo, path: '' }, reader).code
    }
    const inA = rule(only('repo', { const: 'a' }), 'list')
    const notRoot = rule(only('path', { minLength: 1 }), 'file')
    expect(
      await Promise.all([code(GUARDED), code(WITHHELD), code({}, inA), code({}, inA, 'b'), code({}, notRoot)]),
    ).toEqual(['grant-required', 'withheld', 'allowed', 'rule-violated', 'rule-violated'])
  })

  test('a slash that is passed on brings the policy of a route that could take an empty value', async () => {
    const { request } = await routes({ '/items': 'items', '/items/{id}': ['item', GUARDED] })
    expect([{}, PASSED_ON].map((rest) => request('GET /items/', rest, reader).code)).toEqual([
      'allowed',
      'grant-required',
    ])
  })

  test('a slash that may belong to the value is not dropped', async () => {
    const { request } = await routes(
      { '/b/{key*}': 'object', '/f/{path*}': 'file' },
      rule(only('path', { not: { const: 'a/' } }), 'file'),
    )
    expect([request('GET /b/logs/'), request('GET /f/a/', PASSED_ON), request('GET /f/a/')].map(sent)).toEqual([
      'unknown-route',
      'unknown-route',
      '/f/a',
    ])
  })
})

describe('a suffix with an enum', () => {
  const parameters = [inPath('repo'), inPath('sha'), inPath('type', { enum: ['diff', 'patch'] })]
  const commits = (more = {}, options = {}) =>
    api(
      { 'GET /{repo}/commits/{sha}': 'commit', 'GET /{repo}/commits/{sha}.{type}': ['diff', { parameters, ...more }] },
      options,
    )

  test('takes only the paths that have one of its values', async () => {
    const { request, call } = await commits()
    for (const rest of [{}, PASSED_ON]) {
      const decisions = ['v1.0.0', 'abc.diff', 'v1.0.patch'].map((sha) => request(`GET /a/commits/${sha}`, rest))
      expect(decisions.map(({ code, tool }) => `${code} ${tool}`)).toEqual([
        'allowed commit',
        'allowed diff',
        'allowed diff',
      ])
    }
    expect(['v1.0.0', 'abc.diff'].map((sha) => call('commit', { repo: 'a', sha }).code)).toEqual([
      'allowed',
      'route-mismatch',
    ])
  })

  test.each([
    [GUARDED, {}, 'grant-required'],
    [WITHHELD, {}, 'withheld'],
    [{}, rule(only('repo', { const: 'a' }), 'diff'), 'allowed'],
    [{}, rule(only('repo', { const: 'b' }), 'diff'), 'rule-violated'],
    [{}, rule(only('sha', { not: { const: 'v1' } }), 'diff'), 'ambiguous-value'],
  ])('keeps its policy, for a backend that does not check: %j %j', async (more, options, code) => {
    expect((await commits(more, options)).request('GET /a/commits/v1.0.0', {}, reader).code).toBe(code)
  })
})

describe('names that span segments', () => {
  const inKeys = () =>
    api({ 'GET /v1/{name=shelves/*}': 'Library_GetShelf', 'GET /v1/{parent=shelves/*}/books': 'Library_ListBooks' })

  test.each([() => fromCase('resource-name-with-slashes'), inKeys])(
    'a resource name has the shape of its pattern',
    async (load) => {
      const { call, request } = await load()
      expect(sent(call('Library_ListBooks', { parent: 'shelves/7' }))).toBe('/v1/shelves/7/books')
      expect(request('GET /v1/shelves/7/books', PASSED_ON)).toMatchObject({
        code: 'allowed',
        tool: 'Library_ListBooks',
      })
      expect(request('GET /v1/shelves/7').arguments).toEqual({ name: 'shelves/7' })
      expect(request('GET /v1/shelves/7/admin').code).toBe('invalid-arguments')
    },
  )

  test.each([
    ['^a/[^/]+$', '/x/a/b'],
    ['^a\\/b$', '/x/a/b'],
    ['^[a-z/]+$', '/x/a%2Fb'],
    ['^a(/b)?$', '/x/a%2Fb'],
    ['^a/?b$', '/x/a%2Fb'],
    ['^a/b$|^c$', '/x/a%2Fb'],
    ['^arn:role/.+$', '/x/arn%3Arole%2Fb', 'arn:role/b'],
  ])('the pattern %s sends %s', async (pattern, url, id = 'a/b') => {
    const { call } = await api({ 'GET /x/{id}': ['op', { parameters: [inPath('id', { type: 'string', pattern })] }] })
    expect(sent(call('op', { id }))).toBe(url)
  })

  test('a wildcard is one argument', async () => {
    const { call, request } = await fromCase('wildcard-route')
    expect(sent(call('readFile', { path: 'a/b c' }))).toBe('/files/a/b%20c')
    expect(request('GET /files/a/b', PASSED_ON).arguments).toEqual({ path: 'a/b' })
  })
})

test('a name that starts with its noun does not make a reader a writer', async () => {
  const isReader = ({ policy }) => policy.manifest.tools.map(({ annotations }) => annotations.readOnly)
  expect(isReader(await fromCase('noun-first-names'))).toEqual([true, true])
  const writers = {
    'GET /account/delete_user/': 'account_delete_user_list',
    'GET /account/delete/': 'account_delete_list',
    'GET /invites/{code}': 'invite_accept',
    'GET /teams/{id}': 'invite_member',
  }
  expect(isReader(await api(writers))).toEqual([false, false, false, false])
})

describe('the refusal of what is not described', () => {
  const NEAREST = ' The nearest route is GET '

  test.each([
    ['PUT /r/a/issues', admin, ' This path takes DELETE, GET.'],
    ['PUT /r/a/issues', reader, ' This path takes GET.'],
    ['PUT /r/a/contents/a/b', reader, ' This path takes GET.'],
    ['GET /r/a/isues/1', reader, `${NEAREST}/r/{repo}/issues/{id} (issue).`],
    ['GET /r/a/Issues', reader, `${NEAREST}/r/{repo}/issues (issues).`],
    ['GET /r/issues/1', reader, `${NEAREST}/r/{repo}/issues/{id} (issue).`],
    ['GET /api/version', reader, `${NEAREST}/version/ (version).`],
    ['POST /r/a/fork', admin, ' The nearest route is POST /r/{repo}/forks (fork).'],
    ['POST /r/a/fork', reader, ''],
    ['POST /r/a/branches/a/keys', admin, ''],
    ['GET /weather', admin, ''],
    ['DELETE /r/a/issues/', admin, ' It ends in a slash, so its last value may be missing.'],
  ])('%s', async (line, caller, advice) => {
    expect((await api(REPO)).request(line, {}, caller).reasons).toEqual([
      `No tool has this method and path.${advice}`,
      expect.stringMatching(/overlay.*toolseal learn.*--observe/),
    ])
  })

  test.each([
    ['owner', ''],
    ['name', ''],
    ['pgae', 'page'],
    ['perPage', 'per_page'],
    ['sort', 'sortOrder'],
  ])('%s suggests "%s"', async (key, meant) => {
    const parameters = ['body', 'page', 'per_page', 'sortOrder'].map((name) => query(name))
    expect((await api({ 'GET /x': ['op', { parameters }] })).request(`GET /x?${key}=1`).reasons).toEqual([
      `"${key}" is not a parameter of this operation.${meant && ` Did you mean "${meant}"?`}`,
      expect.stringContaining('overlay'),
    ])
  })
})
