import { type Place, ToolsealError } from '../base/errors.js'
import { isObject, type JsonObject, pointerTo, textOf } from '../base/json.js'
import { LIMITS, overLimit } from './limits.js'
import type { SourceFile } from './node.js'

type Survey = Omit<SourceFile, 'url' | 'file' | 'value' | 'text'>

const TOOL_LIKE = /^\s*x.{0,3}(too|tol)/i
const MEMBER_COST = 2

/**
 * The one walk over a whole file. It holds the file to the limits, notes what later stages look for, and mends in
 * place the scalars that have no canonical form.
 */
export function survey(root: unknown, writtenSize: number, file?: string): Survey {
  const found: Survey = {
    members: 0,
    toolLikeKeys: [],
    outsideReferences: [],
    identifiers: [],
    hasFlag: { readOnly: false, writeOnly: false },
  }
  const path: (string | number)[] = []
  let room = writtenSize + LIMITS.aliasExpansion
  const pointerAt = (depth: number): string => pointerTo('', ...path.slice(0, depth))
  const placeAt = (depth: number): Place => ({ file, pointer: pointerAt(depth) })

  function visit(holder: JsonObject, depth: number): void {
    if (depth > LIMITS.depth) {
      throw overLimit(`The file nests deeper than the limit of ${LIMITS.depth} levels.`, placeAt(8))
    }
    if (room < 0) throw overLimit('The YAML aliases expand past the limit. Share with `$ref` instead.', { file })
    if (Array.isArray(holder)) {
      for (let index = 0; index < holder.length; index++) visitMember(holder, index, holder[index], depth)
      return
    }
    for (const key in holder) {
      found.members++
      room -= key.length
      // Most keys are plain words, which start with a letter from `a` to `w`.
      const first = key.charCodeAt(0)
      if (first < 0x61 || first > 0x77 || key === 'mapping' || key === 'readOnly' || key === 'writeOnly')
        noteKey(holder, key, depth)
      if (!key.isWellFormed())
        throw new ToolsealError('syntax-error', 'A key holds half of a surrogate pair.', placeAt(depth))
      visitMember(holder, key, holder[key], depth)
    }
  }

  function visitMember(holder: JsonObject, key: string | number, value: unknown, depth: number): void {
    room -= MEMBER_COST
    if (typeof value === 'string') {
      room -= value.length
      if (!value.isWellFormed()) holder[key] = value.toWellFormed()
    } else if (typeof value === 'object') {
      path[depth] = key
      if (value !== null) visit(value as JsonObject, depth + 1)
    } else if (typeof value === 'number' && !Number.isFinite(value)) {
      holder[key] = Number.isNaN(value) ? null : Math.sign(value) * Number.MAX_VALUE
    }
  }

  function noteKey(holder: JsonObject, key: string, depth: number): void {
    // In YAML an unquoted `$ref: #/a` is null. It must fail like any broken reference, not pass for no reference.
    if (key === '$ref' && holder.$ref === null) holder.$ref = ''
    else if (key[0] === '$') noteDollarKey(key, holder[key], depth)
    else if (key === 'readOnly' || key === 'writeOnly') found.hasFlag[key] ||= holder[key] !== false
    else if (TOOL_LIKE.test(key)) found.toolLikeKeys.push({ holder, key, pointer: pointerTo(pointerAt(depth), key) })
    else if (key === 'mapping' && path[depth - 1] === 'discriminator' && isObject(holder.mapping)) {
      for (const target of Object.values(holder.mapping)) {
        if (/\/|\.(json|ya?ml)/.test(textOf(target))) noteDollarKey('$ref', target, depth)
      }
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

  if (typeof root === 'object' && root !== null) visit(root as JsonObject, 0)
  return found
}
