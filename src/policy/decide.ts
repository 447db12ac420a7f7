import { deny, quote } from '../base/denial.js'
import type { Tool } from '../manifest/types.js'
import { basePathOf } from '../router/path.js'
import type { Router } from '../router/router.js'
import { type MountedRoute, serverFor } from '../router/routes.js'
import { denyImpersonatingFields, denyImpersonation } from '../wire/impersonation.js'
import { type KeptValues, readKept, readOmitted } from '../wire/kept.js'
import type { Layout } from '../wire/layout.js'
import { readPathValues, writePathValues } from '../wire/path.js'
import type { Payload } from '../wire/read-request.js'
import { RequestHead } from '../wire/request-head.js'
import { noteOnUnsent, withBooleans } from '../wire/spellings.js'
import type { IncomingRequest, OutgoingRequest } from '../wire/types.js'
import { writeRequest } from '../wire/write-request.js'
import { isOpen, masksAlso, refusalOf, suggestTool } from './access.js'
import { type ValidCall, validateCall, validateRequest } from './call.js'
import { carriedByOriginal, carriedByRebuilt } from './carried.js'
import { keysOfOpaqueJson } from './namesakes.js'
import { findWrittenRouting, firstThatFits, hasRules, requireRouting } from './routing.js'
import { applyRules } from './rules.js'
import { denyWriteBack } from './secrets/write-back.js'
import type { ToolIndex } from './tool-index.js'
import type { Approval, Caller, Decision, ToolCall } from './types.js'

/** One decision in the making. Every step either passes or throws a `Denial`. */
export interface DecisionContext {
  tools: ToolIndex
  router: Router
  baseUrl?: string
  /** Whether the host masks responses. */
  masking: boolean
  caller: Caller
  approval?: Approval
  /** The tool that is asked for, once one is found. */
  tool?: Tool
  /** Other tools that a backend could run for the request, and that need an approval. */
  othersToApprove: Tool[]
}

export function decideCall(context: DecisionContext, asked: ToolCall): Decision {
  const { tools, baseUrl } = context
  const tool = findTool(context, asked?.tool)
  context.tool = tool
  checkAccess(context, tool)
  const call = validateCall(tools.layout(tool), asked.arguments ?? {}, tool.http.body)
  const server = baseUrl ?? (tool.http.servers ?? tools.manifest.api.servers)[0] ?? ''
  const request = writeRequest(call, server, call.named)
  checkWrittenRoute(context, call, request, server)
  const decision = Object.assign(applyPolicy(context, call), { request })
  // A read has nothing to clear.
  if (!call.unsent?.length || tool.annotations.readOnly) return decision
  const notes = [noteOnUnsent(call.unsent)]
  return { ...decision, reasons: [...decision.reasons, ...notes], notes }
}

export function decideRequest(context: DecisionContext, incoming: IncomingRequest): Decision {
  const head = new RequestHead(incoming?.method, incoming?.url, incoming?.headers)
  const body = checkBodyType(incoming.body ?? '')
  const isPassedOn = incoming.rebuild === false
  const isUsable = (tool: Tool): boolean => !refusalOf(tool, context.caller, context.masking)
  const { owners, candidates } = requireRouting(context.router, head, isUsable, isPassedOn)
  context.tool = owners[0]?.operation
  for (const { operation } of candidates) checkAccess(context, operation)
  const [route, call] = firstThatFits(owners, (owner) =>
    validateRequest(context.tools.layout(owner.operation), owner, head, incoming),
  )
  context.tool = route.operation
  validateOmitted(call.layout, head)
  const kept = readKept(call, head, body)
  checkOtherCandidates(context, candidates, head, incoming)

  // Writing the request and routing it again are checks too. Each takes about a sixth of the time, so it is spared
  // where it cannot fail.
  const isOnlyRoute = candidates.length === 1
  const server = serverFor(route, head.origin) as string
  const request =
    isPassedOn && isOnlyRoute && isSurelyWritable(call, head, kept) ? undefined : writeRequest(call, server, kept)
  if (request && !(isOnlyRoute && targetOf(request, server).split('?', 1)[0] === head.path))
    checkWrittenRoute(context, call, request, server)

  const decision = applyPolicy(context, call)
  if (!isPassedOn) decision.request = request
  if (decision.code === 'allowed') return decision
  const carried = isPassedOn ? carriedByOriginal(call, head, body) : carriedByRebuilt(call, kept)
  return carried ? { ...decision, carried } : decision
}

/** The last steps, which calls and requests share. */
function applyPolicy({ tools, masking, approval, othersToApprove }: DecisionContext, call: ValidCall): Decision {
  const { layout } = call
  const { args } = call.named ?? call
  const { tool } = layout
  denyWriteBack(call, tools.isMaskedName)
  denyImpersonatingFields(layout, args, keysOfOpaqueJson(call))
  const needsApproval = applyRules(call) || tool.annotations.requiresApproval
  const toApprove = needsApproval ? [tool, ...othersToApprove] : othersToApprove
  if (toApprove.length > 0) return { ...checkApproval(call, toApprove, approval), arguments: args }
  const reason = isOpen(tool, masking)
    ? `${tool.name} is open to any authenticated caller.`
    : `The caller has a grant for ${tool.name}.`
  return { outcome: 'allow', code: 'allowed', tool: tool.name, reasons: [reason], arguments: args }
}

