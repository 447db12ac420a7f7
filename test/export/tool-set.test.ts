import { expect, test } from 'vitest'
import { exportTools } from '../../src/export/index.js'
import { chooseToolSet } from '../../src/tool-set/tool-set.js'
import { TARGETS, violations } from '../support/provider-rules.mjs'
import { codesOf, manifestOf, manifestWith, nameOf, toolWith } from './support.js'

const operation = (operationId, tags = [], rest = {}) => ({ operationId, tags, responses: {}, ...rest })
const manifest = await manifestOf({
  '/orders': { get: operation('orders.list', ['orders']), post: operation('orders.create', ['orders']) },
  '/users': { get: operation('list_tags', ['users']), delete: operation('purgeUsers', ['users']) },
  '/ping': { head: operation('ping') },
})
const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE']
const DISCOVERY = ['search_operations', 'describe_operation', 'list_operations', 'list_tags']
const exported = (options, source = manifest) => exportTools(source, { format: 'mcp', ...options })

test.each([
  [{}, ['list_tags', 'orders_create', 'orders_list', 'ping', 'purgeUsers']],
  [{ methods: ['get'] }, ['list_tags', 'orders_list']],
  [{ operations: { tags: ['orders'], block: ['orders.create'] } }, ['orders_list']],
  [{ mode: 'generic' }, [...METHODS, ...DISCOVERY]],
  [{ mode: 'generic', methods: ['GET'], discovery: false }, ['GET']],
  [{ mode: 'generic', operations: { exclude_methods: ['delete'] }, discovery: false }, METHODS.slice(0, 4)],
  [{ mode: 'hybrid', typed: { tags: ['orders'] }, discovery: false }, ['orders_create', 'orders_list', ...METHODS]],
  [{ mode: 'hybrid', typed: { operations: ['orders.*'] }, methods: ['GET'] }, ['orders_list', 'GET', ...DISCOVERY]],
])('%j', (options, names) => {
  expect(exported(options).tools.map(nameOf)).toEqual(names)
})

test('a generic tool gives way to a typed one of its name, and every provider takes the set', () => {
  const options = { mode: 'hybrid', typed: { tags: ['users'] } }
  expect(chooseToolSet(manifest, options).generic.at(-1)).toMatchObject({ kind: 'list_tags', name: 'list_tags_' })
  for (const target of TARGETS) expect(violations(target.format, exported({ ...options, ...target }).tools)).toEqual([])
})

test('a set says how it reaches each operation', () => {
  const { reach } = chooseToolSet(manifest, {
    mode: 'hybrid',
    typed: { operations: ['list_tags'] },
    methods: ['GET', 'HEAD'],
  })
  expect(manifest.tools.map(reach)).toEqual(['typed', undefined, 'generic', undefined, undefined])
})

test('what generic tools cannot do is reported', () => {
  expect(exported({ mode: 'generic' }).diagnostics).toMatchObject([{ code: 'method-not-generic', tool: 'ping' }])
  expect(codesOf(exported({ mode: 'generic', operations: { tags: ['orders'] } }))).toEqual(['filter-not-enforced'])
})

test('GET is read-only, and DELETE has no body, only where that holds for every operation', async () => {
  const requestBody = { content: { 'application/json': { schema: { type: 'object' } } } }
  const odd = await manifestOf({
    '/a': { get: operation('a', [], { 'x-tool-destructive': true }), delete: operation('b', [], { requestBody }) },
  })
  const facts = (source) => {
    const [get, , , , remove] = exported({ mode: 'generic' }, source).tools
    return [get.annotations.readOnlyHint, get.annotations.destructiveHint, 'body' in remove.inputSchema.properties]
  }
  expect(facts(manifest)).toEqual([true, false, false])
  expect(facts(odd)).toEqual([false, true, true])
})

test.each([
  [{ mode: 'hybrid' }, 'needs the tags or operations'],
  [{ mode: 'hybrid', typed: { tags: ['order'] } }, 'Did you mean "orders"?'],
  [{ typed: { tags: ['orders'] } }, 'belong to hybrid mode'],
  [{ mode: 'mixed' }, '`mode` must be "typed", "generic", or "hybrid"'],
  [{ methods: ['GTE'] }, 'Did you mean "GET"?'],
  [{ operations: { allow: ['purgeUser'] } }, 'Did you mean "purgeUsers"?'],
])('refuses %j', (options, message) => {
  expect(() => exported(options)).toThrow(message)
})

test.each([
  ['openai', 128],
  ['gemini', 512],
])('more tools than %s takes is reported, with the ways to narrow them', (format, most) => {
  const withTools = (length) => manifestWith(Array.from({ length }, (_, index) => toolWith(`t${index}`, {})))
  expect(exported({ format }, withTools(most)).diagnostics).toEqual([])
  const { tools, diagnostics } = exported({ format }, withTools(most + 1))
  expect(tools).toHaveLength(most + 1)
  expect(diagnostics).toMatchObject([
    { code: 'too-many-tools', message: expect.stringMatching(/--tag.*--mode generic/) },
  ])
})
