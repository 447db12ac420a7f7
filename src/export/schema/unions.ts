import type { SchemaObject } from '../../manifest/types.js'
import { IN_PLACE } from '../../schema/subschemas.js'
import { typeKeyword, typesOf } from './keywords.js'
import { type Detail, type Inlined, LOSS } from './plain.js'
import { jsonSize } from './size.js'

const LONG_UNION = 4000

export function inlineUnion(keyword: 'anyOf' | 'oneOf', parts: Inlined[], detail: Detail): Inlined {
  const loss = parts.reduce((bits, part) => bits | part.loss, 0)
  // A value may fit two widened branches where it fitted one before.
  const schema = unionOf(
    loss ? 'anyOf' : keyword,
    parts.map((part) => part.schema),
  )
  if (detail.longUnions !== false || jsonSize(schema.anyOf ?? schema.oneOf ?? []) <= LONG_UNION) return { schema, loss }
  return { schema: schema.type ? { type: schema.type } : {}, loss: loss | LOSS.size }
}

/** The plainest schema that accepts exactly what this union of inlined schemas does. */
function unionOf(keyword: 'anyOf' | 'oneOf', branches: SchemaObject[]): SchemaObject {
  if (branches.length === 1) return branches[0] as SchemaObject
  const isPlain = keyword === 'anyOf' && branches.every(saysOnlyType)
  if (!branches.every((branch) => branch.type)) return isPlain ? commonDescription(branches) : { [keyword]: branches }
  const types = new Set(branches.flatMap((branch) => typesOf(branch) ?? []))
  const type = typeKeyword(types)
  if (isPlain) return { ...commonDescription(branches), type }
  if (keyword === 'anyOf') {
    const [sole, ...others] = branches.filter((branch) => branch.type !== 'null' || !saysOnlyType(branch))
    if (sole && others.length === 0 && onlyTypeRefusesNull(sole)) return { ...sole, type }
  }
  types.delete('null')
  // Shown no type, a model tends to send an object or an array as JSON text.
  const isContainer = types.size === 1 && (types.has('object') || types.has('array'))
  return isContainer ? { type, [keyword]: branches } : { [keyword]: branches }
}

function saysOnlyType(schema: SchemaObject): boolean {
  for (const keyword in schema) if (keyword !== 'type' && keyword !== 'description' && keyword !== 'title') return false
  return true
}

function commonDescription(branches: SchemaObject[]): SchemaObject {
  const descriptions = new Set(branches.flatMap(({ description }) => description ?? []))
  return descriptions.size === 0 ? {} : { description: [...descriptions].join(' Or: ') }
}

function onlyTypeRefusesNull(schema: SchemaObject): boolean {
  return !Object.keys(schema).some((keyword) => keyword === 'enum' || keyword === 'const' || IN_PLACE.has(keyword))
}
