import { Validator } from '@cfworker/json-schema'
import { compile } from '../../src/compile/compile.js'
import { compileFile } from '../../src/compile/compile-file.js'
import { exportTools } from '../../src/export/index.js'
import { casePath, describeApi } from '../support/describe.js'

/** Not Ajv, whose code throws on some of the schemas that the property tests generate. */
export function validatorOf(schema) {
  const validator = new Validator(JSON.parse(JSON.stringify(schema)), '2020-12')
  return (value) => validator.validate(value).valid
}

export const accepts = (schema, value) => validatorOf(schema)(value)

export const caseManifest = async (name, options) => (await compileFile(casePath(name), options)).manifest
export const manifestOf = async (paths, options, rest) => (await compile(describeApi(paths, rest), options)).manifest

/** A tool's input schema, whatever the format calls it. */
export function schemaOf(tool) {
  return (
    tool.function?.parameters ?? tool.parameters ?? tool.input_schema ?? tool.parametersJsonSchema ?? tool.inputSchema
  )
}

export const nameOf = (tool) => (tool.function ?? tool).name
export const codesOf = ({ diagnostics }) => diagnostics.map(({ code }) => code)

export function toolWith(name, properties, required = []) {
  return {
    name,
    description: 'Sends.',
    tags: [],
    inputSchema: { type: 'object', properties, required, additionalProperties: false },
    annotations: { readOnly: false, destructive: false, idempotent: false, requiresApproval: false },
    policy: { default: 'deny', sensitivity: 'internal', reasons: [{ source: 'method', detail: 'POST' }] },
    http: { method: 'POST', path: `/${name}`, arguments: {} },
  }
}

export function manifestWith(tools, $defs = {}) {
  const api = { id: 'sample', title: 'Sample', version: '1', servers: [] }
  return { format: 'toolseal.manifest/2', api, tools, withheld: [], $defs }
}

/** A manifest whose one tool, `send`, requires this body exactly as it is written. */
export const bodyManifest = (body, $defs) => manifestWith([toolWith('send', { body }, ['body'])], $defs)

export function exportBody(body, $defs, options) {
  const result = exportTools(bodyManifest(body, $defs), { format: 'openai-responses', ...options })
  const [tool] = result.tools
  return { ...result, tool, body: schemaOf(tool).properties.body, codes: codesOf(result) }
}

export const ref = (name) => ({ $ref: `#/$defs/${name}` })
export const object = (properties, required, rest) => ({
  type: 'object',
  properties,
  ...(required && { required }),
  ...rest,
})
export const text = { type: 'string' }
