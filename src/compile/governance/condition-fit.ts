import type { Report } from '../../base/errors.js'
import { getOwn, isObject, pointerTo } from '../../base/json.js'
import { didYouMean } from '../../base/suggest.js'
import { isEmptyDefault } from '../../manifest/defaults.js'
import type { JsonSchema, Manifest, SchemaObject, Tool } from '../../manifest/types.js'
import { IN_PLACE, valuesOf } from '../../schema/subschemas.js'
import { anyFieldOf, facetsOf, itemsOf, mismatchOf } from './argument-schemas.js'
import { subschemasOf } from './condition-syntax.js'

/** A value among a tool's arguments: the names that lead to it, and the schemas that the tool may hold it to. */
interface Subject {
  path: string[]
  schemas: JsonSchema[]
}

interface Context {
  tool: Tool
  $defs: Manifest['$defs']
  report: Report
  /** Whether every call must satisfy this part of the condition. */
  isRequired: boolean
  /** The path of each value that the condition reads. `*` stands for a name that it does not give. */
  reads: string[][]
}

const ON_ITEMS = new Set(['items', 'prefixItems', 'contains', 'unevaluatedItems'])

/** Reports what a condition names or expects that the tool cannot have, and returns the paths of what it reads. */
export function fitCondition(condition: SchemaObject, pointer: string, context: Omit<Context, 'reads'>): string[][] {
  const reads: string[][] = []
  fitPart(condition, pointer, { path: [], schemas: [context.tool.inputSchema] }, { ...context, reads })
  return reads
}

function fitPart(condition: JsonSchema, pointer: string, subject: Subject, context: Context): void {
  if (!isObject(condition)) return
  const facets = facetsOf(subject.schemas, context.$defs)
  const mismatch = mismatchOf(condition, subject.schemas, context.$defs)
  if (mismatch) {
    const message = `In ${context.tool.name}, ${subject.path.join('.') || 'the argument object'} ${mismatch}`
    context.report({ severity: 'error', code: 'rule-condition-mismatch', message, pointer })
    return
  }
  const fields = new Map(
    namesIn(condition, pointer).map(([name, at]) => [name, fieldOf(name, at, subject, facets, context)]),
  )
  for (const name of context.isRequired ? forbiddenBy(condition) : []) warnOfDefault(fields.get(name), pointer, context)
  for (const value of valuesOf(condition) ?? []) {
    for (const path of pathsIn(value)) context.reads.push([...subject.path, ...path])
  }
  for (const { keyword, key, subschema, pointer: at } of subschemasOf(condition, pointer)) {
    const field = keyword === 'properties' ? fields.get(key) : undefined
    if (field) fitPart(subschema, at, field, context)
    else if (IN_PLACE.has(keyword))
      fitPart(subschema, at, subject, { ...context, isRequired: context.isRequired && keyword === 'allOf' })
    else if (ON_ITEMS.has(keyword)) fitPart(subschema, at, { ...subject, schemas: itemsOf(facets) }, context)
    else if (keyword !== 'properties' && keyword !== 'propertyNames' && isObject(subschema)) {
      const path = [...subject.path, '*']
      context.reads.push(path)
      fitPart(subschema, at, { path, schemas: anyFieldOf(facets) }, context)
    }
  }
}

/** The fields that one schema lets no call have. */
function forbiddenBy({ properties = {}, not, propertyNames }: SchemaObject): string[] {
  const absent = isObject(not) && Object.keys(not).length === 1 ? ((not.required ?? []) as string[]) : []
  const refused = isObject(propertyNames) && isObject(propertyNames.not) ? (valuesOf(propertyNames.not) ?? []) : []
  return [
    ...Object.keys(properties as object).filter((name) => (properties as SchemaObject)[name] === false),
    ...(absent.length === 1 ? absent : []),
    ...refused.map(String),
  ]
}

function warnOfDefault(field: Subject | undefined, pointer: string, { tool, $defs, report }: Context): void {
  const facet = facetsOf(field?.schemas ?? [], $defs).find((facet) => !isEmptyDefault(facet.default))
  if (!field || !facet) return
  const example = typeof facet.default === 'boolean' ? 'false' : '…'
  const message = `In ${tool.name}, ${field.path.join('.')} is forbidden, but its default is ${JSON.stringify(facet.default)}, so leaving it out breaks the rule too. Name the value that it must have instead: { const: ${example} }.`
  report({ severity: 'warning', code: 'rule-forbids-default', message, pointer })
}

/** The field names that one schema mentions, each with its pointer. */
function namesIn(condition: SchemaObject, pointer: string): [name: string, pointer: string][] {
  const { required = [], dependentRequired = {}, propertyNames } = condition
  const listed = (keyword: string, names: unknown): [string, string][] =>
    (names as unknown[]).map((name) => [String(name), pointerTo(pointer, keyword)])
  const keyed = ['properties', 'dependentRequired', 'dependentSchemas'].flatMap((keyword) =>
    Object.keys(condition[keyword] ?? {}).map((name): [string, string] => [name, pointerTo(pointer, keyword, name)]),
  )
  const nameSchemas = isObject(propertyNames) ? [propertyNames, propertyNames.not].filter(isObject) : []
  const all = [
    ...listed('required', required),
    ...listed('dependentRequired', Object.values(dependentRequired as object).flat()),
    ...listed(
      'propertyNames',
      nameSchemas.flatMap((schema) => valuesOf(schema) ?? []),
    ),
    ...keyed,
  ]
  return [...new Map(all)]
}

function pathsIn(value: unknown): string[][] {
  if (Array.isArray(value)) return value.flatMap(pathsIn)
  if (!isObject(value)) return []
  return Object.entries(value).flatMap(([name, inner]) => [[name], ...pathsIn(inner).map((path) => [name, ...path])])
}

function fieldOf(
  name: string,
  pointer: string,
  subject: Subject,
  facets: SchemaObject[],
  context: Context,
): Subject | undefined {
  const path = [...subject.path, name]
  context.reads.push(path)
  const declared = facets.flatMap((facet) => Object.keys(facet.properties ?? {}))
  const schemas = facets.flatMap((facet) => [
    ...[getOwn((facet.properties ?? {}) as Record<string, JsonSchema>, name) ?? []].flat(),
    ...Object.entries(facet.patternProperties ?? {}).flatMap(([pattern, schema]) =>
      new RegExp(pattern, 'u').test(name) ? [schema] : [],
    ),
  ])
  if (schemas.length > 0) return { path, schemas }
  if (facets.some(({ required }) => (required as string[] | undefined)?.includes(name))) return { path, schemas }
  const { tool, report } = context
  if (declared.length === 0 && !facets.some((facet) => facet.additionalProperties === false)) {
    const message = `${tool.name} declares no fields for ${subject.path.join('.')}, so the spelling of "${name}" cannot be checked.`
    report({ severity: 'warning', code: 'rule-field-unchecked', message, pointer })
    return { path, schemas: anyFieldOf(facets) }
  }
  const lack = subject.path.length === 0 ? `argument "${name}"` : `field "${name}" in ${subject.path.join('.')}`
  report({
    severity: 'error',
    code: 'rule-unknown-argument',
    message: `${tool.name} has no ${lack}.${didYouMean(name, declared)}`,
    pointer,
  })
  return undefined
}
