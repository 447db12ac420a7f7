import type { Report } from '../base/errors.js'
import { groupBy } from '../base/maps.js'
import { listSome } from '../base/text.js'
import type { Manifest, Tool, Withheld } from '../manifest/types.js'
import { placeOf } from '../openapi/node.js'
import { leavesOf, type PairSearch, pairUp } from '../router/overlaps.js'
import { type MountedRoute, mountRoutes, routeOf } from '../router/routes.js'
import { implies, selectorsOf } from '../router/selectors.js'
import { intersect } from '../router/template.js'
import { covers, triesByMethod } from '../router/trie.js'
import type { Draft } from './operation.js'

interface Overlap {
  /** `tie`: one template, and nothing tells the requests apart. `overlap`: two templates, and neither is more specific. */
  kind: 'tie' | 'overlap'
  routes: { name: string; method: string; path: string }[]
}

const MOST_NAMED = 4
// Only warnings come of these pairs: a decision finds its own candidates.
const MOST_OVERLAPS = 5000
const MOST_STEPS = 2_000_000

/** Says which routes a request can fit with no clear winner, since their callers then need more than one grant. */
export function reportOverlaps(manifest: Manifest, drafts: Draft[], report: Report): void {
  const published = new Map(drafts.filter(({ withheld }) => !withheld).map((draft) => [draft.name, draft]))
  for (const { kind, routes } of findOverlaps(manifest)) {
    const draft = routes.map(({ name }) => published.get(name)).find(Boolean)
    if (!draft) continue
    const named = routes.map(({ name, method, path }) => `${name} (${method} ${path})`)
    const code = kind === 'tie' ? 'routes-tied' : 'routes-overlap'
    const cause = kind === 'tie' ? 'Nothing tells these routes apart' : 'These routes overlap'
    const message = `${cause}: ${listSome(named, MOST_NAMED)}. A request that fits several must pass the policy of each.`
    report({ severity: 'warning', code, message, ...placeOf(draft.operation.node) })
  }
}

export function findOverlaps({ api, tools, withheld }: Manifest): Overlap[] {
  const found = new Map<string, Overlap>()
  const add = (kind: Overlap['kind'], mounted: MountedRoute[]): void => {
    const routes = [...new Set(mounted.map(({ operation }) => operation))].map((operation) => {
      const { method, path } = routeOf(operation)
      return { name: operation.name, method, path }
    })
    if (routes.length > 1) found.set(JSON.stringify(routes), { kind, routes })
  }
  let overlaps = 0
  const search: PairSearch = {
    steps: MOST_STEPS,
    visit(a, b) {
      if (covers(a, b) || covers(b, a) || !intersect(a.template, b.template)) return
      add('overlap', [...a.routes, ...b.routes])
      if (++overlaps >= MOST_OVERLAPS) search.steps = 0
    },
  }
  for (const trie of triesByMethod(mountRoutes([...tools, ...withheld], api.servers)).values()) {
    for (const { routes } of leavesOf(trie, 2).flatMap(({ groups }) => groups))
      for (const tied of groupBy(routes, ({ operation }) => selectorKey(operation)).values()) add('tie', tied)
    pairUp(trie, trie, search)
  }
  return [...found.values()]
}

/** Equal for two operations whose selectors take the same requests. */
function selectorKey(operation: Tool | Withheld): string {
  const selectors = selectorsOf(routeOf(operation))
  const telling = selectors.filter(
    (one) => !selectors.some((other) => implies([other], [one]) && !implies([one], [other])),
  )
  return [...new Set(telling.map(({ in: place, name, value }) => JSON.stringify([place, name, value])))].sort().join()
}
