import type { EventCode, ReadinessCode } from '../base/codes.js'
import type { Config } from '../config/types.js'
import type { Approval, Caller, Decision, Policy } from '../policy/types.js'
import type { VerifyFileOptions } from '../verify/files.js'

/** Whose tokens are accepted. */
export interface CallerOptions {
  /** Public keys of `toolseal grant`: PEM files, or folders of `*.pub`. */
  grantKeys?: string[]
  /** An identity provider's key set: an https URL or a file. It needs `issuer`. */
  jwks?: string
  /** The `iss` of the identity provider's tokens. */
  issuer?: string
  /** The `aud` that every token must name, or a list of which it must name one. Default: the manifest's API id. */
  audience?: string | string[]
  /** The claim that holds the grants in the identity provider's tokens. Default: `grants`. */
  grantsClaim?: string
  /** A request with no token is the caller `anonymous`, who has no grants. */
  anonymous?: boolean
}

export interface CoreOptions extends CallerOptions, Omit<VerifyFileOptions, 'now'> {
  /** The manifest's file. It is reloaded, with the configuration, when it or its seal changes. */
  manifest: string
  /** The seal's file. Default: the manifest's, with `.sig` added. */
  seal?: string
  /** Replaces every server, base path included. Default: the configuration's `base_url`. */
  baseUrl?: string
  /** The configuration's file. Its rules and filters must be those that the manifest was built with. */
  config?: string
  /** Public keys of `toolseal approve`. Without one, no signed approval is accepted. */
  approvalKeys?: string[]
  /** The audit log's file, and the private key, as a file or PEM text, that signs its checkpoints. */
  audit?: { file: string; key: string }
  /** The folder that remembers the newest seal. Default: `.toolseal`, and over standard I/O none. */
  state?: string
  /** A `redis://` or `rediss://` URL, through which replicas share the newest seal, used approvals and rate limits. */
  redis?: string
  /** How many requests each caller may make in a window. */
  rateLimit?: { requests: number; seconds: number }
  /** Count decisions for `metrics()`. */
  metrics?: boolean
  /** Is told of reloads and of faults in the gateway's own parts. Default: a line on standard error. */
  onEvent?: (event: GatewayEvent) => void
}

export interface GatewayEvent {
  code: EventCode
  message: string
}

export type Notify = (code: EventCode, message: string) => void

/** A verified manifest and the configuration that goes with it. A reload replaces the whole object. */
export interface Deployment {
  policy: Policy
  /** The trusted keys that signed its seal. */
  keyIds: string[]
  config?: Config
}

/** Either a caller who may go on, or a denial, with the caller if one is known. */
export type Admission = { caller: Caller; denial?: undefined } | { caller?: Caller; denial: Outcome }

/** A decision, with what the gateway adds to some. */
export interface Outcome extends Decision {
  /** For `needs-approval`: the text that `toolseal approve` takes. */
  challenge?: string
  /** For `rate-limited`: seconds until the caller may try again. */
  retryAfter?: number
}

/** A final answer. If there is an audit log, it is in it, or counted for the summary that has this receipt. */
export interface Verdict extends Omit<Outcome, 'arguments' | 'request'> {
  receipt: string
  /** Who asked, if that is known. */
  caller?: Caller
}

/** A decision, and the circumstances in which it was made. */
export interface Entry {
  /** The way in: `nginx`, `middleware`, `mcp` and so on. */
  via: string
  /** The SHA-256 of the manifest that decided. */
  digest: string
  caller?: Caller
  decision: Outcome
  approval?: Approval
  /** The arguments as they were sent, for a decision that has no valid ones. Only the audit log asks. */
  sent?: () => unknown
}

/** A `needs-approval` decision, with who asked and which manifest answered. */
export interface PendingCall {
  policy: Policy
  caller: Caller
  decision: Decision
}

export interface Question extends Pick<Entry, 'via' | 'sent'> {
  policy: Policy
  caller: Caller
  /** The text that `toolseal approve` printed, if the caller sent one. */
  approvalToken?: string
  /** Calls `decideCall` or `decideRequest`. It is called again once an approval has been redeemed. */
  decide: (approval?: Approval) => Decision
}

/** What every way in shares. No method rejects on a caller's input, or because Redis or the log has failed. */
export interface Core {
  /** The last good deployment. Read it once for each request. */
  readonly current: Deployment
  /** The denial that `record` makes of every decision, while the replicas are known to have had a newer seal at our start. */
  readonly outdated: Outcome | undefined
  readonly audience: string | string[]
  readonly notify: Notify
  /** Checks a token, at once if it was seen lately. It does not record a denial: pass that to `record`. */
  authenticate(token: string | undefined): Admission | Promise<Admission>
  /** Counts one request against the caller's rate limit, and gives a denial if it is over. Absent without a limit. */
  throttle?(caller: Caller): Promise<Outcome | undefined>
  /** The decision with its `challenge`, or a denial if no approval could be accepted. */
  challenge(call: PendingCall): Promise<Outcome>
  /** Uses up a signed approval of this very call, or gives the outcome that says why not. */
  redeem(token: string, call: PendingCall): Promise<Approval | Outcome>
  /** Writes a decision to the audit log and counts it. If it cannot be written, the verdict is a denial. */
  record(entry: Entry): Promise<Verdict>
  /** The steps together: decide, challenge or redeem, record. If one throws, the verdict is a denial. */
  settle(question: Question): Promise<Verdict>
  /** Looks at the files now, and says whether a new deployment took over. */
  reload(): Promise<boolean>
  onReload(listener: (deployment: Deployment) => void): void
  /** The codes of the faults for which the gateway is not ready. */
  faults(): Promise<ReadinessCode[]>
  /** Prometheus text. Empty without the option `metrics`. */
  metrics(): Promise<string>
  close(): Promise<void>
}