/** A withheld tool gets the same answer as one that never was. */
function findTool({ tools, caller, masking }: DecisionContext, name: unknown): Tool {
  if (typeof name !== 'string') deny('unknown-tool', 'A call is { tool, arguments }, and `tool` is a name.')
  const found = tools.find(name)
  if (found) return found
  const usable = tools.manifest.tools.filter((tool) => !refusalOf(tool, caller, masking)).map((tool) => tool.name)
  const suggestion = suggestTool(name, usable, (other) => tools.find(other))
  return deny('unknown-tool', `There is no tool named ${quote(name)}.${suggestion}`)
}

function checkBodyType(body: string | Uint8Array): string | Uint8Array {
  if (typeof body === 'string' || ArrayBuffer.isView(body)) return body
  deny('not-evaluated', "A request's `body` is the text or Uint8Array that was sent, not a parsed value or a stream.")
}

function checkAccess({ caller, masking, tool: own }: DecisionContext, tool: Tool, isMasked = masking): void {
  const subject = tool === own ? tool.name : `A backend could take this request for ${tool.name}, which`
  const refusal = refusalOf(tool, caller, isMasked, subject)
  if (refusal) throw refusal
}

/** The headers and cookies that are declared and are no arguments must still be as the description allows. */
function validateOmitted({ omitted }: Layout, head: RequestHead): void {
  if (omitted) validateCall(omitted, withBooleans({ layout: omitted, args: readOmitted(omitted, head) }).args)
}

/** Applies the policy of each other tool that a backend could run for a request. */
function checkOtherCandidates(
  context: DecisionContext,
  candidates: MountedRoute<Tool>[],
  head: RequestHead,
  payload: Payload,
): void {
  for (const route of candidates) {
    const tool = route.operation
    if (tool === context.tool) continue
    // The response will be masked as the own tool's, whichever the backend ran.
    checkAccess(context, tool, context.masking && masksAlso(context.tool as Tool, tool))
    const isAsked = hasRules(tool) && applyRules(validateRequest(context.tools.layout(tool), route, head, payload))
    if (isAsked || tool.annotations.requiresApproval) context.othersToApprove.push(tool)
  }
}

/** A path of plain words, single values in the query, no cookie, and JSON: all that was read can be written again. */
function isSurelyWritable(
  { layout, args, format }: ValidCall,
  { path }: RequestHead,
  { cookies }: KeptValues,
): boolean {
  const isSingle = (argument: string): boolean => {
    const place = layout.parameters.get(argument)?.in
    return place === undefined || ((place === 'path' || place === 'query') && typeof args[argument] !== 'object')
  }
  const isJson = (format?.encoding ?? 'json') === 'json'
  return /^[\w/.~-]*$/.test(path) && cookies.length === 0 && isJson && Object.keys(args).every(isSingle)
}

/** Routes the request that was written, so that no value can move it to another operation or another variable. */
function checkWrittenRoute(context: DecisionContext, call: ValidCall, request: OutgoingRequest, server: string): void {
  const { layout, args, isBodyUnchecked } = call
  const head = new RequestHead(request.method, targetOf(request, server), request.headers)
  denyImpersonation(layout, head)
  const routing = findWrittenRouting(context.router, head)
  const own = routing?.owners.find(({ operation }) => operation.name === layout.tool.name)
  const path = own && readPathValues(own, head.path)
  // Variables with nothing between them give the same path however a value is shared out.
  const canShift = path?.isAmbiguous && !layout.tool.http.path.includes('}{')
  const isShifted = canShift && [...writePathValues(layout, args)].some(([name, raw]) => path.raw(name) !== raw)
  if (!routing || !path || isShifted)
    deny(
      'route-mismatch',
      `With these values the request would not be a call of ${layout.tool.name} with these arguments. Change the values in its path or query.`,
    )
  call.isPathAmbiguous ||= path.isAmbiguous
  checkOtherCandidates(context, routing.candidates, head, { body: request.body, uncheckedBody: isBodyUnchecked })
}

function targetOf({ url }: OutgoingRequest, server: string): string {
  return basePathOf(server) + url.slice(server.length)
}

function checkApproval({ layout, isBodyUnchecked }: ValidCall, toApprove: Tool[], approval?: Approval): Decision {
  const { name, http } = layout.tool
  if (isBodyUnchecked && http.body)
    deny('unchecked-body', `An approval of ${name} has to cover the body, which this host cannot see.`)
  const approver = approval?.approvedBy
  if (typeof approver === 'string' && approver !== '')
    return {
      outcome: 'allow',
      code: 'approved',
      tool: name,
      reasons: [`This call was approved by ${quote(approver)}.`],
    }
  const reasons = [...new Set(toApprove)].map((tool) =>
    tool === layout.tool
      ? `This call of ${name} needs an approval.`
      : `A backend could take this request for ${tool.name}, which needs an approval.`,
  )
  return { outcome: 'needs-approval', code: 'approval-required', tool: name, reasons }
}
