const LONGEST_FOLDED = 1024
const FOLDED_KEY = /^[a-z0-9_-]{1,64}$/

/** The same for any two texts that a backend which ignores letter case could take for one, `ſ` and `s` included. */
export function foldCase(text: string): string {
  const lower = text.toLowerCase()
  return /[^\0-\x7f]/.test(lower) ? lower.toUpperCase().toLowerCase().replaceAll('\u0307', '') : lower
}

/** The same for any two form keys that a backend could take for one: PHP reads `.method[x]` as part of `_method`. */
export function foldKey(key: string): string {
  if (FOLDED_KEY.test(key)) return key
  const [name = ''] = /[^[\]\0]+/.exec(key.trim().slice(0, LONGEST_FOLDED)) ?? []
  return foldCase(name).replace(/[. ]/g, '_')
}
