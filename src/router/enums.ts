import type { Manifest } from '../manifest/types.js'
import { partsOf } from '../schema/subschemas.js'
import { decodePath } from './path.js'
import { isTool, type MountedRoute, templateOf } from './routes.js'
import { matchTemplate } from './template.js'

/** The argument whose value in this path is not in its `enum`, if it shares its segment as in `{sha}.{type}`. */
export function outsideEnum(route: MountedRoute, path: string, $defs: Manifest['$defs']): string | undefined {
  const { operation } = route
  if (!isTool(operation)) return undefined
  const template = templateOf(route)
  const values = matchTemplate(template, decodePath(path)) ?? []
  const [argument] =
    Object.entries(operation.http.arguments).find(([argument, place]) => {
      if (place.in !== 'path' || place.style || place.mediaType) return false
      const index = template.variables.findIndex(({ name }) => name === place.name)
      if (values[index] === undefined || template.literals[index]?.endsWith('/')) return false
      const parts = partsOf([operation.inputSchema.properties[argument] ?? true], $defs, ['allOf'])
      return parts.some((part) => Array.isArray(part.enum) && !part.enum.map(String).includes(values[index] as string))
    }) ?? []
  return argument
}
