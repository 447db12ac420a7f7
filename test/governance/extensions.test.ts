import { expect, test } from 'vitest'
import { errorsOf, single, verdictOf } from './support.js'

const AT = '/paths/~1things/get'

test.each([
  ['x-tool-publsh', 'x-tool-publish'],
  ['x-tools-publish', 'x-tool-publish'],
  ['x-toolseal-publish', 'x-tool-publish'],
  ['X-Tool-Publish', 'x-tool-publish'],
  ['x_tool_publish', 'x-tool-publish'],
  ['x-toolpublish', 'x-tool-publish'],
  ['x-tol-publish', 'x-tool-publish'],
  ['x-otol-publish', 'x-tool-publish'],
  ['tool-publish', 'x-tool-publish'],
  ['x-tool-publish ', 'x-tool-publish'],
  ['x-tool-sideEffects', 'x-tool-side-effects'],
  ['x-tool-approval', 'x-tool-approval-required'],
  ['x-tool-requires-approval', 'x-tool-approval-required'],
])('%s fails, even with skipInvalid, and suggests %s', async (key, right) => {
  expect(await errorsOf(single('GET', { [key]: false }), { skipInvalid: true })).toMatchObject([
    { code: 'extension-unknown', pointer: `${AT}/${key}`, message: expect.stringContaining(`"${right}"?`) },
  ])
})

test('settings gathered under x-tool fail', async () => {
  expect(await errorsOf(single('GET', { 'x-tool': { publish: false } }))).toMatchObject([{ code: 'extension-unknown' }])
})

test.each([
  { 'x-tool-publish': 'false' },
  { 'x-tool-side-effects': 1 },
  { 'x-tool-approval-required': null },
  { 'x-tool-sensitivity': 'Restricted' },
  { 'x-tool-name': 'has space' },
  { 'x-tool-description': 7 },
])('%j has the wrong type', async (fields) => {
  expect(await errorsOf(single('GET', fields))).toMatchObject([{ code: 'extension-invalid' }])
})

test.each([{ 'x-tool-destructive': true }, { 'x-tool-idempotent': false }])(
  '%j contradicts no side effects',
  async (fields) => {
    const description = single('POST', { 'x-tool-side-effects': false, ...fields })
    expect(await errorsOf(description)).toMatchObject([{ code: 'extension-contradiction' }])
  },
)

const hidden = { 'x-tool-publish': false }
const answering = (response) => ({ responses: { 200: { description: 'OK', ...response } } })
const json = (media) => answering({ content: { 'application/json': media } })
const query = { name: 'q', in: 'query', schema: { type: 'string' } }

test.each([
  ['info', {}, { document: { info: { title: 'A', version: '1', ...hidden } } }],
  ['a tag', {}, { document: { tags: [{ name: 'admin', ...hidden }] } }],
  ['the responses', { responses: { 204: { description: 'OK' }, ...hidden } }],
  ['the default response', { responses: { default: { description: 'OK', ...hidden } } }],
  ['a parameter', { parameters: [{ ...query, ...hidden }] }],
  ['a schema', json({ schema: hidden })],
  ['the schema of a property named example', json({ schema: { properties: { example: hidden } } })],
  ['the schema of a property named properties', json({ schema: { properties: { properties: hidden } } })],
  ["another vendor's extension", { 'x-gateway': hidden }],
  ['a path item, for a name', {}, { item: { 'x-tool-name': 'a' } }],
  ['an operation, for multi-segment', { 'x-tool-multi-segment': true }],
  ['a query parameter, for multi-segment', { parameters: [{ ...query, 'x-tool-multi-segment': true }] }],
])('an extension on %s is misplaced', async (_, fields, around) => {
  expect(await errorsOf(single('GET', fields, around))).toMatchObject([{ code: 'extension-misplaced' }])
})

test.each([
  ['a property', json({ schema: { properties: { 'x-tool-id': {}, 'x-tool-publish': { type: 'boolean' } } } })],
  ['a header', answering({ headers: { 'X-Tool-Id': { schema: { type: 'string' } } } })],
  ['an example', json({ example: { a: [hidden] }, schema: { default: hidden, examples: [hidden], enum: [hidden] } })],
  ['a named example', json({ examples: { 'x-tool-id': { value: hidden } } })],
  [
    "another vendor's key",
    { 'x-tooltip': 'Hi', 'x-toolbar-name': 'a', 'x-pool-name': 'a', 'x-zoom-publish': true, 'x-tools': ['a'] },
  ],
])('%s is not an extension', async (_, fields) => {
  expect(await errorsOf(single('GET', fields))).toEqual([])
})

const yaml = (operation) => `openapi: 3.1.0
info: { title: A, version: '1' }
x-shared: { hidden: &hidden { x-tool-publish: false } }
paths:
  /things:
    get:
      ${operation}
`

test('an extension may come from a YAML anchor', async () => {
  expect(await verdictOf(yaml('<<: *hidden'))).toBe('unpublished')
})

test('an error has its line and column', async () => {
  expect(await errorsOf(yaml('x-tool-publsh: false'))).toMatchObject([{ line: 7, column: 7 }])
})
