import type { Route, Selector } from '../manifest/types.js'

/** A route prepared for comparison. Every test here errs towards finding that two routes meet. */
export interface Outline {
  route: Route
  /** GET for HEAD too, which frameworks answer with a GET handler. */
  method: string
  /** The template below a base URL that replaces every server. */
  bare: Segment[]
  /** The template below each server's base path. */
  based: Segment[][]
}

interface Segment {
  /** As written, with `{}` for each variable. */
  shape: string
  /** The text before the first variable and after the last, in lower case. */
  head: string
  tail: string
  isLiteral: boolean
  spans: boolean
}

const ORIGIN = /^([a-z][a-z0-9+.-]*:)?\/\/[^/]*/i
/** Backends differ on what such text equals, so it is taken to equal anything. */
const UNSURE = /[^!-~]|[%;\\]/

export function outline(route: Route, apiServers: string[]): Outline {
  const { path, servers = apiServers, multiSegment = [] } = route
  const segmentsOf = (text: string): Segment[] =>
    text.split('/').flatMap((segment) => {
      if (segment === '') return []
      const shape = segment.replace(/\{[^{}]*\}/g, '{}')
      const literals = UNSURE.test(shape) ? ['', ''] : shape.toLowerCase().split('{}')
      const spans = multiSegment.some((name) => segment.includes(`{${name}}`))
      return { shape, head: literals[0] ?? '', tail: literals.at(-1) ?? '', isLiteral: literals.length === 1, spans }
    })
  const bases = new Set(servers.length > 0 ? servers.map((server) => server.replace(ORIGIN, '')) : [''])
  const method = route.method.toUpperCase().replace(/^HEAD$/, 'GET')
  return { route, method, bare: segmentsOf(path), based: [...bases].map((base) => segmentsOf(base + path)) }
}

/** Whether `other` could take a request that was `vacated`'s. */
export function takesOver(vacated: Outline, other: Outline): boolean {
  return meet(vacated, other, (a, b) => couldFitBoth(a, b) && !alreadyWon(vacated.route, a, other.route, b))
}

/** Whether a value in `other`'s path could spell `vacated`'s, for a backend that decodes `%2F` or `%3F` first. */
export function couldSpell(vacated: Outline, other: Outline): boolean {
  return meet(vacated, other, (a, b) => {
    const first = b.findIndex(({ isLiteral }) => !isLiteral)
    if (first === -1 || a.length < first) return a.some(({ spans }) => spans) && couldFitBoth(a, b)
    return b.slice(0, first).every((segment, index) => segmentsMeet(a[index] as Segment, segment) || spansBy(a, index))
  })
}

function meet(a: Outline, b: Outline, test: (a: Segment[], b: Segment[]) => boolean): boolean {
  if (a.method !== b.method || areToldApart(a.route.selectors, b.route.selectors)) return false
  return test(a.bare, b.bare) || a.based.some((left) => b.based.some((right) => test(left, right)))
}

/** As with EC2's `Action`: one parameter, and another constant for each. */
function areToldApart(a: Selector[] = [], b: Selector[] = []): boolean {
  return a.some(({ in: place, name, value }) =>
    b.some((other) => other.in === place && other.name === name && areDistinct(value, other.value)),
  )
}

function areDistinct(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && !UNSURE.test(a + b) && a.toLowerCase() !== b.toLowerCase()
}

function spansBy(segments: Segment[], index: number): boolean {
  return segments.slice(0, index + 1).some(({ spans }) => spans)
}

function couldFitBoth(a: Segment[], b: Segment[]): boolean {
  for (const [index, left] of a.entries()) {
    const right = b[index]
    if (!right) return false
    if (left.spans || right.spans) return true
    if (!segmentsMeet(left, right)) return false
  }
  return a.length === b.length
}

function segmentsMeet(a: Segment, b: Segment): boolean {
  if (a.isLiteral && b.isLiteral) return a.head === b.head
  const fits = (text: Segment, pattern: Segment, side: 'head' | 'tail'): boolean =>
    !pattern.isLiteral && (side === 'head' ? text.head.startsWith(pattern.head) : text.tail.endsWith(pattern.tail))
  return (['head', 'tail'] as const).every((side) => fits(a, b, side) || fits(b, a, side))
}

/** The other is the same template with more of it fixed, so it had every request that fits both. */
function alreadyWon(vacated: Route, wide: Segment[], other: Route, narrow: Segment[]): boolean {
  const isPlain = ({ path, multiSegment, selectors }: Route): boolean =>
    !/\/(\/|$)/.test(path) && !multiSegment && !selectors
  if (vacated.method !== other.method || !isPlain(vacated) || !isPlain({ ...other, selectors: undefined })) return false
  const differing = wide.filter(({ shape }, index) => shape !== narrow[index]?.shape)
  return differing.length > 0 && differing.every(({ shape }) => shape === '{}')
}
