import type { Place, ToolsealError } from '../base/errors.js'
import type { JsonObject } from '../base/json.js'

import type { PathKey } from './path-key.js'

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
  /** All that the key says. */
  key: PathKey
  /** Why the operation could not even be read, such as a `$ref` that leads nowhere. */
  failure?: ToolsealError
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

export interface Parameter {
  name: string
  in: 'path' | 'query' | 'header' | 'cookie' | 'querystring'
  required: boolean
  schema?: Node<unknown>
  /** Set for a parameter that is described by `content`. */
  mediaType?: string
  /** The Parameter Object, in OpenAPI 3's terms. */
  node: Node
}

/** One media type of a request body or a response. */
export interface Content {
  mediaType: string
  schema?: Node<unknown>
  /** The Encoding Objects of a form's fields. */
  encoding?: Node
}

export interface RequestBody {
  required: boolean
  description?: string
  contents: Content[]
}

export function placeOf({ source, pointer }: Node<unknown>): Place {
  return { file: source.file, pointer }
}
