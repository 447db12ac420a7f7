import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { describe, expect, test } from 'vitest'
import { summaryLines } from '../../src/cli/report-text.js'
import { createReport, exportTools, FORMATS } from '../../src/export/index.js'
import { scratch, toolseal } from '../support/cli.js'
import { manifestOf, manifestWith, object, text, toolWith } from './support.js'

const Order = { $ref: '#/components/schemas/Order' }
const id = { name: 'order id', in: 'path', required: true, schema: text }
const manifest = await manifestOf(
  {
    '/orders': {
      get: {
        operationId: 'listOrders',
        tags: ['orders'],
        parameters: [{ name: 'X-Trace', in: 'header', schema: text }],
      },
      post: {
        operationId: 'createOrder',
        summary: 'Make an "order" \u001b[2J\u202e',
        requestBody: { required: true, content: { 'application/json': { schema: Order } } },
      },
    },
    '/orders/{order id}': {
      parameters: [id],
      put: { operationId: 'replaceOrder', deprecated: true },
      delete: { operationId: 'deleteOrder', summary: 'Remove.', servers: [{ url: '/v2' }] },
    },
  },
  {
    rules: [
      {
        match: { names: ['deleteOrder'] },
        set: { sensitivity: 'sensitive' },
        require: { properties: { order_id: { maxLength: 8 } } },
      },
    ],
  },
  { components: { schemas: { Order: object({ parent: Order }) } } },
)

function run(command, ...args) {
  const folder = scratch()
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest))
  return toolseal(folder, command, 'manifest.json', ...args)
}

describe('the report', () => {
  test('counts what the manifest holds', () => {
    expect(createReport(manifest)).toMatchObject({
      operations: 4,
      tools: 3,
      arguments: 2,
      skipped: [{ reason: 'deprecated', operations: ['replaceOrder'] }],
      policy: { allow: 1, deny: 2, approval: 1 },
      baseUrls: [
        { url: 'https://api.example.test', tools: 2 },
        { url: '/v2', tools: 1 },
      ],
      costliest: [{ name: 'createOrder' }, { name: 'deleteOrder' }, { name: 'listOrders' }],
    })
  })

  test('groups its advice', () => {
    expect(createReport(manifest).advice.map(({ code, subjects }) => [code, ...subjects])).toEqual([
      ['tool-undescribed', 'listOrders'],
      ['argument-undescribed', 'deleteOrder.order_id'],
      ['header-omitted', 'listOrders: X-Trace'],
      ['deprecated-omitted', 'replaceOrder'],
      ['recursion-cut', 'createOrder'],
    ])
  })

  test.each([
    [manifest, {}],
    [manifest, { descriptionLimit: 5, schemaLimit: 50 }],
    [manifestWith([]), {}],
  ])('gives the very size of each export (%#)', (source, options) => {
    const { formats } = createReport(source, options)
    expect(formats).toHaveLength(5)
    for (const { format, characters, tokens } of formats) {
      expect(characters).toBe(JSON.stringify(exportTools(source, { format, ...options }).tools).length)
      expect(tokens).toBe(Math.ceil(characters / 4))
    }
  })

  test('is summed up after a build, in as few lines at any size', () => {
    expect(summaryLines(manifest).slice(0, 4)).toEqual([
      'Sample API 1: 4 operations, 3 tools with 2 arguments, 1 skipped (1 deprecated)',
      'Policy: 1 open to any caller, 2 by grant, 1 with approval',
      'Base URL: https://api.example.test (2 tools), "/v2" is relative, so base_url must give the host (1 tool)',
      expect.stringMatching(/^Estimated tokens: openai \d+, /),
    ])
    const large = manifestWith(Array.from({ length: 1500 }, (_, index) => toolWith(`t${index}`, { a: text })))
    expect(summaryLines(large).slice(2, -1)).toEqual([
      'Base URL: none in the description, so base_url must give it',
      'Arguments without a description: 1,500',
    ])
  })
})

