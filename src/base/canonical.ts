import canonicalize from 'canonicalize'

/** The RFC 8785 text of a JSON value. It throws on a lone surrogate or a number that is not finite. */
export function canonicalText(value: unknown): string {
  return canonicalize(value) as string
}

export function canonicalBytes(value: unknown): Uint8Array {
  return new TextEncoder().encode(canonicalText(value))
}
