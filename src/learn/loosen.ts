// Loosens a schema by the one keyword that refused a value, at the one place where it did.
import { getOwn, isObject } from '../base/json.js'
import type { Departure } from '../pipeline/departures.js'
import { ANY } from '../pipeline/misfits.js'
import { foldName } from '../router/fold.js'
import { COMPOSITION_KEYWORDS } from '../schema/keywords.js'
import type { Editor, Keys } from './editor.js'

type Misfit = Pick<Departure, 'keyword' | 'type'>

const DEEPEST_BRANCH = 8
/** How a description may write what the manifest has under one keyword. */
const WRITTEN_AS: Record<string, string[]> = {
  const: ['const', 'enum'],
  enum: ['const', 'enum'],
  exclusiveMinimum: ['exclusiveMinimum', 'minimum'],
  exclusiveMaximum: ['exclusiveMaximum', 'maximum'],
  if: ['if', 'then', 'else'],
}

/** `schema` is the place of the schema that the misfit's `at` starts from. */
export function loosen(editor: Editor, schema: Keys, misfit: Misfit, at: string[], depth = 0): void {
  if (at.length === 0 && misfit.keyword === 'type') {
    admitType(editor, schema, misfit.type ?? 'string')
    return
  }
  for (const keyword of depth < DEEPEST_BRANCH ? COMPOSITION_KEYWORDS : []) {
    const before = editor.actions.length
    for (const branch of editor.items([...schema, keyword])) loosen(editor, branch, misfit, at, depth + 1)
    // A value may now fit more than one of them.
    if (keyword === 'oneOf' && editor.actions.length > before) allowSeveral(editor, schema)
  }
  const [key, ...rest] = at
  if (key === undefined) dropKeyword(editor, schema, misfit.keyword ?? '')
  else if (rest.length > 0 || !loosenField(editor, schema, key, misfit)) {
    const below = key === ANY ? [['items'], ['additionalProperties']] : [['properties', key]]
    for (const keys of below.map((keys) => [...schema, ...keys]))
      if (isObject(editor.read(keys))) loosen(editor, keys, misfit, rest)
  }
}

function dropKeyword(editor: Editor, schema: Keys, keyword: string): void {
  const written = (getOwn(WRITTEN_AS, keyword) ?? [keyword]).filter((name) =>
    Object.hasOwn(editor.object(schema), name),
  )
  if (keyword === 'oneOf') allowSeveral(editor, schema)
  else for (const name of written) editor.remove([...schema, name])
}

/** What an object says of a field, as against what the field's own schema says. */
function loosenField(editor: Editor, schema: Keys, name: string, { keyword, type }: Misfit): boolean {
  const part = editor.object(schema)
  const field = [...schema, 'properties', name]
  if (keyword === 'required') {
    const required = Array.isArray(part.required) ? part.required : []
    const others = required.filter((other) => other !== name)
    if (others.length < required.length && others.length > 0) editor.set(schema, 'required', others)
    else if (others.length < required.length) editor.remove([...schema, 'required'])
    if (editor.object(field).required === true) editor.remove([...field, 'required'])
  } else if (keyword === 'spelling') {
    const names = Object.keys(editor.object([...schema, 'properties']))
    const declared = names.includes(name) ? undefined : names.find((other) => foldName(other) === foldName(name))
    // The API binds both to one field, so both have its schema.
    if (declared) editor.set([...schema, 'properties'], name, editor.written([...schema, 'properties', declared]))
  } else if (keyword === 'additionalProperties') {
    if (editor.read(field) !== undefined) admitType(editor, field, type ?? 'string')
    else if (part.properties !== undefined) editor.set([...schema, 'properties'], name, { type })
    else if (part.additionalProperties === false) editor.set(schema, 'properties', { [name]: { type } })
  }
  return keyword === 'required' || keyword === 'spelling' || keyword === 'additionalProperties'
}

function admitType(editor: Editor, schema: Keys, type: string): void {
  const part = editor.object(schema)
  const types = [part.type ?? []].flat()
  if (types.includes(type) || editor.items([...schema, 'anyOf']).some((branch) => editor.object(branch).type === type))
    return
  const isPlain = types.length > 0 && ![...COMPOSITION_KEYWORDS, 'enum', 'const'].some((keyword) => keyword in part)
  // In Swagger 2.0 a parameter is its own schema.
  if (isPlain || 'in' in part) {
    if (part.enum) editor.remove([...schema, 'enum'])
    editor.set(schema, 'type', [...types, type])
  } else if (Object.keys(part).length > 0)
    editor.set(schema.slice(0, -1), String(schema.at(-1)), { anyOf: [editor.written(schema), { type }] })
}

function allowSeveral(editor: Editor, schema: Keys): void {
  const { oneOf, anyOf } = editor.object(schema)
  if (!oneOf || anyOf) return
  editor.set(schema, 'anyOf', editor.written([...schema, 'oneOf']))
  editor.remove([...schema, 'oneOf'])
}
