import { casePath, describeApi } from '../support/describe.js'
import { admin, policyFor } from '../support/policy.js'

export const HOST = 'https://api.example.test'
export const JSON_TYPE = { 'content-type': 'application/json' }
export const FORM_TYPE = { 'content-type': 'application/x-www-form-urlencoded' }

/** A policy with short ways to ask it, by default as a caller with every grant. */
function asking(policy) {
  return {
    policy,
    call: (tool, args, caller = admin, approval = undefined) =>
      policy.decideCall({ tool, arguments: args }, caller, approval),
    request: (line, rest = {}, caller = admin, approval = undefined) => {
      const [method, url] = line.split(' ')
      return policy.decideRequest({ method, url, ...rest }, caller, approval)
    },
  }
}

export const fromCase = async (name, options = {}) => asking(await policyFor(casePath(name), options))
export const fromPaths = async (paths, options = {}, rest = {}) =>
  asking(await policyFor(describeApi(paths, rest), options))

export const query = (name, schema = { type: 'string' }, rest = {}) => ({ name, in: 'query', schema, ...rest })
export const inPath = (name, schema = { type: 'string' }, rest = {}) => ({
  name,
  in: 'path',
  required: true,
  schema,
  ...rest,
})
export const bodyOf = (schema, type = 'application/json', encoding = undefined) => ({
  required: true,
  content: { [type]: { schema, encoding } },
})
export const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest })
export const list = (type) => ({ type: 'array', items: typeof type === 'string' ? { type } : type })

/** An API with the one tool `op`, at POST /things. */
export const oneTool = (operation, options = {}, rest = {}) =>
  fromPaths({ '/things': { post: { operationId: 'op', ...operation } } }, options, rest)

/** GET operations by template. A name may be followed by more of the operation. */
export function routes(table, options = {}, rest = {}) {
  const paths = Object.entries(table).map(([template, entry]) => {
    const [operationId, more] = [entry].flat()
    const variables = [...template.matchAll(/\{(\w+)(\*?)\}/g)]
    const parameters = variables.map(([, name, spans]) =>
      inPath(name, undefined, spans ? { 'x-tool-multi-segment': true } : {}),
    )
    return [template.replaceAll('*}', '}'), { parameters, get: { operationId, ...more } }]
  })
  return fromPaths(Object.fromEntries(paths), options, rest)
}

export const GUARDED = { 'x-tool-sensitivity': 'sensitive' }
export const guard = (...names) => ({ rules: [{ match: { names }, set: { sensitivity: 'sensitive' } }] })
export const rule = (conditions, name = 'op') => ({ rules: [{ match: { names: [name] }, ...conditions }] })
