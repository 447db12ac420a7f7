import { spawnSync } from 'node:child_process'
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { exportTools } from '../../src/export/index.js'
import { compileFile } from '../../src/index.js'

const root = fileURLToPath(new URL('../../', import.meta.url))
const sdks = join(root, '.interop/export')
const requireSdk = createRequire(join(sdks, 'index.js'))

const examples = join(root, 'node_modules/@readme/oas-examples/3.0/json')
const manifests = []
for (const file of readdirSync(examples).filter((file) =>
  /^(petstore|schema-|polymorphism|discriminators|file-uploads)/.test(file),
)) {
  manifests.push((await compileFile(join(examples, file), { skipInvalid: true })).manifest)
}
const allTools = (options) => manifests.flatMap((manifest) => exportTools(manifest, options).tools)

const SDK_TYPES = {
  openai: "import('openai/resources/chat/completions').ChatCompletionTool",
  'openai-responses': "import('openai/resources/responses/responses').Tool",
  anthropic: "import('@anthropic-ai/sdk/resources/messages').Tool",
  gemini: "import('@google/genai').FunctionDeclaration",
  mcp: "import('@modelcontextprotocol/sdk/types.js').Tool & import('@modelcontextprotocol/server').Tool",
}

function typeErrors(statements) {
  const folder = mkdtempSync(join(sdks, 'check-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const preamble = [
    "import { exportTools } from '../../../src/export/index.js'",
    'declare const manifest: Parameters<typeof exportTools>[0]',
  ]
  writeFileSync(join(folder, 'check.mts'), [...preamble, ...statements].join('\n'))
  const config = { extends: join(root, 'tsconfig.json'), compilerOptions: { rootDir: root }, include: ['check.mts'] }
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config))
  const { stdout, stderr } = spawnSync(join(root, 'node_modules/.bin/tsc'), ['-p', folder], { encoding: 'utf8' })
  return stdout + stderr
}

test("each format's type, and its real output, fit the official SDK's tool type", () => {
  const statements = Object.entries(SDK_TYPES).flatMap(([format, type], index) => {
    const strict = format !== 'gemini' && format !== 'mcp'
    return [
      `export const typed${index}: (${type})[] = exportTools(manifest, { format: '${format}' }).tools`,
      `export const written${index}: (${type})[] = ${JSON.stringify(allTools({ format, strict }))}`,
    ]
  })
  expect(typeErrors(statements)).toBe('')
})

test("one provider's tools do not fit another's type", () => {
  const statement = `export const tools: (${SDK_TYPES.anthropic})[] = exportTools(manifest, { format: 'gemini' }).tools`
  expect(typeErrors([statement])).toContain("'input_schema' is missing")
})

test("OpenAI's SDK finds nothing to change in a strict schema", () => {
  const { toStrictJsonSchema } = requireSdk('openai/lib/transform')
  const strict = allTools({ format: 'openai-responses', strict: true }).filter((tool) => tool.strict)
  expect(strict.length).toBeGreaterThan(30)
  for (const { parameters } of strict) expect(toStrictJsonSchema(parameters)).toEqual(parameters)
})

test("MCP's SDK reads the tool list unchanged", () => {
  const { ListToolsResultSchema } = requireSdk('@modelcontextprotocol/sdk/types.js')
  const tools = [...allTools({ format: 'mcp' }), ...allTools({ format: 'mcp', mode: 'generic' })]
  expect(ListToolsResultSchema.parse({ tools })).toEqual({ tools })
})
