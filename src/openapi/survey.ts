import { ToolsealError } from '../base/errors.js'
import { isObject, type JsonObject, pointerTo, textOf } from '../base/json.js'
import { LIMITS, overLimit } from './limits.js'
import type { Source } from './types.js'

export interface Survey extends Pick<Source, 'toolLikeKeys' | 'outsideReferences' | 'identifiers'> {
  /** The number of object members. */
  members: number
}

const TOOL_LIKE = /^\s*x.{0,3}(too|tol)/i
const ALIAS_COST = 2

/**
 * The one walk over a whole file. It holds the file to the limits, notes what later stages look for, and mends in
 * place the scalars that have no canonical form.
 */
export function survey(root: unknown, writtenSize: number, file?: string): Survey {
  const found: Survey = { members: 0, toolLikeKeys: [], outsideReferences: [], identifiers: [] }
  const path: (string | number)[] = []
  let room = writtenSize + LIMITS.aliasExpansion
  const pointerAt = (depth: number): string => pointerTo('', ...path.slice(0, depth))

  function visitChild(holder: JsonObject, key: string | number, depth: number): void {
    const value = holder[key]
    if (typeof value === 'string') {
      room -= value.length
      if (!value.isWellFormed()) holder[key] = value.toWellFormed()
    } else if (typeof value === 'object') {
      path[depth] = key
      if (value !== null) visit(value, depth + 1)
    } else if (typeof value === 'number' && !Number.isFinite(value)) {
      holder[key] = Number.isNaN(value) ? null : Math.sign(value) * Number.MAX_VALUE
    }
  }

  function visit(value: object, depth: number): void {
    if (depth > LIMITS.depth) {
      const cause = `The file nests deeper than the limit of ${LIMITS.depth} levels, or a YAML alias holds itself.`
      throw overLimit(cause, { file, pointer: pointerAt(8) })
    }
    if (room < 0) throw overLimit('The YAML aliases expand past the limit. Share with `$ref` instead.', { file })
    const holder = value as JsonObject
    if (Array.isArray(value)) {
      room -= ALIAS_COST * (value.length + 1)
      for (let index = 0; index < value.length; index++) visitChild(holder, index, depth)
      return
    }
    for (const key in holder) {
      found.members++
      room -= key.length + ALIAS_COST
      noteKey(holder, key, depth)
      visitChild(holder, key, depth)
    }
  }

  function noteKey(holder: JsonObject, key: string, depth: number): void {
    const first = key.charCodeAt(0)
    // In YAML an unquoted `$ref: #/a` is null. It must fail like any broken reference, not pass for no reference.
    if (key === '$ref' && holder.$ref === null) holder.$ref = ''
    else if (first === 0x24) noteDollarKey(key, holder[key], depth)
    else if (((first | 0x20) === 0x78 || first === 0x20 || first > 0x7f) && TOOL_LIKE.test(key)) {
      found.toolLikeKeys.push({ holder, key, pointer: pointerTo(pointerAt(depth), key) })
    } else if (key === 'mapping' && path[depth - 1] === 'discriminator' && isObject(holder.mapping)) {
      for (const target of Object.values(holder.mapping)) {
        if (/\/|\.(json|ya?ml)/.test(textOf(target))) noteDollarKey('$ref', target, depth)
      }
    }
    if (!key.isWellFormed()) {
      throw new ToolsealError('syntax-error', 'A key holds half of a surrogate pair.', {
        file,
        pointer: pointerAt(depth),
      })
    }
  }

  function noteDollarKey(key: string, value: unknown, depth: number): void {
    if (typeof value !== 'string') return
    if (key === '$ref') {
      if (value !== '' && !value.startsWith('#')) found.outsideReferences.push(value)
    } else if (key === '$id' || key === '$self') found.identifiers.push({ name: value, pointer: pointerAt(depth) })
    else if (key === '$anchor' || key === '$dynamicAnchor') {
      found.identifiers.push({ name: `#${value}`, pointer: pointerAt(depth) })
    }
  }

  if (typeof root === 'object' && root !== null) visit(root, 0)
  return found
}
