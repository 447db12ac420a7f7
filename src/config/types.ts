import type { PolicySettings, SchemaObject } from '../manifest/types.js'

/** The configuration file: `toolseal.yaml`, `toolseal.json` or `toolseal.toml`. Paths are relative to it. */
export interface Config {
  $schema?: string
  kind?: 'openapi'
  /** The description: a path or an https URL. */
  spec?: string
  /** OpenAPI Overlay files, applied in order. */
  overlays?: string[]
  /** Replaces every server at request time. It never enters the manifest. */
  base_url?: string
  /** Sent with every request. Only the names matter to a build. */
  headers?: Record<string, string>
  /** Names of further parameters that are credentials, and so never arguments. */
  credentials?: string[]
  operations?: Filters
  rules?: Rule[]
}

/** Which operations become tools. An operation must pass every filter that is given. */
export interface Filters {
  /** Tool names, with `*` for any run of characters. */
  allow?: string[]
  /** Tool names to leave out, applied after `allow`. */
  block?: string[]
  tags?: string[]
  exclude_tags?: string[]
  methods?: string[]
  exclude_methods?: string[]
  /** Path prefixes. */
  paths?: string[]
  exclude_paths?: string[]
}

export interface Rule {
  match: { names?: string[]; methods?: string[]; tags?: string[]; paths?: string[] }
  /** Any `x-tool-*` value, without the prefix. */
  set?: PolicySettings & { name?: string; description?: string }
  /** Lets `set` loosen the policy. */
  override?: boolean
  /** A JSON Schema that the arguments must satisfy. */
  require?: SchemaObject
  /** A JSON Schema over the arguments: a call that satisfies it needs an approval. */
  approve_when?: SchemaObject
}
