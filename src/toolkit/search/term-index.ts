import { isObject } from '../../base/json.js'
import { definition } from '../../manifest/schema.js'
import type { JsonSchema, Manifest, Tool } from '../../manifest/types.js'
import { splitWords, termOf } from './words.js'

/** The tools that hold one term, by position in the manifest, and how strongly each is about it, from 0 to 1. */
export interface Postings {
  tools: number[]
  strengths: number[]
}

export interface TermIndex {
  postings: Map<string, Postings>
  /** Each indexed word in lower case, with its term. */
  spellings: Map<string, string>
  /** The terms of each tool's summary and path. */
  headings: Postings[][]
}

/** What is past the opening of a description is caveats and links. */
const INDEXED_CHARACTERS = 400
const SUMMARY_CHARACTERS = 160
const MOST_FIELD_NAMES = 60

// BM25F's usual constants.
const SATURATION = 1.2
const LENGTH_EFFECT = 0.75

interface Field {
  weight: number
  text(tool: Tool, manifest: Manifest): string
}

const FIELDS: Field[] = [
  { weight: 2, text: summaryOf },
  { weight: 2, text: (tool) => tool.http.path.replace(/\{[^{}]*\}/g, ' ') },
  { weight: 1, text: (tool) => tool.name },
  { weight: 0.5, text: (tool) => tool.tags.join(' ') },
  { weight: 0.7, text: (tool) => prose(tool.description.slice(summaryOf(tool).length, INDEXED_CHARACTERS)) },
  { weight: 0.3, text: (tool, { $defs }) => fieldNames(tool.inputSchema, $defs) },
  { weight: 0.3, text: (tool, { $defs }) => fieldNames(tool.outputSchema, $defs) },
]

export function summaryOf({ description }: Tool): string {
  return description.slice(0, SUMMARY_CHARACTERS).split('\n', 1)[0] as string
}

/** An inverted index with BM25F weights worked out in advance, so that a query only adds numbers. */
export function buildTermIndex(manifest: Manifest): TermIndex {
  const index: TermIndex = { postings: new Map(), spellings: new Map(), headings: [] }
  const read = createReader(index)
  const documents = manifest.tools.map((tool) => FIELDS.map((field) => read(field.text(tool, manifest))))
  const averages = FIELDS.map((_, field) => averageLength(documents.map((fields) => fields[field] as Postings[])))
  for (const [position, fields] of documents.entries()) {
    for (const [field, terms] of fields.entries()) {
      const length = 1 - LENGTH_EFFECT + (LENGTH_EFFECT * terms.length) / (averages[field] as number)
      const weight = (FIELDS[field] as Field).weight / length
      for (const { tools, strengths } of terms) {
        const last = tools.length - 1
        if (tools[last] === position) (strengths[last] as number) += weight
        else strengths[tools.push(position) - 1] = weight
      }
    }
    index.headings.push(fields[1] as Postings[])
  }
  for (const postings of index.postings.values()) {
    postings.strengths = postings.strengths.map((count) => count / (count + SATURATION))
  }
  return index
}

/** Turns text into its terms' postings. Large APIs repeat words and whole texts, and each is worked out once. */
function createReader({ postings, spellings }: TermIndex): (text: string) => Postings[] {
  const readWord = remembering((word): Postings | null => {
    const term = termOf(word)
    if (term === undefined) return null
    spellings.set(word.toLowerCase(), term)
    if (!postings.has(term)) postings.set(term, { tools: [], strengths: [] })
    return postings.get(term) as Postings
  })
  return remembering((text) =>
    splitWords(text)
      .map(readWord)
      .filter((found) => found !== null),
  )
}

function remembering<T>(work: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>()
  return (key) => {
    const earlier = known.get(key)
    if (earlier !== undefined) return earlier
    const value = work(key)
    known.set(key, value)
    return value
  }
}

function averageLength(texts: Postings[][]): number {
  const present = texts.filter((terms) => terms.length > 0)
  return present.reduce((sum, terms) => sum + terms.length, 0) / present.length || 1
}

function prose(markdown: string): string {
  return markdown.replace(/https?:\/\/\S+|\]\([^()\s]*\)?|<\/?\w+>/g, ' ')
}

/** The names of the fields nearest the top of a schema. */
function fieldNames(root: JsonSchema | undefined, $defs: Manifest['$defs']): string {
  const names: string[] = []
  const schemas = new Set<unknown>([root])
  for (const schema of schemas) {
    if (names.length >= MOST_FIELD_NAMES) break
    if (!isObject(schema)) continue
    if (typeof schema.$ref === 'string') schemas.add(definition($defs, schema.$ref))
    if (schema.items) schemas.add(schema.items)
    if (Array.isArray(schema.allOf)) for (const part of schema.allOf) schemas.add(part)
    if (!isObject(schema.properties)) continue
    for (const name in schema.properties) {
      if (names.push(name) >= MOST_FIELD_NAMES) break
      schemas.add(schema.properties[name])
    }
  }
  return names.join(' ')
}
