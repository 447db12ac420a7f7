import { attempt, ToolsealError } from '../base/errors.js'
import type { Http, Route, Tool, Withheld } from '../manifest/types.js'
import { readRequestBody } from '../openapi/content.js'
import { declaredParameters } from '../openapi/parameters.js'
import { operationServers } from '../openapi/servers.js'
import type { Operation } from '../openapi/types.js'
import type { Context } from './context.js'
import type { Verdict } from './governance/index.js'
import { compileInput, sortParameters } from './input.js'
import { compileOutput } from './output.js'
import { placeParameters, routeOfKey, selectorsOf } from './route.js'
import type { SchemaUsage } from './schema/definitions.js'

/** An operation on its way to being a tool, or to being withheld. */
export interface Draft {
  operation: Operation
  name: string
  route: Route
  usage: SchemaUsage
  tool?: Tool
  withheld?: Withheld['reason']
}

export interface Setting {
  name: string
  verdict: Verdict
  apiServers: string[]
  /** Whether another operation has the same method and template. */
  sharesTemplate: boolean
}

/** Compiles one operation. What goes wrong is kept in the draft's usage, so that every problem is reported at once. */
export function draftOperation(context: Context, operation: Operation, setting: Setting): Draft {
  const { description, options } = context
  const { verdict } = setting
  const route = routeOfKey(operation)
  const withheld = verdict.withheld ?? (operation.deprecated && !options.includeDeprecated ? 'deprecated' : undefined)
  const draft: Draft = {
    operation,
    name: verdict.name ?? setting.name,
    route,
    usage: { uses: new Set(), errors: [] },
    withheld,
  }
  try {
    // A withheld operation needs its whole route too: requests for it must be known in order to be denied.
    const { errors } = draft.usage
    const servers = attempt(errors, () => operationServers(description, operation))
    if (servers && servers.join(' ') !== setting.apiServers.join(' ')) route.servers = context.size.count(servers)
    const declared = declaredParameters(description, operation)
    errors.push(...(operation.failure ? [operation.failure] : declared.errors))
    const placed = placeParameters(description, operation, declared, route)
    const parameters = sortParameters(context, operation, placed, verdict.policy.impersonate)
    const selectors =
      setting.sharesTemplate || route.query ? selectorsOf(route, parameters.offered, context.schemas.fields) : []
    if (selectors.length > 0) route.selectors = context.size.count(selectors)
    if (withheld || errors.length > 0) return draft

    const request = readRequestBody(description, operation, declared.bodyParameters)
    const http: Http = Object.assign({ arguments: {} }, route)
    const tool: Tool = {
      name: draft.name,
      description: context.size.count(verdict.description ?? describe(operation)),
      tags: context.size.count(operation.tags),
      inputSchema: compileInput(context, operation, { parameters, request, http }, draft.usage),
      annotations: verdict.annotations,
      policy: verdict.policy,
      http,
    }
    const { outputSchema, accept } = compileOutput(context, operation, draft.usage)
    if (outputSchema) tool.outputSchema = outputSchema
    if (accept) http.accept = accept
    if (operation.deprecated) tool.deprecated = true
    draft.tool = tool
  } catch (error) {
    if (!(error instanceof ToolsealError) || error.code === 'manifest-too-large') throw error
    draft.usage.errors.push(error)
  }
  return draft
}

function describe({ node, summary = '', description = '' }: Operation): string {
  const chosen = node.value['x-tool-description']
  if (typeof chosen === 'string') return chosen
  return description.startsWith(summary) ? description : [summary, description].filter(Boolean).join('\n\n')
}
