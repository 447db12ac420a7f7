// Proposes for each caller the least role that covers what it did.
import { Denial } from '../base/denial.js'
import { compareText, getOwn, isObject, type JsonObject, textOf } from '../base/json.js'
import { getOrCreate, groupBy } from '../base/maps.js'
import { metered } from '../base/request-limits.js'
import { visible } from '../base/visible.js'
import type { Clause, RoleConfig } from '../config/types.js'
import { CUT } from '../gateway/audit/arguments.js'
import { type LoggedCall, textOrEmpty } from '../gateway/audit/join-results.js'
import { covers } from '../manifest/roles.js'
import type { Manifest, Scalar, Tool } from '../manifest/types.js'
import { validateRequest } from '../policy/call.js'
import { isScalar } from '../policy/readings.js'
import { findRouting } from '../policy/routing.js'
import { variablesSharingSegments } from '../policy/rules.js'
import { REDACTED } from '../policy/secrets/mask.js'
import { ToolIndex } from '../policy/tool-index.js'
import { foldKey, foldName } from '../router/fold.js'
import { Router } from '../router/router.js'
import { DISCOVERY_TOOLS } from '../tool-set/generic-tools.js'
import type { Layout } from '../wire/layout.js'
import { RequestHead } from '../wire/request-head.js'
import type { Build } from './build.js'

export interface RolesReport {
  /** As the configuration's `roles` takes them. */
  roles: Record<string, RoleConfig>
  callers: CallerReport[]
  /** Calls that went on and that no role covers: no tool of this build, or past the limit on callers. */
  uncovered: number
  /** Calls that were another API's. */
  otherApis: number
}

export interface CallerReport {
  caller: string
  /** Its key in `roles`. */
  role: string
  calls: number
  /** By each role that it had: the tools that the role allows and it never used. */
  unused: Record<string, string[]>
}

/** The values that each argument had, for as long as they are few and all known. */
type Values = Map<string, Set<Scalar>>

interface Use {
  calls: number
  roles: Set<string>
  tools: Map<Tool, Values>
}

const MOST_CALLERS = 1000
const FEW_VALUES = 3

/** `calls` are those that went on to the API. The proposal is built before it is given. */
export async function learnRoles(calls: AsyncIterable<LoggedCall>, build: Build): Promise<RolesReport> {
  const { manifest } = build
  const [tools, router] = [new ToolIndex(manifest), new Router(manifest, '')]
  const uses = new Map<string, Use>()
  let [uncovered, otherApis] = [0, 0]
  for await (const call of calls) {
    // A version 1 record names no API.
    const api = textOrEmpty(call.api) || manifest.api.id
    if (api !== manifest.api.id) {
      otherApis++
      continue
    }
    const [caller, tool] = [textOrEmpty(call.caller), tools.find(textOrEmpty(call.tool))]
    if (!tool || !caller || (uses.size === MOST_CALLERS && !uses.has(caller))) {
      if (!isDiscovery(call)) uncovered++
      continue
    }
    const use = getOrCreate(uses, caller, () => ({ calls: 0, roles: new Set<string>(), tools: new Map() }))
    use.calls++
    for (const role of [call.roles].flat())
      if (getOwn(manifest.roles ?? {}, textOrEmpty(role))) use.roles.add(role as string)
    const args = isObject(call.arguments) ? call.arguments : {}
    for (const [each, given] of [[tool, args] as const, ...otherReadings(tool, args, tools, router)])
      addValues(use, tools.layout(each), given)
  }

  const roles = new Map<string, RoleConfig>()
  const callers = [...uses]
    .sort(([a], [b]) => compareText(a, b))
    .map(([caller, use]) => {
      const role = freeName(caller, roles)
      roles.set(role, { ...(isWhole(caller) && { members: { sub: caller } }), allow: entriesFor(use) })
      return { caller, role, calls: use.calls, unused: unusedBy(use, manifest) }
    })
  if (roles.size > 0) await build.withRoles(Object.fromEntries(roles))
  return { roles: Object.fromEntries(roles), callers, uncovered, otherApis }
}

/** It needs no role. */
function isDiscovery({ tool }: LoggedCall): boolean {
  return DISCOVERY_TOOLS.some((name) => textOrEmpty(tool).startsWith(name))
}

