// When two routes could take one request. Every test here errs towards finding that they could.
import type { Route, Selector } from '../manifest/types.js'

export interface Segment {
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

/**
 * A route as segments: below each server's base path, and below a base URL that replaces them all. The first segment
 * holds the method, with GET for HEAD, which frameworks answer with a GET handler.
 */
export function spellingsOf(route: Route, apiServers: string[]): Segment[][] {
  const { path, servers = apiServers, multiSegment = [] } = route
  const method = route.method.toUpperCase().replace(/^HEAD$/, 'GET')
  const bases = new Set(servers.length > 0 ? servers.map((server) => server.replace(ORIGIN, '')) : [''])
  const segmentsOf = (text: string): Segment[] =>
    text
      .split('/')
      .filter(Boolean)
      .map((part) => toSegment(part, multiSegment))
  const below = segmentsOf(path)
  const starts = [...bases].map((base) => `${method}/${base}`)
  return [`${method}:anywhere`, ...starts].map((start) => segmentsOf(start).concat(below))
}

function toSegment(text: string, multiSegment: string[]): Segment {
  const shape = text.includes('{') ? text.replace(/\{[^{}]*\}/g, '{}') : text
  const literals = UNSURE.test(shape) ? ['', ''] : shape.toLowerCase().split('{}')
  const spans = multiSegment.some((name) => text.includes(`{${name}}`))
  return { shape, head: literals[0] ?? '', tail: literals.at(-1) ?? '', isLiteral: literals.length === 1, spans }
}

/** As with EC2's `Action`: one parameter, and another constant for each. */
export function areToldApart(a: Selector[] = [], b: Selector[] = []): boolean {
  return a.some(({ in: place, name, value }) =>
    b.some((other) => other.in === place && other.name === name && areDistinct(value, other.value)),
  )
}

function areDistinct(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && !UNSURE.test(a + b) && a.toLowerCase() !== b.toLowerCase()
}

export function segmentsMeet(a: Segment, b: Segment): boolean {
  if (a.isLiteral && b.isLiteral) return a.head === b.head
  const fits = (text: Segment, pattern: Segment, side: 'head' | 'tail'): boolean =>
    !pattern.isLiteral && (side === 'head' ? text.head.startsWith(pattern.head) : text.tail.endsWith(pattern.tail))
  return (['head', 'tail'] as const).every((side) => fits(a, b, side) || fits(b, a, side))
}

/** The other is the same template with more of it fixed, so it had every request that fits both. */
export function alreadyWon(vacated: Route, wide: Segment[], other: Route, narrow: Segment[]): boolean {
  const isPlain = ({ path, multiSegment, selectors }: Route): boolean =>
    !/\/(\/|$)/.test(path) && !multiSegment && !selectors
  if (vacated.method !== other.method || !isPlain(vacated) || !isPlain({ ...other, selectors: undefined })) return false
  const differing = wide.filter(({ shape }, index) => shape !== narrow[index]?.shape)
  return differing.length > 0 && differing.every(({ shape }) => shape === '{}')
}
