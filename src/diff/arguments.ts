import { getOwn } from '../base/json.js'
import type { JsonSchema, Tool } from '../manifest/types.js'
import { isEqual, keysOfBoth } from './equal.js'
import type { Prover } from './schema/applicators.js'
import type { Gap } from './schema/assertions.js'
import { factsOf } from './schema/facts.js'
import type { Change, Direction, Note } from './types.js'
import { noteUnknownFields } from './unknown.js'

/** `inputs` proves schemas of the new manifest to lie within those of the old. */
export function compareArguments(before: Tool, after: Tool, inputs: Prover, note: Note): void {
  const [was, is] = [before.inputSchema, after.inputSchema]
  for (const at of keysOfBoth(was.properties, is.properties)) {
    const [oldSchema, newSchema] = [getOwn(was.properties, at), getOwn(is.properties, at)]
    if (oldSchema === undefined) {
      note('loosened', {
        code: 'argument-added',
        message: 'The argument is new.',
        at,
        after: getOwn(after.http.arguments, at),
      })
    } else if (newSchema === undefined) noteRemoved(at, before, after, inputs, note)
    else if (!inputs.same.schemas(newSchema, oldSchema)) note(...compareSchemas(at, oldSchema, newSchema, inputs))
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

function compareSchemas(at: string, before: JsonSchema, after: JsonSchema, inputs: Prover): [Direction, Change] {
  const widened = inputs.within(after, before)
  if (widened) return ['loosened', describeWidening(at, widened)]
  const narrowed = inputs.reversed.within(before, after)
  if (!narrowed) {
    return [
      'neutral',
      { code: 'input-rewritten', message: 'Its schema is written differently, to the same effect.', at },
    ]
  }
  const { at: place, before: limit } = locate(at, narrowed)
  return [
    'tightened',
    { code: 'input-narrowed', message: 'It accepts nothing new, and may accept less.', at: place, after: limit },
  ]
}

function describeWidening(argument: string, gap: Gap): Change {
  const { newField, ...details } = locate(argument, gap)
  return newField
    ? { code: 'field-added', message: 'The field is new, and models will be offered it.', ...details }
    : { code: 'input-widened', message: 'It may accept values that it refused.', ...details }
}

function locate(argument: string, gap: Gap): { at: string; before?: unknown; after?: unknown; newField?: true } {
  let [at, last] = [argument, gap]
  for (; 'step' in last; last = last.inner) at += last.step
  return { at, ...last }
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
function hasQueryObject({ http, inputSchema }: Tool, { defs }: Prover): boolean {
  return Object.entries(http.arguments).some(
    ([name, place]) =>
      (place.in === 'query' || place.in === 'querystring') &&
      factsOf([getOwn(inputSchema.properties, name) ?? true], defs[0]).types.includes('object'),
  )
}

function comparePlaces(before: Tool, after: Tool, note: Note): void {
  for (const at of keysOfBoth(before.http.arguments, after.http.arguments)) {
    const [was, is] = [getOwn(before.http.arguments, at), getOwn(after.http.arguments, at)]
    const cameOrWent =
      Object.hasOwn(before.inputSchema.properties, at) !== Object.hasOwn(after.inputSchema.properties, at)
    if (cameOrWent || isEqual(was, is)) continue
    note('loosened', {
      code: 'mapping-changed',
      message: 'The argument is sent differently.',
      at,
      before: was,
      after: is,
    })
  }
}
