import type { Report } from '../base/errors.js'
import type { Description } from '../openapi/description.js'
import type { ManifestSize } from '../openapi/limits.js'
import type { Credentials } from './credentials.js'
import type { CompileOptions } from './options.js'
import type { Schemas } from './schema/index.js'

/** What the operations of one build share. */
export interface Context {
  description: Description
  options: CompileOptions
  schemas: Schemas
  credentials: Credentials
  size: ManifestSize
  report: Report
}
