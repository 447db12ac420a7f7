// What a lesson changes in the description, in Swagger 2.0's terms or OpenAPI 3's.
import { canonicalText } from '../base/canonical.js'
import { compareText, type JsonObject } from '../base/json.js'
import { groupBy } from '../base/maps.js'
import { essenceOf, isFormType, isJsonType } from '../base/media-type.js'
import type { Departure } from '../pipeline/departures.js'
import { typeKeyword } from '../schema/keywords.js'
import type { Editor, Keys } from './editor.js'
import { describeDeparture, type Lesson, type Seen } from './lessons.js'
import { loosen } from './loosen.js'

const BYTES = { type: 'string', format: 'binary' }
const ADDS_A_TYPE = ['type', 'additionalProperties']
/** A model reads this, so it holds nothing from traffic. */
const SUMMARY = 'Seen in use. The description does not say what it does.'

const isSwagger = (editor: Editor): boolean => editor.read(['openapi']) === undefined
const isNewParameter = ({ kind, in: place }: Departure): boolean => kind === 'undeclared' && place === 'query'
const isNewMediaType = ({ kind, in: place }: Departure): boolean => kind === 'undeclared' && place === 'body'

export function addRoute(editor: Editor, lesson: Lesson, tags: string[]): void {
  const { method, path, variables, tally } = lesson
  const seen = [...lesson.departures.values()].sort(compareSeen)
  const inPath = [...variables].map(([name, { schema }]) =>
    parameterOf(editor, { name, in: 'path', required: true }, schema),
  )
  const inQuery = [...groupBy(seen.filter(isNewParameter), ({ name }) => name).values()].map((own) =>
    newParameter(editor, own, seen),
  )
  const { parameters: inBody = [], ...body } = newBody(editor, seen.filter(isNewMediaType))
  const parameters = [...inPath, ...inQuery, ...inBody]
  const operation = {
    summary: SUMMARY,
    ...(tags.length > 0 && { tags }),
    ...(parameters.length > 0 && { parameters }),
    ...body,
    responses: { default: { description: 'Not described.' } },
  }
  editor.reason = `${method} ${path}: a route that the description lacks. ${tally}.`
  if (editor.read(['paths']) === undefined) editor.set([], 'paths', {})
  if (editor.read(['paths', path]) === undefined) editor.set(['paths'], path, { [method.toLowerCase()]: operation })
  else editor.set(['paths', path], method.toLowerCase(), operation)
}

/** Gives the departures that it changed something for. */
export function amendOperation(editor: Editor, lesson: Lesson, operation: Keys): Seen[] {
  const seen = [...lesson.departures.values()].sort(compareSeen)
  // One change serves all the types of one parameter, and all that one keyword refused.
  const changeFor = (one: Seen): string =>
    isNewMediaType(one)
      ? ''
      : describeDeparture(one.keyword && ADDS_A_TYPE.includes(one.keyword) ? one : { ...one, type: undefined })
  return [...groupBy(seen, changeFor).values()].flatMap((own) => {
    const [first] = own as [Seen]
    const before = editor.actions.length
    editor.reason = `${lesson.name}: ${own.map((one) => `${describeDeparture(one)}, ${one.tally}`).join('; ')}.`
    if (isNewMediaType(first)) addMediaTypes(editor, operation, own)
    else if (first.in === 'body') loosenBody(editor, operation, first)
    else if (!isNewParameter(first)) loosenParameter(editor, operation, first)
    else if (!findParameter(editor, operation, first))
      editor.append(operation, 'parameters', newParameter(editor, own, seen))
    return editor.actions.length > before || isNewList(first, seen) ? own : []
  })
}

/** A new parameter that was repeated is declared as a list at once. */
function isNewList({ kind, name }: Seen, all: Seen[]): boolean {
  return kind === 'repeated' && all.some((other) => isNewParameter(other) && other.name === name)
}

