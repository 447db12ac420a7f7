import { distance } from 'fastest-levenshtein'
import { isObject, pointerKeys } from '../../base/json.js'
import { SETTING_NAMES } from './settings.js'
import { PREFIX } from './stated.js'

const NAMES = [...SETTING_NAMES, 'name', 'description', 'multi-segment']
export const EXTENSION_KEYS = NAMES.map((name) => PREFIX + name)

const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, '')
const NAME_LETTERS = NAMES.map(letters)

/** Whether a key is one of ours or a slip for one, as `x-tools-publish` is and `x-tooltip` is not. */
export function isMeantForUs(key: string, value: unknown): boolean {
  if (/^\s*x[\W_]*tool(s|seal)?[\W_]/i.test(key)) return true
  const written = letters(key)
  if (/^xtool(s|seal)?$/.test(written)) {
    return isObject(value) && Object.keys(value).some((inner) => NAME_LETTERS.includes(letters(inner)))
  }
  return NAME_LETTERS.some((name) => {
    // `x-role-name` is two edits from `x-tool-name` and nothing to do with us; a key that ends in a policy's name is.
    const edits = name === 'name' || name === 'description' ? 0 : 2
    return Math.abs(written.length - name.length - 5) <= edits && distance(written, `xtool${name}`) <= edits
  })
}

/** Fields whose keys are names that the author chose. */
const NAME_MAPS = new Set(
  `properties patternProperties dependentSchemas dependentRequired dependencies $defs definitions schemas headers examples
  parameters requestBodies securitySchemes securityDefinitions links callbacks content encoding variables mapping scopes
  mediaTypes`.split(/\s+/),
)
/** Fields that hold data, or objects that are never tools unless a path refers to them. */
const DATA_FIELDS = new Set('example default enum const value dataValue security pathItems'.split(' '))

/** Whether the key at this pointer stands where an extension can, and is not a property's name or part of an example. */
export function standsAsExtension(pointer: string, value: unknown): boolean {
  const keys = pointerKeys(pointer)
  const last = keys.length - 1
  for (let index = 0; index < last; index++) {
    const key = keys[index] as string
    if (DATA_FIELDS.has(key)) return false
    // Another vendor's extension holds what it likes, and one at the root often holds YAML anchors.
    if (key.startsWith('x-'))
      return (
        index > 0 && index === last - 1 && EXTENSION_KEYS.includes(keys[last] as string) && typeof value === 'boolean'
      )
    if (key === 'examples' && index < last - 1 && /^\d+$|\//.test(keys[index + 1] as string)) return false
    if (NAME_MAPS.has(key) && ++index === last) return false
    if (key === 'responses') index++
  }
  return true
}
