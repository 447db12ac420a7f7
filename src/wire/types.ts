/** Fetch `Headers`, a `Map`, a list of pairs, or Node's `request.headers` or `headersDistinct`. Letter case of a name does not matter. */
export type HeaderSource =
  | Headers
  | ReadonlyMap<string, string | readonly string[]>
  | readonly (readonly [name: string, value: string])[]
  | Readonly<Record<string, string | readonly string[] | undefined>>

export interface IncomingRequest {
  method: string
  /** The request target as it arrived, not normalised, or an absolute URL. */
  url: string
  headers?: HeaderSource
  body?: string | Uint8Array
  /**
   * The request may have a body that the host cannot show. The body is then not checked, and the request is denied
   * if a rule or an approval depends on it.
   */
  uncheckedBody?: boolean
  /** `false` is for a host that passes on the original: the decision has no `request`, and `carried` covers the original. */
  rebuild?: boolean
}

/** Exactly what goes on the wire, apart from credentials. Header names are in lower case. */
export interface OutgoingRequest {
  method: string
  url: string
  headers: Record<string, string>
  body?: string | Uint8Array
}
