import { ToolsealError } from '../base/errors.js'
import { LIMITS } from '../openapi/limits.js'

/** About what a schema of a real description takes, and enough that the limit is met well within a 1 GB heap. */
const SCHEMA_SIZE = 100

/** Holds the manifest to its size limit while it grows, since references let a small file make a huge one. */
export class Budget {
  spent = 0

  spend(schemas: number): void {
    this.take(schemas * SCHEMA_SIZE)
  }

  /** Counts a value that is copied into the manifest, and returns it. */
  spendOn<T>(value: T): T {
    if (typeof value === 'string') this.take(value.length)
    else if (typeof value === 'object') this.take(JSON.stringify(value).length)
    return value
  }

  take(size: number): void {
    this.spent += size
    if (this.spent <= LIMITS.manifest) return
    throw new ToolsealError(
      'manifest-too-large',
      `The manifest would be larger than the limit of ${LIMITS.manifest / 2 ** 20} MB. Build a part of the API, with filters.`,
    )
  }
}
