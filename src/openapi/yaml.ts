import * as yaml from 'js-yaml'
import { ToolsealError } from '../base/errors.js'
import type { JsonObject } from '../base/json.js'
import { getOrCreate } from '../base/maps.js'
import { LIMITS, overLimit } from './limits.js'
import { spellingOf, spellings } from './node.js'

/** An unquoted scalar whose value would be written another way, such as `1.10`, `007` or `True`. */
class Respelled {
  constructor(
    readonly value: unknown,
    readonly text: string,
  ) {}
}

const scalarTags = [yaml.nullCoreTag, yaml.boolCoreTag, yaml.intCoreTag, yaml.floatCoreTag].map((tag) =>
  yaml.defineScalarTag(tag.tagName, {
    ...tag,
    resolve(text, isExplicit, tagName) {
      const value = tag.resolve(text, isExplicit, tagName)
      const isPlain = value === yaml.NOT_RESOLVED || text === '' || text === '~' || text === String(value)
      return isPlain ? value : new Respelled(value, text)
    },
  }),
)

function kept(holder: object, key: string | number, item: unknown): unknown {
  if (!(item instanceof Respelled)) return item
  getOrCreate(spellings, holder, () => new Map()).set(key, item.text)
  return item.value
}

const keyOf = (key: unknown): unknown => (key instanceof Respelled ? key.text : key)

/** In a string schema, `enum: [1.10]` means the text "1.10". */
function withStringsAsWritten(mapping: JsonObject): JsonObject {
  if (mapping.type !== 'string') return mapping
  for (const key of ['const', 'default', 'example'])
    if (key in mapping) mapping[key] = spellingOf(mapping, key) ?? mapping[key]
  const values = mapping.enum
  if (Array.isArray(values)) mapping.enum = values.map((value, index) => spellingOf(values, index) ?? value)
  return mapping
}

const schema = yaml.CORE_SCHEMA.withTags(
  yaml.mergeTag,
  scalarTags,
  yaml.defineSequenceTag<unknown[]>(yaml.seqTag.tagName, {
    create: () => [],
    identify: yaml.seqTag.identify,
    addItem: (list, item, index) => void list.push(kept(list, index, item)),
  }),
  yaml.defineMappingTag<JsonObject>(yaml.mapTag.tagName, {
    ...yaml.mapTag,
    addPair: (mapping, key, item) => yaml.mapTag.addPair(mapping, keyOf(key), kept(mapping, key as string, item)),
    has: (mapping, key) => yaml.mapTag.has(mapping, keyOf(key)),
    finalize: withStringsAsWritten,
  }),
)

/** Parses YAML with the core schema's types and merge keys. */
export function parseYaml(text: string, file?: string): unknown {
  let documents: unknown[]
  try {
    const options = { schema, maxDepth: LIMITS.depth + 2, maxTotalMergeKeys: 1_000_000 }
    documents = yaml.loadAll(text, options).filter((document) => document !== null)
  } catch (error) {
    throw error instanceof yaml.YAMLException ? explain(error, file) : error
  }
  const [document] = documents
  if (documents.length === 1) return document instanceof Respelled ? document.value : document
  const cause =
    documents.length === 0 ? 'The file is empty but for comments.' : 'The file holds several YAML documents.'
  throw new ToolsealError('not-a-description', cause, { file })
}

function explain({ reason, mark }: yaml.YAMLException, file?: string): ToolsealError {
  const place = { file, ...(mark && { line: mark.line + 1, column: mark.column + 1 }) }
  if (/duplicated/.test(reason)) {
    return new ToolsealError('duplicate-key', 'This key stands twice in one object. Keep one of the two.', place)
  }
  if (/max[A-Z]/.test(reason)) return overLimit(`The YAML passes a limit: ${reason}.`, place)
  if (/recursive/.test(reason)) return overLimit('A YAML alias holds itself. Use `$ref` for a recursive schema.', place)
  const isCut = /end of the stream/.test(reason) ? ', so the file may be truncated' : ''
  return new ToolsealError('syntax-error', `The YAML is not valid: ${reason}${isCut}.`, place)
}
