/** Lookaround, named groups, back references, Unicode classes and escapes, and the empty class. */
const NOT_EVERYWHERE = /\(\?(?!:)|\\[pPkc1-9]|\\u(\{|[dD][89a-fA-F])|\[\^?\]/

/** Providers compile patterns with other engines, and refuse the whole request over one that theirs cannot read. */
export function isPortablePattern(pattern: string): boolean {
  if (NOT_EVERYWHERE.test(pattern)) return false
  try {
    new RegExp(pattern, 'u')
    return true
  } catch {
    return false
  }
}
