// The cursors that APIs give for their next page, and the arguments that take them.
import { getOwn, isObject, type JsonObject, pointerKeys } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import type { Tool } from '../../manifest/types.js'
import type { Defs } from '../../schema/subschemas.js'
import { Fields } from '../results/fields.js'
import type { CursorPlace } from '../types.js'

const HOLDERS = ['', '/meta', '/metadata', '/response_metadata', '/pagination', '/paging']
const CURSORS: [field: string, ...arguments: string[]][] = [
  ['next_cursor', 'cursor', 'start_cursor', 'next_cursor'],
  ['nextCursor', 'cursor'],
  ['nextPageToken', 'pageToken'],
  ['next_page_token', 'page_token', 'next_page_token'],
  ['NextToken', 'NextToken'],
  ['nextToken', 'nextToken'],
  ['next_token', 'next_token', 'pagination_token'],
  ['continue', 'continue'],
  ['next_page', 'page'],
]
const USUAL_CURSORS: CursorPlace[] = CURSORS.flatMap(([name, ...names]) =>
  HOLDERS.flatMap((holder) => names.map((argument) => ({ field: `${holder}/${name}`, argument }))),
)

const usable = new WeakMap<Tool, CursorPlace[]>()

/** Those that the tool has an argument for. Every read looks for its next page, so they are found once. */
export function usualCursors(tool: Tool, $defs: Defs): CursorPlace[] {
  return getOrCreate(usable, tool, () =>
    USUAL_CURSORS.filter(({ argument }) => cursorSetter(tool, $defs, {}, argument)),
  )
}

export const HEADER_CURSORS: [header: string, ...arguments: string[]][] = [
  ['x-next-page', 'page'],
  ['x-next-cursor', 'cursor'],
  ['x-continuation-token', 'continuationToken', 'continuation_token', 'X-Continuation-Token'],
  ['x-ms-continuationtoken', 'continuationToken'],
  ['x-ms-continuation', 'x-ms-continuation'],
]

/** Where a page says only `has_more`, as Stripe's do, an item's id is the cursor. A call that went backwards goes on so. */
export function idCursors(body: unknown, args: JsonObject): [argument: string, cursor: unknown][] {
  const items = valueAt(body, '/data')
  if (valueAt(body, '/has_more') !== true || !Array.isArray(items)) return []
  const backwards = ['ending_before', 'before_id'].find((name) => args[name])
  if (backwards) return [[backwards, valueAt(items[0], '/id')]]
  return ['starting_after', 'after_id', 'after'].map((name) => [name, valueAt(items.at(-1), '/id')])
}

/** Makes the arguments for a cursor, if the tool has an argument or a body field of this name. */
export function cursorSetter(
  { http, inputSchema }: Tool,
  $defs: Defs,
  args: JsonObject,
  name: string,
): ((cursor: unknown) => JsonObject) | undefined {
  const places = Object.entries(http.arguments)
  const [argument] = places.find(([own, place]) => place.in !== 'path' && (own === name || place.name === name)) ?? []
  // Kubernetes refuses a version beside the cursor, which holds one already.
  const { resourceVersion: _, resourceVersionMatch: __, ...unversioned } = args
  if (argument !== undefined) return (cursor) => ({ ...(name === 'continue' ? unversioned : args), [argument]: cursor })
  const { body = {} } = args
  if (!http.body || !isObject(body) || !new Fields([inputSchema.properties.body ?? true], $defs).names.has(name))
    return undefined
  return (cursor) => ({ ...args, body: { ...body, [name]: cursor } })
}

export function valueAt(body: unknown, pointer: string): unknown {
  return pointerKeys(pointer).reduce(fieldOf, body)
}

export function fieldOf(value: unknown, key: string): unknown {
  return isObject(value) ? getOwn(value, key) : undefined
}
