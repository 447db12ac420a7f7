import type { Tool } from '../../manifest/types.js'
import { hasRules } from '../../policy/routing.js'
import type { Approval, Caller } from '../../policy/types.js'
import type { IncomingRequest } from '../../wire/types.js'
import { bodyTooLarge, deny } from '../denials.js'
import type { Admission, Core, Entry, Outcome, Verdict } from '../types.js'
import { DEFAULT_MAX_BODY } from './body.js'
import { type HeaderLines, splitMerged } from './headers.js'
import { sentArguments } from './sent.js'

export interface BodyOptions {
  /** The largest body that is read, in bytes. Default: 1 MiB. */
  maxBody?: number
  /** Let through a body that the gateway cannot see, unless a rule or an approval depends on it. */
  uncheckedBody?: boolean
}

/** An API request, as one of the ways in has read it. */
export interface Arrival {
  via: string
  token?: string
  approvalToken?: string
  /** Without the gateway's own headers, and without a body. */
  request: IncomingRequest
  /** The request's header lines, where the proxy may have joined repeated ones with commas. */
  maybeMerged?: HeaderLines
  /** A reason to deny that the way in has found. */
  objection?: Outcome
  /** Reads the body, giving nothing if it is too large; or says why it cannot be seen. Absent when there is none. */
  body?: ((maxBytes: number) => Promise<Uint8Array | undefined>) | { unseen: string }
}

const CANNOT_APPROVE =
  'This call needs an approval, and nobody can approve a body that the gateway cannot see. Send it by a way that shows the body.'

const MAYBE_MERGED =
  'A header with a comma could be several that the proxy has joined, and a rule would judge those differently. Send each header once, with a space after any comma.'

/** Takes an HTTP request to its recorded verdict. It never rejects. */
export function judge(core: Core, arrival: Arrival, options: BodyOptions): Promise<Verdict> {
  const known = core.authenticate(arrival.token)
  // Most requests have nothing to wait for until they are recorded, and an `await` would slow each of them.
  if (known instanceof Promise || core.throttle || typeof arrival.body === 'function')
    return admit(core, arrival, options, known).then((admission) => conclude(core, arrival, options, admission))
  return conclude(core, arrival, options, known)
}

/** A body is read last, so that only an admitted caller can make us hold one. */
async function admit(
  core: Core,
  arrival: Arrival,
  options: BodyOptions,
  known: Admission | Promise<Admission>,
): Promise<Admission> {
  const { caller, denial } = await known
  if (denial) return { caller, denial }
  const objection = (await core.throttle?.(caller)) ?? arrival.objection ?? (await addBody(arrival, options))
  return objection ? { caller, denial: objection } : { caller }
}

function conclude(core: Core, arrival: Arrival, options: BodyOptions, { caller, denial }: Admission): Promise<Verdict> {
  const { via, request, approvalToken, body, maybeMerged } = arrival
  const { policy } = core.current
  if (typeof body === 'object') request.uncheckedBody = true
  const sent = (): unknown => sentArguments(policy, request)
  if (denial || arrival.objection) return refuse(core, via, caller, denial ?? (arrival.objection as Outcome), sent)
  const decide = (approval?: Approval): Outcome => {
    const decision = policy.decideRequest(request, caller, approval)
    if (decision.outcome === 'deny') return decision
    const split = maybeMerged && hasRules(policy.tool(decision.tool as string) as Tool) && splitMerged(maybeMerged)
    if (split && policy.decideRequest({ ...request, headers: split }, caller, approval).outcome !== decision.outcome)
      return deny('header-forbidden', MAYBE_MERGED, decision.tool)
    if (typeof body !== 'object') return decision
    if (!options.uncheckedBody) return deny('body-unseen', body.unseen, decision.tool)
    return decision.outcome === 'allow' ? decision : deny('body-unseen', CANNOT_APPROVE, decision.tool)
  }
  return core.settle({ via, policy, caller, approvalToken, decide, sent })
}

export function refuse(
  core: Core,
  via: string,
  caller: Caller | undefined,
  decision: Outcome,
  sent?: Entry['sent'],
): Promise<Verdict> {
  return core.record({ via, digest: core.current.policy.digest, caller, decision, sent })
}

async function addBody({ body, request }: Arrival, options: BodyOptions): Promise<Outcome | undefined> {
  if (typeof body !== 'function') return undefined
  try {
    const bytes = await body(options.maxBody ?? DEFAULT_MAX_BODY)
    request.body = bytes
    return bytes ? undefined : bodyTooLarge()
  } catch {
    return deny('request-malformed', "The request's body did not arrive whole. Send it again.")
  }
}
