import { getOwn, isObject, pointerTo } from '../base/json.js'
import { visible } from '../base/visible.js'
import type { JsonSchema, Manifest, SchemaObject, Tool } from '../manifest/types.js'
import { SUBSCHEMA_KEYWORDS, TEXT_KEYWORDS } from '../schema/keywords.js'
import { DEFS_PREFIX, type Defs, definition } from '../schema/subschemas.js'
import { isEqual } from './equal.js'
import type { TextChange } from './types.js'

interface TextLocation {
  tool?: string
  at: string
  /** In a new tool, where only text with hidden characters is worth a line of its own. */
  quiet?: boolean
}

const isShown = (keyword: string): boolean => TEXT_KEYWORDS.has(keyword) && keyword !== 'deprecated'

function below({ tool, at, quiet }: TextLocation, key: string): TextLocation {
  return { tool, at: /[~/]/.test(key) ? pointerTo(at, key) : `${at}/${key}`, quiet }
}

/** Lists the text that a model would read differently. Each shared schema is visited once. */
export class TextComparison {
  readonly changes: TextChange[] = []
  readonly #before: Defs
  readonly #after: Defs
  /** For each `$ref` of the new manifest that was reached, the old schema to compare its target with. */
  readonly #counterparts = new Map<string, { schema?: JsonSchema; quiet?: boolean }>()

  constructor(before: Manifest, after: Manifest) {
    this.#before = before.$defs
    this.#after = after.$defs
    this.#text(before.api.title, after.api.title, { at: '/api/title' })
  }

  tool(before: Tool | undefined, after: Tool): void {
    const location = { tool: after.name, quiet: before === undefined }
    this.#text(before?.description, after.description, { tool: after.name, at: '/description' })
    this.#schema(before?.inputSchema, after.inputSchema, { ...location, at: '/inputSchema' })
    this.#schema(before?.outputSchema, after.outputSchema, { ...location, at: '/outputSchema' })
  }

  /** Call last. The map grows while it is read. */
  definitions(): void {
    for (const [ref, { schema, quiet }] of this.#counterparts) {
      this.#schema(schema, definition(this.#after, ref), { at: ref.slice(1), quiet })
    }
  }

  #schema(old: unknown, after: unknown, location: TextLocation): void {
    if (!isObject(after)) return
    const written = isObject(old) ? old : {}
    // A shared schema that is now written out in its place is compared with what it said before.
    const shared = typeof written.$ref === 'string' && !after.$ref && definition(this.#before, written.$ref)
    const before = isObject(shared) ? { ...shared, ...written } : written
    for (const keyword in before) {
      if (isShown(keyword) && !(keyword in after)) this.#text(before[keyword], undefined, below(location, keyword))
    }
    for (const keyword in after) {
      const [was, is] = [before[keyword], after[keyword]]
      const shape = SUBSCHEMA_KEYWORDS.get(keyword)
      if (keyword === '$ref') this.#reference(isObject(old) ? old : undefined, is as string, location)
      else if (shape === 'one') this.#schema(was, is, below(location, keyword))
      else if (shape) this.#members(shape === 'list' ? aligned(was, is) : was, is as Defs, below(location, keyword))
      else if (was !== is && isShown(keyword)) this.#text(was, is, below(location, keyword))
    }
  }

  #members(old: unknown, after: Defs, location: TextLocation): void {
    for (const key in after) this.#schema(old && getOwn(old as Defs, key), after[key], below(location, key))
  }

  /** A definition is compared with its namesake or, if its name is new, with whatever stood here. */
  #reference(before: SchemaObject | undefined, ref: string, location: TextLocation): void {
    const replaced = typeof before?.$ref === 'string' ? definition(this.#before, before.$ref) : before
    const known = this.#counterparts.get(ref)
    const schema = known ? known.schema : (definition(this.#before, ref) ?? replaced)
    if (!known) this.#counterparts.set(ref, { schema, quiet: schema === undefined && location.quiet })
    if (location.quiet || (isEqual(schema, replaced) && !(known?.quiet && schema === undefined))) return
    const textOf = (name: unknown): unknown => name && `The text of ${String(name).slice(DEFS_PREFIX.length)}`
    this.#text(textOf(before?.$ref), textOf(ref), below(location, '$ref'))
  }

  #text(was: unknown, is: unknown, { tool, at, quiet }: TextLocation): void {
    if (isEqual(was, is) || (was === undefined && is === '')) return
    const [before, after] = [was, is].map((value) => (typeof value === 'string' ? value : JSON.stringify(value)))
    const line = (after ?? '').replace(/\r?\n|\t/g, ' ')
    const hiddenCharacters = visible(line) !== line
    if (!quiet || hiddenCharacters) this.changes.push({ tool, at, before, after, hiddenCharacters })
  }
}

/** The old list's members, each at the index of its counterpart in the new: an equal one, or else the next spare. */
function aligned(old: unknown, after: unknown): unknown {
  if (!Array.isArray(old) || isEqual(old, after)) return old ?? []
  const spare = [...old]
  const equals = (after as unknown[]).map((member) => {
    const index = spare.findIndex((candidate) => isEqual(candidate, member))
    return index === -1 ? undefined : spare.splice(index, 1)[0]
  })
  return equals.map((equal) => equal ?? spare.shift())
}
