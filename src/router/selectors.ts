import type { Route, Selector } from '../manifest/types.js'
import { foldCase } from './fold.js'
import { type Entry, isTool, routeOf } from './trie.js'

/** A request's query and headers. */
export interface Carried {
  /** The values under a name, which with `anyCase` may be in any letter case. */
  valuesOf(place: Selector['in'], name: string, anyCase: boolean): readonly string[]
}

export interface Selection {
  /** The operations that the request is for. */
  owners: Entry[]
  /** Those, and the others that a backend could run for it. */
  candidates: Entry[]
}

/** A route's selectors, its literal query included. */
export function selectorsOf({ selectors = [], query }: Route): Selector[] {
  if (!query) return selectors
  const literal = [...new URLSearchParams(query)].map(
    ([name, value]): Selector => ({ in: 'query', name, value: value || undefined }),
  )
  return [...selectors, ...literal]
}

/** Whether a request that meets `more` always meets `fewer`. */
export function implies(more: Selector[], fewer: Selector[]): boolean {
  return fewer.every((wanted) =>
    more.some(
      ({ in: place, name, value }) => place === wanted.in && name === wanted.name && (wanted.value ?? value) === value,
    ),
  )
}

/** Tells apart the operations on one template. When none fits, a backend could run any of them. */
export function select(entries: Entry[], carried: Carried): Selection {
  const { selectors, query } = routeOf((entries[0] as Entry).operation)
  if (entries.length === 1 && !selectors && !query) return { owners: entries, candidates: entries }
  const possible = entries
    .map((entry) => ({ entry, selectors: selectorsOf(routeOf(entry.operation)) }))
    .filter(({ selectors }) => selectors.every((selector) => holds(selector, carried, true)))
  const fitting = possible.filter(({ selectors }) => selectors.every((selector) => holds(selector, carried, false)))
  const winnersOver = (selectors: Selector[]): Selector[][] =>
    fitting.map((other) => other.selectors).filter((more) => implies(more, selectors) && !implies(selectors, more))
  const owners = fitting.filter(({ selectors }) => winnersOver(selectors).length === 0).map(({ entry }) => entry)
  const candidates = possible
    .filter(({ entry, selectors }) => winnersOver(selectors).every((more) => couldSend(entry, selectors, more)))
    .map(({ entry }) => entry)
  return { owners, candidates: owners.length > 0 ? candidates : entries }
}

function holds({ in: place, name, value }: Selector, carried: Carried, anyCase: boolean): boolean {
  return carried
    .valuesOf(place, name, anyCase)
    .some((given) => value === undefined || given === value || (anyCase && foldCase(given) === foldCase(value)))
}

/** A parameter that one operation requires does not rule out another that takes it as an option. */
function couldSend({ operation }: Entry, own: Selector[], more: Selector[]): boolean {
  if (!isTool(operation)) return false
  const optional = Object.values(operation.http.arguments).map(({ in: place, name = '' }) => ({
    in: place as Selector['in'],
    name: place === 'header' ? name.toLowerCase() : name,
  }))
  return implies([...own, ...optional], more)
}
