const TELLING_HEADER =
  /^(link|etag|last-modified|retry-after|allow|deprecation|sunset|content-(range|disposition))$|location$|rate-?limit|\b(total|count|pages?|pagination|cursor|continuation|id)\b/
const PRIVATE_HEADER = /cookie|authorization|session|secret|(?<!(page|continuation|next)-)token|api-?key/

/** Whether a result shows this response header. The headers are all that HEAD and OPTIONS return. */
export function isShownHeader(name: string, method: string): boolean {
  return (method === 'HEAD' || method === 'OPTIONS' || TELLING_HEADER.test(name)) && !PRIVATE_HEADER.test(name)
}
