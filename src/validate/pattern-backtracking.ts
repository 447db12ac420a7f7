// ECMA-262's own matcher (section 22.2.2), with a list in the place of recursion and every step paid for.
import { type AST, visitRegExpAST } from '@eslint-community/regexpp'
import { spend } from '../base/request-limits.js'
import { flagsAt, toBoundaryTest, toMove } from './pattern-atoms.js'

/** One way of matching, as far as it has got. */
interface Thread {
  position: number
  /** What each group that a backreference names has captured. */
  captures: ReadonlyMap<AST.Node, string>
  /** What is left to match. */
  rest?: Rest
}

type Rest = { step: Step; rest?: Rest }
/** The ways to go on, best first. */
type Step = (thread: Thread, text: string) => Thread[]

/** The groups that a backreference names. No other needs to capture. */
type Groups = ReadonlySet<AST.Node>

const STEPS_PER_THREAD = 25
const STEPS_PER_CASE_TEST = 100

/** Compiles a pattern that has a backreference, which no engine runs in linear time. */
export function compileBacktracking(pattern: AST.Pattern): (text: string, start: number) => boolean {
  const groups = new Set<AST.Node>()
  visitRegExpAST(pattern, {
    onBackreferenceEnter({ resolved }) {
      for (const group of [resolved].flat()) groups.add(group)
    },
  })
  const step = choice(pattern.alternatives, false, groups)
  return (text, position) => firstMatch(step, { position, captures: new Map() }, text) !== undefined
}

function firstMatch(step: Step, start: Thread, text: string): Thread | undefined {
  const threads = [followedBy({ ...start, rest: undefined }, [step])]
  for (let thread = threads.pop(); thread; thread = threads.pop()) {
    const { position, captures, rest } = thread
    if (!rest) return thread
    spend(STEPS_PER_THREAD)
    for (const next of rest.step({ position, captures, rest: rest.rest }, text).reverse()) threads.push(next)
  }
  return undefined
}

function followedBy({ position, captures, rest }: Thread, steps: Step[]): Thread {
  spend(steps.length * 2)
  return { position, captures, rest: steps.reduceRight((rest, step): Rest | undefined => ({ step, rest }), rest) }
}

function choice(alternatives: AST.Alternative[], backward: boolean, groups: Groups): Step {
  const sequences = alternatives.map(({ elements }) =>
    (backward ? elements.toReversed() : elements).map((element) => toStep(element, backward, groups)),
  )
  return (thread) => sequences.map((steps) => followedBy(thread, steps))
}

function toStep(element: AST.Element, backward: boolean, groups: Groups): Step {
  if (element.type === 'Group' || element.type === 'CapturingGroup') {
    const inner = choice(element.alternatives, backward, groups)
    return groups.has(element) ? capture(element, inner) : inner
  }
  if (element.type === 'Assertion') return assertion(element, groups)
  if (element.type === 'Quantifier') return repeat(element, toStep(element.element, backward, groups), groups)
  if (element.type === 'Backreference') return backreference(element, backward)
  const move = toMove(element, backward)
  return ({ position, captures, rest }, text) => {
    const end = move(text, position)
    return end === -1 ? [] : [{ position: end, captures, rest }]
  }
}

function capture(group: AST.Node, inner: Step): Step {
  return (opened) => {
    const close: Step = (thread, text) => {
      spend((thread.captures.size + 1) * STEPS_PER_THREAD)
      const captures = new Map(thread.captures).set(group, text.substring(opened.position, thread.position))
      return [{ ...thread, captures }]
    }
    return [followedBy(opened, [inner, close])]
  }
}

function assertion(node: AST.Assertion, groups: Groups): Step {
  if (node.kind !== 'lookahead' && node.kind !== 'lookbehind') {
    const holds = toBoundaryTest(node)
    return (thread, text) => (holds(text, thread.position) ? [thread] : [])
  }
  const inner = choice(node.alternatives, node.kind === 'lookbehind', groups)
  return (thread, text) => {
    const found = firstMatch(inner, thread, text)
    if (node.negate) return found ? [] : [thread]
    return found ? [{ ...thread, captures: found.captures }] : []
  }
}

/** Each round forgets what the one before captured, and past the minimum a round must take a character. */
function repeat({ min, max, greedy, start, end }: AST.Quantifier, inner: Step, groups: Groups): Step {
  const isInside = (group: AST.Node): boolean => group.start >= start && group.end <= end
  const forgets = [...groups].some(isInside)
  function round(thread: Thread, count: number): Thread[] {
    if (count >= max) return [thread]
    if (forgets) spend((thread.captures.size + 1) * STEPS_PER_THREAD)
    const captures = forgets ? new Map([...thread.captures].filter(([group]) => !isInside(group))) : thread.captures
    const again: Step = (next) => (count >= min && next.position === thread.position ? [] : round(next, count + 1))
    const more = followedBy({ ...thread, captures }, [inner, again])
    if (count < min) return [more]
    return greedy ? [more, thread] : [thread, more]
  }
  return (thread) => round(thread, 0)
}

function backreference(node: AST.Backreference, backward: boolean): Step {
  const ignoresCase = flagsAt(node).includes('i')
  return (thread, text) => {
    // Groups may share a name, and then only one of them has captured.
    const captured = [node.resolved].flat().reduce((found, group) => thread.captures.get(group) ?? found, '')
    spend(captured.length)
    const position = thread.position + (backward ? -captured.length : captured.length)
    const found = text.substring(thread.position, position)
    const isSame = found === captured || (ignoresCase && differOnlyInCase(found, captured))
    return isSame ? [{ ...thread, position }] : []
  }
}

function differOnlyInCase(a: string, b: string): boolean {
  if (a.length !== b.length) return false
  const others = [...b]
  return [...a].every((character, index) => {
    spend(STEPS_PER_CASE_TEST)
    return /^(.)\1$/isu.test(character + others[index])
  })
}
