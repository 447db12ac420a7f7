// LangChain gives Gemini a schema as `parameters`, which take only a subset. So a schema is restated in what that subset
// and JSON Schema have in common. It may admit more than the policy does, which checks the call.
import { isObject, type JsonObject } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import { propertiesOf, requiredOf } from '../../schema/keywords.js'

const KEPT: Record<string, string[]> = {
  string: ['pattern', 'minLength', 'maxLength'],
  number: ['minimum', 'maximum'],
  integer: ['minimum', 'maximum'],
  array: ['minItems', 'maxItems'],
  object: ['minProperties', 'maxProperties'],
}
const TOLD = ['format', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'uniqueItems']
/** LangChain's Gemini client deletes these keys at any depth, even where they name a property. */
const DELETED_KEYS = ['strict', 'additionalProperties', '$schema']
const ANY_TYPE = ['object', 'array', 'string', 'number', 'boolean']
const ANY_ITEM = { anyOf: [{ type: 'object' }, { type: 'string' }, { type: 'number' }] }

export interface PortableInput {
  schema: JsonObject
  /** Gives arguments the names that the tool has for them. */
  restore(input: unknown): unknown
}

/** `inputSchema` has no references. */
export function portableInput(inputSchema: JsonObject): PortableInput {
  const names = Object.keys(propertiesOf(inputSchema))
  const originals = new Map<string, string>()
  const aliases = new Map<string, string>()
  for (const name of names.filter((name) => !/^[A-Za-z_]\w*$/.test(name) || DELETED_KEYS.includes(name))) {
    let alias = name.replace(/\W|^(?=\d)/g, '_').slice(0, 60)
    while (names.includes(alias) || originals.has(alias)) alias += '_'
    originals.set(alias, name)
    aliases.set(name, alias)
  }
  const properties = renamed(propertiesOf(inputSchema), aliases)
  const required = requiredOf(inputSchema).map((name) => aliases.get(name) ?? name)
  return {
    schema: portable({ ...inputSchema, properties, required }),
    restore: (input) => (isObject(input) && originals.size > 0 ? renamed(input, originals) : input),
  }
}

function renamed(object: JsonObject, names: Map<string, string>): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [names.get(key) ?? key, value]))
}

/** A union has no keyword beside `anyOf`, so its first branch holds what is said of the whole. */
function portable(schema: unknown): JsonObject {
  const choices = choicesOf(schema)
  const [first = { type: 'string' }, ...others] = choices.filter(({ type }) => type !== 'null')
  const { description: whole } = flattened(schema)
  const description = [...new Set([whole, first.description])].filter(Boolean).join(' ')
  const isNullable = choices.some(({ type }) => type === 'null')
  const head = { ...ofOneType({ ...first, description }), ...(isNullable && { nullable: true }) }
  return others.length > 0 ? { anyOf: [head, ...others.map(ofOneType)] } : head
}

/** The schemas, each of one type, of which a value must fit one. */
function choicesOf(schema: unknown): JsonObject[] {
  const { anyOf, oneOf, description: _, ...own } = flattened(schema)
  const branches = [oneOf ?? anyOf ?? []].flat().filter(isObject).map(flattened)
  // Shared properties are not repeated in each branch, which would multiply at each level.
  if (own.properties) own.properties = { ...propertiesOfAny(branches), ...own.properties }
  else if (branches.length > 0)
    return branches.flatMap(({ description, ...branch }) =>
      choicesOf({ ...own, ...branch }).map((choice, index) => (index === 0 ? { description, ...choice } : choice)),
    )
  return typesOf(own).map((type) => ({ ...own, type }))
}

/** A property that several branches have may fit any of them. */
function propertiesOfAny(branches: JsonObject[]): JsonObject {
  const choices = new Map<string, unknown[]>()
  for (const [name, own] of branches.flatMap((branch) => Object.entries(propertiesOf(branch))))
    getOrCreate(choices, name, () => []).push(own)
  return Object.fromEntries(Array.from(choices, ([name, anyOf]) => [name, anyOf.length > 1 ? { anyOf } : anyOf[0]]))
}

function flattened(schema: unknown): JsonObject {
  if (!isObject(schema)) return {}
  const { allOf = [], ...own } = schema
  const parts = [...(allOf as unknown[]).map(flattened), own]
  const merged: JsonObject = Object.assign({}, ...parts, { required: [...new Set(parts.flatMap(requiredOf))] })
  const properties = new Map<string, unknown>()
  for (const [name, part] of parts.flatMap((each) => Object.entries(propertiesOf(each))))
    properties.set(name, properties.has(name) ? { allOf: [properties.get(name), part] } : part)
  return merged.properties ? { ...merged, properties: Object.fromEntries(properties) } : merged
}

function valuesOf(schema: JsonObject): unknown[] | undefined {
  return 'const' in schema ? [schema.const] : (schema.enum as unknown[] | undefined)
}

function typesOf(schema: JsonObject): unknown[] {
  if (schema.type) return [schema.type].flat()
  const types = valuesOf(schema)?.map((value) =>
    value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value,
  )
  if (types) return [...new Set(types)]
  return schema.properties ? ['object'] : schema.items ? ['array'] : ANY_TYPE
}

function ofOneType(schema: JsonObject): JsonObject {
  const { type, items, prefixItems, additionalProperties: rest } = schema
  const kept = ['default', ...(KEPT[type as string] ?? [])].filter((keyword) => keyword in schema)
  const result: JsonObject = { type, ...Object.fromEntries(kept.map((keyword) => [keyword, schema[keyword]])) }
  if (type === 'string' && schema.format === 'date-time') result.format = schema.format
  const told = TOLD.filter((keyword) => keyword in schema && !(keyword in result))
    .filter((keyword) => keyword !== 'format' || type === 'string')
    .map((keyword) => `${keyword}: ${schema[keyword]}.`)

  const values = valuesOf(schema)?.filter((value) => value !== null)
  const texts = values?.filter((value) => typeof value === 'string') ?? []
  if (type === 'string' && texts.length > 0 && !texts.includes('')) result.enum = texts
  else if (values?.length) told.push(`One of ${JSON.stringify(values)}.`)

  if (type === 'array') {
    const item = prefixItems ? { anyOf: [prefixItems, items ?? []].flat() } : items
    result.items = isObject(item) ? portable(item) : ANY_ITEM
  }
  if (type === 'object') {
    const properties = Object.entries(propertiesOf(schema)).filter(([, property]) => property !== false)
    const declared = properties.map(([name]) => name).filter((name) => !DELETED_KEYS.includes(name))
    const required = requiredOf(schema).filter((name) => declared.includes(name))
    const untold = requiredOf(schema).filter((name) => !declared.includes(name))
    if (schema.properties)
      result.properties = Object.fromEntries(properties.map(([name, own]) => [name, portable(own)]))
    if (required.length > 0) result.required = required
    if (untold.length > 0) told.push(`Also required: ${untold.join(', ')}.`)
    // Other models can use it, and LangChain takes it out for Gemini.
    if (rest !== undefined) result.additionalProperties = isObject(rest) ? portable(rest) : rest
  }
  const description = [schema.description, ...told].filter(Boolean).join(' ')
  return description ? { ...result, description } : result
}
