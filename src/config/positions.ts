import { pointerKeys } from '../base/json.js'

export type Locator = (pointer: string) => { line?: number; column?: number }

/** Finds where a JSON Pointer, or as much of it as exists, stands in YAML or JSON text. */
export async function positionsIn(text: string): Promise<Locator> {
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
