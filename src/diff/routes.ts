import type { Manifest, Route, Tool, Withheld } from '../manifest/types.js'
import { routeOf } from '../router/routes.js'
import { findExposures } from './exposures.js'
import type { Note } from './types.js'

/** Equal for two routes that take exactly the same requests. */
export function routeKey({ method, path, query, selectors, multiSegment, servers }: Route): string {
  return JSON.stringify([method, path, query, selectors?.map((s) => [s.in, s.name, s.value]), multiSegment, servers])
}

export function describeRoute({ method, path, query, selectors, multiSegment }: Route): string {
  const conditions = selectors?.map((s) => `${s.in} ${s.name}${s.value === undefined ? '' : `=${s.value}`}`)
  return [
    `${method} ${path}${query ? `?${query}` : ''}`,
    ...(conditions?.length ? [`with ${conditions.join(', ')}`] : []),
    ...(multiSegment?.length ? [`(${multiSegment.join(', ')} may span segments)`] : []),
  ].join(' ')
}

/** Taking a route away is no tightening if its requests then fit a tool beside it. */
export function compareRouteLists(before: Manifest, after: Manifest, note: Note): void {
  const keyOf = (operation: Tool | Withheld): string => routeKey(routeOf(operation))
  const oldNames = new Set(before.tools.map(({ name }) => name))
  const newNames = new Set(after.tools.map(({ name }) => name))
  const withheld = new Set(after.withheld.map(keyOf))
  // A new tool is reported as loosened anyway.
  const published = new Set(after.tools.filter(({ name }) => !oldNames.has(name)).map(keyOf))
  const removed = before.tools.filter(({ name }) => !newNames.has(name))
  const unlisted = before.withheld.filter((route) => !withheld.has(keyOf(route)) && !published.has(keyOf(route)))
  const gone = new Set([...removed.filter((tool) => !withheld.has(keyOf(tool))), ...unlisted])
  const remaining = after.tools.filter(({ name }) => oldNames.has(name))
  const exposures = findExposures([...gone], remaining, after.api.servers)

  for (const tool of removed) {
    const [subject, exposure] = [{ tool: tool.name, at: describeRoute(tool.http) }, exposures.get(tool)]
    if (exposure) note('loosened', { ...subject, ...exposure })
    else if (gone.has(tool)) note('tightened', { ...subject, code: 'tool-removed', message: 'The tool is gone.' })
    else note('tightened', { ...subject, code: 'tool-withheld', message: 'The tool is now withheld.' })
  }
  for (const route of unlisted) {
    const [at, exposure] = [describeRoute(route), exposures.get(route)]
    if (exposure) note('loosened', { at, ...exposure })
    else note('neutral', { at, code: 'withheld-removed', message: 'The withheld route is gone, and fits no tool.' })
  }
  const known = new Set([...before.withheld, ...removed].map(keyOf))
  for (const route of after.withheld) {
    if (known.has(keyOf(route))) continue
    note('tightened', { at: describeRoute(route), code: 'withheld-added', message: 'The route is new, and withheld.' })
  }
}
