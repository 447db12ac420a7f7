import { type Place, ToolsealError } from '../base/errors.js'
import { textOf } from '../base/json.js'

const MB = 1024 * 1024

/** Set well above real use (Microsoft Graph beta is 47 MB), and low enough to be refused within a 1 GB heap. */
export const LIMITS = {
  /** Of all the files of a description together. */
  bytes: 160 * MB,
  files: 20_000,
  operations: 100_000,
  /** Of each severity. More are not kept. */
  diagnostics: 50_000,
  depth: 128,
  pathLength: 4096,
  /** Estimated from punctuation, before parsing can use up the heap. */
  jsonValues: 8_000_000,
  yamlValues: 7_000_000,
  /** What YAML aliases may add to a file, in characters. */
  aliasExpansion: 32 * MB,
  /** The manifest's estimated size, in characters. */
  manifest: 100 * MB,
  /** The links between response schemas that are followed in tracing secret fields. */
  secretSteps: 20_000_000,
  fetchSeconds: 30,
}

export function overLimit(cause: string, place?: Place): ToolsealError {
  return new ToolsealError('limit-exceeded', cause, place)
}

export function tooLarge(file?: string): ToolsealError {
  return overLimit(`The description is larger than the limit of ${LIMITS.bytes / MB} MB.`, { file })
}

/** About what a schema of a real description takes, and enough that the limit is met well within a 1 GB heap. */
const SCHEMA_SIZE = 100

/** Holds the manifest to its size limit while it grows, since references let a small file make a huge one. */
export class ManifestSize {
  characters = 0

  countSchemas(count: number): void {
    this.add(count * SCHEMA_SIZE)
  }

  /** Counts a value that is copied into the manifest, and returns it. */
  count<T>(value: T): T {
    if (typeof value === 'string' || typeof value === 'object') this.add(textOf(value).length)
    return value
  }

  add(characters: number): void {
    this.characters += characters
    if (this.characters <= LIMITS.manifest) return
    const message = `The manifest would be larger than the limit of ${LIMITS.manifest / MB} MB. Build a part of the API, with filters.`
    throw new ToolsealError('manifest-too-large', message)
  }
}
