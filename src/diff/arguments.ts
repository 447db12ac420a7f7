import { getOwn } from '../base/json.js'
import type { JsonSchema, Tool } from '../manifest/types.js'
import { isEqual, keysOfBoth, noteUnknownFields } from './equal.js'
import type { Prover } from './schema/applicators.js'
import { type Gap, locate } from './schema/gap.js'
import type { Note } from './types.js'

const MOST_PLACES = 10
const NO_OBJECT = { type: ['null', 'boolean', 'number', 'string', 'array'] }
const GAPS = {
  widened: {
    code: 'input-widened',
    message: 'It may accept values that it refused.',
    more: 'It is wider in more places',
  },
  defaults: {
    code: 'default-changed',
    message: 'A call that leaves it out may now do something else.',
    more: 'More defaults changed',
  },
} as const
const FIELD_CHANGES = {
  added: { code: 'field-added', message: 'The field is new, and models will be offered it.' },
  unchecked: { code: 'field-unchecked', message: 'The field is no longer declared, so any value may pass for it.' },
} as const

/** `inputs` proves schemas of the new manifest to lie within those of the old. */
export function compareArguments(before: Tool, after: Tool, inputs: Prover, note: Note): void {
  const [was, is] = [before.inputSchema, after.inputSchema]
  for (const at of keysOfBoth(was.properties, is.properties)) {
    const [oldSchema, newSchema] = [getOwn(was.properties, at), getOwn(is.properties, at)]
    if (oldSchema === undefined) {
      const place = getOwn(after.http.arguments, at)
      note('loosened', { code: 'argument-added', message: 'The argument is new.', at, after: place })
    } else if (newSchema === undefined) noteRemoved(at, before, after, inputs, note)
    else compareArgument(at, oldSchema, newSchema, inputs, note)
    if (oldSchema && newSchema && choosesRoute(before, at) && inputs.reversed.gapBetween(oldSchema, newSchema)) {
      const message = 'A path with a value that it no longer accepts may now be taken by another tool.'
      note('loosened', { code: 'route-changed', message, at })
    }
  }
  for (const at of was.required ?? []) {
    if (is.required?.includes(at)) continue
    note('loosened', { code: 'argument-optional', message: 'A request may now leave it out.', at })
  }
  for (const at of is.required ?? []) {
    if (was.required?.includes(at) || !Object.hasOwn(was.properties, at)) continue
    note('tightened', { code: 'argument-required', message: 'The argument is now required.', at })
  }
  noteUnknownFields(was, is, ['properties', 'required'], note)
  comparePlaces(before, after, note)
}

export function compareArgument(at: string, before: JsonSchema, after: JsonSchema, inputs: Prover, note: Note): void {
  if (!inputs.same.schemas(after, before)) compareSchemas(at, before, after, inputs, note)
  noteGap(at, inputs.changedDefaults(after, before), 'defaults', note)
}

/** Whether the argument is a suffix such as the type in `{sha}.{type}`, whose `enum` takes part in routing. */
function choosesRoute({ http }: Tool, argument: string): boolean {
  const place = getOwn(http.arguments, argument)
  return place?.in === 'path' && !http.path.includes(`/{${place.name}}`)
}

function compareSchemas(argument: string, before: JsonSchema, after: JsonSchema, inputs: Prover, note: Note): void {
  const widened = inputs.gapBetween(after, before)
  if (widened) {
    noteGap(argument, widened, 'widened', note)
    return
  }
  const narrowed = inputs.reversed.gapBetween(before, after)
  if (!narrowed) {
    const message = 'Its schema is written differently, to the same effect.'
    note('neutral', { code: 'input-rewritten', message, at: argument })
    return
  }
  const message = 'It accepts nothing new, and may accept less.'
  for (const [at, { before: limit }] of locate(argument, narrowed, 1))
    note('tightened', { code: 'input-narrowed', message, at, after: limit })
}

function noteGap(argument: string, gap: Gap | undefined, kind: keyof typeof GAPS, note: Note): void {
  const { code, message, more } = GAPS[kind]
  const findings = gap ? [...locate(argument, gap, MOST_PLACES + 1)] : []
  for (const [at, { field, ...values }] of findings.slice(0, MOST_PLACES))
    note('loosened', field ? { ...FIELD_CHANGES[field], at } : { code, message, at, ...values })
  if (findings.length > MOST_PLACES)
    note('loosened', { code, message: `${more} than the ${MOST_PLACES} listed: read its schema.`, at: argument })
}

function noteRemoved(at: string, before: Tool, after: Tool, inputs: Prover, note: Note): void {
  const place = getOwn(before.http.arguments, at)?.in
  if (place === 'header' || place === 'cookie') {
    const message = 'The argument is gone, so behind a proxy this header or cookie is no longer checked.'
    note('loosened', { code: 'argument-unchecked', message, at })
  } else if (after.inputSchema.additionalProperties !== false || (place === 'query' && hasQueryObject(after, inputs))) {
    const message = "The argument is gone, so another argument's keys may now take its name."
    note('loosened', { code: 'argument-unchecked', message, at })
  } else note('tightened', { code: 'argument-removed', message: 'The argument is gone.', at })
}

/** Whether an argument may be an object that is spread into the query, key by key. */
function hasQueryObject({ http, inputSchema }: Tool, inputs: Prover): boolean {
  return Object.entries(http.arguments).some(
    ([name, place]) =>
      (place.in === 'query' || place.in === 'querystring') &&
      inputs.gapBetween(getOwn(inputSchema.properties, name) ?? true, NO_OBJECT),
  )
}

function comparePlaces(before: Tool, after: Tool, note: Note): void {
  for (const at of keysOfBoth(before.http.arguments, after.http.arguments)) {
    const [was, is] = [getOwn(before.http.arguments, at), getOwn(after.http.arguments, at)]
    const cameOrWent =
      Object.hasOwn(before.inputSchema.properties, at) !== Object.hasOwn(after.inputSchema.properties, at)
    if (cameOrWent || isEqual(was, is)) continue
    const message = 'The argument is sent differently.'
    note('loosened', { code: 'mapping-changed', message, at, before: was, after: is })
  }
}
