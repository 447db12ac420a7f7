const NEEDS_ESCAPE = /[^ !#-[\]-\ud7ff\ue000-\uffff]/
const WORTH_REMEMBERING = 400
const sizes = new WeakMap<object, number>()

/**
 * The length of `JSON.stringify(value)`. Inlined schemas share their parts, and each large part is measured once, so
 * this is quick even where the text would not fit in memory.
 */
export function jsonSize(value: unknown): number {
  if (typeof value === 'string') return textSize(value)
  if (typeof value !== 'object' || value === null) return String(value).length
  const known = sizes.get(value)
  if (known !== undefined) return known
  let size = 1
  if (Array.isArray(value)) for (const item of value) size += jsonSize(item) + 1
  else for (const key in value) size += keySize(key) + jsonSize((value as Record<string, unknown>)[key]) + 2
  if (size > WORTH_REMEMBERING) sizes.set(value, size)
  return Math.max(size, 2)
}

function textSize(text: string): number {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text).length : text.length + 2
}

/** Most keys are one of these, which need no search for escapes. */
function keySize(key: string): number {
  const isCommon = key === 'type' || key === 'description' || key === 'items' || key === 'properties'
  return isCommon ? key.length + 2 : textSize(key)
}
