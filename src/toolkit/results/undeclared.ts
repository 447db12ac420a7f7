import { quotePath } from '../../base/denial.js'
import { isObject, type JsonObject } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import { didYouMean } from '../../base/suggest.js'
import type { Tool } from '../../manifest/types.js'
import type { Defs } from '../../schema/subschemas.js'
import { Fields } from './fields.js'

const MOST_NOTES = 5

/** A note for each field of the body that its schema neither declares nor invites. Most APIs ignore one in silence. */
export function notesOnUndeclared({ http, inputSchema }: Tool, args: JsonObject, $defs: Defs): string[] {
  const notes: string[] = []

  /** The items of a list are looked at together, so that each schema is read once. */
  function visit(values: unknown[], schemas: () => Fields, path: string[]): void {
    const objects = values.flat(Number.POSITIVE_INFINITY).filter(isObject)
    if (objects.length === 0) return
    const fields = schemas()
    const members = new Map<string, unknown[]>()
    for (const object of objects)
      for (const key of Object.keys(object)) getOrCreate(members, key, () => []).push(object[key])
    const isClosed = fields.names.size > 0 && !fields.isOpen
    for (const [key, inner] of members) {
      if (fields.names.has(key)) visit(inner, () => fields.field(key), [...path, key])
      else if (isClosed && notes.length < MOST_NOTES) {
        const field = quotePath([...path, key])
        notes.push(`${field} is not a declared field, so the API may have ignored it.${didYouMean(key, fields.names)}`)
      }
    }
  }

  for (const [name, place] of Object.entries(http.arguments))
    if (place.in === 'body')
      visit([args[name]], () => new Fields([inputSchema.properties[name] ?? true], $defs), [name])
  return notes
}
