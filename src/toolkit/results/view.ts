// The toolkit's own arguments, which say what a call shows. They are taken out before the policy sees the call.
import { deny, quote } from '../../base/denial.js'
import { isObject, type JsonObject } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import { isJsonType } from '../../base/media-type.js'
import type { InputSchema, Tool } from '../../manifest/types.js'
import type { Defs } from '../../schema/subschemas.js'
import type { GenericTool } from '../../tool-set/generic-tools.js'
import type { ToolDefinition } from '../../tool-set/types.js'
import { isNested } from '../../upstream/spellings.js'
import type { ToolResult } from '../types.js'
import { Fields } from './fields.js'
import { withItemsFound } from './fit.js'
import { readCutJson } from './readable.js'
import { select, wrongFields } from './select.js'

/** A tool for each operation says no more than this. A result's notes explain each when it is needed. */
const SCHEMAS = {
  select: { type: 'array', items: { type: 'string' } },
  find: { type: 'string' },
  offset: { type: 'integer' },
  page: { type: 'string' },
}
/** There is one generic GET, so it can afford to explain. */
const SCHEMAS_OF_GET = {
  ...SCHEMAS,
  select: { ...SCHEMAS.select, description: 'Only these fields of the result, or of each item, such as user.name.' },
  find: { ...SCHEMAS.find, description: 'Only the lines or items that hold this text.' },
}
/** For a server that can tell a model once. */
export const VIEW_INSTRUCTIONS =
  'To save tokens, give _select, the fields to keep of a result or of each item (["name", "user.id"]), or _find, a text that the lines or items to keep must hold.'
type Kind = keyof typeof SCHEMAS
const KINDS = Object.keys(SCHEMAS) as Kind[]

export interface View {
  /** What each of the arguments is called in this tool. */
  names: Record<Kind, string>
  select?: string[]
  find?: string
  offset?: number
  page?: string
  /** Why the arguments cannot be read. It is told only to a caller who may make the call. */
  fault?: string
}

const MOST_FIELDS = 100
const LONGEST_FIELD = 256

/** An argument of the API keeps its name, and ours gains a final `_`. */
function namesIn({ http }: Partial<ToolDefinition> = {}): View['names'] {
  const free = (name: string): string => (http && Object.hasOwn(http.arguments, name) ? free(`${name}_`) : name)
  return { select: free('_select'), find: free('_find'), offset: free('_offset'), page: free('_page') }
}

export function outputOf({ outputSchema = true }: Tool, $defs: Defs): Fields {
  return new Fields([outputSchema], $defs)
}

/** Only for the tools that are called with a selection: those of a large API would take much memory. */
const selectable = new WeakMap<Tool, Fields>()
const selectableIn = (tool: Tool, $defs: Defs): Fields => getOrCreate(selectable, tool, () => outputOf(tool, $defs))

/** Every tool takes them all, but a definition spends tokens only on those that can be of use. */
function usefulTo(definition: ToolDefinition, $defs: Defs): Partial<Record<Kind, boolean>> {
  const { readOnly } = definition.annotations
  if ('kind' in definition) {
    const { kind } = definition as GenericTool
    const reads = kind === 'GET' || kind === 'POST'
    return { select: !kind.includes('_'), find: kind === 'GET', offset: reads || kind.startsWith('list_'), page: reads }
  }
  const { http, outputSchema } = definition as Tool
  if (http.method === 'HEAD') return {}
  const output = outputOf(definition as Tool, $defs)
  const mayBeJson = http.accept?.split(', ').some((type) => isJsonType(type) || type === '*/*') ?? readOnly
  const isUnknown = output.names.size === 0 && output.isOpen && (mayBeJson || outputSchema !== undefined)
  const mayBeList = isUnknown || output.isList || output.wrappedList !== undefined
  // Naming the fields of one small object costs as much as it saves.
  const select = isUnknown
    ? readOnly || outputSchema !== undefined
    : mayBeList
      ? output.names.size > 1
      : !output.isSmall
  const mayBeText = (output.names.size === 0 && !output.isList) || output.names.has('encoding')
  return { select, find: readOnly && mayBeText, offset: readOnly, page: readOnly && mayBeList }
}

const offered = new WeakMap<ToolDefinition, ToolDefinition>()
const OURS = new Set<unknown>([SCHEMAS, SCHEMAS_OF_GET].flatMap(Object.values))

/** The definition that a model is given. */
export function withViewArguments(definition: ToolDefinition, $defs: Defs): ToolDefinition {
  return getOrCreate(offered, definition, () => {
    const [names, useful] = [namesIn(definition), usefulTo(definition, $defs)]
    const schemas = 'kind' in definition && definition.kind === 'GET' ? SCHEMAS_OF_GET : SCHEMAS
    const added = KINDS.filter((kind) => useful[kind]).map((kind) => [names[kind], schemas[kind]])
    const properties = { ...definition.inputSchema.properties, ...Object.fromEntries(added) }
    return { ...definition, inputSchema: { ...definition.inputSchema, properties } }
  })
}

