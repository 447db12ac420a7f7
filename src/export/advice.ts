import type { AdviceCode } from '../base/codes.js'
import { isObject } from '../base/json.js'
import type { JsonSchema, Manifest } from '../manifest/types.js'
import { definition } from '../schema/subschemas.js'

/** One kind of thing worth knowing, with everything that it applies to. */
export interface Advice {
  code: AdviceCode
  /** What it is about, to follow a count: "Tools without a description". */
  title: string
  remedy: string
  /** Tool names, `tool.argument`, or `tool: header`. */
  subjects: string[]
}

const ADVICE = {
  'tool-undescribed': [
    'Tools without a description',
    'A model chooses by description. Add a summary or x-tool-description.',
  ],
  'argument-undescribed': [
    'Arguments without a description',
    'Describe the parameters, in the description or in an overlay.',
  ],
  'header-omitted': ['Optional headers and cookies left out', 'Build with --include-headers to make them arguments.'],
  'deprecated-omitted': ['Deprecated operations left out', 'Build with --include-deprecated to make them tools.'],
  'recursion-cut': ['Tools whose recursive schema is left open in exports', 'The policy still checks the full schema.'],
  'schema-cut': [
    'Tools whose schema is cut to the size limit in exports',
    'The policy still checks the full schema. Export with --schema-limit to show more.',
  ],
  'description-shortened': [
    'Tools whose description is shortened in exports',
    'Raise the description limit to keep more.',
  ],
} as const

/** Nothing when the advice applies to nothing. */
export function advise(code: AdviceCode, subjects: string[]): Advice[] {
  const [title, remedy] = ADVICE[code]
  return subjects.length > 0 ? [{ code, title, remedy, subjects }] : []
}

/** The advice that can be read off the manifest, without exporting it. */
export function manifestAdvice({ tools, withheld, $defs }: Manifest): Advice[] {
  const undescribed: string[] = []
  const omitted: string[] = []
  for (const { name, inputSchema, http } of tools) {
    for (const argument in inputSchema.properties) {
      if (!isDescribed(inputSchema.properties[argument], $defs)) undescribed.push(`${name}.${argument}`)
    }
    for (const header of http.omitted ?? []) omitted.push(`${name}: ${header.name}`)
  }
  const names = (entries: { name: string }[]): string[] => entries.map(({ name }) => name)
  return [
    ...advise('tool-undescribed', names(tools.filter(({ description }) => !description))),
    ...advise('argument-undescribed', undescribed),
    ...advise('header-omitted', omitted),
    ...advise('deprecated-omitted', names(withheld.filter(({ reason }) => reason === 'deprecated'))),
  ]
}

/** An object with named fields, as most bodies are, explains itself through them. */
function isDescribed(schema: JsonSchema | undefined, $defs: Manifest['$defs']): boolean {
  const explains = (part: unknown): boolean =>
    isObject(part) && Boolean(part.description || part.properties || part.allOf)
  return (
    explains(schema) ||
    (isObject(schema) && typeof schema.$ref === 'string' && explains(definition($defs, schema.$ref)))
  )
}
