import type { Route } from '../manifest/types.js'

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