/** A backend could take a path for another tool's, and the caller then needs that tool too. */
function otherReadings(tool: Tool, args: JsonObject, tools: ToolIndex, router: Router): [Tool, JsonObject][] {
  const variables = tools.layout(tool).placed('path')
  const path = tool.http.path.replace(/\{([^{}]*)\}/g, (_, variable) => {
    const value = getOwn(args, variables.find(({ name }) => name === variable)?.argument ?? '') ?? REDACTED
    return encodeURIComponent(textOf(value).toWellFormed())
  })
  const head = unlessDenied(() => new RequestHead(tool.http.method, path))
  const routes = (head && unlessDenied(() => findRouting(router, head)))?.candidates ?? []
  return routes
    .filter(({ operation }) => operation !== tool)
    .map((route) => {
      const read = () =>
        validateRequest(tools.layout(route.operation), route, head as RequestHead, { uncheckedBody: true })
      return [route.operation, unlessDenied(read)?.args ?? {}]
    })
}

function unlessDenied<T>(read: () => T): T | undefined {
  try {
    return metered(read)
  } catch (error) {
    if (error instanceof Denial) return undefined
    throw error
  }
}

function addValues({ tools }: Use, layout: Layout, args: JsonObject): void {
  const { tool, validator } = layout
  const known: Values = getOrCreate(
    tools,
    tool,
    () => new Map(pinnable(layout).map((name) => [name, new Set<Scalar>()])),
  )
  for (const [argument, values] of known) {
    const value = getOwn(args, argument)
    if (values.has(value as Scalar)) continue
    const isValid =
      isWhole(value) && validator.check(tool.inputSchema.properties[argument] ?? false, value).length === 0
    if (!isValid || values.add(value).size > FEW_VALUES) known.delete(argument)
  }
}

/** Whether the log has the value as it was sent, and a terminal and a configuration can hold it so. */
function isWhole(value: unknown): value is Scalar {
  if (typeof value !== 'string') return isScalar(value)
  return value !== '' && ![REDACTED, CUT, '${'].some((mark) => value.includes(mark)) && visible(value) === value
}

/**
 * The required parameters. A pin also judges a body's field of the same name, whose value the log lacks, and refuses a
 * segment that could be divided in two ways.
 */
function pinnable(layout: Layout): string[] {
  const fold = (name: string): string => foldName(foldKey(name))
  const parameters = [...layout.parameters.values()]
  const names = [...parameters.map(({ name }) => name), ...layout.bodyShape.names].map(fold)
  const shared = variablesSharingSegments(layout.tool.http.path)
  return parameters
    .filter(({ name }) => !shared.includes(foldName(name)))
    .filter(({ argument }) => layout.inputSchema.required?.includes(argument))
    .filter(({ name }) => names.indexOf(fold(name)) === names.lastIndexOf(fold(name)))
    .map(({ argument }) => argument)
}

/** Tools with the same pins share an entry. */
function entriesFor({ tools }: Use): Clause[] {
  const pinned = [...tools].map(([{ name }, known]) => {
    const pins = [...known].map(([argument, values]) => [
      argument,
      values.size === 1 ? [...values][0] : [...values].sort(),
    ])
    return { name, pins }
  })
  pinned.sort((a, b) => a.pins.length - b.pins.length || compareText(a.name, b.name))
  return [...groupBy(pinned, ({ pins }) => JSON.stringify(pins)).values()].map((alike) => {
    const pins = alike[0]?.pins ?? []
    return {
      match: { names: alike.map(({ name }) => name) },
      ...(pins.length > 0 && { pin: Object.fromEntries(pins) }),
    }
  })
}

function unusedBy({ roles, tools }: Use, manifest: Manifest): CallerReport['unused'] {
  const unused = manifest.tools.filter((tool) => !tools.has(tool))
  const allowedBy = (role: string): string[] =>
    unused.filter((tool) => manifest.roles?.[role]?.allow.some((entry) => covers(entry, tool))).map(({ name }) => name)
  return Object.fromEntries([...roles].sort(compareText).map((role) => [role, allowedBy(role)]))
}

function freeName(caller: string, taken: Map<string, unknown>): string {
  const name =
    caller
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[^A-Za-z\d]+/, '')
      .slice(0, 56) || 'caller'
  let free = name
  for (let number = 2; taken.has(free); number++) free = `${name}-${number}`
  return free
}
