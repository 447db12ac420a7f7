import { type AST, RegExpParser } from '@eslint-community/regexpp'
import { spend } from '../base/request-limits.js'
import { flagsAt, type Move, toBoundaryTest, toMove } from './pattern-atoms.js'
import { compileBacktracking } from './pattern-backtracking.js'

/** Takes the positions where a part of a pattern may start to those where it may end. Each is listed once. */
type Step = (text: string, starts: number[]) => number[]

const STEP_OVERHEAD = 8
const BACKREFERENCE = /\\[1-9k]/

/**
 * Compiles an ECMAScript pattern, with the `u` flag, to a test that cannot backtrack: it carries all the positions
 * that it has reached at once. Unlike RE2, that also serves lookarounds and large repeats, which real descriptions use.
 */
export function compilePattern(source: string): (text: string) => boolean {
  const pattern = new RegExpParser().parsePattern(source, 0, source.length, { unicode: true })
  const isAnchored = pattern.alternatives.every(({ elements: [first] }) => first?.raw === '^')
  const startsIn = (text: string): number[] => (isAnchored ? [0] : boundaries(text))
  if (BACKREFERENCE.test(source.replaceAll('\\\\', ''))) {
    const matchesAt = compileBacktracking(pattern)
    return (text) => startsIn(text).some((start) => matchesAt(text, start))
  }
  const step = choice(pattern.alternatives, false)
  return (text) => step(text, startsIn(text)).length > 0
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
  if (node.kind === 'end' && !flagsAt(node).includes('m'))
    return (text, starts) => (starts.includes(text.length) ? [text.length] : [])
  const holds = toBoundaryTest(node)
  return (text, starts) => starts.filter((start) => holds(text, start))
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
