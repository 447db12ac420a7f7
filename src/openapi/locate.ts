import type { Diagnostic } from '../base/errors.js'
import { pointerKeys } from '../base/json.js'
import type { Source } from './types.js'

/** How much text is worth parsing again, with the slower parser that keeps positions. Past it, a pointer must do. */
const BUDGET = { error: 4_000_000, warning: 200_000 }

/** Adds a line and a column to each error and warning that has a pointer. */
export async function locate(diagnostics: Diagnostic[], sources: Source[]): Promise<void> {
  const byFile = new Map(sources.map((source) => [source.file, source]))
  for (const severity of ['error', 'warning'] as const) {
    const wanted = new Map<Source, Diagnostic[]>()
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

async function positionsIn(text: string): Promise<(pointer: string) => { line: number; column: number }> {
  const { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } = await import('yaml')
  const lineCounter = new LineCounter()
  const { contents } = parseDocument(text, { lineCounter, stringKeys: true, uniqueKeys: false })
  return (pointer) => {
    let node: unknown = contents
    let offset = 0
    for (const key of pointerKeys(pointer)) {
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined
      node = isSeq(node) ? node.items[Number(key)] : pair?.value
      const mark = pair?.key ?? node
      if (!isNode(mark)) break
      offset = mark.range?.[0] ?? offset
    }
    const { line, col } = lineCounter.linePos(offset)
    return { line, column: col }
  }
}
