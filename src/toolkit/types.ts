import type { Tool } from '../manifest/types.js'
import type { Approval, Caller, Decision, OutgoingRequest } from '../policy/types.js'

/** Who a call is for. Given to `createToolkit`, to `toolkit.as` or to one call; the nearest value wins. */
export interface CallContext {
  /** Without a caller, nothing is listed and every call is denied. */
  caller?: Caller
  /**
   * Asked at most once a call, when it needs an approval; never for a redirect or a further page. Without it, or
   * with any answer but `true` or an `Approval`, the result is `needs-approval` and nothing is sent.
   */
  approve?: (decision: Decision, caller: Caller) => Awaitable<Approval | boolean | undefined>
  /** Sees every decision before it takes effect. If it throws or rejects, the call is denied. */
  onDecision?: (event: DecisionEvent) => Awaitable<unknown>
  signal?: AbortSignal
}

export type Awaitable<T> = T | Promise<T>

export interface DecisionEvent {
  decision: Decision
  caller?: Caller
  /** The approval that this decision used. */
  approval?: Approval
  /** What led to the decision. One call can lead to several. */
  cause: 'call' | 'redirect' | 'page'
  /** The SHA-256 of the manifest that decided. */
  digest: string
}

/** What happened to a call. It holds no credential. */
export interface ToolResult {
  /** The call did what was asked. */
  ok: boolean
  /** The policy's answer. Unless it is `allow`, nothing was sent. */
  outcome: Decision['outcome']
  /** `ok`, `redirect`, `http-error`, the code of a denial, or that of a failure such as `timeout`. */
  code: string
  /** The operation or discovery tool that ran. */
  tool?: string
  /** What the model should know beside the body: why a call was refused, or what was cut or not followed. */
  notes: string[]
  status?: number
  /** The response headers that can matter to a model, in lower case. */
  headers?: Record<string, string>
  /** The body's media type, without parameters. */
  mediaType?: string
  /** Parsed JSON, text, or the bytes of anything else. Absent when empty. */
  body?: unknown
  /** The body was cut at `maxResponseBytes`. */
  truncated?: true
  /** The arguments of the call of `tool` that gets the next page. */
  next?: Record<string, unknown>
  /** The decision on the call itself. For `needs-approval` it has the exact `arguments` and `request`. */
  decision: Decision
}

/** One allowed request on its way to the API. It has no credentials yet. */
export interface Exchange {
  tool: Tool
  caller: Caller
  request: OutgoingRequest
  signal?: AbortSignal
}

/** A response with its body decompressed, its secrets masked and credentials removed. */
export interface ApiResponse {
  status: number
  /** Names are in lower case. */
  headers: Record<string, string>
  body: Uint8Array
  truncated?: true
  /** It answers a retry, and the API may have carried out an earlier attempt. */
  repeated?: true
  removed?: Removed
}

/** What was taken out of a response. */
export interface Removed {
  /** The names of the fields that were masked. */
  fields?: string[]
  /** The headers that repeated a masked value. */
  headers?: string[]
  /** The API echoed a credential. */
  credential?: true
  /** Why the body is gone. */
  body?: string
}

export type Send = (exchange: Exchange) => Promise<ApiResponse>

/** Wraps every request of every mode. It may add headers, but cannot change what was decided. */
export type Middleware = (exchange: Exchange, next: Send) => Promise<ApiResponse>

/** What is added to a request to authenticate it. */
export interface Credentials {
  headers?: Record<string, string>
  query?: Record<string, string>
  cookies?: Record<string, string>
  /** Top-level fields, added only for a tool that lists them in `http.credentials`. */
  body?: Record<string, string>
}

export type AuthFunction = (exchange: Exchange) => Awaitable<Credentials>

export interface OAuth2Auth {
  type: 'oauth2'
  tokenUrl: string
  clientId: string
  clientSecret: string
  scopes?: string[]
  /** Further fields of the token request, such as `audience`. */
  parameters?: Record<string, string>
  /** Where the client's id and secret go. Default: `header`. */
  clientAuth?: 'header' | 'body'
}

export type Auth =
  | { type: 'bearer'; token: string }
  | { type: 'basic'; username: string; password: string }
  | { type: 'apiKey'; in: 'header' | 'query' | 'cookie' | 'body'; name: string; value: string }
  | OAuth2Auth
  | AuthFunction
