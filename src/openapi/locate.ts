import type { Diagnostic } from '../base/errors.js'
import { positionsIn } from '../config/positions.js'
import type { Source } from './types.js'

type Text = Pick<Source, 'file' | 'text'>

/** How much text is worth parsing again, with the slower parser that keeps positions. Past it, a pointer must do. */
const BUDGET = { error: 4_000_000, warning: 200_000 }

/** Adds a line and a column to each error and warning that has a pointer. */
export async function locate(diagnostics: Diagnostic[], sources: Text[]): Promise<void> {
  const byFile = new Map(sources.map((source) => [source.file, source]))
  for (const severity of ['error', 'warning'] as const) {
    const wanted = new Map<Text, Diagnostic[]>()
    for (const diagnostic of diagnostics) {
      const source = byFile.get(diagnostic.file)
      if (diagnostic.severity !== severity || !diagnostic.pointer || diagnostic.line || !source) continue
      if (!wanted.has(source)) wanted.set(source, [])
      wanted.get(source)?.push(diagnostic)
    }
    let budget = BUDGET[severity]
    for (const [{ text }, ofSource] of wanted) {
      if (text === undefined || text.length > budget) continue
      budget -= text.length
      const positionOf = await positionsIn(text)
      for (const diagnostic of ofSource) Object.assign(diagnostic, positionOf(diagnostic.pointer ?? ''))
    }
  }
}
