import type { Report } from '../base/errors.js'
import type { Description } from '../openapi/description.js'
import { ManifestSize } from '../openapi/limits.js'
import { Credentials } from './credentials.js'
import type { CompileOptions } from './options.js'
import { Schemas } from './schema/index.js'

/** What the operations of one build share. */
export interface Context {
  description: Description
  options: CompileOptions
  schemas: Schemas
  credentials: Credentials
  size: ManifestSize
  report: Report
}

export function createContext(description: Description, options: CompileOptions, report: Report): Context {
  const size = new ManifestSize()
  const schemas = new Schemas(description, size)
  return { description, options, schemas, credentials: new Credentials(description, options), size, report }
}
