// Other spellings of a path. A caller could have sent each of them, so reading its request as one adds no privilege.
import { decodePath, ENCODED_SLASH, relax } from './path.js'
import { type MountedRoute, routeOf, templateOf } from './routes.js'
import { dividesAnotherWay, fitsTemplate, matchTemplate } from './template.js'
import { type RouteGroup, type Trie, triesByMethod, unbeaten } from './trie.js'

export function toggleSlash(path: string): string {
  return path.endsWith('/') ? path.slice(0, -1) : `${path}/`
}

/** The routes, as they would be if every file path, ref, branch and tag could span segments. */
export class SlashedRoutes {
  readonly #tries: Map<string, Trie>

  constructor(routes: MountedRoute[]) {
    const hasAny = routes.some(({ operation }) => routeOf(operation).slashed)
    this.#tries = triesByMethod(hasAny ? routes.map(widened) : [])
  }

  /** The path with the slashes in such values escaped, if there is one way to do that. */
  escape(method: string, path: string): string | undefined {
    const decoded = decodePath(path)
    const fitting = (trie?: Trie): RouteGroup[] =>
      trie?.find(relax(decoded)).filter(({ template }) => fitsTemplate(template, decoded)) ?? []
    // A longer route wins whatever its method: `DELETE /branches/main/protection` is not about a branch of that name.
    const winners = unbeaten(fitting(this.#tries.get(method)), [...this.#tries.values()].flatMap(fitting))
    const [only, ...others] = new Set(
      winners.flatMap(({ routes }) => routes.map((route) => escapedFor(route, decoded))),
    )
    if (only === undefined || only === decoded || others.length > 0) return undefined
    const slashes = [...decoded.matchAll(/\//g)].map(({ index }) => (only[index] === '/' ? '/' : '%2F'))
    let next = 0
    return path.replaceAll('/', () => slashes[next++] as string)
  }
}

/** Of two such variables in a row, as in `/{branch}/{path}`, the last takes the slashes. */
function widened(route: MountedRoute): MountedRoute {
  const { slashed, multiSegment = [] } = routeOf(route.operation)
  if (!slashed) return route
  const last = slashed.filter((name) => !slashed.some((next) => route.path.includes(`{${name}}/{${next}}`)))
  return { ...route, multiSegment: [...multiSegment, ...last], template: undefined }
}

/** The decoded path, in which each slash that is to be escaped is marked. */
function escapedFor(route: MountedRoute, decoded: string): string | undefined {
  const template = templateOf(route)
  const values = matchTemplate(template, decoded) as string[]
  if (values.some((value) => value.split('/').includes(''))) return undefined
  const isTwice = template.variables.filter(({ spans }) => spans).length > 1
  if (isTwice && dividesAnotherWay(template, values)) return undefined
  const { multiSegment } = routeOf(route.operation)
  const escaped = template.variables.map(({ name }, index) =>
    multiSegment?.includes(name) ? values[index] : values[index]?.replaceAll('/', ENCODED_SLASH),
  )
  return template.literals.reduce((path, literal, index) => path + escaped[index - 1] + literal)
}
