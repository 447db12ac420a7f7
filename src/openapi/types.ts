import type { ToolsealError } from '../base/errors.js'
import type { JsonObject } from '../base/json.js'
import type { Node } from './node.js'
import type { PathKey } from './path-key.js'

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
  /** Its description, or empty. */
  about: string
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
