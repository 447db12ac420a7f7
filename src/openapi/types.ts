import type { Place } from '../base/errors.js'
import type { JsonObject } from '../base/json.js'

/** One parsed file of a description. */
export interface Source {
  /** What relative references resolve against, and the file's identity. */
  url: string
  /** The name to show in diagnostics. */
  file?: string
  value: unknown
  /** Kept to give a diagnostic its line and column. */
  text?: string
  /** Every key in the file that starts with `x` and has `too` or `tol` early in it: the candidates for `x-tool-*`. */
  toolLikeKeys: { holder: JsonObject; key: string; pointer: string }[]
}

/** A value of the description and where it stands. */
export interface Node<T = JsonObject> {
  value: T
  source: Source
  pointer: string
}

export interface Operation {
  /** As sent: upper case for the standard methods. */
  method: string
  /** The key under `paths`, as written. */
  pathKey: string
  /** The template alone: no query, fragment or `+`. */
  path: string
  operationId?: string
  summary?: string
  description?: string
  tags: string[]
  deprecated: boolean
  /** The Operation Object. Where it is a `$ref`, the value is its target merged with the keys beside the `$ref`. */
  node: Node
  /** The Path Item Object, merged in the same way. */
  pathItem: Node
  /** The objects of the files that `node` and `pathItem` were merged from, for telling a placed key from a stray one. */
  holders: { operation: JsonObject[]; pathItem: JsonObject[] }
}

export function placeOf({ source, pointer }: Node<unknown>): Place {
  return { file: source.file, pointer }
}
