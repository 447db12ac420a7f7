import { setOwn } from '../../base/json.js'
import type { SchemaObject } from '../../manifest/types.js'
import { NUMBER_KEYWORDS } from '../../schema/subschemas.js'
import { addNote, type Properties, propertiesOf, requiredOf } from '../schema/keywords.js'
import { type Inlined, LOSS } from '../schema/plain.js'
import { jsonSize } from '../schema/size.js'
import { alternativesOf } from './alternatives.js'
import { type Dialect, measure, USAGE_NAMES, type Usage } from './dialects.js'
import { NotStrict, Position } from './position.js'

export interface StrictSchema {
  schema: SchemaObject
  usage: Usage
  root: Position
}

const NUMERIC = [...NUMBER_KEYWORDS, 'default']

/** The plain keywords that matter to a value of each type. */
const CONSTRAINTS: Record<string, string[]> = {
  string: ['format', 'pattern', 'minLength', 'maxLength', 'contentEncoding', 'contentMediaType', 'default'],
  number: NUMERIC,
  integer: NUMERIC,
  boolean: ['default'],
  array: ['minItems', 'maxItems', 'uniqueItems'],
  object: ['minProperties', 'maxProperties'],
}

interface Job {
  dialect: Dialect
  /** Spreading shared fields over nested unions multiplies them, so the work is bounded as it is done. */
  schemasLeft: number
}

/** A tool's input schema in a provider's strict mode, or why some input would be lost in it. */
export function toStrict({ schema: source, loss }: Inlined, dialect: Dialect, limit: number): StrictSchema | NotStrict {
  if (loss & LOSS.recursion) return new NotStrict('its schema is recursive')
  if (loss & LOSS.size) return tooLarge()
  const root = new Position()
  try {
    const schema = strictValue(source, root, false, { dialect, schemasLeft: limit / 10 })
    if (jsonSize(schema) > limit) return tooLarge()
    const usage = measure(schema)
    for (const [name, most] of Object.entries(dialect.limits) as [keyof Usage, number][]) {
      if (usage[name] > most)
        return new NotStrict(`it has ${usage[name]} ${USAGE_NAMES[name]}, and the limit is ${most}`)
    }
    return { schema, usage, root }
  } catch (error) {
    if (error instanceof NotStrict) return error
    throw error
  }
}

function tooLarge(): NotStrict {
  return new NotStrict('its schema is over the size limit')
}

function strictValue(source: SchemaObject, position: Position, isOptional: boolean, job: Job): SchemaObject {
  const alternatives = alternativesOf(source, position)
  if (alternatives.length === 0) position.refuse('accepts no value')
  const branches = alternatives
    .filter(({ type }) => type !== 'null')
    .map((alternative) => strictBranch(alternative, position, source.description, job))
  const takesNull = branches.length < alternatives.length
  const standsForAbsent = isOptional && job.dialect.nullMeansAbsent
  if (takesNull) position.nullMeans('null')
  if (standsForAbsent) position.nullMeans('absent')
  const schema = joinBranches(branches, takesNull || standsForAbsent)
  const description = [source.description, schema.description].filter(Boolean).join(' ')
  return description ? { ...schema, description } : schema
}

function joinBranches(branches: SchemaObject[], withNull: boolean): SchemaObject {
  const [first, second] = branches
  if (!first) return { type: 'null' }
  if (!second && !withNull) return first
  if (!second && !first.enum && !first.properties && !first.items) return { ...first, type: [first.type, 'null'] }
  return { anyOf: withNull ? [...branches, { type: 'null' }] : branches }
}

function strictBranch(source: SchemaObject, position: Position, said: unknown, job: Job): SchemaObject {
  if (--job.schemasLeft < 0) throw tooLarge()
  const schema: SchemaObject = { type: source.type }
  if (source.description && source.description !== said) schema.description = source.description
  if (source.enum) schema.enum = source.enum
  const notes: string[] = []
  for (const keyword of CONSTRAINTS[source.type as string] ?? []) {
    const value = source[keyword]
    if (value === undefined) continue
    if (job.dialect.keeps(keyword, value)) schema[keyword] = value
    else notes.push(`${keyword}: ${typeof value === 'string' && value ? value : JSON.stringify(value)}`)
  }
  if (notes.length > 0) addNote(schema, notes.join(', '))
  if (source.type === 'object') return { ...schema, ...strictFields(source, position, job) }
  if (source.type !== 'array') return schema
  if (source.prefixItems) position.refuse('is a tuple')
  return { ...schema, items: strictValue((source.items ?? {}) as SchemaObject, position.items(), false, job) }
}

/** An object that names its fields and says nothing of others is closed. One that invites others cannot be. */
function strictFields(source: SchemaObject, position: Position, job: Job): SchemaObject {
  const fields = Object.entries(propertiesOf(source))
  const required = new Set(requiredOf(source))
  const isFree = source.additionalProperties ?? fields.length === 0
  if (isFree || source.patternProperties || [...required].some((name) => !Object.hasOwn(propertiesOf(source), name))) {
    position.refuse('takes fields of any name')
  }
  const properties: Properties = {}
  for (const [name, field] of fields) {
    setOwn(properties, name, strictValue(field, position.field(name), !required.has(name), job))
  }
  const listed = job.dialect.nullMeansAbsent ? Object.keys(properties) : [...required]
  return { properties, required: listed, additionalProperties: false }
}
