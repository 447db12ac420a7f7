import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { compile, compileFile } from '../../src/index.js'
import { scratch } from '../support/cli.js'
import { casePath, describeApi } from '../support/describe.js'

export const ref = (name) => ({ $ref: `#/components/schemas/${name}` })
export const json = (schema) => ({ content: { 'application/json': { schema } } })
export const codes = (diagnostics) => diagnostics.map(({ code }) => code)
export const toolOf = (manifest, name) => manifest.tools.find((tool) => tool.name === name)
export const compileCase = (name, options) => compileFile(casePath(name), options)

const ajv = new Ajv2020({ strictTypes: false, strictTuples: false, validateFormats: false })

/** A plain Ajv judges the schemas, so the tests do not lean on the policy's own set-up. */
export function accepts(manifest, schema) {
  return ajv.compile({
    allOf: [schema],
    $defs: manifest.$defs,
  })
}

/** Compiles one operation that both takes and returns this schema. */
export async function roundTrip(schema, schemas = {}, openapi = '3.0.3', options = {}) {
  const post = {
    operationId: 'send',
    requestBody: { required: true, ...json(schema) },
    responses: { 200: json(schema) },
  }
  const { manifest, diagnostics } = await compile(
    describeApi({ '/x': { post } }, { openapi, components: { schemas } }),
    options,
  )
  const [tool] = manifest.tools
  const input = accepts(manifest, tool.inputSchema)
  return {
    manifest,
    diagnostics,
    tool,
    takes: (body) => input({ body }),
    returns: accepts(manifest, tool.outputSchema),
  }
}

/** Compiles one operation on this path. */
export async function operation(path, fields, rest = {}, options = {}) {
  const { manifest, diagnostics } = await compile(describeApi({ [path]: { post: fields } }, rest), options)
  return { manifest, diagnostics, tool: manifest.tools[0], http: manifest.tools[0]?.http }
}

export async function failure(promise) {
  const error = await promise.then(
    () => undefined,
    (thrown) => thrown,
  )
  if (error?.name !== 'ToolsealError') throw error ?? new Error('It did not fail.')
  return error
}

/** Writes files into a scratch folder. An object is written as JSON. */
export function folderWith(files) {
  const folder = scratch()
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(
      join(folder, name),
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content),
    )
  }
  return folder
}
