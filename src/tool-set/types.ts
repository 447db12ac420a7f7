import type { Annotations, Http, InputSchema, ToolPolicy } from '../manifest/types.js'

/** What an exporter reads. A manifest's tool is one, and so is a generic tool, which has no route or policy. */
export interface ToolDefinition {
  name: string
  description: string
  inputSchema: InputSchema
  annotations: Annotations
  http?: Http
  policy?: ToolPolicy
}

export type Mode = 'typed' | 'generic' | 'hybrid'

export interface ToolSetOptions {
  /**
   * `typed` (the default): one tool an operation. `generic`: nine tools at any size. `hybrid`: some of each.
   * @errorCode tool-set-invalid
   */
  mode?: Mode
  /** In hybrid mode, the operations that get a tool of their own: those with one of the tags or names (`*` allowed). */
  typed?: { tags?: string[]; operations?: string[] }
  /** The only HTTP methods that the set can send, through typed and generic tools alike. */
  methods?: string[]
  /** `false` leaves out the four generic tools that search, list and describe operations. */
  discovery?: boolean
}
