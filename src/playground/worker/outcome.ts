import { type Diagnostic, messageOf, ToolsealError } from '../../base/errors.js'

/** A failure is returned as data, because an error thrown across threads keeps only its message. */
export type Outcome<T> = { ok: true; value: T } | { ok: false; diagnostics: Diagnostic[] }

export async function attempt<T>(work: () => T | Promise<T>): Promise<Outcome<T>> {
  try {
    return { ok: true, value: await work() }
  } catch (error) {
    const { diagnostics } = error instanceof ToolsealError ? error : new ToolsealError('unexpected', messageOf(error))
    return { ok: false, diagnostics }
  }
}