/** What is undeclared or spelt otherwise comes first, since a misfit may lie within it. */
function compareSeen(a: Seen, b: Seen): number {
  const isMisspelt = ({ keyword }: Seen): number => Number(keyword === 'spelling')
  return (
    compareText(b.kind, a.kind) ||
    isMisspelt(b) - isMisspelt(a) ||
    compareText(describeDeparture(a), describeDeparture(b))
  )
}

function parameterOf(editor: Editor, parameter: JsonObject, schema: JsonObject): JsonObject {
  if (!isSwagger(editor)) return { ...parameter, schema }
  return { ...parameter, ...schema, ...(schema.type === 'array' && { collectionFormat: 'multi' }) }
}

function newParameter(editor: Editor, own: Seen[], all: Seen[]): JsonObject {
  const [{ name, type }] = own as [Seen]
  const one = { type: own.length === 1 ? type : 'string' }
  const isRepeated = all.some((other) => other.kind === 'repeated' && other.name === name)
  return parameterOf(editor, { name, in: 'query' }, isRepeated ? { type: 'array', items: one } : one)
}

function schemaFor(mediaType: string, seen: Seen[]): JsonObject {
  const own = seen.filter(({ name }) => name === mediaType)
  const files = own.flatMap(({ at = [] }) => at).map((name) => [name, BYTES])
  if (isFormType(mediaType))
    return {
      type: 'object',
      ...(files.length > 0 && { properties: Object.fromEntries(files), additionalProperties: true }),
    }
  const isJson = own.every(({ type }) => type)
  if (!isJson && !isJsonType(mediaType)) return /^text\/|yaml$|xml$/.test(mediaType) ? { type: 'string' } : BYTES
  return isJson ? { type: typeKeyword(own.map(({ type }) => type as string)) } : {}
}

/** The fields of an operation that takes these bodies, and needs none. */
function newBody(editor: Editor, seen: Seen[]): JsonObject & { parameters?: JsonObject[] } {
  const consumes = [...new Set(seen.map(({ name }) => name as string))]
  if (consumes.length === 0) return {}
  const content = Object.fromEntries(consumes.map((type) => [type, { schema: schemaFor(type, seen) }]))
  if (!isSwagger(editor) || consumes.length > 1) return { requestBody: { content } }
  return { consumes, parameters: [{ name: 'body', in: 'body', schema: schemaFor(consumes[0] as string, seen) }] }
}

function addMediaTypes(editor: Editor, operation: Keys, seen: Seen[]): void {
  const content = [...operation, 'requestBody', 'content']
  const added = [...new Set(seen.map(({ name }) => name as string))]
  const hasFields = (type: string): boolean =>
    type.endsWith('urlencoded') || isJsonType(type) || seen.every((one) => one.name !== type || one.type === 'object')
  const parameter = findParameter(editor, operation, { in: 'body' })
  const isRestated = editor.read(content) !== undefined
  if (parameter && !isRestated && !added.every(hasFields)) restateAsRequestBody(editor, operation, parameter)
  const declared = Object.keys(editor.object(content))
  if (declared.length > 0) {
    const structured = declared.find(isJsonType) ?? declared.find(isFormType) ?? declared.find((type) => type === '*/*')
    for (const type of added.filter((type) => !declared.includes(type))) {
      const shared = structured && hasFields(type) && editor.written([...content, structured, 'schema'])
      editor.set(content, type, { schema: shared || schemaFor(type, seen) })
    }
  } else if (parameter ?? findParameter(editor, operation, { in: 'formData' })) {
    const consumes = consumesOf(editor, operation)
    const more = added.filter((type) => !consumes.includes(type))
    if (more.length > 0) editor.set(operation, 'consumes', [...consumes, ...more])
  } else {
    const { parameters = [], ...fields } = newBody(editor, seen)
    for (const [field, value] of Object.entries(fields)) editor.set(operation, field, value)
    for (const parameter of parameters) editor.append(operation, 'parameters', parameter)
  }
}