describe('toolseal export', () => {
  test.each(FORMATS)('prints the array for %s', async (format) => {
    const { status, stdout } = await run('export', '--format', format)
    expect([status, JSON.parse(stdout)]).toEqual([0, exportTools(manifest, { format }).tools])
    expect(stdout).not.toContain('\u202e')
  })

  test('passes its flags on', async () => {
    const flags =
      '--format anthropic --strict --mode hybrid --typed-tag orders --typed delete* --method GET --no-discovery'
    const { stdout } = await run('export', ...flags.split(' '), '--description-limit', '8')
    expect(JSON.parse(stdout)).toMatchObject([
      { name: 'listOrders', description: 'GET /or…', strict: true },
      { name: 'GET' },
    ])
  })

  test('keeps diagnostics out of the result, with --json too', async () => {
    const [plain, json] = [await run('export', '--format', 'mcp'), await run('export', '--format', 'mcp', '--json')]
    expect(json.stdout).toBe(plain.stdout)
    expect(plain.stderr).toContain('advice [recursion-cut] createOrder')
    expect(JSON.parse(json.stderr).diagnostics).toMatchObject([{ code: 'recursion-cut', tool: 'createOrder' }])
  })

  test.each(['', '--format x', '--format mcp --strict', '--format mcp --schema-limit 1e3', '--format mcp --tag no'])(
    'exits 2 and prints no tools for "%s"',
    async (flags) => {
      expect(await run('export', ...flags.split(' ').filter(Boolean))).toMatchObject({ status: 2, stdout: '' })
    },
  )
})

describe('toolseal inspect', () => {
  test('shows a table and the report, and says that it verified nothing', async () => {
    const { status, stdout, stderr } = await run('inspect')
    expect(status).toBe(0)
    expect(stdout).toMatch(/^deleteOrder +destroys +deny +always +sensitive +DELETE \/orders\/\{order id\}$/m)
    expect(stdout).toMatch(/^listOrders +reads +allow +no +internal +GET \/orders +orders$/m)
    expect(stdout).toContain('Skipped as deprecated: replaceOrder')
    expect(stdout).toContain('Optional headers and cookies left out: 1 [header-omitted]\n  listOrders: X-Trace')
    expect(stderr).toContain('The seal was not checked')
    expect(JSON.parse((await run('inspect', '--json')).stdout)).toMatchObject({
      verified: false,
      report: createReport(manifest),
    })
  })

  test('explains one tool: why, its rules and where its arguments go', async () => {
    const { stdout } = await run('inspect', 'deleteOrder')
    expect(stdout).toMatch(/Why\n {2}method +DELETE .*\n {2}rule .* sets sensitivity: sensitive\n/)
    expect(stdout).toMatch(/The arguments must satisfy\n.*"maxLength":8/)
    expect(stdout).toMatch(/order_id +string +required +path order id/)
  })

  test("shows a description's control characters as text", async () => {
    expect((await run('inspect', 'createOrder')).stdout).toContain('Make an "order" \\u{1b}[2J\\u{202e}')
  })

  test('explains a withheld operation, and suggests a name for an unknown one', async () => {
    expect((await run('inspect', 'replaceOrder')).stdout).toContain('Withheld as deprecated')
    expect(await run('inspect', 'listOrder')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"listOrders"?'),
    })
  })
})

test('toolseal/export bundles for a browser, without the compiler', async () => {
  const entry = fileURLToPath(new URL('../../src/export/index.ts', import.meta.url))
  const { metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    write: false,
    metafile: true,
    platform: 'browser',
  })
  const foreign = Object.keys(metafile.inputs).filter(
    (file) => !/src\/(export|schema|tool-set|manifest|base)\/|^schemas\/options\/|levenshtein/.test(file),
  )
  expect(foreign).toEqual([])
})
