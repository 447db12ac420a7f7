import { describe, expect, test } from 'vitest'
import { compile } from '../../src/compile/compile.js'
import { filterTools } from '../../src/manifest/filter.js'
import { describeApi } from '../support/describe.js'
import { DELETER, DESTROYER, errorsOf, operation, READER, single, verdictOf, warningsOf } from './support.js'

const api = describeApi({
  '/journey': { get: operation({ operationId: 'Journey.Meta', tags: ['travel'] }) },
  '/orders': { get: operation({ operationId: 'orders_list', tags: ['shop'] }) },
  '/orders/{id}': { delete: operation({ operationId: 'orders_purge', tags: ['shop', 'admin'] }, '{id}') },
  '/orders-old': { put: operation({ operationId: 'legacy', 'x-tool-name': 'old' }) },
})
const namesOf = (tools) => tools.map(({ name }) => name).join(' ')

describe('filters', () => {
  test.each([
    [{ allow: ['Journey.Meta'] }, 'Journey_Meta'],
    [{ allow: ['Journey_Meta'] }, 'Journey_Meta'],
    [{ allow: ['orders_*'], block: ['orders_purge'] }, 'orders_list'],
    [{ tags: ['shop'], exclude_tags: ['admin'] }, 'orders_list'],
    [{ methods: ['put', 'patch'] }, 'old'],
    [{ exclude_methods: ['GET'], block: [] }, 'old orders_purge'],
    [{ paths: ['/orders'] }, 'orders_list orders_purge'],
    [{ paths: ['/orders/'], exclude_paths: ['/orders/{orderId}'] }, 'orders_list'],
    [{ paths: ['/orders/*'] }, 'orders_purge'],
  ])('%j keeps %s, in a build and in an export', async (operations, expected) => {
    const { tools, withheld } = (await compile(api, { operations })).manifest
    expect(namesOf(tools)).toBe(expected)
    expect(withheld.map(({ reason }) => reason)).toEqual(Array(4 - tools.length).fill('filtered'))
    expect(namesOf(filterTools((await compile(api)).manifest.tools, operations))).toBe(expected)
  })

  test('a renamed operation still answers to its id', async () => {
    expect((await compile(api, { operations: { block: ['legacy'] } })).manifest.withheld).toMatchObject([
      { name: 'old' },
    ])
  })

  test.each([
    [{ allow: ['old', 'orders_lst'] }, '"orders_list"?'],
    [{ block: ['orders_prge'] }, '"orders_purge"?'],
    [{ exclude_tags: ['Admin'] }, '"admin"?'],
    [{ methods: ['GET', 'DELET'] }, '"DELETE"?'],
    [{ exclude_paths: ['/order'] }, '"/orders"?'],
    [{ tags: ['travel'], methods: ['PUT'] }, 'No operation passes'],
    [{ allow: [] }, 'An empty list'],
  ])('%j matches nothing', async (operations, message) => {
    expect(await errorsOf(api, { operations })).toMatchObject([
      { code: 'matches-nothing', message: expect.stringContaining(message) },
    ])
  })

  test('the library refuses a misspelled option', async () => {
    expect(await errorsOf(api, { operations: { blocks: ['old'] } })).toMatchObject([{ code: 'config-unknown-key' }])
    expect(await errorsOf(api, { operations: { block: 'old' } })).toMatchObject([{ code: 'config-invalid' }])
    expect(await errorsOf(api, { rules: [{ match: {}, approveWhen: {} }] })).toMatchObject([
      { code: 'config-unknown-key' },
    ])
  })
})

describe('rules', () => {
  const plain = (set) => ({ match: {}, set })
  const overriding = (set) => ({ match: {}, set, override: true })

  test.each([
    [
      'GET',
      { 'x-tool-sensitivity': 'public' },
      [plain({ sensitivity: 'sensitive' })],
      'readOnly idempotent deny sensitive',
    ],
    ['POST', { 'x-tool-side-effects': false }, [plain({ 'side-effects': true })], 'idempotent deny'],
    ['DELETE', {}, [plain({ 'approval-required': false })], DELETER],
    ['DELETE', {}, [overriding({ 'approval-required': false })], 'destructive idempotent deny'],
    ['POST', {}, [overriding({ 'side-effects': false })], READER],
    ['GET', { 'x-mcp': false }, [overriding({ publish: true })], READER],
    ['GET', {}, [plain({ publish: false }), overriding({ publish: true })], 'unpublished'],
    ['DELETE', {}, [overriding({ 'side-effects': false }), overriding({ 'side-effects': true })], DELETER],
    ['POST', {}, [overriding({ 'side-effects': false }), plain({ destructive: true })], DELETER],
    ['GET', { 'x-tool-destructive': true }, [overriding({ destructive: false })], 'idempotent deny'],
    ['POST', { 'x-tool-approval-required': false }, [plain({ destructive: true })], DESTROYER],
    ['POST', {}, [plain({ destructive: true, 'approval-required': false })], 'destructive deny'],
  ])('%s with %j under %j is "%s", in either order', async (method, fields, rules, expected) => {
    const description = single(method, fields)
    expect(await verdictOf(description, { rules })).toBe(expected)
    const [forward, backward] = await Promise.all(
      [rules, rules.toReversed()].map((order) => compile(description, { rules: order })),
    )
    expect(backward.manifest).toEqual(forward.manifest)
  })

  test('a loosening value without override is reported', async () => {
    expect(await warningsOf(single('POST'), { rules: [plain({ 'side-effects': false })] })).toEqual(['rule-outranked'])
  })

  test('every list of `match` must fit, and `except` spares', async () => {
    const rules = [
      {
        match: { tags: ['shop', 'travel'], methods: ['GET'] },
        except: { paths: ['/journey'] },
        set: { publish: false },
      },
    ]
    expect(namesOf((await compile(api, { rules })).manifest.withheld)).toBe('orders_list')
  })

  test('a new name is matched by rules and filters, beside the old one', async () => {
    const rules = [
      { match: { names: ['orders_journey'] }, set: { sensitivity: 'sensitive' } },
      { match: { names: ['Journey.Meta'] }, set: { name: 'orders_journey', description: 'Mine.' } },
    ]
    expect((await compile(api, { rules, operations: { allow: ['orders_j*'] } })).manifest.tools).toMatchObject([
      { name: 'orders_journey', description: 'Mine.', policy: { default: 'deny' } },
    ])
  })

  test.each([
    [[{ match: { names: ['orders_list', 'orders_prge'] } }], 'matches-nothing', '/rules/0/match/names/1'],
    [[{ match: { tags: ['travel'], methods: ['PUT'] } }], 'matches-nothing', '/rules/0/match'],
    [[{ match: {}, except: { tags: ['shp'] } }], 'matches-nothing', '/rules/0/except/tags/0'],
    [[plain({ 'side-effects': false, destructive: true })], 'rule-contradiction', '/rules/0/set/destructive'],
    [[plain({ description: 'a' }), plain({ description: 'b' })], 'rule-contradiction', '/rules/1/set/description'],
  ])('%j fails with %s', async (rules, code, pointer) => {
    expect((await errorsOf(api, { rules, configFile: 'c.yaml' }))[0]).toMatchObject({ code, pointer, file: 'c.yaml' })
  })

  test('one name for two tools fails', async () => {
    expect(await errorsOf(api, { rules: [{ match: { tags: ['shop'] }, set: { name: 'a' } }] })).toMatchObject([
      { code: 'name-taken' },
    ])
  })
})
