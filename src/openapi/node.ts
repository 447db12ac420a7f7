import { type Place, ToolsealError } from '../base/errors.js'
import { getOwn, isObject, type JsonObject, pointerKey } from '../base/json.js'

/** One parsed file of a description. */
export interface SourceFile {
  /** What relative references resolve against, and the file's identity. */
  url: string
  /** The name to show in diagnostics. */
  file?: string
  value: unknown
  /** Kept to give a diagnostic its line and column. */
  text?: string
  /** The number of object members. */
  members: number
  /** Every key in the file that starts with `x` and has `too` or `tol` early in it: the candidates for `x-tool-*`. */
  toolLikeKeys: { holder: JsonObject; key: string; pointer: string }[]
  /** The references that leave the file, as written. */
  outsideReferences: string[]
  /** The places that name themselves, with `$id`, `$self` or an anchor. An anchor's name starts with `#`. */
  identifiers: { name: string; pointer: string }[]
  /** Whether any schema may have the flag. Where none has, no field needs to be looked at for it. */
  hasFlag: { readOnly: boolean; writeOnly: boolean }
}

/** A value of the description and where it stands. */
export interface Node<T = JsonObject> {
  value: T
  source: SourceFile
  pointer: string
}

export function isReference(value: unknown): value is JsonObject & { $ref: string } {
  return isObject(value) && typeof value.$ref === 'string'
}

export function isOnlyReference(value: unknown): value is { $ref: string } {
  return isReference(value) && Object.keys(value).length === 1
}

/** The value under a key as it is written, a `$ref` or not. */
export function at(node: Node<unknown>, key: string | number): Node<unknown> {
  const value = typeof node.value === 'object' && node.value ? getOwn(node.value as JsonObject, `${key}`) : undefined
  return { value, source: node.source, pointer: `${node.pointer}/${pointerKey(key)}` }
}

/** The items of a list. Anything else has none. */
export function itemsIn(list: Node<unknown>): Node<unknown>[] {
  return Array.isArray(list.value) ? list.value.map((_, index) => at(list, index)) : []
}

export function isWithin(inner: Node<unknown>, outer: Node<unknown>): boolean {
  return inner.source === outer.source && inner.pointer.startsWith(`${outer.pointer}/`)
}

export function locationOf({ source, pointer }: Node<unknown>): string {
  return `${source.url}#${pointer}`
}

export function placeOf({ source, pointer }: Node<unknown>): Place {
  return { file: source.file, pointer }
}

/** Reads a flag that people also type as text. */
export function isTrue(value: unknown): boolean {
  return value === true || (typeof value === 'string' && /^(true|yes|on)$/i.test(value))
}

export function invalid(message: string, node: Node<unknown>): ToolsealError {
  return new ToolsealError('operation-invalid', message, placeOf(node))
}

/** How YAML scalars were written, by holder and key, where their value alone does not tell: `1.10` is the number 1.1. */
export const spellings = new WeakMap<object, Map<string | number, string>>()

export function spellingOf(holder: object, key: string | number): string | undefined {
  return spellings.get(holder)?.get(key)
}
