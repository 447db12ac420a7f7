import { Denial, deny, quote } from '../base/denial.js'
import type { Tool } from '../manifest/types.js'
import { basePathOf } from '../router/path.js'
import type { Router } from '../router/router.js'
import { type MountedRoute, serverFor } from '../router/routes.js'
import type { Validator } from '../validate/validator.js'
import { toBuffer } from '../wire/bytes.js'
import { type Extras, extrasOf, readOmitted } from '../wire/extras.js'
import { denyImpersonatingFields, denyImpersonation } from '../wire/impersonation.js'
import { Message } from '../wire/message.js'
import { readFileHeads } from '../wire/multipart.js'
import { readPathValues, writePathValues } from '../wire/path.js'
import type { Payload } from '../wire/read-request.js'
import type { IncomingRequest, OutgoingRequest } from '../wire/types.js'
import { writeRequest } from '../wire/write-request.js'
import { masksAlso, refusalOf } from './access.js'
import { type Call, readAsCall, toCall } from './call.js'
import { carriedAsExtras, carriedBy } from './carried.js'
import type { Catalog } from './catalog.js'
import { byStrictness, denyUnrouted, findRouting, hasRules } from './routing.js'
import { applyRules } from './rules.js'
import { denyWriteBack } from './secrets/write-back.js'
import { suggestTool } from './suggest.js'
import type { Approval, Caller, Decision, ToolCall } from './types.js'

/** One decision in the making. Every step either passes or throws a `Denial`. */
export interface Inquiry {
  catalog: Catalog
  router: Router
  baseUrl?: string
  /** Whether the host masks responses. */
  masking: boolean
  caller: Caller
  approval?: Approval
  /** The tool's name, once one is found. */
  tool?: string
}

export function decideCall(inquiry: Inquiry, asked: ToolCall): Decision {
  if (typeof asked?.tool !== 'string') deny('unknown-tool', 'A call is { tool, arguments }, and `tool` is a name.')
  const { tool: name, arguments: given } = asked
  const { catalog, baseUrl, caller, masking } = inquiry
  const tool = catalog.find(name) ?? denyUnknownTool(inquiry, name)
  inquiry.tool = tool.name
  checkAccess(tool, caller, masking)
  const call = toCall(catalog.layout(tool), given ?? {}, tool.http.body, catalog.validator)
  const server = baseUrl ?? (tool.http.servers ?? catalog.manifest.api.servers)[0] ?? ''
  const request = writeRequest(call.layout, call.args, server, call.format)
  return Object.assign(conclude(inquiry, call, checkOwnRoute(inquiry, call, request, server)), { request })
}

export function decideRequest(inquiry: Inquiry, incoming: IncomingRequest): Decision {
  const { catalog, router, caller, masking } = inquiry
  const message = new Message(incoming?.method, incoming?.url, incoming?.headers)
  const body = incoming.body ?? ''
  if (typeof body !== 'string' && !ArrayBuffer.isView(body))
    deny('not-evaluated', "A request's `body` is the text or Uint8Array that was sent, not a parsed value or a stream.")
  const { owners, candidates } = findRouting(router, message) ?? denyUnrouted(router, message)
  const strictestFirst = byStrictness(owners)
  inquiry.tool = strictestFirst[0]?.operation.name
  for (const { operation } of candidates) checkAccess(operation, caller, masking, inquiry.tool)
  const [route, call] = firstThatFits(strictestFirst, (owner) =>
    readAsCall(catalog.layout(owner.operation), owner, message, incoming, catalog.validator),
  )
  inquiry.tool = route.operation.name
  const extras = checkExtras(call, message, body, catalog.validator)
  const others = checkOthers(inquiry, candidates, message, incoming)
  const isPassedOn = incoming.rebuild === false
  const isOnlyRoute = candidates.length === 1
  // Building the request is one of the checks, so it is spared only where it cannot fail.
  const needsBuilding = !(isPassedOn && isOnlyRoute && extras.cookies.length === 0 && isPlain(call, message))
  const server = serverFor(route, message.target.origin) as string
  const request = needsBuilding ? writeRequest(call.layout, call.args, server, call.format, extras) : undefined
  if (request && !(isOnlyRoute && targetOf(request, server).split('?', 1)[0] === message.target.path))
    others.push(...checkOwnRoute(inquiry, call, request, server))
  const decision = conclude(inquiry, call, others)
  if (!isPassedOn) decision.request = request
  if (decision.code === 'allowed') return decision
  const carried = isPassedOn ? carriedBy(call, message, body) : carriedAsExtras(call, extras)
  return carried ? { ...decision, carried } : decision
}

/** A path of plain words, single values in the query, and JSON: all that was read can be written again. */
function isPlain({ layout, args, format }: Call, { target }: Message): boolean {
  const isSingle = (argument: string): boolean => {
    const place = layout.parameters.get(argument)?.in
    return place === undefined || ((place === 'path' || place === 'query') && typeof args[argument] !== 'object')
  }
  return /^[\w/.~-]*$/.test(target.path) && (format?.encoding ?? 'json') === 'json' && Object.keys(args).every(isSingle)
}

/** What is declared and is no argument must still be as the description allows. */
function checkExtras(
  { layout, format }: Call,
  message: Message,
  body: string | Uint8Array,
  validator: Validator,
): Extras {
  if (layout.omitted) toCall(layout.omitted, readOmitted(layout.omitted, message), undefined, validator)
  const files =
    format?.encoding === 'multipart'
      ? readFileHeads(toBuffer(body), message.header('content-type') ?? '', layout.form('multipart'))
      : []
  return extrasOf(layout, message, files)
}

