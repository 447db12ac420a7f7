// A learnt route must not become a way round the policy of the routes near it.
import { canonicalText } from '../base/canonical.js'
import { matchesGlob } from '../base/glob.js'
import type { CompileFileOptions } from '../compile/options.js'
import { createMatcher } from '../manifest/filter.js'
import type { Manifest, Route, Tool, Withheld } from '../manifest/types.js'
import { hasRules } from '../policy/routing.js'
import { mustMask } from '../policy/secrets/mask.js'
import { foldCase } from '../router/fold.js'
import { isTool, routeOf } from '../router/routes.js'
import { VARIABLE } from '../router/template.js'
import { isVariable, segmentsOf } from './templates.js'

type Operation = Tool | Withheld

/** A backend may ignore letter case and a format's suffix. */
function mayBeSame(described: string, learnt: string): boolean {
  const pattern = foldCase(described.replace(VARIABLE, '*'))
  return (
    isVariable(learnt) || [learnt, learnt.replace(/\.\w+$/, '')].some((text) => matchesGlob(pattern, foldCase(text)))
  )
}

function startsLike(start: string[], path: string[]): boolean {
  return start.length <= path.length && start.every((segment, index) => mayBeSame(segment, path[index] as string))
}

export class Neighbours {
  readonly #routes: { operation: Operation; method: string; segments: string[] }[]

  constructor({ tools, withheld }: Manifest) {
    this.#routes = [...tools, ...withheld].map((operation) => {
      const { method, path } = routeOf(operation)
      return { operation, method, segments: segmentsOf(path) }
    })
  }

  /** The operations that could answer the route's requests: by their template, or by taking the rest of its path. */
  of({ method, path }: Route): Operation[] {
    const segments = segmentsOf(path)
    const near = this.#routes.filter(
      (other) =>
        (other.method === method || (method === 'HEAD' && other.method === 'GET')) &&
        startsLike(other.segments, segments),
    )
    const isLeaf = (start: string[]): boolean =>
      start.length > 0 &&
      !this.#routes.some(
        (other) => other.segments.length > start.length && start.every((part, at) => part === other.segments[at]),
      )
    return near
      .filter((other) => other.segments.length === segments.length || isLeaf(other.segments))
      .map(({ operation }) => operation)
  }

  /** The tags that all the tools with the longest common start have, so that a rule or a filter on them holds. */
  tagsFor(path: string, tagsOf: (operation: Operation) => string[]): string[] {
    const segments = segmentsOf(path)
    for (let length = segments.length; length > 0; length--) {
      const kin = this.#routes.filter((other) =>
        segments.slice(0, length).every((part, at) => part === other.segments[at]),
      )
      const [first, ...others] = kin.map(({ operation }) => tagsOf(operation))
      if (first) return first.filter((tag) => others.every((tags) => tags.includes(tag)))
    }
    return []
  }
}

/** Whether anything but its method has had a say in an operation's policy. */
export function isGuarded(operation: Operation): boolean {
  return !isTool(operation) || operation.policy.reasons.length > 1 || hasRules(operation) || mustMask(operation)
}

export function isStricter(operation: Operation, { policy, annotations }: Tool): boolean {
  if (!isTool(operation)) return true
  const lacks = (list: 'require' | 'approveWhen' | 'mask' | 'secrets'): boolean => {
    const own = policy[list]?.map(canonicalText) ?? []
    return operation.policy[list]?.some((entry) => !own.includes(canonicalText(entry))) ?? false
  }
  return (
    (operation.policy.default === 'deny' && policy.default === 'allow') ||
    (operation.annotations.requiresApproval && !annotations.requiresApproval) ||
    (['require', 'approveWhen', 'mask', 'secrets'] as const).some(lacks)
  )
}

/** An entry of a rule's or a filter's `paths` that some of the route's requests lie under, although its template does not. */
export function slippedPath(
  { method, path }: Route,
  { rules = [], operations }: CompileFileOptions,
): string | undefined {
  const target = { name: '', tags: [], method, path }
  const applying = rules.filter(
    ({ match }) => !match.methods || createMatcher('methods', match.methods).matches(target),
  )
  const lists = [operations?.exclude_paths, ...applying.map(({ match }) => match.paths)]
  const missed = lists.flatMap((list = []) => (createMatcher('paths', list).matches(target) ? [] : list))
  return missed.find((pattern) => startsLike(segmentsOf(pattern), segmentsOf(path)))
}
