import { compile } from '../../src/compile/compile.js'
import { describeApi } from '../support/describe.js'

const responses = { 204: { description: 'Done' } }

/** An operation with a response, and with a parameter for each variable of the path. */
export function operation(fields = {}, path = '') {
  const variables = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => {
    return { name, in: 'path', required: true, schema: { type: 'string' } }
  })
  return { responses, ...fields, parameters: [...variables, ...(fields.parameters ?? [])] }
}

/** A description of one operation. */
export function single(method, fields = {}, { path = '/things', item = {}, document = {} } = {}) {
  const body = operation({ operationId: 'thing', ...fields }, path)
  const operations = method === 'LINK' ? { additionalOperations: { LINK: body } } : { [method.toLowerCase()]: body }
  return describeApi({ [path]: { ...item, ...operations } }, { openapi: '3.2.0', ...document })
}

/** The policy of a description's only operation, as words: the true annotations, the default and the sensitivity. */
export async function verdictOf(description, options) {
  const { tools, withheld } = (await compile(description, options)).manifest
  if (tools.length === 0) return withheld[0].reason
  const [{ annotations, policy }] = tools
  const flags = ['readOnly', 'destructive', 'idempotent', 'requiresApproval'].filter((flag) => annotations[flag])
  return [...flags, policy.default, ...(policy.sensitivity === 'internal' ? [] : [policy.sensitivity])].join(' ')
}

/** The errors of a build, which are none if it succeeds. */
export function errorsOf(description, options) {
  return compile(description, options).then(
    () => [],
    (error) => error.diagnostics.filter(({ severity }) => severity === 'error'),
  )
}

export async function warningsOf(description, options) {
  const { diagnostics } = await compile(description, options)
  return diagnostics.filter(({ severity }) => severity === 'warning').map(({ code }) => code)
}

export const READER = 'readOnly idempotent allow'
export const DESTROYER = 'destructive requiresApproval deny'
export const DELETER = 'destructive idempotent requiresApproval deny'