/** The steps that calls and requests share. `awaiting` are other tools, already found to need an approval. */
function conclude(inquiry: Inquiry, call: Call, awaiting: string[]): Decision {
  const { layout, args } = call
  denyWriteBack(call, inquiry.catalog.isMaskedName)
  denyImpersonatingFields(layout, args)
  const isAsked = applyRules(call, inquiry.catalog.validator) || layout.tool.annotations.requiresApproval
  if (isAsked) awaiting.unshift(layout.tool.name)
  const decision =
    awaiting.length === 0 ? allowed(layout.tool, inquiry.masking) : weighApproval(call, awaiting, inquiry.approval)
  decision.arguments = args
  return decision
}

function allowed({ name, policy }: Tool, masking: boolean): Decision {
  const isOpen = policy.default === 'allow' && (masking || !policy.secrets)
  const reason = isOpen ? `${name} is open to any authenticated caller.` : `The caller has a grant for ${name}.`
  return { outcome: 'allow', code: 'allowed', tool: name, reasons: [reason] }
}

function weighApproval(call: Call, awaiting: string[], approval?: Approval): Decision {
  const { layout } = call
  const { name } = layout.tool
  if (call.isBodyUnchecked && layout.tool.http.body) {
    deny('unchecked-body', `An approval of ${name} has to cover the body, which this host cannot see.`)
  }
  const approver = approval?.approvedBy
  if (typeof approver === 'string' && approver !== '') {
    return {
      outcome: 'allow',
      code: 'approved',
      tool: name,
      reasons: [`This call was approved by ${quote(approver)}.`],
    }
  }
  const reasons = [...new Set(awaiting)].map((tool) =>
    tool === name
      ? `This call of ${name} needs an approval.`
      : `A backend could take this request for ${tool}, which needs an approval.`,
  )
  return { outcome: 'needs-approval', code: 'approval-required', tool: name, reasons }
}

/** Routes the request that was built, so that no value can move it to another operation or another variable. */
function checkOwnRoute(inquiry: Inquiry, call: Call, request: OutgoingRequest, server: string): string[] {
  const { layout, args, isBodyUnchecked } = call
  const message = new Message(request.method, targetOf(request, server), request.headers)
  denyImpersonation(layout, message)
  const routing = findRouting(inquiry.router, message)
  const own = routing?.owners.find(({ operation }) => operation === layout.tool)
  const path = own && readPathValues(own, message.target.path)
  // Variables with nothing between them give the same path however a value is shared out.
  const canShift = path?.isAmbiguous && !layout.tool.http.path.includes('}{')
  const isShifted = canShift && [...writePathValues(layout, args)].some(([name, raw]) => path.raw(name) !== raw)
  if (!routing || !path || isShifted) {
    return deny(
      'route-mismatch',
      `With these values the request would not be a call of ${layout.tool.name} with these arguments. Change the values in its path or query.`,
    )
  }
  call.isPathAmbiguous ||= path.isAmbiguous
  return checkOthers(inquiry, routing.candidates, message, { body: request.body, uncheckedBody: isBodyUnchecked })
}

function targetOf({ url }: OutgoingRequest, server: string): string {
  return basePathOf(server) + url.slice(server.length)
}

/** Applies the policy of each other tool that a backend could run for a request, and names those that need an approval. */
function checkOthers(
  { catalog, caller, masking, tool: own }: Inquiry,
  candidates: MountedRoute<Tool>[],
  message: Message,
  payload: Payload,
): string[] {
  if (candidates.length === 1 && candidates[0]?.operation.name === own) return []
  const others = candidates.filter(({ operation }) => operation.name !== own)
  const needsApproval = (route: MountedRoute<Tool>): boolean => {
    const tool = route.operation
    // The response will be masked as the own tool's, whichever the backend ran.
    checkAccess(tool, caller, masking && masksAlso(catalog.find(own as string) as Tool, tool), own)
    const call = hasRules(tool) && readAsCall(catalog.layout(tool), route, message, payload, catalog.validator)
    return (call && applyRules(call, catalog.validator)) || tool.annotations.requiresApproval
  }
  return others.filter(needsApproval).map(({ operation }) => operation.name)
}

function checkAccess(tool: Tool, caller: Caller, isMasked: boolean, own = tool.name): void {
  const subject = own === tool.name ? tool.name : `A backend could take this request for ${tool.name}, which`
  const refusal = refusalOf(tool, caller, isMasked, subject)
  if (refusal) throw refusal
}

/** A withheld tool gets the same answer as one that never was. */
function denyUnknownTool({ catalog, caller, masking }: Inquiry, name: string): never {
  const usable = catalog.manifest.tools.filter((tool) => !refusalOf(tool, caller, masking)).map((tool) => tool.name)
  const suggestion = suggestTool(name, usable, (other) => catalog.find(other))
  return deny('unknown-tool', `There is no tool named ${quote(name)}.${suggestion}`)
}

/** Of tied operations, the first that the request is valid for. If there is none, the first one's denial stands. */
export function firstThatFits<T>(
  routes: MountedRoute<Tool>[],
  read: (route: MountedRoute<Tool>) => T,
): [MountedRoute<Tool>, T] {
  let denial: Denial | undefined
  for (const route of routes) {
    try {
      return [route, read(route)]
    } catch (error) {
      if (!(error instanceof Denial)) throw error
      denial ??= error
    }
  }
  throw denial
}
