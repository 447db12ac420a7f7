import type { Diagnostic, Report } from '../base/errors.js'
import { groupBy } from '../base/maps.js'
import { LIMITS } from '../openapi/limits.js'
import { positionsInSource } from '../openapi/parse.js'

/** How much text is worth parsing again, with the slower parser that keeps positions. Past it, a pointer must do. */
const MOST_REPARSED = { error: 4_000_000, warning: 200_000 }

/** These lead into the options. Without a configuration file they name no file, like a description given as text. */
const INTO_OPTIONS = /^\/(operations|rules|roles)(\/|$)/

/** Reports into a list. A shared part of a description is met once for each use, and should be reported once. */
export function withoutRepeats(diagnostics: Diagnostic[]): Report {
  const seen = new Set<string>()
  const counts = { error: 0, warning: 0, advice: 0 }
  return (diagnostic) => {
    const { severity, file, pointer, message } = diagnostic
    const identity = `${severity} ${file} ${pointer} ${message}`
    if (counts[severity] >= LIMITS.diagnostics || seen.has(identity)) return
    seen.add(identity)
    counts[severity]++
    diagnostics.push(diagnostic)
  }
}

/** Adds a line and a column to each error and warning that has a pointer. */
export async function addPositions(
  diagnostics: Diagnostic[],
  sources: { file?: string; text?: string }[],
): Promise<void> {
  const texts = new Map(sources.map(({ file, text }) => [file, text]))
  for (const severity of ['error', 'warning'] as const) {
    const wanted = diagnostics.filter((each) => each.severity === severity && lacksPosition(each))
    let room = MOST_REPARSED[severity]
    for (const [file, ofFile] of groupBy(wanted, ({ file }) => file)) {
      const text = texts.get(file)
      if (text === undefined || text.length > room) continue
      room -= text.length
      const positionOf = await positionsInSource(text)
      for (const diagnostic of ofFile) Object.assign(diagnostic, positionOf(diagnostic.pointer ?? ''))
    }
  }
}

function lacksPosition({ file, pointer, line }: Diagnostic): boolean {
  return Boolean(pointer) && !line && (file !== undefined || !INTO_OPTIONS.test(pointer as string))
}
