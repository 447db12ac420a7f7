import { getOwn, type JsonObject } from '../base/json.js'
import { isEqual, keysOfBoth } from './equal.js'
import type { Note } from './types.js'

/** A field that this version does not understand cannot be proved harmless. */
export function noteUnknownFields(before: object, after: object, known: readonly string[], note: Note): void {
  for (const at of keysOfBoth(before, after)) {
    if (known.includes(at)) continue
    const values = { before: getOwn(before as JsonObject, at), after: getOwn(after as JsonObject, at) }
    if (isEqual(values.before, values.after)) continue
    note('loosened', { code: 'unknown-change', message: 'A field changed to unknown effect.', at, ...values })
  }
}