function consumesOf(editor: Editor, operation: Keys): string[] {
  const types = [editor.read([...operation, 'consumes']) ?? editor.read(['consumes']) ?? []].flat() as string[]
  return types.length > 0 ? types : ['application/json']
}

/** Swagger 2.0 has one schema for all media types, and bytes need their own. The build reads OpenAPI 3's field there too. */
function restateAsRequestBody(editor: Editor, operation: Keys, parameter: Keys): void {
  const { required, description, schema } = editor.written(parameter, true) as JsonObject
  const content = Object.fromEntries(consumesOf(editor, operation).map((type) => [type, { schema }]))
  editor.set(operation, 'requestBody', { required, description, content })
}

/** The operation's own come first, as they override its path item's. */
function parametersOf(editor: Editor, operation: Keys): Keys[] {
  return [operation, operation.slice(0, -1)].flatMap((owner) => editor.items([...owner, 'parameters']))
}

function findParameter(editor: Editor, operation: Keys, wanted: { in?: string; name?: string }): Keys | undefined {
  return parametersOf(editor, operation).find((keys) => {
    const { in: place, name } = editor.object(keys)
    return place === wanted.in && (wanted.name === undefined || name === wanted.name)
  })
}

/** A parameter that others share is first restated for this operation. */
function ownParameter(editor: Editor, operation: Keys, wanted: { in?: string; name?: string }): Keys | undefined {
  const found = findParameter(editor, operation, wanted)
  if (!found) return undefined
  const isListedHere = found.length > operation.length + 1
  if (isListedHere && !('$ref' in (editor.written(found) as JsonObject))) return found
  const restated = editor.written(found, true)
  if (isListedHere) editor.remove(found)
  editor.append(operation, 'parameters', restated)
  return findParameter(editor, operation, wanted)
}

function loosenParameter(
  editor: Editor,
  operation: Keys,
  departure: Departure,
  wanted: { in?: string; name?: string } = departure,
): void {
  const { kind, keyword, at = [] } = departure
  const parameter = ownParameter(editor, operation, wanted)
  if (!parameter) return
  const written = editor.object(parameter)
  const schema = written.schema ? [...parameter, 'schema'] : parameter
  const { type } = editor.object(schema)
  if (keyword === 'required' && at.length === 0) {
    if (written.required) editor.set(parameter, 'required', false)
  } else if (kind === 'misfit') loosen(editor, schema, departure, at)
  // A list that is declared with commas cannot also be read from repeated keys.
  else if ([type].flat().includes('array')) return
  else if (written.schema) {
    const one = editor.written(schema)
    editor.set(parameter, 'schema', { anyOf: [one, { type: 'array', items: one }] })
  } else {
    const {
      name: _name,
      in: _in,
      required: _required,
      description: _description,
      ...items
    } = editor.written(parameter) as JsonObject
    editor.set(parameter, 'type', [type, 'array'].flat())
    editor.set(parameter, 'items', items)
  }
}

function loosenBody(editor: Editor, operation: Keys, departure: Departure): void {
  const { keyword, at = [], name = '' } = departure
  const body = [...operation, 'requestBody']
  const types = Object.keys(editor.object([...body, 'content']))
  if (types.length === 0) {
    if (findParameter(editor, operation, { in: 'body' })) loosenParameter(editor, operation, departure, { in: 'body' })
    else if (at[0])
      loosenParameter(editor, operation, { ...departure, at: at.slice(1) }, { in: 'formData', name: at[0] })
  } else if (keyword === 'required' && at.length === 0) {
    if (editor.object(body).required) editor.set(body, 'required', false)
  } else {
    const sent = types.find((type) => essenceOf(type) === name) ?? types.find((type) => type.includes('*'))
    const schemaOf = (type = ''): Keys => [...body, 'content', type, 'schema']
    const textOf = (type?: string): string => canonicalText(editor.written(schemaOf(type)) ?? null)
    // Media types with one schema are one argument of the tool, and stay so.
    for (const type of types.filter((type) => textOf(type) === textOf(sent)))
      loosen(editor, schemaOf(type), departure, at)
  }
}
