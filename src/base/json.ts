export type JsonObject = { [key: string]: unknown }

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** A value from outside as text. `String` would call an object's own `toString` key, and throw. */
export function textOf(value: unknown): string {
  return typeof value === 'object' ? JSON.stringify(value) : String(value)
}

/** Reads a key that came from outside, for which `constructor` and `__proto__` are ordinary names. */
export function getOwn<T>(object: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined
}

/** Writes a key that came from outside: plain assignment to `__proto__` would replace the prototype. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') object[key] = value
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true })
}

/** Extends a JSON Pointer (RFC 6901). */
export function pointerTo(pointer: string, ...keys: (string | number)[]): string {
  return keys.reduce<string>((path, key) => `${path}/${pointerKey(key)}`, pointer)
}

export function pointerKey(key: string | number): string | number {
  return typeof key === 'string' && (key.includes('/') || key.includes('~'))
    ? key.replaceAll('~', '~0').replaceAll('/', '~1')
    : key
}

export function pointerKeys(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((key) => (key.includes('~') ? key.replaceAll('~1', '/').replaceAll('~0', '~') : key))
}

/** Orders by UTF-16 code unit, which is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0
}

/** Counts the object members in a parsed value. Nothing if it nests deeper than `deepest`. */
export function countMembers(root: unknown, deepest = Number.POSITIVE_INFINITY): number | undefined {
  const isNested = (value: unknown): value is object => typeof value === 'object' && value !== null
  let members = 0
  for (let level = [root].filter(isNested), depth = 0; level.length > 0; depth++) {
    if (depth > deepest) return undefined
    const below: object[] = []
    for (const value of level) {
      const inner = Object.values(value)
      if (!Array.isArray(value)) members += inner.length
      for (const member of inner) if (isNested(member)) below.push(member)
    }
    level = below
  }
  return members
}

/**
 * Counts the object members written in valid JSON text. `JSON.parse` keeps only the last of a repeated key, so a
 * parsed value with fewer members than this had one.
 */
export function countWrittenMembers(text: string): number {
  let members = 0
  for (let open = text.indexOf('"'); open !== -1; ) {
    let next = endOfString(text, open)
    while (text.charCodeAt(next) <= 0x20) next++
    if (text.charCodeAt(next) === 0x3a) members++
    open = text.indexOf('"', next)
  }
  return members
}

/** Twice as quick, and never fewer: it also counts a string that starts with a colon. */
export function countKeyEndings(text: string): number {
  let endings = 0
  for (let colon = text.indexOf(':'); colon !== -1; colon = text.indexOf(':', colon + 1)) {
    let before = colon - 1
    while (text.charCodeAt(before) <= 0x20) before--
    if (text.charCodeAt(before) === 0x22 && !isEscaped(text, before)) endings++
  }
  return endings
}

/** The index just past the JSON string that opens at `start`, or the text's end if it is never closed. */
export function endOfString(text: string, start: number): number {
  let close = text.indexOf('"', start + 1)
  while (isEscaped(text, close)) close = text.indexOf('"', close + 1)
  return close === -1 ? text.length : close + 1
}

function isEscaped(text: string, index: number): boolean {
  let before = index - 1
  while (text.charCodeAt(before) === 0x5c) before--
  return (index - before) % 2 === 0
}