/** Anthropic's strict tools share 24 optional fields, which ours must not use up. An empty value means none. */
export function requiringViewArguments(definition: ToolDefinition): ToolDefinition {
  const { properties, required = [] } = definition.inputSchema
  const ours = Object.keys(properties).filter((name) => OURS.has(properties[name]))
  const inputSchema: InputSchema = { ...definition.inputSchema, required: [...required, ...ours] }
  return { ...definition, inputSchema }
}

/** Splits what a model sent into our arguments and the tool's. */
export function takeView(definition: ToolDefinition | undefined, given: unknown): [View, unknown] {
  const names = namesIn(definition)
  if (!isObject(given) || !KINDS.some((kind) => Object.hasOwn(given, names[kind]))) return [{ names }, given]
  const { [names.select]: fields, [names.find]: find, [names.offset]: offset, [names.page]: page, ...args } = given
  const faulty = (kind: Kind, expected: string): [View, unknown] => [
    { names, fault: `${quote(names[kind])} must be ${expected}.` },
    args,
  ]
  if (offset && !(Number.isSafeInteger(offset) && (offset as number) > 0))
    return faulty('offset', 'a whole number from 0')
  if (page && typeof page !== 'string') return faulty('page', "the text that a result's `next` gave")
  const isField = (field: unknown): boolean => typeof field === 'string' && field.length <= LONGEST_FIELD
  if (find && !isField(find)) return faulty('find', `a text of up to ${LONGEST_FIELD} characters`)
  if (fields && !(Array.isArray(fields) && fields.length <= MOST_FIELDS && fields.every(isField)))
    return faulty('select', `a list of up to ${MOST_FIELDS} dotted fields, such as ["title", "user.login"]`)
  // Models also write lists as jq and JSONPath do.
  const plain = ((fields || []) as string[]).map((field) => field.replace(/\[\*?\]/g, '').replace(/^\$?\./, ''))
  const select = plain.filter(Boolean)
  const asked = Object.entries({ select: select.length > 0 && select, find, offset, page }).filter(([, value]) => value)
  return [{ names, ...Object.fromEntries(asked) }, args]
}

/** Throws a `Denial` for a view that cannot be given. A discovery tool has no operation. */
export function checkView({ names, select, offset, fault }: View, tool: Tool | undefined, $defs: Defs): void {
  if (fault) deny('invalid-arguments', fault)
  if (!tool) return
  if (offset && !tool.annotations.readOnly)
    deny(
      'invalid-arguments',
      `${quote(names.offset)} would repeat a write. Read its result with a tool that only reads.`,
    )
  const wrong = select ? wrongFields(select, selectableIn(tool, $defs)) : []
  if (wrong.length > 0) deny('invalid-arguments', `Correct ${quote(names.select)}. Nothing was sent.`, ...wrong)
}

/** An operation's result with only the selected fields, and with what `resultText` needs. An error stays as it is. */
export function applyView(result: ToolResult, view: View, tool: Tool, $defs: Defs): ToolResult {
  if (!result.ok) return result
  const { offset, find } = view
  const { readOnly } = tool.annotations
  const { page: _, ...names } = view.names
  const repeatWith = readOnly ? names : undefined
  const unselected = { ...result, view: { offset, find, repeatWith } }
  if (!view.select || result.body === undefined) return unselected
  const whole = cutJsonOf(result) ?? result.body
  if (!isNested(whole) || whole instanceof Uint8Array)
    return { ...unselected, notes: [...result.notes, 'The body has no fields, so nothing was selected.'] }
  const selected = select(whole, view.select, selectableIn(tool, $defs), result.truncated && readOnly)
  const isSelected = selected.body !== whole
  const notes = [...result.notes, ...selected.notes]
  const found = find && isSelected ? withItemsFound(find, selected.body, whole) : undefined
  if (found) {
    const searched = { offset, isSelected, repeatWith: repeatWith && { ...repeatWith, find: undefined } }
    return { ...result, body: found.body, notes: [...notes, found.note], view: searched }
  }
  if (find && isSelected) notes.push('Only the selected fields were searched.')
  return { ...result, body: selected.body, notes, view: { ...unselected.view, isSelected } }
}

/** What can be read of JSON that was cut at the limit on size. */
export function cutJsonOf({ truncated, mediaType = '', body }: ToolResult): unknown {
  return truncated && typeof body === 'string' && isJsonType(mediaType) ? readCutJson(body) : undefined
}

/** Our arguments for the same view of another page. */
export function viewArguments({ names, select, find }: View, page?: string): JsonObject {
  return {
    ...(select && { [names.select]: select }),
    ...(find && { [names.find]: find }),
    ...(page && { [names.page]: page }),
  }
}
