import { messageOf } from '../../base/errors.js'
import type { Tool } from '../../manifest/types.js'
import type { Approval, Caller, IncomingRequest } from '../../policy/types.js'
import { bodyTooLarge, deny } from '../denials.js'
import type { Core, Entry, Outcome, Verdict } from '../types.js'
import { DEFAULT_MAX_BODY } from './body.js'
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
  /** A reason to deny that the way in has found. */
  objection?: Outcome
  /** Reads the body, giving nothing if it is too large; or says why it cannot be seen. Absent when there is none. */
  body?: ((maxBytes: number) => Promise<Uint8Array | undefined>) | UnseenBody
}

interface UnseenBody {
  unseen: string
  /** Where there may be no body at all: whether a call of this tool can be decided as if there were none. */
  isRuledOut?(tool: Tool): boolean
}

export interface Judgement {
  verdict: Verdict
  caller?: Caller
}

const CANNOT_APPROVE =
  'This call needs an approval, and nobody can approve a body that the gateway cannot see. Send it by a way that shows the body.'

/** Takes an HTTP request to its recorded verdict. It never rejects. */
export async function judge(core: Core, arrival: Arrival, options: BodyOptions): Promise<Judgement> {
  const { via, request, approvalToken, body } = arrival
  const { caller, denial } = await core.authenticate(arrival.token)
  const sent = (): unknown => sentArguments(core.current.policy, request)
  try {
    // A body is read last, so that only an admitted caller can make us hold one.
    const objection = denial ?? (await core.throttle(caller)) ?? arrival.objection ?? (await addBody(arrival, options))
    const { policy } = core.current
    if (objection || !caller) return await refuse(core, via, caller, objection as Outcome, sent)
    const decide = (approval?: Approval): Outcome => {
      const decision = policy.decideRequest(request, caller, approval)
      if (typeof body !== 'object' || decision.outcome === 'deny') return decision
      if (body.isRuledOut?.(policy.tool(decision.tool as string) as Tool)) return decision
      if (!options.uncheckedBody) return deny('body-unseen', body.unseen, decision.tool)
      return decision.outcome === 'allow' ? decision : deny('body-unseen', CANNOT_APPROVE, decision.tool)
    }
    return { caller, verdict: await core.settle({ via, policy, caller, approvalToken, decide, sent }) }
  } catch (error) {
    core.notify('gateway-error', `A request could not be decided: ${messageOf(error)}`)
    return refuse(core, via, caller, deny('gateway-error', 'The gateway could not decide this request.'), sent)
  }
}

export async function refuse(
  core: Core,
  via: string,
  caller: Caller | undefined,
  decision: Outcome,
  sent?: Entry['sent'],
): Promise<Judgement> {
  return { caller, verdict: await core.record({ via, digest: core.current.policy.digest, caller, decision, sent }) }
}

async function addBody({ body, request }: Arrival, options: BodyOptions): Promise<Outcome | undefined> {
  if (typeof body === 'object') request.uncheckedBody = true
  if (typeof body !== 'function') return undefined
  try {
    const bytes = await body(options.maxBody ?? DEFAULT_MAX_BODY)
    request.body = bytes
    return bytes ? undefined : bodyTooLarge()
  } catch {
    return deny('request-malformed', "The request's body did not arrive whole. Send it again.")
  }
}
