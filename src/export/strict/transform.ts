import { setOwn } from '../../base/json.js'
import type { SchemaObject } from '../../manifest/types.js'
import { KEYWORDS_BY_TYPE, propertiesOf, requiredOf } from '../../schema/keywords.js'
import { addNote, type Inlined, jsonSize, LOSS } from '../schema/detail.js'
import { alternativesOf } from './alternatives.js'
import { InstanceLocation, NotStrict } from './location.js'
import { COUNT_NAMES, type Counts, measure, type StrictMode } from './modes.js'

interface StrictSchema {
  schema: SchemaObject
  counts: Counts
  root: InstanceLocation
}

type StrictResult = StrictSchema | NotStrict

const NUMERIC = [...KEYWORDS_BY_TYPE.number, 'default']

/** The plain keywords that matter to a value of each type. */
const CONSTRAINTS: Record<string, string[]> = {
  string: ['format', 'pattern', 'minLength', 'maxLength', 'contentEncoding', 'contentMediaType', 'default'],
  number: NUMERIC,
  integer: NUMERIC,
  boolean: ['default'],
  array: ['minItems', 'maxItems', 'uniqueItems'],
  object: ['minProperties', 'maxProperties'],
}

interface Progress {
  mode: StrictMode
  /** Spreading shared fields over nested unions multiplies them, so the work is bounded as it is done. */
  schemasLeft: number
}

/** A tool's input schema in a provider's strict mode, or why some input would be lost in it. */
export function toStrict({ schema: source, loss }: Inlined, mode: StrictMode, limit: number): StrictResult {
  if (loss & LOSS.recursion) return new NotStrict('its schema is recursive')
  if (loss & LOSS.size) return tooLarge()
  const root = new InstanceLocation()
  try {
    const schema = strictValue(source, root, false, { mode, schemasLeft: limit / 10 })
    if (jsonSize(schema) > limit) return tooLarge()
    const counts = measure(schema)
    for (const [name, most] of Object.entries(mode.limits) as [keyof Counts, number][]) {
      if (counts[name] > most)
        return new NotStrict(`it has ${counts[name]} ${COUNT_NAMES[name]}, and the limit is ${most}`)
    }
    return { schema, counts, root }
  } catch (error) {
    if (error instanceof NotStrict) return error
    throw error
  }
}

/** Shares out a provider's limits on one request's strict tools, first come, first served. */
export function createRequestBudget(mode: StrictMode | undefined): (tool: StrictResult) => StrictResult {
  const limits = mode?.requestLimits
  if (!limits) return (tool) => tool
  const left = { ...limits }
  return (tool) => {
    if (tool instanceof NotStrict) return tool
    if (left.tools === 0) return new NotStrict(`a request takes at most ${limits.tools} strict tools`)
    const shared = ['optionalProperties', 'unions'] as const
    const spent = shared.find((name) => tool.counts[name] > left[name])
    if (spent) return new NotStrict(`a request's strict tools may have ${limits[spent]} ${COUNT_NAMES[spent]} in all`)
    left.tools--
    for (const name of shared) left[name] -= tool.counts[name]
    return tool
  }
}

function tooLarge(): NotStrict {
  return new NotStrict('its schema is over the size limit')
}

function strictValue(
  source: SchemaObject,
  location: InstanceLocation,
  isOptional: boolean,
  progress: Progress,
): SchemaObject {
  const alternatives = alternativesOf(source, location)
  if (alternatives.length === 0) location.refuse('accepts no value')
  const branches = alternatives
    .filter(({ type }) => type !== 'null')
    .map((alternative) => strictBranch(alternative, location, source.description, progress))
  const takesNull = branches.length < alternatives.length
  const standsForAbsent = isOptional && progress.mode.nullMeansAbsent
  if (takesNull) location.nullMeans('null')
  if (standsForAbsent) location.nullMeans('absent')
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

function strictBranch(
  source: SchemaObject,
  location: InstanceLocation,
  said: unknown,
  progress: Progress,
): SchemaObject {
  if (--progress.schemasLeft < 0) throw tooLarge()
  const schema: SchemaObject = { type: source.type }
  if (source.description && source.description !== said) schema.description = source.description
  if (source.enum) schema.enum = source.enum
  const notes: string[] = []
  for (const keyword of CONSTRAINTS[source.type as string] ?? []) {
    const value = source[keyword]
    if (value === undefined) continue
    if (progress.mode.keeps(keyword, value)) schema[keyword] = value
    else notes.push(`${keyword}: ${typeof value === 'string' && value ? value : JSON.stringify(value)}`)
  }
  if (notes.length > 0) addNote(schema, notes.join(', '))
  if (source.type === 'object') return { ...schema, ...strictFields(source, location, progress) }
  if (source.type !== 'array') return schema
  if (source.prefixItems) location.refuse('is a tuple')
  return { ...schema, items: strictValue((source.items ?? {}) as SchemaObject, location.items(), false, progress) }
}

/** An object that names its fields and says nothing of others is closed. One that invites others cannot be. */
function strictFields(source: SchemaObject, location: InstanceLocation, progress: Progress): SchemaObject {
  const fields = Object.entries(propertiesOf<SchemaObject>(source))
  const required = new Set(requiredOf(source))
  const isFree = source.additionalProperties ?? fields.length === 0
  if (isFree || source.patternProperties || [...required].some((name) => !Object.hasOwn(propertiesOf(source), name))) {
    location.refuse('takes fields of any name')
  }
  const properties: SchemaObject = {}
  for (const [name, field] of fields) {
    setOwn(properties, name, strictValue(field, location.field(name), !required.has(name), progress))
  }
  const listed = progress.mode.nullMeansAbsent ? Object.keys(properties) : [...required]
  return { properties, required: listed, additionalProperties: false }
}
