import type { SchemaObject } from '../../manifest/types.js'
import { NUMBER_KEYWORDS } from '../../schema/subschemas.js'
import { propertiesOf, requiredOf } from '../schema/keywords.js'

/** What a strict schema spends of its provider's limits. */
export interface Usage {
  properties: number
  optionalProperties: number
  unions: number
  levels: number
  enumValues: number
  /** Characters of property names and enum values. */
  characters: number
  /** Characters of the longest enum of more than 250 values. */
  longEnumCharacters: number
}

/** One provider's strict mode. */
export interface Dialect {
  /** Every property must be required, so null stands for one that is left out. */
  nullMeansAbsent: boolean
  /** Whether a constraint can stay a keyword. The others are said in words. */
  keeps(keyword: string, value: unknown): boolean
  limits: Partial<Usage>
  /** Limits on the sum over a request's strict tools. */
  requestLimits?: { tools: number; optionalProperties: number; unions: number }
}

const FORMATS: unknown[] = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid']
const BOUNDS = [...NUMBER_KEYWORDS, 'minItems', 'maxItems']

export const OPENAI: Dialect = {
  nullMeansAbsent: true,
  keeps: (keyword, value) =>
    keyword === 'format' ? FORMATS.includes(value) : keyword === 'pattern' || BOUNDS.includes(keyword),
  limits: { properties: 5000, levels: 10, enumValues: 1000, characters: 120_000, longEnumCharacters: 15_000 },
}

export const ANTHROPIC: Dialect = {
  nullMeansAbsent: false,
  keeps(keyword, value) {
    if (keyword === 'format') return value === 'uri' || FORMATS.includes(value)
    if (keyword === 'pattern') return !/\\[bB]/.test(value as string)
    return keyword === 'minItems' && (value === 0 || value === 1)
  },
  limits: { optionalProperties: 24, unions: 16 },
  requestLimits: { tools: 20, optionalProperties: 24, unions: 16 },
}

export const USAGE_NAMES: Record<keyof Usage, string> = {
  properties: 'fields',
  optionalProperties: 'optional fields',
  unions: 'fields of several types',
  levels: 'levels of nesting',
  enumValues: 'enum values',
  characters: 'characters of names and enum values',
  longEnumCharacters: 'characters in one enum',
}

export function measure(root: SchemaObject): Usage {
  const usage = {
    properties: 0,
    optionalProperties: 0,
    unions: 0,
    levels: 0,
    enumValues: 0,
    characters: 0,
    longEnumCharacters: 0,
  }
  const visit = (schema: SchemaObject, level: number): void => {
    if (schema.anyOf || Array.isArray(schema.type)) usage.unions++
    if (schema.properties || schema.items) usage.levels = Math.max(usage.levels, level)
    for (const branch of (schema.anyOf ?? []) as SchemaObject[]) visit(branch, level)
    if (schema.items) visit(schema.items as SchemaObject, level + 1)
    const names = Object.keys(propertiesOf(schema))
    const values = (schema.enum ?? []) as unknown[]
    const valueCharacters = values.map(String).join('').length
    usage.properties += names.length
    usage.optionalProperties += names.length - requiredOf(schema).length
    usage.enumValues += values.length
    usage.characters += names.join('').length + valueCharacters
    if (values.length > 250) usage.longEnumCharacters = Math.max(usage.longEnumCharacters, valueCharacters)
    for (const property of Object.values(propertiesOf(schema))) visit(property, level + 1)
  }
  visit(root, 1)
  return usage
}
