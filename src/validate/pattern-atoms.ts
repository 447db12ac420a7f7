// The built-in engine judges single characters and positions, so classes and escapes mean exactly what they should.
import type { AST } from '@eslint-community/regexpp'

/** The position after one character, or -1 if the character there does not fit. */
export type Move = (text: string, position: number) => number

const MODIFIERS = [
  ['i', 'ignoreCase'],
  ['m', 'multiline'],
  ['s', 'dotAll'],
] as const

/** The flags in force at a node, under the groups such as `(?i:…)` around it. */
export function flagsAt(node: AST.Node): string {
  const outer = node.parent ? flagsAt(node.parent) : 'u'
  if (node.type !== 'Group' || !node.modifiers) return outer
  const { add, remove } = node.modifiers
  const kept = MODIFIERS.filter(([flag, name]) => add[name] || (outer.includes(flag) && !remove?.[name]))
  return `${kept.map(([flag]) => flag).join('')}u`
}

export function toMove(element: AST.Element, backward: boolean): Move {
  const test = new RegExp(element.raw, flagsAt(element))
  const ascii: boolean[] = []
  return (text, position) => {
    const start = backward ? position - ((text.codePointAt(position - 2) ?? 0) > 0xffff ? 2 : 1) : position
    const point = text.codePointAt(start)
    if (point === undefined) return -1
    if (point < 0x80) ascii[point] ??= test.test(text[start] as string)
    if (!(point < 0x80 ? ascii[point] : test.test(String.fromCodePoint(point)))) return -1
    return backward ? start : start + (point > 0xffff ? 2 : 1)
  }
}

/** For `^`, `$`, `\b` and `\B`. */
export function toBoundaryTest(node: AST.BoundaryAssertion): (text: string, position: number) => boolean {
  const test = new RegExp(node.raw, `${flagsAt(node)}y`)
  return (text, position) => {
    test.lastIndex = position
    return test.test(text)
  }
}
