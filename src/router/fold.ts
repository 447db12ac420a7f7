const LONGEST_FOLDED = 1024
const FOLDED_KEY = /^[a-z0-9_-]{1,64}$/

/** The same for any two texts that a backend which ignores letter case could take for one, `ſ` and `s` included. */
export function foldCase(text: string): string {
  const lower = text.toLowerCase()
  return /[^\0-\x7f]/.test(lower) ? lower.toUpperCase().toLowerCase().replaceAll('\u0307', '') : lower
}

/**
 * The same for any two names that a backend could bind to one field. Beside letter case, Protocol Buffers and many
 * mappers take `max_size` for `maxSize`, and C ends a name at a NUL.
 */
export function foldName(name: string): string {
  return foldCase(name.slice(0, LONGEST_FOLDED)).replace(/(?<=[a-z\d])[-_. ](?=[a-z\d])|\0.*/gs, '')
}

/** The same for any two form keys that a backend could take for one: PHP reads `.method[x]` as part of `_method`. */
export function foldKey(key: string): string {
  if (FOLDED_KEY.test(key)) return key
  const [name = ''] = /[^[\]\0]+/.exec(key.trim().slice(0, LONGEST_FOLDED)) ?? []
  return foldCase(name).replace(/[. ]/g, '_')
}
