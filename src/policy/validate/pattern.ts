import { createContext, Script } from 'node:vm'
import { type AST, RegExpParser } from '@eslint-community/regexpp'
import { deny } from '../denial.js'
import { spend } from '../limits.js'

/** Takes the positions where a part of a pattern may start to those where it may end. Each is listed once. */
type Step = (text: string, starts: number[]) => number[]
/** The position after one character, or -1 if the character there does not fit. */
type Move = (text: string, position: number) => number

const STEP_OVERHEAD = 8
const BACKREFERENCE_MILLISECONDS = 100
const BACKREFERENCE_OR_MODIFIER = /\\[1-9k]|\(\?[ims-]+:/

/**
 * Compiles an ECMAScript pattern, with the `u` flag, to a test that cannot backtrack: it carries all the positions
 * that it has reached at once. Unlike RE2, that also serves lookarounds and large repeats, which real descriptions use.
 */
export function compilePattern(source: string): (text: string) => boolean {
  const { alternatives } = new RegExpParser().parsePattern(source, 0, source.length, { unicode: true })
  if (BACKREFERENCE_OR_MODIFIER.test(source.replaceAll('\\\\', ''))) return againstTheClock(new RegExp(source, 'u'))
  const step = choice(alternatives, false)
  const isAnchored = alternatives.every(({ elements: [first] }) => first?.raw === '^')
  return (text) => step(text, isAnchored ? [0] : boundaries(text)).length > 0
}

/** No engine runs a backreference in linear time, so the built-in one gets a deadline. It also takes `(?i:…)`. */
function againstTheClock(pattern: RegExp): (text: string) => boolean {
  const script = new Script('pattern.test(text)')
  const context = createContext({ pattern })
  return (text) => {
    const start = performance.now()
    context.text = text
    try {
      return script.runInContext(context, { timeout: BACKREFERENCE_MILLISECONDS })
    } catch {
      return deny('limit-exceeded', `The pattern ${pattern} takes too long on this value. Send a shorter one.`)
    } finally {
      spend((performance.now() - start) * 50_000)
    }
  }
}

function boundaries(text: string): number[] {
  spend(text.length)
  const positions = [0]
  for (const character of text) positions.push((positions.at(-1) as number) + character.length)
  return positions
}

function choice(alternatives: AST.Alternative[], backward: boolean): Step {
  const steps = alternatives.map(({ elements }): Step => {
    const sequence = (backward ? elements.toReversed() : elements).map((element) => toStep(element, backward))
    return (text, starts) => {
      let positions = starts
      for (const step of sequence) {
        spend(positions.length + STEP_OVERHEAD)
        positions = step(text, positions)
        if (positions.length === 0) break
      }
      return positions
    }
  })
  return steps.length === 1
    ? (steps[0] as Step)
    : (text, starts) => [...new Set(steps.flatMap((step) => step(text, starts)))]
}

function toStep(element: AST.Element, backward: boolean): Step {
  if (element.type === 'Group' || element.type === 'CapturingGroup') return choice(element.alternatives, backward)
  if (element.type === 'Assertion') return assertion(element)
  if (element.type === 'Quantifier') {
    const isRun = element.element.type.startsWith('Character') && !backward && element.max > 1
    return isRun ? run(toMove(element.element, false), element) : repeat(toStep(element.element, backward), element)
  }
  const move = toMove(element, backward)
  return (text, starts) => starts.map((start) => move(text, start)).filter((end) => end !== -1)
}

function assertion(node: AST.Assertion): Step {
  if (node.kind === 'lookahead' || node.kind === 'lookbehind') {
    const inner = choice(node.alternatives, node.kind === 'lookbehind')
    return (text, starts) => starts.filter((start) => inner(text, [start]).length > 0 !== node.negate)
  }
  if (node.kind === 'end') return (text, starts) => (starts.includes(text.length) ? [text.length] : [])
  const test = new RegExp(node.raw, 'uy')
  return (text, starts) =>
    starts.filter((start) => {
      test.lastIndex = start
      return test.test(text)
    })
}

/** The built-in engine judges single characters, so classes, escapes and properties mean exactly what they should. */
function toMove({ raw }: AST.Element, backward: boolean): Move {
  const test = new RegExp(raw, 'u')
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

/** Each round goes on only from positions that no earlier round reached, since that one had more repeats to spare. */
function repeat(step: Step, { min, max }: AST.Quantifier): Step {
  return (text, starts) => {
    let frontier = starts
    for (let count = 0; count < min && frontier.length > 0; count++) {
      spend(frontier.length + STEP_OVERHEAD)
      frontier = step(text, frontier)
    }
    const ends = new Set(frontier)
    for (let count = min; count < max && frontier.length > 0; count++) {
      spend((frontier.length + 1) * STEP_OVERHEAD)
      frontier = step(text, frontier).filter((end) => !ends.has(end))
      for (const end of frontier) ends.add(end)
    }
    return [...ends]
  }
}

/** A repeat of one character, the commonest kind, as one scan that all the starts share. */
function run(move: Move, { min, max }: AST.Quantifier): Step {
  return (text, starts) => {
    const ends: number[] = []
    // The positions in the stretch of fitting characters that is being scanned, and two indexes into them.
    let stretch: number[] = []
    let first = 0
    let unlisted = 0
    for (const start of starts.toSorted((a, b) => a - b)) {
      while ((stretch[first] ?? start) < start) first++
      if (first === stretch.length) [stretch, first, unlisted] = [[start], 0, 0]
      for (let end = stretch.at(-1) as number; stretch.length - first <= max; stretch.push(end)) {
        spend(2)
        end = move(text, end)
        if (end === -1) break
      }
      for (unlisted = Math.max(unlisted, first + min); unlisted < stretch.length; unlisted++)
        ends.push(stretch[unlisted] as number)
    }
    return ends
  }
}
