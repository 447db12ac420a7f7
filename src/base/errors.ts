import type { DiagnosticCode, ErrorCode } from './codes.js'

/** Where a problem is. `pointer` is a JSON Pointer into `file`. */
export interface Place {
  file?: string
  pointer?: string
  line?: number
  column?: number
}

/** An error fails the job, a warning is a harmless slip in the input, and advice is something worth knowing. */
export interface Diagnostic extends Place {
  severity: 'error' | 'warning' | 'advice'
  code: DiagnosticCode
  message: string
}

export type Report = (diagnostic: Diagnostic) => void

/** Every failure that Toolseal foresees. `diagnostics` holds all the problems found, `code` that of the first error. */
export class ToolsealError extends Error {
  override name = 'ToolsealError'
  readonly code: ErrorCode
  diagnostics: Diagnostic[]

  constructor(code: ErrorCode, message: string, place: Place = {}) {
    super(message)
    this.code = code
    this.diagnostics = [{ severity: 'error', code, message, ...place }]
  }
}

/** Throws all the diagnostics together if any of them is an error. */
export function throwOnErrors(diagnostics: Diagnostic[]): void {
  const errors = diagnostics.filter(({ severity }) => severity === 'error')
  const [first] = errors
  if (!first) return
  const place = formatPlace(first)
  const more = errors.length > 1 ? ` (and ${errors.length - 1} more, in \`diagnostics\`)` : ''
  const error = new ToolsealError(first.code as ErrorCode, `${place && `${place}: `}${first.message}${more}`)
  error.diagnostics = diagnostics
  throw error
}

/** Runs one step. If it fails in a foreseen way, the error is kept, so that the other steps can go on. */
export function attempt<T>(errors: ToolsealError[], step: () => T): T | undefined {
  try {
    return step()
  } catch (error) {
    if (!(error instanceof ToolsealError)) throw error
    errors.push(error)
    return undefined
  }
}

export function formatPlace({ file, pointer, line, column }: Place): string {
  const position = [file, line, column].filter((part) => part !== undefined).join(':')
  return [position, pointer && `#${pointer}`].filter(Boolean).join(' ')
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
