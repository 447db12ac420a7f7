import type { Report } from '../base/errors.js'
import type { Manifest } from '../manifest/types.js'
import { placeOf } from '../openapi/types.js'
import { findOverlaps } from '../router/overlaps.js'
import type { Draft } from './operation.js'

const MOST_NAMED = 4

/** Says which routes a request can fit with no clear winner, since their callers then need more than one grant. */
export function reportOverlaps(manifest: Manifest, drafts: Draft[], report: Report): void {
  const published = new Map(drafts.filter(({ withheld }) => !withheld).map((draft) => [draft.name, draft]))
  for (const { kind, routes } of findOverlaps(manifest)) {
    const draft = routes.map(({ name }) => published.get(name)).find(Boolean)
    if (!draft) continue
    const named = routes.slice(0, MOST_NAMED).map(({ name, method, path }) => `${name} (${method} ${path})`)
    const list = named.join(', ') + (routes.length > MOST_NAMED ? ` and ${routes.length - MOST_NAMED} more` : '')
    const code = kind === 'tie' ? 'routes-tied' : 'routes-overlap'
    const cause = kind === 'tie' ? 'Nothing tells these routes apart' : 'These routes overlap'
    const message = `${cause}: ${list}. A request that fits several must pass the policy of each.`
    report({ severity: 'warning', code, message, ...placeOf(draft.operation.node) })
  }
}
