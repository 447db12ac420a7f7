import { visit } from 'jsonc-parser'
import { pointerKeys } from '../base/json.js'
import type { Locator } from '../config/positions.js'

/** Where a value's key stands, or in a list the value itself. */
interface Mark {
  line: number
  column: number
  members?: Map<string, Mark>
  isList?: boolean
}

/** Finds where a JSON Pointer, or as much of it as exists, stands in JSON text. */
export function positionsInJson(text: string): Locator {
  const root: Mark = { line: 1, column: 1 }
  const open: Mark[] = []
  let latest = root
  const mark = (key: string, line: number, character: number): void => {
    latest = { line: line + 1, column: character + 1 }
    open.at(-1)?.members?.set(key, latest)
  }
  const startValue = (line: number, character: number): void => {
    const holder = open.at(-1)
    if (holder?.isList) mark(String(holder.members?.size), line, character)
  }
  const enter = (isList: boolean, line: number, character: number): void => {
    startValue(line, character)
    open.push(Object.assign(latest, { members: new Map(), isList }))
  }
  const leave = (): void => void open.pop()
  visit(text, {
    onObjectProperty: (key, _offset, _length, line, character) => mark(key, line, character),
    onLiteralValue: (_value, _offset, _length, line, character) => startValue(line, character),
    onObjectBegin: (_offset, _length, line, character) => enter(false, line, character),
    onArrayBegin: (_offset, _length, line, character) => enter(true, line, character),
    onObjectEnd: leave,
    onArrayEnd: leave,
  })
  return (pointer) => {
    let found = root
    for (const key of pointerKeys(pointer)) {
      const member = found.members?.get(key)
      if (!member) break
      found = member
    }
    return { line: found.line, column: found.column }
  }
}
