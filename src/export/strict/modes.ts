import type { SchemaObject } from '../../manifest/types.js'
import { KEYWORDS_BY_TYPE, propertiesOf, requiredOf } from '../../schema/keywords.js'

/** What a provider limits in a strict schema, in the words of a diagnostic. */
export const COUNT_NAMES = {
  properties: 'fields',
  optionalProperties: 'optional fields',
  unions: 'fields of several types',
  levels: 'levels of nesting',
  enumValues: 'enum values',
  characters: 'characters of names and enum values',
  /** Only an enum of more than 250 values counts. */
  longEnumCharacters: 'characters in one enum',
}

export type Counts = Record<keyof typeof COUNT_NAMES, number>

/** One provider's strict mode. */
export interface StrictMode {
  /** Every property must be required, so null stands for one that is left out. */
  nullMeansAbsent: boolean
  /** Whether a constraint can stay a keyword. The others are said in words. */
  keeps(keyword: string, value: unknown): boolean
  limits: Partial<Counts>
  /** Limits on the sum over a request's strict tools. */
  requestLimits?: { tools: number; optionalProperties: number; unions: number }
}

const FORMATS: unknown[] = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid']
const BOUNDS = [...KEYWORDS_BY_TYPE.number, 'minItems', 'maxItems']

export const OPENAI: StrictMode = {
  nullMeansAbsent: true,
  keeps: (keyword, value) =>
    keyword === 'format' ? FORMATS.includes(value) : keyword === 'pattern' || BOUNDS.includes(keyword),
  limits: { properties: 5000, levels: 10, enumValues: 1000, characters: 120_000, longEnumCharacters: 15_000 },
}

export const ANTHROPIC: StrictMode = {
  nullMeansAbsent: false,
  keeps(keyword, value) {
    if (keyword === 'format') return value === 'uri' || FORMATS.includes(value)
    if (keyword === 'pattern') return !/\\[bB]/.test(value as string)
    return keyword === 'minItems' && (value === 0 || value === 1)
  },
  limits: { optionalProperties: 24, unions: 16 },
  requestLimits: { tools: 20, optionalProperties: 24, unions: 16 },
}

export function measure(root: SchemaObject): Counts {
  const counts = Object.fromEntries(Object.keys(COUNT_NAMES).map((name) => [name, 0])) as Counts
  const visit = (schema: SchemaObject, level: number): void => {
    if (schema.anyOf || Array.isArray(schema.type)) counts.unions++
    if (schema.properties || schema.items) counts.levels = Math.max(counts.levels, level)
    for (const branch of (schema.anyOf ?? []) as SchemaObject[]) visit(branch, level)
    if (schema.items) visit(schema.items as SchemaObject, level + 1)
    const names = Object.keys(propertiesOf(schema))
    const values = (schema.enum ?? []) as unknown[]
    const valueCharacters = values.map(String).join('').length
    counts.properties += names.length
    counts.optionalProperties += names.length - requiredOf(schema).length
    counts.enumValues += values.length
    counts.characters += names.join('').length + valueCharacters
    if (values.length > 250) counts.longEnumCharacters = Math.max(counts.longEnumCharacters, valueCharacters)
    for (const property of Object.values(propertiesOf<SchemaObject>(schema))) visit(property, level + 1)
  }
  visit(root, 1)
  return counts
}
