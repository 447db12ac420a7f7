import type { Manifest, Route, Tool } from '../manifest/types.js'
import { Heirs } from './heirs.js'
import { describeRoute, routeKey } from './routes.js'
import type { Change, Note } from './types.js'

/** Taking a route away is no tightening if its requests then fit a tool beside it. */
export function compareVacatedRoutes(before: Manifest, after: Manifest, note: Note): void {
  const oldNames = new Set(before.tools.map(({ name }) => name))
  const newNames = new Set(after.tools.map(({ name }) => name))
  const withheld = new Set(after.withheld.map(routeKey))
  // A new tool is reported as loosened anyway.
  const published = new Set(after.tools.filter(({ name }) => !oldNames.has(name)).map(({ http }) => routeKey(http)))
  const heirs = new Heirs(
    after.tools.filter(({ name }) => oldNames.has(name)),
    after.api.servers,
  )
  const removed = before.tools.filter(({ name }) => !newNames.has(name))

  for (const tool of removed) {
    const subject = { tool: tool.name, at: describeRoute(tool.http) }
    const isWithheld = withheld.has(routeKey(tool.http))
    const exposure = isWithheld ? undefined : exposureOf(tool.http, heirs, (heir) => isGuardedBeyond(tool, heir))
    if (exposure) note('loosened', { ...subject, ...exposure })
    else if (isWithheld) note('tightened', { ...subject, code: 'tool-withheld', message: 'The tool is now withheld.' })
    else note('tightened', { ...subject, code: 'tool-removed', message: 'The tool is gone.' })
  }
  for (const route of before.withheld) {
    if (withheld.has(routeKey(route)) || published.has(routeKey(route))) continue
    const [at, exposure] = [describeRoute(route), exposureOf(route, heirs, () => true)]
    if (exposure) note('loosened', { at, ...exposure })
    else note('neutral', { at, code: 'withheld-removed', message: 'The withheld route is gone, and fits no tool.' })
  }
  const known = new Set([...before.withheld, ...removed.map(({ http }) => http)].map(routeKey))
  for (const route of after.withheld) {
    if (known.has(routeKey(route))) continue
    note('tightened', { at: describeRoute(route), code: 'withheld-added', message: 'The route is new, and withheld.' })
  }
}

function isGuardedBeyond({ policy, annotations }: Tool, heir: Tool): boolean {
  return (
    (policy.default !== 'allow' && heir.policy.default === 'allow') ||
    (annotations.requiresApproval && !heir.annotations.requiresApproval) ||
    (policy.require ?? policy.approveWhen) !== undefined
  )
}

function exposureOf(route: Route, heirs: Heirs, wasGuardedFrom: (heir: Tool) => boolean): Change | undefined {
  const reach = heirs.reachOf(route)
  const taker = reach.taker()
  if (taker) {
    const message = 'The route is gone, so its requests may fall through to another tool.'
    return { code: 'route-falls-through', message, after: taker.name }
  }
  const speller = reach.speller(wasGuardedFrom)
  const message = "The route is gone, so an encoded slash or question mark in another tool's path may reach it."
  return speller && { code: 'route-unguarded', message, after: speller.name }
}
